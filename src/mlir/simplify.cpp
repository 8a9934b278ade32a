#include "mlir/simplify.hpp"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Shape/IR/Shape.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Interfaces/LoopLikeInterface.h>
#include <mlir/Transforms/RegionUtils.h>

#include <vector>

#include "mlir/dead_code.hpp"
#include "mlir/folder.hpp"
#include "mlir/function_walk.hpp"
#include "mlir/read.hpp"
#include "mlir/static_sizes.hpp"

namespace symshape::passes {

using namespace mlir;

namespace {

class Simplifier final : public FunctionWalk {
 public:
  Simplifier(Region& body, const MlirOptions& options)
      : FunctionWalk(body, options),
        folder_(values_, reasoner_, dominance_),
        static_sizes_(values_, reasoner_, folder_) {}

  void run() {
    walk();
    const bool has_dead_blocks = take_known_jumps();
    static_sizes_.finish();
    if (has_dead_blocks) {
      IRRewriter rewriter(body_.getContext());
      (void)eraseUnreachableBlocks(rewriter, body_);
    }
    erase_unused(body_);
  }

 private:
  void visit(Operation& op) override {
    if (read_clamp(values_, op)) return;
    if (read_arithmetic(values_, op)) return waiting_.push_back(&op);
    if (read_sizes(values_, op)) return folder_.fold_size(op.getResult(0));
    if (read_shapes(values_, op)) {
      const Value result = op.getResult(0);
      return values_.width_of(result.getType()) == 1 ? waiting_.push_back(&op)
                                                     : folder_.fold_size(result);
    }
    if (isa<memref::ExtractStridedMetadataOp>(op)) {
      for (const Value number : op.getResults().drop_front()) folder_.fold_size(number);
    } else if (auto jump = dyn_cast<cf::CondBranchOp>(op)) {
      folder_.fold_use(op.getOpOperand(0));
      jumps_.push_back(jump);
    } else if (auto choice = dyn_cast<arith::SelectOp>(op)) {
      // It chooses between values that have no terms, such as floats.
      if (!choice.getCondition().getType().isInteger(1)) return;
      const std::optional<bool> truth = reasoner_.truth(values_.term(choice.getCondition()));
      if (truth) choice.replaceAllUsesWith(op.getOperand(*truth ? 1 : 2));
    } else {
      static_sizes_.visit(op);
    }
  }

  bool visit_assertion(cf::AssertOp op, Term condition) override {
    if (reasoner_.truth_at_length(condition) != true) return true;
    op.erase();
    return false;
  }

  bool dissolve(Operation& op) override {
    if (const std::optional<Term> test = branch_condition(values_, op)) {
      const std::optional<bool> truth = reasoner_.truth_at_length(*test);
      if (truth) inline_region(op.getRegion(*truth ? 0 : 1));
      return truth.has_value();
    }
    if (auto assuming = dyn_cast<shape::AssumingOp>(op)) {
      if (reasoner_.truth(values_.term(assuming.getWitness())) != true) return false;
      inline_region(assuming.getDoRegion());
      return true;
    }
    const std::optional<Term> runs = loop_runs_if(values_, op);
    if (!runs || reasoner_.truth(*runs) != false) return false;
    op.replaceAllUsesWith(cast<LoopLikeOpInterface>(op).getInits());
    op.erase();
    return true;
  }

  // Arithmetic waits until now and goes last to first, so what only fed a proved assertion is
  // erased without a question.
  void before_facts_change() override {
    for (; !waiting_.empty(); waiting_.pop_back()) folder_.fold_arithmetic(*waiting_.back());
  }

  bool take_known_jumps() {
    bool has_changed = false;
    for (cf::CondBranchOp jump : jumps_) {
      const std::optional<std::int64_t> taken = getConstantIntValue(jump.getCondition());
      if (!taken) continue;
      const unsigned side = *taken == 0 ? 1 : 0;
      OpBuilder(jump).create<cf::BranchOp>(
          jump.getLoc(), jump->getSuccessor(side),
          side == 0 ? jump.getTrueDestOperands() : jump.getFalseDestOperands());
      jump.erase();
      has_changed = true;
    }
    return has_changed;
  }

  Folder folder_;
  StaticSizes static_sizes_;
  std::vector<Operation*> waiting_;
  std::vector<cf::CondBranchOp> jumps_;
};

}  // namespace

void simplify_function(Region& body, const MlirOptions& options) noexcept {
  Simplifier(body, options).run();
}

}  // namespace symshape::passes
