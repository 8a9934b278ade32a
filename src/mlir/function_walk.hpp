#pragma once

#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/IR/Dominance.h>

#include <symshape/mlir.hpp>
#include <vector>

#include "mlir/reasoner.hpp"
#include "mlir/scopes.hpp"
#include "mlir/terms.hpp"
#include "mlir/values.hpp"

namespace symshape::passes {

/// Visits the operations of a function, each with just the facts that dominate it. It stays out of
/// regions that have no order. An isolated region has only symbols of its own, so no outer value
/// is ever found equal to one in it.
class FunctionWalk {
 public:
  virtual ~FunctionWalk() = default;

 protected:
  FunctionWalk(mlir::Region& body, const MlirOptions& options);

  void walk();

  /// Describes `op` to `values_`, after its regions were walked. It may insert operations.
  virtual void visit(mlir::Operation& op) = 0;
  /// Returns false if the condition is nothing new to learn, and may then have erased `op`.
  virtual bool visit_assertion(mlir::cf::AssertOp op, Term condition) = 0;
  /// Returns true if it has replaced `op`, which has regions, by other operations at its place.
  virtual bool dissolve(mlir::Operation&) { return false; }
  /// The last chance to ask about the operations visited so far.
  virtual void before_facts_change() {}

  mlir::Region& body_;
  Terms terms_;
  Values values_;
  Reasoner reasoner_;
  mlir::DominanceInfo dominance_;
  /// Outermost first.
  std::vector<Scope> scopes_;

 private:
  void enter(Scope scope);
  void leave();
  void learn(Term fact);
  void walk_region(mlir::Region& region, Scope scope);
  void walk_block(mlir::Block& block);
  /// Returns the operation to go on with.
  mlir::Operation* walk_nested(mlir::Operation& op);
};

}  // namespace symshape::passes
