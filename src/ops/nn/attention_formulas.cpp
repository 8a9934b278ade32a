// Attention by matrix products, its derivatives, and the batch rule of its kernels.

#include <limits>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/nn/attention.hpp"
#include "ops/nn/layer_formulas.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

Value scale_of(const Scores& given) {
  if (!given.scale.is_none()) return given.scale;
  return SymFloat(1.0) / sqrt(to_float(max(given.query.size(-1), 1)));
}

bool shares_heads(FormulaContext& c, const Scores& given, const Tensor& shared) {
  return given.grouped && shared.defined() && !c.proves(shared.size(-3) == given.query.size(-3));
}

/// The sizes of `shared` with a dimension, after its heads, for the query's that share each.
Dims sizes_in_groups(const Scores& given, const Tensor& shared) {
  Dims sizes = shared.sizes();
  sizes.insert_at(sizes.ssize() - 2, floordiv(given.query.size(-3), shared.size(-3)));
  return sizes;
}

/// A key or a value, or a tangent of one, in the precision of the products and for each head.
Tensor for_each_head(FormulaContext& c, const Scores& given, const Tensor& shared) {
  const Tensor wide = in_dtype(c, shared, math_dtype(given.value.dtype()));
  if (!shares_heads(c, given, shared)) return wide;
  Dims sizes = shared.sizes();
  sizes[sizes.size() - 3] = given.query.size(-3);
  return reshaped(c, aten::expand(c, aten::unsqueeze(c, wide, -3), sizes_in_groups(given, shared)),
                  sizes);
}

/// The transpose of `for_each_head`.
Tensor gradient_of_shared(FormulaContext& c, const Scores& given, const Tensor& shared,
                          Tensor gradient) {
  if (shares_heads(c, given, shared)) {
    gradient =
        aten::sum_dim_IntList(c, reshaped(c, gradient, sizes_in_groups(given, shared)), {-3});
  }
  return in_dtype(c, gradient, shared.dtype());
}

Tensor swapped(FormulaContext& c, const Tensor& matrices) {
  return aten::transpose_int(c, matrices, -2, -1);
}

struct Weighed {
  Tensor query;  ///< Scaled.
  Tensor key;
  Tensor value;
  Tensor weights;
};

Weighed weigh(FormulaContext& c, const Scores& given) {
  Weighed found{aten::mul_Scalar(c, widened(c, given.query), scale_of(given)),
                for_each_head(c, given, given.key),
                for_each_head(c, given, given.value),
                {}};
  Tensor scores = aten::matmul(c, found.query, swapped(c, found.key));
  scores = plus(c, scores, in_dtype(c, given.mask, scores.dtype()));
  if (given.diagonal) {
    const Tensor all =
        aten::ones(c, take_last(scores.sizes(), 2), DType::boolean, {}, scores.device());
    scores = aten::where_ScalarOther(c, aten::tril(c, all, *given.diagonal), scores,
                                     -std::numeric_limits<double>::infinity());
  }
  found.weights = aten::_safe_softmax(c, scores, -1);
  return found;
}

/// The Jacobian of the softmax, which is symmetric, times `change`.
Tensor through_softmax(FormulaContext& c, const Tensor& weights, const Tensor& change) {
  const Tensor weighted = aten::mul(c, weights, change);
  const Tensor total = aten::sum_dim_IntList(c, weighted, {-1}, true);
  return aten::sub(c, weighted, aten::mul(c, weights, total));
}

/// A mask for all samples of all examples, unless one serves them all.
Tensor folded_mask(BatchContext& c, const Tensor& mask, SymInt samples) {
  if (!c.is_batched(mask) && (mask.rank() < 4 || mask.size(0).is(1))) return mask;
  const Tensor whole = pad_rank(c, stacked(c, mask), 4);
  Dims sizes = whole.sizes();
  sizes[1] = samples;
  return reshaped(c, broadcast_to(c, whole, sizes),
                  joined({c.batch_size() * samples}, take_last(sizes, 3)));
}

}  // namespace

