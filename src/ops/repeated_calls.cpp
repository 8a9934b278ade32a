#include "ops/repeated_calls.hpp"

#include <symshape/registry.hpp>
#include <utility>

#include "ops/operator_impl.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

/// Whether `Tensor`'s constructor could have made it.
bool is_new_tensor(const Tensor& tensor) {
  const TensorImpl& made = impl(tensor);
  return made.lends_layout() && !made.base.defined() &&
         TensorAccess::is_last_handle(made.storage) &&
         impl(made.storage).item_size == item_size(made.dtype) && made.storage.data() == nullptr &&
         tensor.version() == 0;
}

/// Whether `Tensor::view` could have made it from the first argument, and from no other.
bool is_view_of_first(const Tensor& tensor, Arguments arguments) {
  int operands = 0;
  for (const Value& argument : arguments) {
    for_each_tensor(argument, [&](const Tensor&) { ++operands; });
  }
  if (operands != 1 || !arguments[0].is_tensor()) return false;
  const Tensor& self = arguments[0].as_tensor();
  return tensor.storage() == self.storage() && tensor.device() == self.device() &&
         tensor.base() == (self.base().defined() ? self.base() : self);
}

}  // namespace

Value RepeatedCalls::call(const Operator& op, Arguments arguments) {
  if (!is_plain(op) || !key_.describe(context_, op, arguments)) return context_.call(op, arguments);
  const std::uint64_t hash = key_.hash();
  Slot& slot = slots_[(hash >> 32) % slots_.size()];
  if (slot.result && slot.result->key == key_) return repeat(*slot.result, arguments);
  Value result = context_.call(op, arguments);
  if (std::exchange(slot.last_hash, hash) == hash && result.is_tensor()) {
    remember(slot, op, arguments, result.as_tensor());
  }
  return result;
}

/// Whether no code of the host's sees the call, and it writes to nothing.
bool RepeatedCalls::is_plain(const Operator& op) const {
  const OperatorImpl& called = OperatorImpl::of(op);
  return context_.stack_.empty() && context_.overrides_.empty() &&
         called.registry == &Registry::aten() && !called.signature().mutates;
}

void RepeatedCalls::remember(Slot& slot, const Operator& op, Arguments arguments,
                             const Tensor& tensor) {
  if (!CallKey::can_describe(tensor) || !TensorAccess::is_last_handle(tensor)) return;
  const bool is_view = is_view_of_first(tensor, arguments);
  if (!is_view && !is_new_tensor(tensor)) return;
  // Whatever the rule did to the facts or to its operands would not be repeated.
  CallKey after;
  if (!after.describe(context_, op, arguments) || after != key_) return;
  const TensorImpl& made = impl(tensor);
  slot.result = std::make_unique<Result>(
      Result{std::move(after), made.layout, made.layout_guards, impl(made.storage).aliasing_guards,
             made.device, made.dtype, made.view_creation, made.flags, made.loose_when_empty,
             made.always_contiguous, is_view});
}

Tensor RepeatedCalls::repeat(const Result& result, Arguments arguments) {
  Tensor tensor = result.is_view ? arguments[0].as_tensor().view(result.layout, result.dtype)
                                 : Tensor(result.layout, result.dtype, result.device);
  TensorImpl& made = impl(tensor);
  made.layout_guards = result.layout_guards;
  impl(made.storage).aliasing_guards = result.aliasing_guards;
  made.view_creation = result.view_creation;
  made.flags = result.flags;
  made.loose_when_empty = result.loose_when_empty;
  made.always_contiguous = result.always_contiguous;
  return tensor;
}

}  // namespace symshape::detail
