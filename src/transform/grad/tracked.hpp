#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "transform/grad/tape.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {

struct ViewLink;

/// What a level knows of the derivative of a tensor: in reverse mode where its gradient goes, and
/// in forward mode its tangent. With neither it is zero. A tangent is never written to.
struct Derivative {
  Slot slot = kNoSlot;
  Tensor tangent;

  bool is_zero() const { return slot == kNoSlot && !tangent.defined(); }
};

/// The autograd state of a wrapper.
struct Tracked : Membership {
  /// For a differentiable view: the tensor that is no view, and the way from there.
  std::shared_ptr<Tracked> base;
  std::shared_ptr<const ViewLink> link;
  /// For any alias, a detached one too: who counts the writes.
  std::shared_ptr<Tracked> counter;
  /// Writes so far; for an alias, the count when it was made.
  std::int64_t version = 0;
  Derivative derivative;
  /// How often a write has replaced the derivative of the base. A view that lags behind takes its
  /// own from there again.
  std::int64_t generation = 0;
  /// Once the wrapper's layout has changed and it has a new state: a stand-in with the old one.
  Tensor former;
  /// Whether it has a tangent, in forward mode. Reverse mode uses `requires_grad`.
  bool dual = false;
  /// On a base with views: whether it is a leaf that requires grad.
  bool protected_leaf = false;
  /// On a base that is not tracked yet: itself and its views, which one write can make tracked.
  std::vector<WeakTensor> aliases;

  std::int64_t& writes() { return (counter ? *counter : *this).version; }
};

inline Tracked& tracked(const Tensor& wrapper) {
  return static_cast<Tracked&>(*detail::impl(wrapper).extras->wrapper_state);
}

inline std::shared_ptr<Tracked> shared_state(const Tensor& wrapper) {
  return std::static_pointer_cast<Tracked>(detail::impl(wrapper).extras->wrapper_state);
}

/// A tensor that a backward pass may read, and how often it had been written by then.
struct Saved {
  /// `inner` is what the formula gets for `wrapper`.
  Saved(const Tensor& wrapper, Tensor inner)
      : tensor(std::move(inner)), state(shared_state(wrapper)), version(state->writes()) {}

  bool is_stale() const { return state->writes() != version; }
  /// Refuses the gradient of `name` if this is stale.
  void require_unwritten(std::string_view name) const;

  Tensor tensor;
  std::shared_ptr<Tracked> state;
  std::int64_t version;
};

}  // namespace symshape::transform
