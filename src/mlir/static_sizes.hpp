#pragma once

#include <mlir/IR/Operation.h>

#include <vector>

#include "mlir/folder.hpp"
#include "mlir/reasoner.hpp"
#include "mlir/values.hpp"

namespace symshape::passes {

/// Moves sizes that the facts fix into types. A cast gives users the type that they had.
class StaticSizes {
 public:
  StaticSizes(Values& values, Reasoner& reasoner, Folder& folder)
      : values_(values), reasoner_(reasoner), folder_(folder) {}

  /// Call it when `op` has been read, under its facts.
  void visit(mlir::Operation& op);
  /// Rebuilds the operations whose size operands have become constants.
  void finish();

 private:
  void refine_type(mlir::Operation& op);

  Values& values_;
  Reasoner& reasoner_;
  Folder& folder_;
  std::vector<mlir::Operation*> sized_by_operands_;
};

}  // namespace symshape::passes
