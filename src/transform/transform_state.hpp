#pragma once

#include <memory>
#include <symshape/context.hpp>
#include <unordered_map>

namespace symshape::detail {

/// What transforms keep for as long as a context lives.
struct TransformState {
  static TransformState& of(Context& context) {
    if (!context.transform_state_) context.transform_state_ = std::make_shared<TransformState>();
    return *context.transform_state_;
  }

  /// The `vmap_call` of each operator that has needed one.
  std::unordered_map<const Operator*, std::unique_ptr<Operator>> vmap_calls;
  /// How many `CheckFunctionalization` scopes are open.
  int functional_checks = 0;
};

}  // namespace symshape::detail
