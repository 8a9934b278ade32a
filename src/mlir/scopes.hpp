#pragma once

#include <mlir/IR/Operation.h>

#include <optional>
#include <vector>

#include "mlir/values.hpp"

// What control flow says about the code inside it and after it.

namespace symshape::passes {

struct LoopRange {
  Term variable;
  Term first;
  Term last;
};

struct Scope {
  /// Holds inside.
  Term fact;
  /// Just when the inside runs, if that is known. It names none of the scope's own variables.
  std::optional<Term> runs_if = {};
  std::vector<LoopRange> loops = {};
};

/// Also describes the arguments of `region` to `values`.
Scope scope_of(Values& values, mlir::Region& region);
/// For a block that is not the first of its region.
Scope scope_of(Values& values, mlir::Block& block);
/// The condition on which `op` runs its first region once, or else its second if it has one.
std::optional<Term> branch_condition(Values& values, mlir::Operation& op);
/// The condition on which an `scf.for` or an `affine.for` runs its body at all.
std::optional<Term> loop_runs_if(Values& values, mlir::Operation& op);
/// Describes the results of a branch or a loop whose regions have been read.
void read_region_results(Values& values, mlir::Operation& op);
/// What holds once `op` has run: the operands of a `linalg` operation agree in their sizes.
std::optional<Term> fact_after(Values& values, mlir::Operation& op);

}  // namespace symshape::passes
