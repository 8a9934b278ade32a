#include "transform/wrapper.hpp"

#include "transform/refuse.hpp"

namespace symshape::transform {
namespace {

void copy_reading_bits(const Tensor& from, const Tensor& to) {
  using Impl = detail::TensorImpl;
  constexpr std::uint8_t kBits = Impl::bit(TensorFlag::conj) | Impl::bit(TensorFlag::neg) |
                                 Impl::bit(TensorFlag::wrapped_number);
  detail::impl(to).flags |= detail::impl(from).flags & kBits;
  detail::impl(to).kind = detail::impl(from).kind;
  detail::impl(to).loose_when_empty = detail::impl(from).loose_when_empty;
}

}  // namespace

Tensor make_wrapper(Wrapper wrapper, Layout layout, std::shared_ptr<Membership> membership) {
  const detail::TensorImpl& inner = detail::impl(wrapper.inner);
  Tensor outer(Storage(), std::move(layout), inner.dtype, inner.device);
  copy_reading_bits(wrapper.inner, outer);
  detail::TensorExtras& extras = detail::impl(outer).extend();
  extras.wrapper = std::move(wrapper);
  extras.wrapper_state = std::move(membership);
  return outer;
}

const Tensor& innermost(const Tensor& tensor) {
  const Tensor* inner = &tensor;
  while (const Wrapper* wrapper = wrapper_of(*inner)) inner = &wrapper->inner;
  return *inner;
}

const void* memory_of(const Tensor& tensor) {
  const Tensor* inner = &tensor;
  while (const Wrapper* wrapper = wrapper_of(*inner)) {
    const Membership* membership = membership_of(*inner);
    if (membership != nullptr && membership->memory != nullptr) return membership->memory;
    inner = &wrapper->inner;
  }
  const Storage& storage = detail::impl(*inner).storage;
  return storage ? &detail::impl(storage) : nullptr;
}

Tensor stand_in(const Tensor& tensor, const Storage& storage, Layout layout) {
  const detail::TensorImpl& model = detail::impl(tensor);
  Tensor plain(storage, std::move(layout), model.dtype, model.device);
  copy_reading_bits(tensor, plain);
  return plain;
}

Tensor dense_stand_in(const Tensor& tensor) {
  Tensor plain(dense_layout(tensor.sizes()), tensor.dtype(), tensor.device());
  copy_reading_bits(tensor, plain);
  return plain;
}

Tensor without_ended_levels(Tensor tensor, std::int64_t top_level) {
  while (const Wrapper* wrapper = wrapper_of(tensor)) {
    const Membership* membership = membership_of(tensor);
    if (membership != nullptr ? !membership->level->ended : wrapper->level <= top_level) break;
    if (wrapper->kind != WrapperKind::grad_tracking) {
      raise(ErrorKind::misuse,
            "{} has escaped from the {} of level {}; return it from the function instead",
            {tensor, wrapper->kind == WrapperKind::batched ? "vmap" : "functionalize",
             wrapper->level});
    }
    tensor = Tensor(wrapper->inner);
  }
  return tensor;
}

Tensors tensors_in(Arguments values) {
  Tensors tensors;
  visit_all(values, [&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

}  // namespace symshape::transform
