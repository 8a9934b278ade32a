#pragma once

#include <utility>

namespace symshape::detail {

/// While it lives, this thread runs rules on tensors whose strides stand for no real ones. So what
/// a rule requires of strides says nothing.
class MadeUpLayouts {
 public:
  MadeUpLayouts() : outer_(std::exchange(in_force(), true)) {}
  MadeUpLayouts(const MadeUpLayouts&) = delete;
  MadeUpLayouts& operator=(const MadeUpLayouts&) = delete;
  ~MadeUpLayouts() { in_force() = outer_; }

  static bool& in_force();

 private:
  bool outer_;
};

}  // namespace symshape::detail
