#pragma once

#include <mlir/IR/Region.h>

#include <symshape/mlir.hpp>

namespace symshape::passes {

/// Reports the conditions on the arguments under which no assertion of the function fails.
void guard_function(mlir::Region& body, const MlirOptions& options, bool check_at_entry) noexcept;

}  // namespace symshape::passes
