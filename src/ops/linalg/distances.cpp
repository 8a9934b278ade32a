// Distances between vectors.

#include "ops/layout_reliance.hpp"
#include "ops/linalg/distance_formulas.hpp"
#include "ops/linalg/families.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

Dims distance_sizes(OpContext& op, const Tensor& x1, const Tensor& x2, double p) {
  require_rank(op, x1, "x1", 2, kAnyRank);
  require_rank(op, x2, "x2", 2, kAnyRank);
  op.require(p >= 0, "p must not be negative, but is {}", p);
  op.require(x1.size(-1) == x2.size(-1), "x1 {} and x2 {} must have one last size", x1, x2);
  const Dims batch = broadcast_sizes(op, drop_last(x1.sizes(), 2), drop_last(x2.sizes(), 2));
  return joined(batch, {x1.size(-2), x2.size(-2)});
}

Tensor euclidean_dist(OpContext& op, const Tensor& x1, const Tensor& x2) {
  require_floating(op, x1, "x1");
  require_dtype(op, x2, "x2", x1.dtype());
  return op.empty(distance_sizes(op, x1, x2, 2), x1.dtype());
}

Tensor cdist(OpContext& op, const Tensor& x1, const Tensor& x2, double p,
             std::optional<int64_t> compute_mode) {
  const Dims sizes = distance_sizes(op, x1, x2, p);
  require_floating(op, x1, "x1");
  require_floating(op, x2, "x2");
  op.require(x1.dtype() == x2.dtype() || is_empty(sizes) || x1.size(-1) == 0,
             "x1 {} and x2 {} must have one dtype", x1, x2);
  const int64_t mode = compute_mode.value_or(0);
  op.require(mode >= 0 && mode <= 2, "compute_mode must be 0, 1 or 2, but is {}", mode);
  return op.empty(sizes, x1.dtype());
}

Tensor cdist_backward(OpContext& op, const Tensor& grad, const Tensor& x1, const Tensor& x2,
                      double p, const Tensor& distances) {
  const Dims sizes = distance_sizes(op, x1, x2, p);
  require_sizes(op, grad, "grad", sizes);
  require_sizes(op, distances, "cdist", sizes);
  // With nothing to compute, eager reads no operand and forgets to broadcast.
  const SymBool is_idle = is_empty(sizes) || x1.size(-1) == 0;
  const auto fits = [&](const Tensor& given) { return p == 0 || given.dtype() == x1.dtype(); };
  op.require((is_floating(x1.dtype()) && fits(grad) && fits(x2) && fits(distances)) || is_idle,
             "the operands must have one floating dtype");
  const Dims all = joined(drop_last(sizes, 1), {x1.size(-1)});
  const SymBool differs = !equal(all, x1.sizes()) || !is_standard(op, x1);
  return guard_corner(op, is_idle && differs) ? new_like(op, x1) : op.empty(all, x1.dtype());
}

Tensor pairs_of_rows(OpContext& op, const Tensor& self) {
  require_floating(op, self, "self");
  return op.empty({floordiv(self.size(0) * (self.size(0) - 1), 2)}, self.dtype());
}

Tensor pdist(OpContext& op, const Tensor& self, double p) {
  require_rank(op, self, "self", 2);
  op.require(p >= 0, "p must not be negative, but is {}", p);
  return pairs_of_rows(op, self);
}

Tensor pdist_kernel(OpContext& op, const Tensor& self) {
  require_rank(op, self, "self", 2, kAnyRank);
  detail::require_of_layouts(op, is_contiguous(self.layout()), "self must be contiguous");
  return pairs_of_rows(op, self);
}

Tensor pdist_backward(OpContext& op, const Tensor& grad, const Tensor& self, double p,
                      const Tensor& distances) {
  const Dims sizes = pdist_kernel(op, self).sizes();
  detail::require_of_layouts(op, is_contiguous(distances.layout()), "pdist must be contiguous");
  for (const Tensor& given : {grad, distances}) {
    require_sizes(op, given, "each of grad and pdist", sizes);
    if (p != 0) require_dtype(op, given, "each of grad and pdist", self.dtype());
  }
  return op.empty(self.sizes(), self.dtype());
}

/// `sizes` after a reduction along `dim`.
Dims reduced_along(OpContext& op, Dims sizes, int64_t dim, bool keepdim) {
  const int64_t axis = op.axis(dim, sizes.ssize());
  if (sizes.empty()) return sizes;
  sizes.erase_at(axis);
  if (keepdim) sizes.insert_at(axis, 1);
  return sizes;
}

Tensor pairwise_distance(OpContext& op, const Tensor& x1, const Tensor& x2, Unused, Unused,
                         bool keepdim) {
  op.require(x1.dtype() != DType::boolean && x2.dtype() != DType::boolean,
             "x1 and x2 must not be boolean");
  const DType dtype = result_type({x1, x2});
  return op.empty(reduced_along(op, broadcast_sizes(op, {x1, x2}), -1, keepdim),
                  to_real(to_inexact(dtype)));
}

Tensor cosine_similarity(OpContext& op, const Tensor& x1, const Tensor& x2, int64_t dim) {
  const DType dtype = result_type({x1, x2});
  op.require(is_floating(dtype), "x1 {} and x2 {} must promote to a floating dtype", x1, x2);
  return op.empty(reduced_along(op, broadcast_sizes(op, {x1, x2}), dim, false), dtype);
}

}  // namespace

void register_distances(Registry& registry) {
  Family family(registry, "aten");
  family.def("cdist", cdist).decomposition(cdist_calls);
  family.def("_cdist_forward", cdist).vjp(cdist_vjp).batch(distances_batch);
  family.def("_euclidean_dist", euclidean_dist).vjp(euclidean_dist_vjp).batch(distances_batch);
  family.def("_cdist_backward", cdist_backward)
      .decomposition(cdist_backward_calls)
      .batch(cdist_backward_batch);
  family.def("pdist", pdist).decomposition(pdist_calls);
  family.def("_pdist_forward", pdist_kernel).vjp(pdist_vjp).decomposition(pdist_kernel_calls);
  family.def("_pdist_backward", pdist_backward).decomposition(pdist_backward_calls);
  family.def("pairwise_distance", pairwise_distance).decomposition(pairwise_distance_calls);
  family.def("cosine_similarity", cosine_similarity).decomposition(cosine_similarity_calls);
}

}  // namespace symshape::ops
