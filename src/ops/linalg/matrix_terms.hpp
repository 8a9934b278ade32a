#pragma once

#include "ops/term.hpp"

// Terms on batches of matrices.

namespace symshape::ops::mat {

Term times(In left, In right);
Term times(In left, In middle, In right);
Term transposed(In x);
/// The conjugate transpose.
Term adjoint(In x);
Term adjoint_if(bool wanted, In x);
/// `x` plus its adjoint.
Term with_adjoint(In x);
Term eye(SymInt rows, SymInt columns, DType dtype);
/// A vector as a factor for each row, or for each column.
Term per_row(In x);
Term per_column(In x);

/// The first `length` items along `dim`.
Term first(In x, int64_t dim, SymInt length);
/// `x` cut, or filled up with zeros, so that its last sizes are `sizes`.
Term resized(In x, const Dims& sizes);

/// `X` in `A X = B`, or in `X A = B` if not `left`. `b` has at least the rank of `a`.
Term solve(In a, In b, bool left = true);
/// The same for a triangular `a`, whose diagonal is taken to be ones if it is `unit`.
Term solve_triangular(In a, In b, bool upper, bool left = true, bool unit = false);

inline constexpr fn::Overload tril{"aten.tril"}, triu{"aten.triu"}, diag_embed{"aten.diag_embed"};
Term diagonal(In x);

}  // namespace symshape::ops::mat
