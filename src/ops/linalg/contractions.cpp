// Sums of the products of two tensors over chosen dimensions.

#include <algorithm>
#include <numeric>
#include <symshape/aten.hpp>

#include "ops/derivatives.hpp"
#include "ops/linalg/contraction_calls.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

/// The dimensions of a tensor of `rank` that `dims` do not name.
Ints free_dims(OpContext& op, const Ints& dims, int64_t rank) {
  const AxisSet contracted(op, dims, rank);
  Ints free;
  for (int64_t dim = 0; dim < rank; ++dim) {
    if (!contracted.contains(dim)) free.push_back(dim);
  }
  return free;
}

/// The sizes of the dimensions of `operand` that `dims` do not name.
Dims free_sizes(OpContext& op, const Tensor& operand, const Ints& dims) {
  if (!dims.empty()) require_rank(op, operand, "an operand that is contracted", 1, kAnyRank);
  Dims sizes;
  for (const int64_t dim : free_dims(op, dims, operand.rank())) sizes.push_back(operand.size(dim));
  return sizes;
}

Tensor tensordot(OpContext& op, const Tensor& self, const Tensor& other, const Ints& dims_self,
                 const Ints& dims_other) {
  op.require(dims_self.size() == dims_other.size(), "dims_self {} and dims_other {} must pair up",
             dims_self, dims_other);
  require_dtype(op, other, "other", self.dtype());
  op.require(self.dtype() != DType::boolean, "the operands must not be boolean");
  const Dims own = free_sizes(op, self, dims_self);
  const Dims sizes = joined(own, free_sizes(op, other, dims_other));
  op.require(sizes.ssize() <= kMaxRank, "the result would have too many dimensions");
  for (std::size_t i = 0; i < dims_self.size(); ++i) {
    const SymInt a = self.size(dims_self[i]);
    const SymInt b = other.size(dims_other[i]);
    op.require(a == b || a == 1 || b == 1, "dimension {} of self {} does not match {} of other {}",
               dims_self[i], self, dims_other[i], other);
  }
  return op.empty(sizes, self.dtype());
}

/// Numbers the free dimensions of `operand` from `first`, and those of `dims` from `summed`.
Ints tensordot_labels(OpContext& op, const Tensor& operand, const Ints& dims, int64_t first,
                      int64_t summed) {
  Ints labels(operand.rank());
  for (const int64_t dim : free_dims(op, dims, operand.rank())) labels[dim] = first++;
  for (const int64_t dim : dims) labels[op.axis(dim, operand.rank())] = summed++;
  return labels;
}

Tensor tensordot_calls(FormulaContext& c, const Tensor& self, const Tensor& other,
                       const Ints& dims_self, const Ints& dims_other) {
  const int64_t own = self.rank() - dims_self.ssize();
  const int64_t rank = own + other.rank() - dims_other.ssize();
  const Equation equation{{tensordot_labels(c, self, dims_self, 0, rank),
                           tensordot_labels(c, other, dims_other, own, rank)},
                          rank,
                          rank + dims_self.ssize()};
  return contract_by_calls(c, equation, {self, other}, self.dtype());
}

/// The gradient of `operand`, where the free dimensions of `partner` stand in the result from
/// `first` on.
Tensor tensordot_gradient(VjpContext& c, const Tensor& operand, const Ints& dims,
                          const Tensor& partner, const Ints& partner_dims, int64_t first) {
  const Ints shared = free_dims(c, partner_dims, partner.rank());
  Ints in_result(shared.size());
  std::iota(in_result.begin(), in_result.end(), first);
  Tensor gradient = aten::tensordot(c, c.cotangent(), conj_of(c, partner), in_result, shared);
  // The contracted dimensions now come last, in the partner's order.
  const int64_t own = operand.rank() - dims.ssize();
  const Ints contracted = free_dims(c, shared, partner.rank());
  Ints order = tensordot_labels(c, operand, dims, 0, own);
  for (int64_t& place : order) {
    if (place < own) continue;
    const int64_t dim = c.axis(partner_dims[place - own], partner.rank());
    place = own + (std::ranges::find(contracted, dim) - contracted.begin());
  }
  if (!std::ranges::is_sorted(order)) gradient = aten::permute(c, gradient, order);
  return stretched_to(c, gradient, broadcast_sizes(c, gradient.sizes(), operand.sizes()));
}

void tensordot_vjp(VjpContext& c, const Tensor& self, const Tensor& other, const Ints& dims_self,
                   const Ints& dims_other) {
  const int64_t own = self.rank() - dims_self.ssize();
  if (c.wants(self)) c.give(self, tensordot_gradient(c, self, dims_self, other, dims_other, own));
  if (c.wants(other)) c.give(other, tensordot_gradient(c, other, dims_other, self, dims_self, 0));
}

Tensor inner(OpContext& op, const Tensor& self, const Tensor& other) {
  if (self.rank() == 0 || other.rank() == 0) {
    const DType dtype = result_type({self, other});
    return elementwise(op, {self, other}, dtype, dtype);
  }
  op.require(self.size(-1) == other.size(-1), "self {} and other {} must have one last size", self,
             other);
  return tensordot(op, self, other, {-1}, {-1});
}

Tensor inner_calls(FormulaContext& c, const Tensor& self, const Tensor& other) {
  if (self.rank() == 0 || other.rank() == 0) return aten::mul(c, self, other);
  return aten::tensordot(c, self, other, {-1}, {-1});
}

Tensor vecdot(OpContext& op, const Tensor& x, const Tensor& y, int64_t dim) {
  require_inexact(op, x, "x");
  require_dtype(op, y, "y", x.dtype());
  if (x.rank() == 1 && y.rank() == 1) return inner(op, x, y);
  Dims sizes = broadcast_sizes(op, {x, y});
  const int64_t axis = op.axis(dim, sizes.ssize());
  if (!sizes.empty()) sizes.erase_at(axis);
  return op.empty(sizes, x.dtype());
}

Tensor vecdot_calls(FormulaContext& c, const Tensor& x, const Tensor& y, int64_t dim) {
  return aten::sum_dim_IntList(c, aten::mul(c, conj_of(c, x), y), {dim});
}

}  // namespace

void register_contractions(Registry& registry) {
  Family family(registry, "aten");
  family.def("tensordot", tensordot)
      .jvp(product_rule)
      .vjp(tensordot_vjp)
      .decomposition(tensordot_calls)
      .cost(tensordot_cost)
      .out_same_dtype();
  family.def("inner", inner).decomposition(inner_calls).cost(inner_cost).out_same_dtype();
  family.def("linalg_vecdot", vecdot).decomposition(vecdot_calls).out_same_dtype();
}

}  // namespace symshape::ops
