#include "mlir/dead_code.hpp"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

namespace symshape::passes {

using namespace mlir;

void erase_unused(Region& region) {
  for (Block& block : llvm::reverse(region)) {
    for (Operation& op : llvm::make_early_inc_range(llvm::reverse(block))) {
      for (Region& inner : op.getRegions()) erase_unused(inner);
      if (op.use_empty() && (isa<arith::ConstantOp>(op) || wouldOpBeTriviallyDead(&op))) op.erase();
    }
  }
}

void inline_region(Region& region) {
  Operation& op = *region.getParentOp();
  if (!region.empty()) {
    Block& block = region.front();
    op.replaceAllUsesWith(block.back().getOperands());
    block.back().erase();
    op.getBlock()->getOperations().splice(op.getIterator(), block.getOperations());
  }
  op.erase();
}

}  // namespace symshape::passes
