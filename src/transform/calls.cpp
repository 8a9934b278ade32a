#include "transform/calls.hpp"

#include <symshape/aten.hpp>

namespace symshape::transform {

Tensor move_dim(Context& context, const Tensor& tensor, std::int64_t from, std::int64_t to) {
  if (from == to) return tensor;
  Ints order;
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (dim != from) order.push_back(dim);
  }
  order.insert_at(to, from);
  return aten::permute(context, tensor, order);
}

Tensor cast(Context& context, const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  return aten::_to_copy(context, tensor, dtype);
}

Tensor contiguous_copy(Context& context, const Tensor& tensor) {
  return aten::clone(context, tensor, MemoryFormat::contiguous);
}

Tensor zeros_like(Context& context, const Tensor& tensor) {
  // Keeping the strides' order would cost guards, for strides that are not promised.
  return aten::zeros_like(context, tensor, {}, {}, {}, {}, MemoryFormat::contiguous);
}

Tensor sum_to(Context& context, Tensor gradient, const Tensor& input) {
  ShapeEnv& env = context.env();
  const std::int64_t extra = gradient.rank() - input.rank();
  if (extra < 0) return {};
  Ints stretched;
  for (std::int64_t dim = 0; dim < input.rank(); ++dim) {
    const SymBool same = input.size(dim) == gradient.size(extra + dim);
    if (env.guard_or(same, false)) continue;
    if (env.guard_or(input.size(dim) == 1, false)) {
      stretched.push_back(extra + dim);
    } else if (!env.try_check(same)) {
      return {};
    }
  }
  if (!stretched.empty()) {
    gradient = aten::sum_dim_IntList(context, gradient, stretched, true);
  }
  Ints leading;
  for (std::int64_t dim = 0; dim < extra; ++dim) leading.push_back(dim);
  if (leading.empty()) return gradient;
  return aten::sum_dim_IntList(context, gradient, leading);
}

bool check_sizes(Context& context, const Dims& a, const Dims& b) {
  return identical(a, b) || context.env().try_check(equal(a, b));
}

}  // namespace symshape::transform
