#include "mlir/guards.hpp"

#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/Diagnostics.h>

#include <string>
#include <vector>

#include "mlir/dead_code.hpp"
#include "mlir/function_walk.hpp"
#include "mlir/read.hpp"
#include "mlir/write.hpp"

// An assertion in loops is tried at the first and last turn of each. If it fails there, the
// function fails; if the solver shows that it then holds at every turn, the condition is exact.

namespace symshape::passes {

using namespace mlir;

namespace {

/// Each loop that a condition depends on doubles them.
constexpr std::size_t kMaxTurns = 64;

Value write_origin(OpBuilder& builder, Location location, const Origin& origin) {
  if (origin.part == Origin::Part::itself) return origin.value;
  if (origin.part == Origin::Part::size) {
    if (isa<TensorType>(origin.value.getType())) {
      return builder.create<tensor::DimOp>(location, origin.value, origin.dimension);
    }
    return builder.create<memref::DimOp>(location, origin.value, origin.dimension);
  }
  auto layout = builder.create<memref::ExtractStridedMetadataOp>(location, origin.value);
  return origin.part == Origin::Part::offset ? Value(layout.getOffset())
                                             : layout.getStrides()[origin.dimension];
}

class GuardFinder final : public FunctionWalk {
 public:
  GuardFinder(Region& body, const MlirOptions& options) : FunctionWalk(body, options) {}

  void run(bool check_at_entry) {
    walk();
    std::optional<std::vector<EntryCondition>> fewest = reasoner_.minimize(clauses_);
    const auto is_usable = [&](const EntryCondition& one) { return is_on_arguments(one.term); };
    if (!fewest || !llvm::all_of(*fewest, is_usable)) {
      fewest.emplace();
      covered_.clear();
    }
    report(*fewest);
    if (check_at_entry) replace_assertions(*fewest);
  }

 private:
  void visit(Operation& op) override {
    if (!read_arithmetic(values_, op) && !read_sizes(values_, op)) read_shapes(values_, op);
  }

  bool visit_assertion(cf::AssertOp op, Term condition) override {
    bool is_covered = true;
    bool must_fail = false;
    std::vector<Clause> needed;
    for (const Term part : terms_.conjuncts(condition)) {
      const std::optional<bool> truth = reasoner_.truth_at_length(part);
      if (truth == true) continue;
      std::vector<Clause> turns = edge_turns(part);
      must_fail |= truth == false || llvm::any_of(turns, [&](const Clause& turn) {
                     return reasoner_.truth(terms_.implication(turn)) == false;
                   });
      is_covered = is_covered && keep_enough(turns, part);
      needed.insert(needed.end(), turns.begin(), turns.end());
    }
    if (must_fail) report_failure(op, condition);
    if (is_covered) {
      covered_.insert(op);
      clauses_.insert(clauses_.end(), needed.begin(), needed.end());
    }
    return !is_covered || !needed.empty();
  }

  bool is_on_arguments(Term term) {
    return llvm::all_of(terms_.parts(term), [&](Term part) {
      if (terms_[part].code != Code::symbol) return true;
      const std::optional<Origin> origin = values_.origin(part);
      return origin && values_.is_argument(origin->value) &&
             (origin->part != Origin::Part::itself || origin->value.getType().isIntOrIndex());
    });
  }

  Clause at_turn(Clause clause, Term variable, Term value) {
    for (Term& premise : clause.premises) premise = terms_.substitute(premise, variable, value);
    clause.conclusion = terms_.substitute(clause.conclusion, variable, value);
    return clause;
  }

  /// What `condition` asks of the arguments at the first and last turns of the loops around it.
  std::vector<Clause> edge_turns(Term condition) {
    std::vector<Clause> turns{{{}, condition}};
    for (const Scope& scope : llvm::reverse(scopes_)) {
      if (!scope.runs_if) return {};
      for (const LoopRange& loop : scope.loops) {
        for (std::size_t i = 0, count = turns.size(); i < count; ++i) {
          const Clause last = at_turn(turns[i], loop.variable, loop.last);
          turns[i] = at_turn(turns[i], loop.variable, loop.first);
          if (last != turns[i]) turns.push_back(last);
        }
        if (turns.size() > kMaxTurns) return {};
      }
      const std::vector<Term> premises = terms_.conjuncts(*scope.runs_if);
      for (Clause& turn : turns) {
        turn.premises.insert(turn.premises.begin(), premises.begin(), premises.end());
      }
    }
    llvm::erase_if(turns,
                   [&](const Clause& turn) { return !is_on_arguments(terms_.implication(turn)); });
    return turns;
  }

  bool is_enough(ArrayRef<Clause> turns, Term condition) {
    reasoner_.enter();
    for (const Clause& turn : turns) reasoner_.assume(terms_.implication(turn));
    const bool follows = reasoner_.follows(condition);
    reasoner_.leave();
    return follows;
  }

  /// Whether `turns` ensure `condition`. If one alone does, only that is kept.
  bool keep_enough(std::vector<Clause>& turns, Term condition) {
    if (turns.empty()) return false;
    const auto is_fixed = [&](const Scope& scope) { return is_on_arguments(*scope.runs_if); };
    if (is_on_arguments(condition) && llvm::all_of(scopes_, is_fixed)) return true;
    for (const Clause& turn : llvm::reverse(turns)) {
      if (!is_enough(turn, condition)) continue;
      turns = std::vector{turn};
      return true;
    }
    return turns.size() > 1 && is_enough(turns, condition);
  }

  void report_failure(cf::AssertOp op, Term condition) {
    const std::optional<std::string> example = reasoner_.counterexample(condition);
    // Without one, the assertion may be out of reach.
    if (!example) return;
    InFlightDiagnostic warning = emitWarning(op.getLoc());
    warning << "this assertion must fail once it is reached";
    if (!example->empty()) warning << ", as at " << *example;
  }

  void report(const std::vector<EntryCondition>& conditions) {
    Operation& function = *body_.getParentOp();
    std::vector<Location> left;
    function.walk([&](cf::AssertOp op) {
      if (!covered_.contains(op)) left.push_back(op.getLoc());
    });
    InFlightDiagnostic remark = emitRemark(function.getLoc());
    remark << (left.empty() ? "no assertion fails" : "no assertion but those noted fails");
    for (const EntryCondition& condition : conditions) {
      remark << (&condition == &conditions.front() ? " if: " : "; ") << condition.text;
    }
    for (const Location location : left) {
      remark.attachNote(location) << "no condition on the arguments was found for this assertion";
    }
  }

  void replace_assertions(const std::vector<EntryCondition>& conditions) {
    OpBuilder builder = OpBuilder::atBlockBegin(&body_.front());
    const Location location = body_.getParentOp()->getLoc();
    const auto symbols = [&](Term symbol) {
      return write_origin(builder, location, *values_.origin(symbol));
    };
    for (const EntryCondition& condition : conditions) {
      const Value holds =
          write_arithmetic(builder, location, terms_, condition.term, builder.getI1Type(), symbols);
      builder.create<cf::AssertOp>(location, holds, "the arguments must meet " + condition.text);
    }
    for (Operation* assertion : covered_) assertion->erase();
    erase_unused(body_);
  }

  std::vector<Clause> clauses_;
  llvm::DenseSet<Operation*> covered_;
};

}  // namespace

void guard_function(Region& body, const MlirOptions& options, bool check_at_entry) noexcept {
  GuardFinder(body, options).run(check_at_entry);
}

}  // namespace symshape::passes
