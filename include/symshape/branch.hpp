#pragma once

#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>

namespace symshape {

/// A `ShapeEnv::Assume` for code that may be unreachable. If the facts rule `condition` out, the
/// branch is dead, as is each inside it. Questions in a dead branch get the answers of the facts
/// around it, and no guard or check outlasts it.
class SYMSHAPE_API Branch {
 public:
  [[nodiscard]] Branch(ShapeEnv& env, SymBool condition);
  Branch(const Branch&) = delete;
  Branch& operator=(const Branch&) = delete;
  ~Branch();

  /// False does not show that the branch can run.
  bool is_dead() const { return is_dead_; }

 private:
  detail::Env* env_;
  bool is_dead_;
};

}  // namespace symshape
