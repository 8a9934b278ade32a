#pragma once

#include <symshape/operator_parts.hpp>

#include "ops/rule.hpp"

// What the rules of advanced indexing share with its derivatives and batch rules.

namespace symshape::ops {

inline bool is_mask(const Tensor& index) {
  return index.dtype() == DType::boolean || index.dtype() == DType::uint8;
}

/// What a list of indices picks from a tensor.
struct Selection {
  /// The dimensions that are not indexed, with their strides.
  Layout rest;
  /// Where in `rest` the indices' own dimensions go: in the place of the indexed ones if those are
  /// adjacent, and else in front.
  int64_t position = 0;
  /// The sizes that the integer indices broadcast to. Each mask is one more 1-d index.
  Dims picked;
  /// The most elements that the masks can select, if there is a mask.
  std::optional<SymInt> most_selected;
  SymBool indexes_empty_dimension = false;
  int64_t indexed = 0;
  bool adjacent = true;

  Dims sizes() const {
    Dims sizes = rest.sizes.slice(0, position);
    sizes.append(picked);
    sizes.append(rest.sizes.begin() + position, rest.sizes.end());
    return sizes;
  }
};

Selection select_by(OpContext& op, const Tensor& self, const Tensors& indices);

void transpose_index(TransposeContext& c, const Tensor& self, const Value& indices);
Value batch_index(BatchContext& batch, const Tensor& self, const Tensors& indices);

Tensor index_put_jvp(JvpContext& c, const Tensor& self, const Value& indices, const Tensor& values,
                     const Value& accumulate);
void index_put_vjp(VjpContext& c, const Tensor& self, const Tensors& indices, const Tensor& values,
                   bool accumulate);
/// It declines a batched mask, which `put_without_masks` then replaces.
Value batch_index_put(BatchContext& batch, const Tensor& self, const Tensors& indices,
                      const Tensor& values);
Tensor put_without_masks(FormulaContext& c, const Tensor& self, const Tensors& indices,
                         const Tensor& values, bool accumulate);

}  // namespace symshape::ops
