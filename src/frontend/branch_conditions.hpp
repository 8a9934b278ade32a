#pragma once

#include <functional>
#include <optional>
#include <symshape/shape_env.hpp>
#include <symshape/value.hpp>

namespace symshape::frontend {

/// Traces each branch of a higher-order operator under the condition that it is taken, so that its
/// run-time assertions hold only then.
class BranchConditions {
 public:
  /// `predicate` is that of a `cond`, or none for any other operator.
  BranchConditions(ShapeEnv& env, const Value& predicate, std::size_t branches);

  void run(std::size_t branch, const std::function<void()>& trace);
  /// The symbol that stands for a choice by data, if an assertion needs it. It counts the branches
  /// from the last, so that it is 1 where the predicate of a `cond` is true.
  std::optional<SymInt> asserted_choice() const { return asserted_ ? choice_ : std::nullopt; }

 private:
  void guard_what_needs_no_data(std::size_t first_assertion, SymInt place);

  ShapeEnv& env_;
  std::int64_t last_;
  /// A predicate that is a number, which the facts leave open.
  std::optional<SymBool> condition_;
  std::optional<SymInt> choice_;
  bool asserted_ = false;
};

}  // namespace symshape::frontend
