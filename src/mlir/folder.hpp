#pragma once

#include <llvm/ADT/DenseSet.h>
#include <mlir/IR/Dominance.h>

#include <optional>
#include <unordered_map>
#include <vector>

#include "mlir/reasoner.hpp"
#include "mlir/values.hpp"

namespace symshape::passes {

/// Replaces integer values by cheaper ones that are equal under the reasoner's present facts.
///
/// A computed value never stands in for another, since it might be poison where the other is not.
/// Only sizes, symbols and an operation's own operands do.
class Folder {
 public:
  Folder(Values& values, Reasoner& reasoner, mlir::DominanceInfo& dominance)
      : values_(values), terms_(values.terms), reasoner_(reasoner), dominance_(dominance) {}

  /// Erases `op` if it is unused or replaced. Its users should be folded first.
  void fold_arithmetic(mlir::Operation& op);
  /// Merges a size with a constant or an earlier size. Its operation stays.
  void fold_size(mlir::Value size);
  /// Puts a constant in the place of this one use, if the facts fix its value.
  void fold_use(mlir::OpOperand& use);

 private:
  mlir::Value folded_condition(mlir::Operation& op);
  mlir::Value chosen_operand(mlir::Operation& op);
  mlir::Value narrowed_extremum(mlir::Operation& op);
  mlir::Value cheaper_form(mlir::Operation& op);
  /// A value for `symbol` that `user` may use, or null.
  mlir::Value available(Term symbol, mlir::Operation& user);
  bool feeds_only_conditions(mlir::Operation& op);
  /// What would go with `op`.
  unsigned cost_of_tree(mlir::Operation& op, unsigned depth);

  Values& values_;
  Terms& terms_;
  Reasoner& reasoner_;
  mlir::DominanceInfo& dominance_;
  std::vector<mlir::Value> sizes_;
  std::unordered_map<Term, llvm::SmallVector<mlir::Value, 1>> sizes_by_term_;
  llvm::DenseSet<mlir::Operation*> condition_parts_;
};

}  // namespace symshape::passes
