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

// An assertion in loops is tried at the first and last turn of each. If it fails there, the function
// fails; if the solver shows that it then holds at every turn, the condition is exact.

namespace symshape::passes {

using namespace mlir;

namespace {

/// Each loop may double a condition.
constexpr std::size_t kMaxConditionParts = 4096;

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
    std::optional<std::vector<EntryCondition>> fewest = reasoner_.minimize(conditions_);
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
    const std::optional<bool> truth = reasoner_.truth_at_length(condition);
    if (truth == true) {
      covered_.insert(op);
      return false;
    }
    const std::optional<Term> needed = needed_of_arguments(condition);
    if (truth == false || (needed && reasoner_.truth(*needed) == false)) {
      report_failure(op, condition);
    }
    if (needed && is_enough(*needed, condition)) {
      conditions_.push_back(*needed);
      covered_.insert(op);
    }
    return true;
  }

  bool is_on_arguments(Term term) {
    return llvm::all_of(terms_.parts(term), [&](Term part) {
      if (terms_[part].code != Code::symbol) return true;
      const std::optional<Origin> origin = values_.origin(part);
      return origin && values_.is_argument(origin->value) &&
             (origin->part != Origin::Part::itself || origin->value.getType().isIntOrIndex());
    });
  }

  /// A condition without which the assertion fails at some turn of the loops around it.
  std::optional<Term> needed_of_arguments(Term condition) {
    for (const Scope& scope : llvm::reverse(scopes_)) {
      if (!scope.runs_if) return std::nullopt;
      for (const LoopRange& loop : scope.loops) {
        const Term at_first = terms_.substitute(condition, loop.variable, loop.first);
        condition = terms_.both(at_first, terms_.substitute(condition, loop.variable, loop.last));
        if (terms_.parts(condition).size() > kMaxConditionParts) return std::nullopt;
      }
      condition = terms_.implies(*scope.runs_if, condition);
    }
    return is_on_arguments(condition) ? std::optional(condition) : std::nullopt;
  }

  bool is_enough(Term needed, Term condition) {
    // Where no loop variable was replaced, it is the assertion itself under its branches.
    if (is_on_arguments(condition) && llvm::all_of(scopes_, [&](const Scope& scope) {
          return is_on_arguments(*scope.runs_if);
        })) {
      return true;
    }
    reasoner_.enter();
    reasoner_.assume(needed);
    const bool follows = reasoner_.truth_at_length(condition) == true;
    reasoner_.leave();
    return follows;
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

  std::vector<Term> conditions_;
  llvm::DenseSet<Operation*> covered_;
};

}  // namespace

void guard_function(Region& body, const MlirOptions& options, bool check_at_entry) noexcept {
  GuardFinder(body, options).run(check_at_entry);
}

}  // namespace symshape::passes
