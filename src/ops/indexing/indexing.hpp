#pragma once

#include "ops/argument_checks.hpp"

// What the indexing families share. The values of an index are data, so only an index into an
// empty dimension is known to be out of range.

namespace symshape::ops {

/// The `mode` of an embedding bag.
enum BagMode : std::int8_t { kBagSum, kBagMean, kBagMax };

/// A count of at most `most` that depends on data. It is a constant where the bounds meet.
SymInt count_in_data(OpContext& op, SymInt least, SymInt most);
/// Requires that `index` is empty if the dimension of `size` that it picks from is.
void require_indexable(OpContext& op, const Tensor& index, SymInt size);

Tensor index_select(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index);
Tensor gather(OpContext& op, const Tensor& self, int64_t dim, const Tensor& index);

void register_advanced_index_rules(Registry& registry);
void register_gather_rules(Registry& registry);
void register_scatter_rules(Registry& registry);
void register_embedding_rules(Registry& registry);
void register_data_dependent_rules(Registry& registry);
void register_scalar_rules(Registry& registry);

}  // namespace symshape::ops
