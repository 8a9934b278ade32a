#pragma once

#include "ops/argument_checks.hpp"
#include "ops/view/formula_calls.hpp"

// What the indexing families share. The values of an index are data, so only an index into an
// empty dimension is known to be out of range.

namespace symshape::ops {

/// A count of at most `most` that depends on data. It is a constant where the bounds meet.
SymInt count_in_data(OpContext& op, SymInt least, SymInt most);
/// Requires that `index` is empty if the dimension of `size` that it picks from is.
void require_indexable(OpContext& op, const Tensor& index, SymInt size);

Tensor index_select(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index);
Tensor gather(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index);

/// What a kernel that picks elements may share with its `out`.
inline constexpr OverlapCheck kPicked{.apart = "*", .before_resizing = true};
/// What a scatter may share with the tensor that it writes.
inline constexpr OverlapCheck kScattered{.apart = "*", .apart_or_same = "self"};

/// The index of `gather` or `scatter` that picks, along `dim` of `self`, the slices that `index`
/// lists.
Tensor spread_index(FormulaContext& c, const Tensor& self, int64_t dim, const Tensor& index);
/// The batch rule of `gather` and `scatter`, whose index has an item for each element.
Value batch_indexed_elements(BatchContext& batch, const Tensor& self, int64_t dim);
/// That of `index_select` and its kin, whose index lists slices. It declines a batched index.
Value batch_indexed_slices(BatchContext& batch, const Tensor& self, int64_t dim,
                           const Tensor& index);

void register_advanced_index_rules(Registry& registry);
void register_data_dependent_rules(Registry& registry);
void register_embedding_rules(Registry& registry);
void register_gather_rules(Registry& registry);
void register_scalar_rules(Registry& registry);
void register_scatter_rules(Registry& registry);
void register_slice_scatter_rules(Registry& registry);

/// These are seldom used, or only in training.
void register_bag_rules(Registry& registry);
void register_indexing_gradients(Registry& registry);
void register_seldom_advanced_index_rules(Registry& registry);
void register_seldom_data_dependent_rules(Registry& registry);
void register_seldom_embedding_rules(Registry& registry);
void register_seldom_gather_rules(Registry& registry);
void register_seldom_scalar_rules(Registry& registry);
void register_seldom_scatter_rules(Registry& registry);
void register_search_rules(Registry& registry);

}  // namespace symshape::ops
