#pragma once

#include "ops/term.hpp"

// The derivatives, batch rules and decompositions of distances.

namespace symshape::ops {

Value cdist_calls(FormulaContext& c, In x1, In x2, double p, std::optional<int64_t> compute_mode);
void cdist_vjp(VjpContext& c, In x1, In x2, In p);
void euclidean_dist_vjp(VjpContext& c, In x1, In x2);
Value cdist_backward_calls(FormulaContext& c, In grad, In x1, In x2, double p, In distances);
/// For the distances between the rows of the first two operands, whose batches broadcast.
Value distances_batch(BatchContext& batch, const Tensor& x1, const Tensor& x2);
Value cdist_backward_batch(BatchContext& batch, const Tensor& grad);

Value pdist_calls(FormulaContext& c, In self, In p);
Value pdist_kernel_calls(FormulaContext& c, In self, In p);
void pdist_vjp(VjpContext& c, In self, In p);
Value pdist_backward_calls(FormulaContext& c, In grad, In self, double p, In distances);

Value pairwise_distance_calls(FormulaContext& c, In x1, In x2, In p, In eps, In keepdim);
Value cosine_similarity_calls(FormulaContext& c, const Tensor& x1, const Tensor& x2, In dim,
                              In eps);

}  // namespace symshape::ops
