#include "mlir/function_walk.hpp"

#include <mlir/IR/RegionKindInterface.h>
#include <mlir/IR/SymbolTable.h>

#include <utility>

namespace symshape::passes {

using namespace mlir;

FunctionWalk::FunctionWalk(Region& body, const MlirOptions& options)
    : body_(body), values_(terms_, options, body.front()), reasoner_(terms_, options.use_smt) {}

void FunctionWalk::walk() { walk_region(body_, {terms_.truth(true), terms_.truth(true)}); }

void FunctionWalk::learn(Term fact) {
  if (terms_.constant_of(fact) == 1) return;
  before_facts_change();
  reasoner_.assume(fact);
}

void FunctionWalk::enter(Scope scope) {
  before_facts_change();
  reasoner_.enter();
  learn(scope.fact);
  scopes_.push_back(std::move(scope));
}

void FunctionWalk::leave() {
  before_facts_change();
  scopes_.pop_back();
  reasoner_.leave();
}

void FunctionWalk::walk_region(Region& region, Scope scope) {
  enter(std::move(scope));
  walk_block(region.front());
  if (!region.hasOneBlock()) {
    // Down the tree of dominators, where a null ends a block's scope.
    const DominanceInfoNode* root = dominance_.getRootNode(&region);
    std::vector<const DominanceInfoNode*> waiting(root->begin(), root->end());
    while (!waiting.empty()) {
      const DominanceInfoNode* node = std::exchange(waiting.back(), nullptr);
      if (node == nullptr) {
        waiting.pop_back();
        leave();
        continue;
      }
      enter(scope_of(values_, *node->getBlock()));
      walk_block(*node->getBlock());
      waiting.insert(waiting.end(), node->begin(), node->end());
    }
  }
  leave();
}

Operation* FunctionWalk::walk_nested(Operation& op) {
  before_facts_change();
  Block& block = *op.getBlock();
  Operation* before = op.getPrevNode();
  if (dissolve(op)) {
    return before != nullptr ? before->getNextNode() : block.empty() ? nullptr : &block.front();
  }
  for (Region& region : op.getRegions()) {
    // A symbol's body is entered from elsewhere.
    if (region.empty() || isa<SymbolOpInterface>(op) || mayBeGraphRegion(region)) continue;
    walk_region(region, scope_of(values_, region));
  }
  Operation* next = op.getNextNode();
  read_region_results(values_, op);
  visit(op);
  if (const std::optional<Term> fact = fact_after(values_, op)) learn(*fact);
  return next;
}

void FunctionWalk::walk_block(Block& block) {
  for (Operation* op = block.empty() ? nullptr : &block.front(); op != nullptr;) {
    if (op->getNumRegions() != 0) {
      op = walk_nested(*op);
      continue;
    }
    Operation& current = *std::exchange(op, op->getNextNode());
    if (auto assertion = dyn_cast<cf::AssertOp>(current)) {
      const Term condition = values_.term(assertion.getArg());
      if (visit_assertion(assertion, condition)) learn(condition);
    } else if (current.getNumOperands() != 0) {
      visit(current);
    }
  }
}

}  // namespace symshape::passes
