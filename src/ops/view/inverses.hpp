#pragma once

#include <symshape/operator_parts.hpp>

// How a write to a view goes back to its source. Most views are restated as one of a few, so that a
// functional program holds only those.

namespace symshape::ops {

void invert_reshape(InverseContext& view);
/// For any view that only reorders dimensions, and perhaps conjugates.
void invert_permutation(InverseContext& view);
void invert_expand(InverseContext& view);
void invert_select(InverseContext& view, const Value& self, const Value& dim, const Value& index);
void invert_unbind(InverseContext& view, const Value& self, const Value& dim);
void invert_slice(InverseContext& view);
void invert_narrow(InverseContext& view, const Tensor& self, std::int64_t dim, SymInt start);
/// For pieces that follow each other without gaps.
void invert_split(InverseContext& view, const Value& self, const Value& pieces, std::int64_t dim);
void invert_diagonal(InverseContext& view);

void invert_alias(InverseContext& view);
void invert_detach(InverseContext& view);
void invert_conj(InverseContext& view);
void invert_neg(InverseContext& view);
void invert_view_dtype(InverseContext& view);
void invert_view_as_real(InverseContext& view);
void invert_view_as_complex(InverseContext& view);
void invert_real(InverseContext& view);
void invert_imag(InverseContext& view);

}  // namespace symshape::ops
