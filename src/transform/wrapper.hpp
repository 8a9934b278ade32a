#pragma once

#include <cstdint>
#include <memory>
#include <symshape/value.hpp>

#include "tensor/tensor_impl.hpp"

// The tensors that transforms put around the tensors of the level below.

namespace symshape::transform {

/// Outlives its level, so that a wrapper can tell that the level has ended.
struct Life {
  bool ended = false;
};

/// Ties a wrapper to one level. Level numbers cannot, because later levels reuse them.
struct Membership : detail::WrapperState {
  std::shared_ptr<const Life> level;
  /// The wrapper came from outside, and may join another level once this one has ended.
  bool adopted = false;
  /// What a functional tensor's aliases have in common; their contents need not share a storage.
  const void* memory = nullptr;
};

inline Wrapper* wrapper_of(const Tensor& tensor) {
  detail::TensorExtras* extras = detail::impl(tensor).extras.get();
  return extras != nullptr && extras->wrapper ? &*extras->wrapper : nullptr;
}

/// Null for a wrapper that has joined no level.
inline Membership* membership_of(const Tensor& tensor) {
  const detail::TensorExtras* extras = detail::impl(tensor).extras.get();
  auto* membership = extras ? static_cast<Membership*>(extras->wrapper_state.get()) : nullptr;
  return membership && membership->adopted && membership->level->ended ? nullptr : membership;
}

/// A tensor of `layout` that is otherwise like `wrapper.inner`.
Tensor make_wrapper(Wrapper wrapper, Layout layout, std::shared_ptr<Membership> membership);

/// The tensor under all wrappers.
const Tensor& innermost(const Tensor& tensor);

/// Equal for tensors of which a write to one can reach the other. Null if there is no storage.
const void* memory_of(const Tensor& tensor);

/// A plain tensor on `storage` with `layout`, otherwise like `tensor`, for running a rule on.
Tensor stand_in(const Tensor& tensor, const Storage& storage, Layout layout);

/// The same, contiguous and on a storage of its own.
Tensor dense_stand_in(const Tensor& tensor);

/// `tensor` without the grad-tracking wrappers of levels that have ended, which are taken to be
/// those above `top_level` if they have joined none. Throws `misuse` at such a wrapper of another
/// kind.
Tensor without_ended_levels(Tensor tensor, std::int64_t top_level);

/// `values` with each tensor replaced by what `change` makes of it.
template <class Change>
Values map_all(Arguments values, Change&& change) {
  Values changed;
  changed.reserve(values.size());
  for (const Value& value : values) changed.push_back(map_tensors(value, change));
  return changed;
}

template <class Visit>
void visit_all(Arguments values, Visit&& visit) {
  for (const Value& value : values) for_each_tensor(value, visit);
}

/// The tensors in `values`, in order.
Tensors tensors_in(Arguments values);

}  // namespace symshape::transform
