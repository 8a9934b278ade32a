#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <mlir/IR/Builders.h>

#include "mlir/terms.hpp"

// From the terms that lowering makes to operations.

namespace symshape::passes {

/// The value of a symbol.
using SymbolValues = llvm::function_ref<mlir::Value(Term)>;

mlir::Value write_constant(mlir::OpBuilder& builder, mlir::Location location, mlir::Type type,
                           Wide value);

/// Operations of `arith`. Numbers that are as wide as a `root` of type `index` have that type.
mlir::Value write_arithmetic(mlir::OpBuilder& builder, mlir::Location location, const Terms& terms,
                             Term root, mlir::Type type, SymbolValues symbols);

/// One `affine.apply`, or null if `root` is not affine.
mlir::Value write_affine(mlir::OpBuilder& builder, mlir::Location location, const Terms& terms,
                         Term root, SymbolValues symbols);

}  // namespace symshape::passes
