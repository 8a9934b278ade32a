// Rows of a table, pooled in bags.

#include "ops/indexing/indexing.hpp"
#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

enum BagMode : std::int8_t { kBagSum, kBagMean, kBagMax };

/// Returns the bags, and for the backward pass `offset2bag`, `bag_size` and `max_indices`.
template <bool kForBackward>
Tensors embedding_bag(OpContext& op, const Tensor& weight, const Tensor& indices,
                      const Tensor& offsets, Unused, int64_t mode, Unused, const Tensor& scales,
                      bool include_last_offset, SymInt padding_index) {
  op.require(weight.rank() == 2, "weight must be 2-d, but is {}", weight);
  require_domain(op, weight.dtype(), Domain::floating, "weight");
  op.require(indices.rank() == 1 || indices.rank() == 2, "indices must be 1-d or 2-d, but is {}",
             indices);
  op.require(offsets.rank() == 1, "offsets must be 1-d, but is {}", offsets);
  const DType index_dtype = promote(indices.dtype(), offsets.dtype());
  op.require(index_dtype == DType::int64 || index_dtype == DType::int32,
             "indices {} and offsets {} must promote to int64 or int32", indices, offsets);
  op.require(mode >= kBagSum && mode <= kBagMax, "mode must be 0, 1 or 2, not {}", mode);
  if (scales.defined()) {
    op.require(mode == kBagSum, "per_sample_weights needs mode 0");
    require_dtype(op, scales, "per_sample_weights", weight.dtype());
    op.require(equal(scales.sizes(), {indices.numel()}),
               "per_sample_weights {} must be 1-d with an item for each of {}", scales, indices);
  }
  const SymInt bags = offsets.size(0) - static_cast<int>(include_last_offset);
  op.require(bags >= 0, "include_last_offset needs an offset");

  require_indexable(op, indices, weight.size(0));

  SymInt mapped = indices.size(0);
  if (mode == kBagSum)
    mapped = target_of(op).summed_bag_map(op, mapped, weight, scales, padding_index);
  const SymInt counted = kForBackward || mode != kBagSum ? bags : offsets.size(0);
  return {op.empty({bags, weight.size(1)}, weight.dtype()), op.empty({mapped}, index_dtype),
          op.empty({counted}, index_dtype),
          op.empty(mode == kBagMax ? Dims{bags, weight.size(1)} : Dims{counted}, index_dtype)};
}

Value padded_embedding_bag(FormulaContext& c, const Tensor& weight) {
  require_rank(c, weight, "weight", 2);
  Values arguments(c.arguments().begin(), c.arguments().end());
  arguments.resize(9);
  SymInt padding_index = -1;
  if (!arguments.back().is_none()) {
    const SymInt given = arguments.back().as_int();
    c.require(given >= -weight.size(0) && given < weight.size(0),
              "padding_idx {} is out of range for {}", given, weight);
    padding_index = select(given < 0, given + weight.size(0), given);
  }
  arguments.back() = padding_index;
  return c.context().call(
      weight.requires_grad() ? "aten._embedding_bag" : "aten._embedding_bag_forward_only",
      arguments);
}

/// The kernels take the sizes of what the forward pass returned on trust.
Tensor bag_dense_backward(OpContext& op, const Tensor& grad, const Tensor& indices,
                          const Tensor& offset2bag, const Tensor& bag_size, const Tensor& maxima,
                          SymInt num_weights, Unused, int64_t mode) {
  require_rank(op, grad, "grad", 2);
  require_floating(op, grad, "grad");
  require_index_dtype(op, indices, "indices");
  op.require(mode >= kBagSum && mode <= kBagMax, "mode must be 0, 1 or 2, not {}", mode);
  op.require(is_empty(indices.sizes()) || (grad.size(0) > 0 && num_weights > 0),
             "indices {} need a bag in grad {} and a weight", indices, grad);
  require_dtype(op, offset2bag, "offset2bag", indices.dtype());
  require_dtype(op, bag_size, "bag_size", indices.dtype());
  if (mode == kBagMax) require_index_dtype(op, maxima, "maximum_indices");
  if (mode != kBagMax) require_sizes(op, offset2bag, "offset2bag", {indices.numel()});
  if (mode != kBagSum) require_sizes(op, bag_size, "bag_size", {grad.size(0)});
  if (mode == kBagMax) require_sizes(op, maxima, "maximum_indices", grad.sizes());
  require_at_least(op, {num_weights}, "num_weights", 0);
  return op.empty({num_weights, grad.size(1)}, grad.dtype());
}

