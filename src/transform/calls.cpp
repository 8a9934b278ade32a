#include "transform/calls.hpp"

namespace symshape::transform {

Tensor move_dim(Context& context, const Tensor& tensor, std::int64_t from, std::int64_t to) {
  if (from == to) return tensor;
  Ints order;
  for (std::int64_t dim = 0; dim < tensor.rank(); ++dim) {
    if (dim != from) order.push_back(dim);
  }
  order.insert_at(to, from);
  return call_for_tensor(context, "aten.permute.default", {tensor, order});
}

Tensor cast(Context& context, const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  return call_for_tensor(context, "aten._to_copy.default", {tensor}, {{"dtype", dtype}});
}

Tensor contiguous_copy(Context& context, const Tensor& tensor) {
  return call_for_tensor(context, "aten.clone.default", {tensor},
                         {{"memory_format", MemoryFormat::contiguous}});
}

Tensor zeros_like(Context& context, const Tensor& tensor) {
  // Keeping the strides' order would cost guards, for strides that are not promised.
  return call_for_tensor(context, "aten.zeros_like.default", {tensor},
                         {{"memory_format", MemoryFormat::contiguous}});
}

bool check_sizes(Context& context, const Dims& a, const Dims& b) {
  return identical(a, b) || context.env().try_check(equal(a, b));
}

}  // namespace symshape::transform
