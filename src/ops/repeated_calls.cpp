#include "ops/repeated_calls.hpp"

#include <algorithm>
#include <symshape/registry.hpp>
#include <utility>

#include "ops/operator_impl.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

bool same_words(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end());
}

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
  std::uint64_t hash = 0;
  for (const std::uint64_t word : key_.words()) hash = (hash + word) * 0x9e3779b97f4a7c15;
  std::unique_ptr<Result>& slot = results_[(hash >> 56) % results_.size()];
  if (slot && same_words(slot->key, key_.words())) return repeat(*slot, arguments);
  Value result = context_.call(op, arguments);
  if (!result.is_tensor()) return result;
  if (auto kept = result_to_keep(op, arguments, result.as_tensor())) slot = std::move(kept);
  return result;
}

/// Whether no code of the host's sees the call, and it writes to nothing.
bool RepeatedCalls::is_plain(const Operator& op) const {
  const OperatorImpl& called = OperatorImpl::of(op);
  return context_.stack_.empty() && context_.overrides_.empty() &&
         called.registry == &Registry::aten() && !called.signature().mutates;
}

std::unique_ptr<RepeatedCalls::Result> RepeatedCalls::result_to_keep(const Operator& op,
                                                                     Arguments arguments,
                                                                     const Tensor& tensor) {
  if (!CallKey::can_describe(tensor) || !TensorAccess::is_last_handle(tensor)) return nullptr;
  if (impl(tensor).may_fail) return nullptr;
  const bool is_view = !is_new_tensor(tensor);
  if (is_view && !is_view_of_first(tensor, arguments)) return nullptr;
  // Whatever the rule did to the facts or to its operands would not be repeated.
  const std::span<const std::uint64_t> key = key_.words();
  if (!key_after_.describe(context_, op, arguments) || !same_words(key_after_.words(), key))
    return nullptr;
  const TensorImpl& made = impl(tensor);
  return std::make_unique<Result>(Result{std::vector(key.begin(), key.end()), made.layout,
                                         made.layout_guards, impl(made.storage).aliasing_guards,
                                         made.device, made.dtype, made.view_creation, made.flags,
                                         made.loose_when_empty, made.always_contiguous, is_view});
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
