#include "mlir/scopes.hpp"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Linalg/IR/Linalg.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Shape/IR/Shape.h>
#include <mlir/IR/IntegerSet.h>

#include "mlir/read.hpp"

namespace symshape::passes {

using namespace mlir;

namespace {

void add_loop(Values& values, Scope& scope, Value counter, Term begin, Term end, Term step) {
  Terms& terms = values.terms;
  const Term variable = values.new_loop_variable(counter);
  const unsigned width = terms[variable].width;
  const auto minus = [&](Term a, Term b) {
    return terms.binary(Code::sub, a, b, {.as_signed = true});
  };
  const auto phase = [&](Term a) { return terms.binary(Code::mod, a, step); };
  const auto state = [&](Term fact) { scope.fact = terms.both(scope.fact, fact); };
  state(terms.at_most(begin, variable));
  state(terms.less(variable, end));
  Term last = minus(end, terms.constant(1, width));
  if (terms.constant_of(step) != 1) {
    // Remainders are compared since `variable - begin` might wrap.
    state(terms.less(terms.constant(0, width), step));
    state(terms.equal(phase(variable), phase(begin)));
    last = minus(last, phase(minus(phase(last), phase(begin))));
  }
  scope.runs_if = terms.both(scope.runs_if.value_or(terms.truth(true)), terms.less(begin, end));
  scope.loops.push_back({variable, begin, last});
}

Term extreme_of(Values& values, Code code, AffineMap map, ValueRange operands) {
  const TermList all = values.terms_of(map, operands);
  Term result = all.front();
  for (const Term next : llvm::drop_begin(all)) result = values.terms.binary(code, result, next);
  return result;
}

std::pair<Term, Term> ends_of(Values& values, affine::AffineForOp loop) {
  return {extreme_of(values, Code::maxs, loop.getLowerBoundMap(), loop.getLowerBoundOperands()),
          extreme_of(values, Code::mins, loop.getUpperBoundMap(), loop.getUpperBoundOperands())};
}

/// Whether `value` is `carried`, written to by operations that keep its sizes.
bool has_sizes_of(Value value, Value carried) {
  while (value != carried) {
    const auto result = dyn_cast<OpResult>(value);
    if (!result) return false;
    if (auto writer = dyn_cast<DestinationStyleOpInterface>(result.getOwner())) {
      value = writer.getTiedOpOperand(result)->get();
      continue;
    }
    auto loop = dyn_cast<scf::ForOp>(result.getOwner());
    const unsigned place = result.getResultNumber();
    if (!loop || !has_sizes_of(loop.getYieldedValues()[place], loop.getRegionIterArg(place))) {
      return false;
    }
    value = loop.getInitArgs()[place];
  }
  return true;
}

void carry_sizes(Values& values, scf::ForOp loop) {
  for (unsigned i = 0; i < loop.getNumResults(); ++i) {
    const Value carried = loop.getRegionIterArg(i);
    if (!is_ranked(carried) || !has_sizes_of(loop.getYieldedValues()[i], carried)) continue;
    const TermList sizes = values.sizes(loop.getInitArgs()[i]);
    values.set_sizes(carried, sizes);
    values.set_sizes(loop.getResult(i), sizes);
  }
}

void add_structured_loops(Values& values, Scope& scope, LoopLikeOpInterface loop) {
  const SmallVector<Value> counters = *loop.getLoopInductionVars();
  if (counters.empty() || values.width_of(counters[0].getType()) <= 1) return;
  const TermList begins = values.terms_of(*loop.getLoopLowerBounds());
  const TermList ends = values.terms_of(*loop.getLoopUpperBounds());
  const TermList steps = values.terms_of(*loop.getLoopSteps());
  for (unsigned i = 0; i < counters.size(); ++i) {
    add_loop(values, scope, counters[i], begins[i], ends[i], steps[i]);
  }
}

/// For each loop of `op`, the sizes that it runs over from end to end.
std::vector<TermList> loop_sizes(Values& values, linalg::LinalgOp op) {
  std::vector<TermList> all(op.getNumLoops());
  const SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (OpOperand& operand : op->getOpOperands()) {
    if (!is_ranked(operand.get())) continue;
    const TermList sizes = values.sizes(operand.get());
    const AffineMap map = maps[operand.getOperandNumber()];
    for (unsigned i = 0; i < sizes.size(); ++i) {
      const auto loop = dyn_cast<AffineDimExpr>(map.getResult(i));
      if (loop) all[loop.getPosition()].push_back(sizes[i]);
    }
  }
  return all;
}

Term ranges_of_indices(Values& values, linalg::LinalgOp op) {
  Terms& terms = values.terms;
  Term fact = terms.truth(true);
  const std::vector<TermList> sizes = loop_sizes(values, op);
  for (linalg::IndexOp index : op.getBlock()->getOps<linalg::IndexOp>()) {
    if (sizes[index.getDim()].empty()) continue;
    const Term variable = values.new_loop_variable(index);
    fact = terms.both(fact, terms.at_most(values.index(0), variable));
    fact = terms.both(fact, terms.less(variable, sizes[index.getDim()].front()));
  }
  return fact;
}

}  // namespace

std::optional<Term> branch_condition(Values& values, Operation& op) {
  if (auto branch = dyn_cast<scf::IfOp>(op)) return values.term(branch.getCondition());
  auto branch = dyn_cast<affine::AffineIfOp>(op);
  if (!branch) return std::nullopt;
  Terms& terms = values.terms;
  const IntegerSet set = branch.getIntegerSet();
  const TermList sides = values.terms_of(
      AffineMap::get(set.getNumDims(), set.getNumSymbols(), set.getConstraints(), op.getContext()),
      op.getOperands());
  const Term zero = values.index(0);
  Term all = terms.truth(true);
  for (unsigned i = 0; i < sides.size(); ++i) {
    all =
        terms.both(all, set.isEq(i) ? terms.equal(sides[i], zero) : terms.at_most(zero, sides[i]));
  }
  return all;
}

std::optional<Term> loop_runs_if(Values& values, Operation& op) {
  if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    const auto [begin, end] = ends_of(values, loop);
    return values.terms.less(begin, end);
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop || values.width_of(loop.getStep().getType()) <= 1) return std::nullopt;
  const Term begin = values.term(loop.getLowerBound());
  return values.terms.less(begin, values.term(loop.getUpperBound()));
}

