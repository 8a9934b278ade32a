#include "ops/autocast.hpp"

#include <symshape/operator.hpp>
#include <symshape/rule_parts.hpp>

namespace symshape::detail {
namespace {

bool is_castable(const Tensor& tensor) {
  return is_floating(tensor.dtype()) && tensor.dtype() != DType::float64;
}

DType target_dtype(const OpContext& op, DType lower) {
  const Autocast policy = op.called().traits().autocast;
  DType target = policy == Autocast::float32 ? DType::float32 : lower;
  if (policy != Autocast::widest) return target;
  for (const Value& argument : op.arguments()) {
    for_each_tensor(argument, [&](const Tensor& tensor) {
      if (is_castable(tensor)) target = promote(target, tensor.dtype());
    });
  }
  return target;
}

}  // namespace

Values autocast_arguments(OpContext& op, DType lower, Cast cast) {
  const DType target = target_dtype(op, lower);
  const auto fit = [&](const Tensor& tensor) {
    return is_castable(tensor) && tensor.dtype() != target ? cast(op, tensor, target) : tensor;
  };
  Values arguments;
  for (const Value& argument : op.arguments()) arguments.push_back(map_tensors(argument, fit));
  return arguments;
}

Tensor cast_unseen(OpContext& op, const Tensor& tensor, DType dtype) {
  return op.empty_strided(like_layout(op, tensor.layout()), dtype);
}

}  // namespace symshape::detail
