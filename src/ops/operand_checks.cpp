#include "ops/operand_checks.hpp"

#include <utility>

#include "ops/parts/facts.hpp"
#include "ops/parts/stride_order.hpp"

namespace symshape::ops {

void require_rank(OpContext& op, const Tensor& tensor, std::string_view name, int64_t rank) {
  op.require(!tensor.defined() || tensor.rank() == rank, "{} must have rank {}, but is {}", name,
             rank, tensor);
}

void require_rank(OpContext& op, const Tensor& tensor, std::string_view name, int64_t min,
                  int64_t max) {
  if (!tensor.defined() || (tensor.rank() >= min && tensor.rank() <= max)) return;
  if (max == kAnyRank) op.fail("{} must have at least rank {}, but is {}", name, min, tensor);
  op.fail("{} must have a rank from {} to {}, but is {}", name, min, max, tensor);
}

void require_sizes(OpContext& op, const Tensor& tensor, std::string_view name, const Dims& sizes) {
  if (!tensor.defined()) return;
  op.require(equal(tensor.sizes(), sizes), "{} must have sizes {}, but is {}", name, sizes, tensor);
}

void require_numel(OpContext& op, const Tensor& tensor, std::string_view name, SymInt numel) {
  if (!tensor.defined()) return;
  op.require(tensor.numel() == numel, "{} must have {} elements, but is {}", name, numel, tensor);
}

void require_floating(OpContext& op, const Tensor& tensor, std::string_view name) {
  if (tensor.defined()) require_domain(op, tensor.dtype(), Domain::floating, name);
}

void require_inexact(OpContext& op, const Tensor& tensor, std::string_view name) {
  if (tensor.defined()) require_domain(op, tensor.dtype(), Domain::inexact, name);
}

void require_filled(OpContext& op, const Tensor& tensor, std::string_view name, int64_t first) {
  for (int64_t dim = first; dim < tensor.rank(); ++dim) {
    op.require(tensor.sizes()[dim] > 0, "dimension {} of {} must not be empty, but it is {}", dim,
               name, tensor);
  }
}

void require_at_least(OpContext& op, const Dims& values, std::string_view name, int64_t min) {
  for (const SymInt& value : values) {
    op.require(value >= min, "{} must be at least {}, but is {}", name, min, values);
  }
}

Dims per_dimension(OpContext& op, const Dims& values, std::string_view name, int64_t count) {
  if (values.size() == 1) return Dims(count, values[0]);
  op.require(values.ssize() == count, "{} must be one number or {}, but is {}", name, count,
             values);
  return values;
}

bool is_special_case(OpContext& op, SymBool condition) {
  return detail::holds_now(op, condition) && op.guard(condition);
}

bool is_standard(OpContext& op, const Tensor& tensor) {
  return tensor.layout().exact.is(true) &&
         detail::has_standard_strides(op, tensor.layout(), MemoryFormat::contiguous);
}

Tensor new_like(OpContext& op, const Tensor& self) {
  return op.empty_strided(like_layout(op, self.layout()), self.dtype());
}

Tensor new_inexact(OpContext& op, const Dims& sizes, DType dtype) {
  Layout layout = dense_layout(sizes);
  layout.exact = has_no_unit_size(op, sizes);
  return op.empty_strided(std::move(layout), dtype);
}

Tensor new_in_format_of(OpContext& op, const Tensor& self, const Dims& sizes) {
  return op.empty_strided(suggested_layout(op, sizes, {self}), self.dtype());
}

}  // namespace symshape::ops
