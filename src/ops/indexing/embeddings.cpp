// Rows of a table, looked up singly or pooled in bags.

#include "ops/indexing/indexing.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

Tensor embedding(OpContext& op, const Tensor& weight, const Tensor& indices) {
  op.require(weight.rank() == 2, "weight must be 2-d, but is {}", weight);
  require_index_dtype(op, indices, "indices");
  require_indexable(op, indices, weight.size(0));
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return op.empty(sizes, weight.dtype());
}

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

Tensors padded_embedding_bag(OpContext& op, const Tensor& weight, const Tensor& indices,
                             const Tensor& offsets, Unused by_frequency, int64_t mode,
                             Unused sparse, const Tensor& scales, bool include_last_offset,
                             std::optional<SymInt> padding_index) {
  op.require(weight.rank() == 2, "weight must be 2-d, but is {}", weight);
  if (padding_index) {
    op.require(*padding_index >= -weight.size(0) && *padding_index < weight.size(0),
               "padding_idx {} is out of range for {}", *padding_index, weight);
  }
  const auto rule = weight.requires_grad() ? embedding_bag<true> : embedding_bag<false>;
  return rule(op, weight, indices, offsets, by_frequency, mode, sparse, scales, include_last_offset,
              padding_index ? 0 : -1);
}

Tensors unpadded_embedding_bag(OpContext& op, const Tensor& weight, const Tensor& indices,
                               const Tensor& offsets, Unused by_frequency, int64_t mode,
                               Unused sparse, const Tensor& scales, bool include_last_offset) {
  return padded_embedding_bag(op, weight, indices, offsets, by_frequency, mode, sparse, scales,
                              include_last_offset, std::nullopt);
}

}  // namespace

void register_embedding_rules(Registry& registry) {
  Family family(registry, "aten",
                {.saves = Saves::nothing, .differentiable = 0b0001, .always_saved = "indices"});
  family.def("embedding", embedding);

  const std::string parameters =
      "(Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, "
      "bool sparse=False, Tensor? per_sample_weights=None, bool include_last_offset=False";
  const std::string results = ") -> (Tensor, Tensor, Tensor, Tensor)";
  Family bags(registry, "aten",
              {.saves = Saves::other_inputs,
               .differentiable = 0b0001,
               .always_saved = "per_sample_weights",
               .saved_results = kLaterResults});
  bags.def("_embedding_bag" + parameters + ", int padding_idx=-1" + results, embedding_bag<true>);
  bags.def("_embedding_bag_forward_only" + parameters + ", int padding_idx=-1" + results,
           embedding_bag<false>)
      .differentiable(0);
  bags.def("embedding_bag" + parameters + results, unpadded_embedding_bag);
  bags.def(
      "embedding_bag.padding_idx(Tensor weight, Tensor indices, Tensor offsets, bool "
      "scale_grad_by_freq, int mode, bool sparse, Tensor? per_sample_weights, bool "
      "include_last_offset, int? padding_idx" +
          results,
      padded_embedding_bag);
}

}  // namespace symshape::ops