Scope scope_of(Values& values, Region& region) {
  Operation& op = *region.getParentOp();
  Scope scope{values.terms.truth(true)};
  if (const std::optional<Term> test = branch_condition(values, op)) {
    scope.fact = region.getRegionNumber() == 0 ? *test : values.terms.negation(*test);
    scope.runs_if = scope.fact;
  } else if (isa<scf::ForOp, scf::ForallOp, scf::ParallelOp>(op)) {
    add_structured_loops(values, scope, cast<LoopLikeOpInterface>(op));
    if (auto loop = dyn_cast<scf::ForOp>(op)) carry_sizes(values, loop);
    if (auto loop = dyn_cast<scf::ForallOp>(op)) {
      for (const auto [shared, output] : llvm::zip(loop.getRegionIterArgs(), loop.getOutputs())) {
        values.set_sizes(shared, values.sizes(output));
      }
    }
  } else if (auto loop = dyn_cast<affine::AffineForOp>(op)) {
    const auto [begin, end] = ends_of(values, loop);
    add_loop(values, scope, loop.getInductionVar(), begin, end, values.index(loop.getStepAsInt()));
  } else if (auto assuming = dyn_cast<shape::AssumingOp>(op)) {
    scope.fact = values.term(assuming.getWitness());
  } else if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    scope.fact = ranges_of_indices(values, structured);
  }
  return scope;
}

Scope scope_of(Values& values, Block& block) {
  Block* before = block.getSinglePredecessor();
  auto branch = before != nullptr ? dyn_cast<cf::CondBranchOp>(before->back()) : nullptr;
  if (!branch) return {values.terms.truth(true)};
  const Term test = values.term(branch.getCondition());
  return {branch.getTrueDest() == &block ? test : values.terms.negation(test)};
}

void read_region_results(Values& values, Operation& op) {
  const auto yielded = [&](unsigned region, OpResult result) {
    return op.getRegion(region).front().back().getOperand(result.getResultNumber());
  };
  const std::optional<Term> test = branch_condition(values, op);
  if (!test && !isa<shape::AssumingOp>(op)) return;
  Terms& terms = values.terms;
  const auto choose = [&](Term a, Term b) {
    if (a == b) return a;
    // A division that one branch makes says nothing of the divisor outside it.
    const bool is_total = !terms[a].may_divide_by_zero && !terms[b].may_divide_by_zero;
    return is_total ? terms.select(*test, a, b) : terms.unknown(terms[a].width);
  };
  for (const OpResult result : op.getResults()) {
    const Value first = yielded(0, result);
    const Value second = test ? yielded(1, result) : first;
    if (values.width_of(result.getType()) != 0) {
      const Term a = values.term(first);
      values.set_term(result, choose(a, values.term(second)));
    } else if (is_ranked(result) && is_ranked(first)) {
      TermList sizes = values.sizes(first);
      const TermList others = values.sizes(second);
      for (unsigned i = 0; i < sizes.size(); ++i) sizes[i] = choose(sizes[i], others[i]);
      values.set_sizes(result, sizes);
    }
  }
}

std::optional<Term> fact_after(Values& values, Operation& op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured) return std::nullopt;
  Term fact = values.terms.truth(true);
  for (const TermList& sizes : loop_sizes(values, structured)) {
    for (const Term size : sizes) {
      if (size != sizes[0]) fact = values.terms.both(fact, values.terms.equal(sizes[0], size));
    }
  }
  return fact;
}

}  // namespace symshape::passes
