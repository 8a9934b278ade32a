#pragma once

#include <mlir/IR/Region.h>

#include <symshape/mlir.hpp>

namespace symshape::passes {

void simplify_function(mlir::Region& body, const MlirOptions& options) noexcept;

}  // namespace symshape::passes
