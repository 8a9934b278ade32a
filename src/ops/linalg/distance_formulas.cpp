#include "ops/linalg/distance_formulas.hpp"

#include <cmath>

#include "ops/batching.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// A contiguous copy. `contiguous` would need a guard to tell whether to make one.
Term dense_copy(In x) { return fn::clone(x, MemoryFormat::contiguous); }

/// The derivative of `distances` by the `differences` that they are the `p`-norms of.
Term distance_slope(In differences, double p, In distances) {
  if (p == 0) return differences * 0;
  if (p == 1) return fn::sgn(differences);
  const Term sizes = fn::abs(differences);
  const Term lengths = fn::unsqueeze(distances, -1);
  if (std::isinf(p)) return fn::sgn(differences) * (sizes == lengths);
  const Term divisors = fn::where(lengths == 0, 1, lengths);
  if (p == 2) return differences / divisors;
  return fn::sgn(differences) * fn::pow(fn::where(sizes == 0, 1, sizes) / divisors, p - 1);
}

/// The two rows of each pair, in the order of `pdist`.
std::pair<Term, Term> rows_of_pairs(SymInt rows) {
  const Term pairs = fn::positions(floordiv(rows * (rows - 1), 2));
  const Term ends = fn::cumsum(rows - 1 - fn::positions(rows), 0);
  const Term first = fn::searchsorted(ends, pairs, false, true);
  return {first, pairs - Term("aten.index_select", {ends, 0, first}) + rows};
}

Term as_rows(In self) {
  return fn::reshape(self, {self->size(0), product(take_last(self->sizes(), self->rank() - 1))});
}

Term pair_differences(In rows, const std::pair<Term, Term>& pairs) {
  const fn::Overload index_select{"aten.index_select"};
  return index_select(rows, 0, pairs.first) - index_select(rows, 0, pairs.second);
}

}  // namespace

Value cdist_calls(FormulaContext& c, In x1, In x2, double p, std::optional<int64_t> compute_mode) {
  if (p == 2 && compute_mode == 1) return Term("aten._euclidean_dist", {x1, x2}).value(c);
  return call_in_order(c, "aten._cdist_forward", c.arguments());
}

void cdist_vjp(VjpContext& c, In x1, In x2, In p) {
  const Dims batch = drop_last(c.result().sizes(), 2);
  const auto give_to = [&](In rows, In others, In grad, In distances) {
    const Term all = dense_copy(fn::expand(rows, joined(batch, take_last(rows->sizes(), 2))));
    give(c, rows, {"aten._cdist_backward", {grad, all, others, p, distances}});
  };
  give_to(x1, x2, cotangent(c), outcome(c));
  give_to(x2, x1, mat::transposed(cotangent(c)), mat::transposed(outcome(c)));
}

void euclidean_dist_vjp(VjpContext& c, In x1, In x2) {
  const auto give_to = [&](In rows, In others, In weights) {
    give(c, rows, rows * fn::sum(weights, -1, true) - mat::times(weights, others));
  };
  const Term weights = cotangent(c) / fn::where(outcome(c) == 0, INFINITY, outcome(c));
  give_to(x1, x2, weights);
  give_to(x2, x1, mat::transposed(weights));
}

Value cdist_backward_calls(FormulaContext& c, In grad, In x1, In x2, double p, In distances) {
  const Term differences = fn::unsqueeze(x1, -2) - fn::unsqueeze(x2, -3);
  return fn::sum(fn::unsqueeze(grad, -1) * distance_slope(differences, p, distances), -2).value(c);
}

Value distances_batch(BatchContext& batch, const Tensor& x1, const Tensor& x2) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  arguments[0] = aligned(batch, x1, batch.example_result().rank());
  arguments[1] = aligned(batch, x2, batch.example_result().rank());
  return batch.context().call(batch.called(), arguments);
}

Value cdist_backward_batch(BatchContext& batch, const Tensor& grad) {
  Values arguments;
  for (const Value& argument : batch.arguments()) {
    arguments.push_back(map_tensors(argument, [&](const Tensor& example) {
      return pad_rank(batch, stacked(batch, example), grad.rank());
    }));
  }
  const Dims sizes = batched_sizes(batch, batch.example_result().sizes());
  arguments[1] = dense_copy(fn::expand(arguments[1], sizes)).value(batch);
  return batch.context().call(batch.called(), arguments);
}

Value pdist_calls(FormulaContext& c, In self, In p) {
  return Term("aten._pdist_forward", {dense_copy(self), p}).value(c);
}

Value pdist_kernel_calls(FormulaContext& c, In self, In p) {
  const Term differences = pair_differences(as_rows(self), rows_of_pairs(self->size(0)));
  return fn::vector_norm(differences, p, -1).value(c);
}

void pdist_vjp(VjpContext& c, In self, In p) {
  give(c, self, {"aten._pdist_backward", {cotangent(c), self, p, outcome(c)}});
}

Value pdist_backward_calls(FormulaContext& c, In grad, In self, double p, In distances) {
  const fn::Overload index_add{"aten.index_add"};
  const Tensor rows = as_rows(self).tensor(c);
  const auto pairs = rows_of_pairs(self->size(0));
  const Term pulls =
      fn::unsqueeze(grad, -1) * distance_slope(pair_differences(rows, pairs), p, distances);
  const Term on_first = index_add(fn::filled(rows.sizes(), 0, rows.dtype()), 0, pairs.first, pulls);
  return fn::reshape(index_add(on_first, 0, pairs.second, pulls, -1), self->sizes()).value(c);
}

Value pairwise_distance_calls(FormulaContext& c, In x1, In x2, In p, In eps, In keepdim) {
  return fn::vector_norm(x1 - x2 + eps, p, -1, keepdim).value(c);
}

Value cosine_similarity_calls(FormulaContext& c, const Tensor& x1, const Tensor& x2, In dim,
                              In eps) {
  const Dims sizes = broadcast_sizes(c, {x1, x2});
  const auto direction = [&](In x) {
    const Term all = fn::expand(fn::cast(x, result_type({x1, x2})), sizes);
    const Term length = fn::vector_norm(all, 2, dim, true);
    // As in eager, the derivative does not see the lower bound.
    return all / (length + Term("aten.detach", {fn::clamp_min(length, eps) - length}));
  };
  return fn::sum(direction(x1) * direction(x2), dim).value(c);
}

}  // namespace symshape::ops
