#include <symshape/crossref.hpp>
#include <unordered_set>

#include "tensor/tensor_impl.hpp"

namespace symshape {
namespace {

/// Something that tensors can have in common, or null for a tensor that lacks it.
using Key = const void* (*)(const Tensor&);

const void* storage_of(const Tensor& tensor) {
  return tensor.storage() ? &detail::impl(tensor.storage()) : nullptr;
}

const void* identity_of(const Tensor& tensor) { return tensor.identity(); }

bool have_in_common(Key key, const Value& outputs, Arguments inputs) {
  std::unordered_set<const void*> given;
  for (const Value& input : inputs) {
    for_each_tensor(input, [&](const Tensor& tensor) { given.insert(key(tensor)); });
  }
  given.erase(nullptr);
  bool found = false;
  for_each_tensor(outputs, [&](const Tensor& tensor) { found |= given.contains(key(tensor)); });
  return found;
}

}  // namespace

bool outputs_alias_inputs(const Value& outputs, Arguments inputs) {
  return have_in_common(storage_of, outputs, inputs);
}

bool outputs_are_inputs(const Value& outputs, Arguments inputs) {
  return have_in_common(identity_of, outputs, inputs);
}

bool outputs_alias_each_other(const Value& outputs) {
  std::unordered_set<const void*> seen;
  bool found = false;
  for_each_tensor(outputs, [&](const Tensor& tensor) {
    found |= tensor.storage() && !seen.insert(storage_of(tensor)).second;
  });
  return found;
}

}  // namespace symshape