/// An empty `offset2bag` is worked out from `offsets`.
void require_bags(OpContext& op, const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                  const Tensor& offset2bag) {
  require_rank(op, grad, "grad", 2);
  require_index_dtype(op, offsets, "offsets");
  require_rank(op, offsets, "offsets", 1);
  require_index_dtype(op, offset2bag, "offset2bag");
  require_rank(op, offset2bag, "offset2bag", 1);
  op.require(offsets.size(0) == grad.size(0) || offsets.size(0) == grad.size(0) + 1,
             "offsets {} must have an item for each row of grad {}", offsets, grad);
  op.require(offset2bag.size(0) == 0 || offset2bag.size(0) == indices.numel(),
             "offset2bag {} must have an item for each of indices {}", offset2bag, indices);
}

Tensor bag_backward(OpContext& op, const Tensor& grad, const Tensor& indices, const Tensor& offsets,
                    const Tensor& offset2bag, const Tensor& bag_size, const Tensor& maxima,
                    SymInt num_weights, Unused by_frequency, int64_t mode, bool sparse) {
  if (sparse) op.unsupported("a sparse gradient is not modelled");
  require_bags(op, grad, indices, offsets, offset2bag);
  const Tensor promoted = to_dtype(op, indices, promote(indices.dtype(), offsets.dtype()));
  return bag_dense_backward(op, grad, promoted, {}, bag_size, maxima, num_weights, by_frequency,
                            mode);
}

Tensor bag_scales_backward(OpContext& op, const Tensor& grad, const Tensor& weight,
                           const Tensor& indices, const Tensor& offsets, const Tensor& offset2bag,
                           int64_t mode) {
  op.require(mode == kBagSum, "per_sample_weights needs mode 0");
  require_bags(op, grad, indices, offsets, offset2bag);
  require_floating(op, grad, "grad");
  require_rank(op, weight, "weight", 2);
  require_dtype(op, weight, "weight", grad.dtype());
  op.require(weight.size(1) == grad.size(1), "grad {} does not fit weight {}", grad, weight);
  require_rank(op, indices, "indices", 1);
  require_index_dtype(op, indices, "indices");
  return op.empty(indices.sizes(), grad.dtype());
}

/// For each index, the number of its bag.
Tensor bag_numbers(FormulaContext& c, const Tensor& indices, const Tensor& offsets) {
  return aten::sub(c, aten::searchsorted(c, offsets, counting(c, indices.numel()), false, true), 1);
}

/// The padding, and what lies past a last offset, go into a spare bag.
template <bool kForBackward>
Tensors pool_by_scattering(FormulaContext& c, const Tensor& weight, const Tensor& indices,
                           const Tensor& offsets, Unused by_frequency, int64_t mode, Unused sparse,
                           const Tensor& scales, bool include_last_offset, SymInt padding_index) {
  const Tensors like =
      embedding_bag<kForBackward>(c, weight, indices, offsets, by_frequency, mode, sparse, scales,
                                  include_last_offset, padding_index);
  const SymInt bags = like[0].size(0);
  const SymInt items = indices.numel();
  const Dims spared{bags + 1, weight.size(1)};
  const Tensor flat = in_dtype(c, flattened(c, indices), DType::int64);
  const Tensor numbers = bag_numbers(c, flat, offsets);
  const Tensor bag =
      aten::masked_fill_Scalar(c, numbers, aten::eq_Scalar(c, flat, padding_index), bags);
  const Tensor ones = aten::new_ones(c, bag, {items});
  const Tensor counts = aten::index_add(c, blank(c, {bags + 1}, DType::int64), 0, bag, ones);
  const Tensor sizes = aten::unsqueeze(c, counts, 1);
  Tensor rows = aten::embedding(c, weight, flat, padding_index, by_frequency);
  Tensor pooled = blank(c, spared, weight.dtype());
  Tensor chosen = mode == kBagSum ? zeros_for(c, counts) : counts;
  const Tensor reported = chosen;
  if (mode == kBagMax) {
    rows = aten::detach(c, rows);
    const Tensor maxima = aten::index_reduce(c, pooled, 0, bag, rows, "amax", false);
    const Tensor wins = aten::eq(c, rows, aten::index_select(c, maxima, 0, bag));
    const Tensor order = aten::where_ScalarOther(c, wins, counting(c, items, 1), items);
    const Tensor none = aten::new_full(c, order, spared, items);
    const Tensor first = aten::index_reduce(c, none, 0, bag, order, "amin");
    chosen = aten::index(c, aten::constant_pad_nd(c, flat, {0, 1}), {first});
    pooled = aten::gather(c, weight, 0, chosen);
    pooled = aten::masked_fill_Scalar(c, pooled, aten::eq_Scalar(c, sizes, 0), 0);
  } else {
    if (scales.defined()) rows = aten::mul(c, rows, aten::unsqueeze(c, scales, 1));
    pooled = aten::index_add(c, pooled, 0, bag, rows);
    if (mode == kBagMean) pooled = aten::div(c, pooled, aten::clamp_min(c, sizes, 1));
  }
  Tensors results{pooled, numbers, reported, chosen};
  for (std::size_t n = 0; n < results.size(); ++n) {
    results[n] = in_dtype(c, aten::narrow(c, results[n], 0, 0, like[n].size(0)), like[n].dtype());
  }
  return results;
}

