// Products that sum over nothing, or only along a diagonal.

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/product_formulas.hpp"
#include "ops/linalg/products.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor outer(OpContext& op, const Tensor& self, const Tensor& vec2) {
  require_rank(op, self, "self", 1);
  require_rank(op, vec2, "vec2", 1);
  return new_inexact(op, {self.size(0), vec2.size(0)}, result_type({self, vec2}));
}

Tensor outer_calls(FormulaContext& c, const Tensor& self, const Tensor& vec2) {
  return aten::mul(c, aten::unsqueeze(c, self, 1), vec2);
}

Tensor addr(OpContext& op, const Tensor& self, const Tensor& vec1, const Tensor& vec2, Scalar beta,
            Scalar alpha) {
  require_rank(op, vec1, "vec1", 1);
  require_rank(op, vec2, "vec2", 1);
  const Dims sizes{vec1.size(0), vec2.size(0)};
  require_broadcasts_to(op, self.sizes(), sizes, "self");
  const Tensors operands{expand(op, self, sizes), unsqueeze(op, vec1, 1), vec2};
  const DType dtype = result_type(operands);
  for (const Value* factor : {&beta, &alpha}) {
    const bool fits = factor->kind() == Value::Kind::boolean
                          ? dtype == DType::boolean
                          : factor->kind() == Value::Kind::integer || is_inexact(dtype);
    op.require(fits, "a result of dtype {} cannot be scaled by {}", dtype, *factor);
  }
  return elementwise(op, operands, dtype, dtype);
}

Tensor addr_calls(FormulaContext& c, const Tensor& self, const Tensor& vec1, const Tensor& vec2,
                  Scalar beta, Scalar alpha) {
  const DType dtype = promote(self.dtype(), promote(vec1.dtype(), vec2.dtype()));
  return blended_product(c, self, outer_calls(c, in_dtype(c, vec1, dtype), vec2), beta, alpha);
}

Tensor kron(OpContext& op, const Tensor& self, const Tensor& other) {
  const bool self_is_longer = self.rank() >= other.rank();
  Dims sizes = (self_is_longer ? self : other).sizes();
  const Dims& shorter = (self_is_longer ? other : self).sizes();
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    sizes[sizes.size() - shorter.size() + i] *= shorter[i];
  }
  // Both operands get the result's rank, so a 0-d one promotes as any other does.
  return new_inexact(op, sizes, promote(self.dtype(), other.dtype()));
}

Tensor kron_calls(FormulaContext& c, const Tensor& self, const Tensor& other) {
  const int64_t rank = std::max(self.rank(), other.rank());
  const Dims blocks = joined(Dims(rank - self.rank(), 1), self.sizes());
  const Dims block = joined(Dims(rank - other.rank(), 1), other.sizes());
  Dims sizes;
  Ints order;
  for (int64_t dim = 0; dim < rank; ++dim) {
    sizes.push_back(blocks[dim] * block[dim]);
    order.append({dim, rank + dim});
  }
  const Tensor scales = flattened(c, self);
  const Tensor all =
      reshaped(c, outer_calls(c, scales, flattened(c, other)), joined(blocks, block));
  return reshaped(c, aten::permute(c, all, order), sizes);
}

Tensor linalg_cross(OpContext& op, const Tensor& self, const Tensor& other, int64_t dim) {
  require_factors(op, self, other);
  require_rank(op, self, "self", 1, kAnyRank);
  require_rank(op, other, "other", self.rank());
  const int64_t axis = op.axis(dim, self.rank());
  op.require(self.size(axis) == 3 && other.size(axis) == 3,
             "dimension {} of self {} and of other {} must have size 3", dim, self, other);
  return op.empty(broadcast_sizes(op, self.sizes(), other.sizes()), self.dtype());
}

void cross_vjp(VjpContext& c, const Tensor& self, const Tensor& other, int64_t dim) {
  if (c.wants(self)) c.give(self, aten::linalg_cross(c, conj_of(c, other), c.cotangent(), dim));
  if (c.wants(other)) c.give(other, aten::linalg_cross(c, c.cotangent(), conj_of(c, self), dim));
}

Tensor cross_batch(BatchContext& batch, const Tensor& self, const Tensor& other, int64_t dim) {
  const Tensor left = stacked(batch, self);
  return aten::linalg_cross(batch, left, stacked(batch, other), batch.axis(dim, self.rank()) + 1);
}

Tensor cross_calls(FormulaContext& c, const Tensor& self, const Tensor& other,
                   std::optional<int64_t> dim) {
  for (int64_t axis = 0; !dim && axis < self.rank(); ++axis) {
    if (c.guard(self.size(axis) == 3)) dim = axis;
  }
  c.require(dim.has_value(), "self {} has no dimension of size 3", self);
  return aten::linalg_cross(c, self, other, dim);
}

Tensor trace(OpContext& op, const Tensor& self) {
  require_rank(op, self, "self", 2);
  op.require(self.dtype() != DType::boolean, "self must not be boolean");
  return op.empty({}, is_inexact(self.dtype()) ? self.dtype() : DType::int64);
}

Tensor trace_calls(FormulaContext& c, const Tensor& self) {
  return aten::sum(c, aten::diagonal(c, self));
}

/// The powers of each element from the 0th, `count` of them along a new last dimension.
Tensor rising_powers(FormulaContext& c, const Tensor& x, SymInt count) {
  const Tensor bases = aten::expand(c, aten::unsqueeze(c, x, -1), joined(x.sizes(), {count}));
  const Tensor factors = aten::narrow(c, aten::constant_pad_nd(c, bases, {1, 0}, 1), -1, 0, count);
  return aten::cumprod(c, factors, -1);
}

Tensor vander(FormulaContext& c, const Tensor& x, std::optional<SymInt> n, bool increasing) {
  require_rank(c, x, "x", 1);
  c.require(n.value_or(0) >= 0, "N must not be negative");
  const Tensor powers = rising_powers(c, x, n.value_or(x.size(0)));
  return increasing ? powers : aten::flip(c, powers, {1});
}

Tensor linalg_vander(FormulaContext& c, const Tensor& x, std::optional<SymInt> n) {
  c.require(x.dtype() != DType::boolean && !is_half_precision(x.dtype()),
            "x must hold integers, or have single or double precision, but is {}", x);
  const Tensor points = x.rank() == 0 ? aten::unsqueeze(c, x, 0) : x;
  const SymInt count = n.value_or(points.size(-1));
  c.require(count > 1, "N must be greater than 1, but is {}", count);
  return rising_powers(c, points, count);
}

}  // namespace

void register_vector_products(Registry& registry) {
  Family family(registry, "aten");
  for (const char* name : {"outer", "ger"}) {
    family.def(name, outer).decomposition(outer_calls).out().overlap(kElementwise);
  }
  family.def("addr", addr).decomposition(addr_calls).in_place().out().overlap(kElementwise);
  family.def("kron", kron).decomposition(kron_calls).out().overlap(kIterated);
  family.def("linalg_cross", linalg_cross)
      .jvp(product_rule)
      .vjp(cross_vjp)
      .batch(cross_batch)
      .out_same_dtype()
      .overlap(kApart);
  family.def("cross", cross_calls).out_same_dtype().overlap(kApart);
  family.def("trace", trace).decomposition(trace_calls);
  family.def("vander", vander);
  family.def("linalg_vander", linalg_vander);
}

}  // namespace symshape::ops
