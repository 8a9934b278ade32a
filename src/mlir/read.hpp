#pragma once

#include <mlir/IR/Operation.h>

#include <optional>

#include "mlir/values.hpp"

// What each known operation computes. Nothing here is a fact: an operation that is free of side
// effects may have been moved above the check that protects it.

namespace symshape::passes {

/// The code of a binary operation of `arith` or `index`.
std::optional<Code> binary_code(mlir::Operation& op);

/// Each describes the results of `op` to `values`. It returns true if the one result got a term,
/// and `op` does nothing else.
bool read_arithmetic(Values& values, mlir::Operation& op);
bool read_sizes(Values& values, mlir::Operation& op);
bool read_shapes(Values& values, mlir::Operation& op);

/// Gives a clamp of an otherwise unused unknown a bounded symbol, which says all that can be known
/// of it. Returns false for any other operation.
bool read_clamp(Values& values, mlir::Operation& op);

bool is_ranked(mlir::Value value);

}  // namespace symshape::passes
