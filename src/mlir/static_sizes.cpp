#include "mlir/static_sizes.hpp"

#include <llvm/Support/CheckedArithmetic.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include "mlir/read.hpp"

namespace symshape::passes {

using namespace mlir;

namespace {

/// A reshape between static types does not verify unless it keeps the number of elements.
bool may_reshape(ShapedType from, ArrayRef<std::int64_t> to) {
  if (!from.hasStaticShape() || ShapedType::isDynamicShape(to)) return true;
  std::optional<std::int64_t> count = 1;
  for (const std::int64_t size : to) count = count ? llvm::checkedMul(*count, size) : count;
  return count == from.getNumElements();
}

}  // namespace

void StaticSizes::visit(Operation& op) {
  if (op.getNumResults() != 1 || !is_ranked(op.getResult(0))) return;
  if (cast<ShapedType>(op.getResult(0).getType()).hasStaticShape()) return;
  if (isa<tensor::ReshapeOp, tensor::PadOp, tensor::ConcatOp>(op)) return refine_type(op);
  if (!isa<tensor::EmptyOp, tensor::GenerateOp, tensor::ExtractSliceOp, memref::SubViewOp,
           memref::AllocOp, memref::AllocaOp>(op)) {
    return;
  }
  for (OpOperand& use : op.getOpOperands()) {
    if (use.get().getType().isIndex()) folder_.fold_use(use);
  }
  sized_by_operands_.push_back(&op);
}

void StaticSizes::refine_type(Operation& op) {
  Value result = op.getResult(0);
  const auto type = cast<RankedTensorType>(result.getType());
  const TermList sizes = values_.sizes(result);
  SmallVector<std::int64_t> shape(type.getShape());
  for (unsigned i = 0; i < shape.size(); ++i) {
    const std::optional<Wide> size = type.isDynamicDim(i) ? reasoner_.fixed(sizes[i]) : -1;
    if (size >= 0) shape[i] = static_cast<std::int64_t>(*size);
  }
  if (type.getShape().equals(shape)) return;
  if (isa<tensor::ReshapeOp>(op) &&
      !may_reshape(cast<ShapedType>(op.getOperand(0).getType()), shape)) {
    return;
  }
  result.setType(type.clone(shape));
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfter(&op);
  auto as_before = builder.create<tensor::CastOp>(op.getLoc(), type, result);
  result.replaceAllUsesExcept(as_before, as_before);
  values_.set_sizes(as_before, sizes);
}

void StaticSizes::finish() {
  llvm::erase_if(sized_by_operands_, [](Operation* op) {
    return llvm::none_of(op->getOperands(),
                         [](Value size) { return getConstantIntValue(size).has_value(); });
  });
  if (sized_by_operands_.empty()) return;
  MLIRContext* context = sized_by_operands_.front()->getContext();
  RewritePatternSet patterns(context);
  llvm::DenseSet<OperationName> seen;
  for (Operation* op : sized_by_operands_) {
    if (seen.insert(op->getName()).second) {
      op->getName().getCanonicalizationPatterns(patterns, context);
    }
  }
  GreedyRewriteConfig config;
  config.strictMode = GreedyRewriteStrictness::ExistingOps;
  // Failure says only that more could be rewritten.
  (void)applyOpPatternsAndFold(sized_by_operands_, std::move(patterns), config);
}

}  // namespace symshape::passes