Tensors attend(FormulaContext& c, const Scores& given, double dropout_p, const Tensor& kept) {
  const Weighed found = weigh(c, given);
  Tensor weights = found.weights;
  Tensor value = found.value;
  if (dropout_p > 0 && kept.defined()) {
    weights = aten::masked_fill_Scalar(c, weights, aten::logical_not(c, kept), 0.0);
    value = aten::div_Scalar(c, value, 1 - dropout_p);
  } else if (dropout_p > 0) {
    weights = aten::dropout(c, weights, dropout_p, true);
  }
  return {in_dtype(c, aten::matmul(c, weights, value), given.query.dtype()), weights};
}

Tensor attention_tangent(JvpContext& c, const Scores& given) {
  const Weighed found = weigh(c, given);
  Tensor change = in_dtype(c, tangent_if_any(c, given.mask), found.weights.dtype());
  if (c.has_tangent(given.query)) {
    const Tensor scaled = aten::mul_Scalar(c, widened(c, c.tangent(given.query)), scale_of(given));
    change = plus(c, change, aten::matmul(c, scaled, swapped(c, found.key)));
  }
  if (c.has_tangent(given.key)) {
    const Tensor keys = swapped(c, for_each_head(c, given, c.tangent(given.key)));
    change = plus(c, change, aten::matmul(c, found.query, keys));
  }
  Tensor total;
  if (change.defined()) {
    total = aten::matmul(c, through_softmax(c, found.weights, change), found.value);
  }
  if (!c.has_tangent(given.value)) return total;
  return plus(c, total,
              aten::matmul(c, found.weights, for_each_head(c, given, c.tangent(given.value))));
}

Tensors attention_gradients(FormulaContext& c, const Scores& given, const Tensor& gradient,
                            bool with_mask) {
  const Weighed found = weigh(c, given);
  const Tensor wide = widened(c, gradient);
  const Tensor of_scores =
      through_softmax(c, found.weights, aten::matmul(c, wide, swapped(c, found.value)));
  const Tensor of_query =
      aten::mul_Scalar(c, aten::matmul(c, of_scores, found.key), scale_of(given));
  Tensors gradients{
      in_dtype(c, of_query, given.query.dtype()),
      gradient_of_shared(c, given, given.key, aten::matmul(c, swapped(c, of_scores), found.query)),
      gradient_of_shared(c, given, given.value, aten::matmul(c, swapped(c, found.weights), wide))};
  if (with_mask) gradients.push_back(of_scores);
  return gradients;
}

Value attend_to_batch(BatchContext& c, std::size_t query, std::size_t mask) {
  const Tensor& example = c.arguments()[query].as_tensor();
  if (c.shares_draws() || example.rank() != 4) return {};
  // What has no samples and heads may be the state of a generator, which the examples then share.
  for (std::size_t n = 0; n < c.arguments().size(); ++n) {
    const Value& argument = c.arguments()[n];
    if (n == mask || !argument.is_tensor() || argument.as_tensor().rank() > 2) continue;
    const Tensor& small = argument.as_tensor();
    const bool is_state = small.dtype() == DType::uint64 || small.dtype() == DType::int64;
    if (!is_state || c.is_batched(small)) return {};
  }
  Values arguments;
  for (const Value& argument : c.arguments()) {
    const bool is_mask = arguments.size() == mask;
    arguments.push_back(map_tensors(argument, [&](const Tensor& tensor) {
      if (is_mask) return folded_mask(c, tensor, example.size(0));
      return tensor.rank() > 2 ? folded(c, tensor) : tensor;
    }));
  }
  Values results = flatten(c.context().call(c.called(), arguments));
  for (std::size_t n = 0; n < results.size(); ++n) {
    if (!results[n].is_tensor() || results[n].as_tensor().rank() <= 2) continue;
    results[n] = unfolded(c, results[n].as_tensor(), 0, n);
  }
  return results;
}

}  // namespace symshape::ops