void bag_vjp(VjpContext& c, const Tensor& weight, const Tensor& indices, const Tensor& offsets,
             Unused by_frequency, Unused mode, Unused sparse, const Tensor& scales, Unused,
             Unused padding_index) {
  if (c.wants(weight)) {
    c.give(weight, aten::_embedding_bag_backward(
                       c, c.cotangent(), indices, offsets, c.result(1), c.result(2), c.result(3),
                       weight.size(0), by_frequency, mode, sparse, scales, padding_index));
  }
  if (!scales.defined() || !c.wants(scales)) return;
  c.give(scales, aten::_embedding_bag_per_sample_weights_backward(
                     c, c.cotangent(), weight, indices, offsets, c.result(1), mode, padding_index));
}

/// The row of `per_bag` for each item of `numbers`, and zeros for one in no bag.
Tensor rows_of_bags(FormulaContext& c, const Tensor& per_bag, const Tensor& numbers) {
  return aten::index_select(c, aten::constant_pad_nd(c, per_bag, {0, 0, 0, 1}), 0, numbers);
}

Tensor unpool_bags(FormulaContext& c, Tensor grad, const Tensor& indices, const Tensor& numbers,
                   const Tensor& bag_size, const Tensor& maxima, SymInt rows, Unused by_frequency,
                   int64_t mode, const Tensor& scales, Unused padding_index) {
  if (mode == kBagMax) {
    grad = aten::masked_fill_Scalar(c, grad, aten::unsqueeze(c, aten::eq_Scalar(c, bag_size, 0), 1),
                                    0);
    return aten::scatter_add(c, blank(c, {rows, grad.size(1)}, grad.dtype()), 0, maxima, grad);
  }
  if (mode == kBagMean) {
    grad = aten::div(c, grad, aten::unsqueeze(c, aten::clamp_min(c, bag_size, 1), 1));
  }
  grad = rows_of_bags(c, grad, numbers);
  if (scales.defined()) grad = aten::mul(c, grad, aten::unsqueeze(c, scales, 1));
  return aten::embedding_dense_backward(c, grad, flattened(c, indices), rows, padding_index,
                                        by_frequency);
}

Tensor unpool_by_offsets(FormulaContext& c, const Tensor& grad, const Tensor& indices,
                         const Tensor& offsets, Unused, const Tensor& bag_size,
                         const Tensor& maxima, SymInt rows, Unused by_frequency, int64_t mode,
                         Unused, const Tensor& scales, Unused padding_index) {
  const Tensor numbers = mode == kBagMax ? Tensor() : bag_numbers(c, indices, offsets);
  return unpool_bags(c, grad, indices, numbers, bag_size, maxima, rows, by_frequency, mode, scales,
                     padding_index);
}

Tensor scales_gradient_by_rows(FormulaContext& c, const Tensor& grad, const Tensor& weight,
                               const Tensor& indices, const Tensor& offsets, Unused, Unused,
                               Unused padding_index) {
  const Tensor of_items = rows_of_bags(c, grad, bag_numbers(c, indices, offsets));
  const Tensor products = aten::mul(c, of_items, aten::embedding(c, weight, indices));
  const Tensor sums = aten::sum_dim_IntList(c, products, {1});
  return aten::masked_fill_Scalar(c, sums, aten::eq_Scalar(c, indices, padding_index), 0);
}

}  // namespace

void register_bag_rules(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 1});
  family.def("_embedding_bag", embedding_bag<true>)
      .vjp(bag_vjp)
      .decomposition(pool_by_scattering<true>);
  family.def("_embedding_bag_forward_only", embedding_bag<false>)
      .decomposition(pool_by_scattering<false>);
  family.def("embedding_bag", padded_embedding_bag);
  family.def("embedding_bag.padding_idx", padded_embedding_bag);
  family.def("_embedding_bag_backward", bag_backward).decomposition(unpool_by_offsets);
  family.def("_embedding_bag_dense_backward", bag_dense_backward).decomposition(unpool_bags);
  family.def("_embedding_bag_per_sample_weights_backward", bag_scales_backward)
      .decomposition(scales_gradient_by_rows);
}

}  // namespace symshape::ops
