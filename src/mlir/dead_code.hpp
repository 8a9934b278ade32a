#pragma once

#include <mlir/IR/Region.h>

namespace symshape::passes {

/// Erases the operations without effects that nothing uses.
void erase_unused(mlir::Region& region);
/// Puts the one block of `region` in the place of its operation, whose results it yields.
void inline_region(mlir::Region& region);

}  // namespace symshape::passes
