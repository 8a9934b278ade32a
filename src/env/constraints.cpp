#include <algorithm>
#include <symshape/constraints.hpp>
#include <unordered_map>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "env/witness.hpp"
#include "expr/substitute.hpp"

namespace symshape {
namespace detail {
namespace {

/// Judges guards on the inputs that a user declared, with a solver that knows nothing else.
class Audit {
 public:
  Audit(Env& env, const Constraints& constraints, Naming naming)
      : env_(env), arena_(env.arena()), solver_(arena_, env.solver_options()), naming_(naming) {
    declare_inputs(constraints.ranges);
    for (const auto& [size, value] : constraints.equal) {
      const Expr other = SymAccess::node(env, value);
      if (env.depends_on_data(other)) refuse(other, "it has an unbacked symbol");
      state(arena_.logical_and(definedness(arena_, other), arena_.eq(size_symbol(size), other)));
    }
    for (const Constraints::Derived& derived : constraints.derived) add_derived(derived);
    if (solver_.find(arena_.boolean(true)).outcome == Outcome::impossible) throw_no_input();
  }

  ConstraintReport judge(const std::vector<Guard>& guards) {
    Conditions conditions = replaced_bounds_;
    for (const Guard& guard : guards) {
      const Expr condition = SymAccess::holds(env_, guard.condition);
      if (env_.depends_on_data(condition)) refuse(condition, "it has an unbacked symbol");
      conditions.push_back({condition, guard.origin});
    }
    ConstraintReport report;
    Conditions violated;
    for (const Condition& condition : conditions) {
      const Finding finding = solver_.find(fails(condition.expr));
      if (finding.outcome == Outcome::impossible) continue;
      violated.push_back(condition);
      report.violations.push_back({env_.print(condition.expr, naming_),
                                   std::string(condition.origin),
                                   failing_input(condition.expr, finding)});
    }
    if (!violated.empty()) advise(violated, report);
    return report;
  }

  /// Sizes that share a duck symbol are equal only by the chance of the example.
  void judge_duck_sizes(const Constraints& constraints, ConstraintReport& report) {
    const bool has_fix = report.violations.empty() || !report.fix.empty();
    for (const auto& [source, value] : final_bindings(env_)) {
      const SymbolEntry* entry = value->kind == Kind::symbol ? env_.symbols().find(value) : nullptr;
      if (entry == nullptr || entry->role != SymbolRole::duck || is_layout(source) ||
          is_layout(input_source(*entry)) || declares_shared(constraints, entry->info.value)) {
        continue;
      }
      const Finding one = solver_.find(arena_.boolean(true));
      Violation violation{source.str() + " == " + input_source(*entry).str(), "duck sizing"};
      if (one.outcome == Outcome::found) {
        const Expr first = arena_.integer(*evaluator_at(one.model).integer(value));
        const Finding other = solver_.find(arena_.ne(value, first));
        if (other.outcome == Outcome::impossible) continue;
        if (other.outcome == Outcome::found)
          violation.input = unequal_input(value, one.model, source, other.model);
      }
      if (has_fix) report.fix.push_back(violation.guard);
      report.violations.push_back(std::move(violation));
    }
  }

 private:
  static bool is_layout(const Source& source) {
    return source.step() == Source::Step::stride || source.step() == Source::Step::storage_offset;
  }

  static bool declares_shared(const Constraints& constraints, SymInt symbol) {
    return std::any_of(constraints.equal.begin(), constraints.equal.end(), [&](const auto& equal) {
      return equal.size.identical(symbol) && equal.value.identical(symbol);
    });
  }

  /// `symbol` as `own` has it, and `twin` at the value that `other` gives `symbol`.
  std::optional<Assignment> unequal_input(Expr symbol, const Model& own, const Source& twin,
                                          const Model& other) {
    std::optional<Assignment> input = to_assignment(env_, own, {&symbol, 1}, Naming::by_source);
    const std::optional<Assignment> second = to_assignment(env_, other, {&symbol, 1});
    if (!input || !second) return std::nullopt;
    input->push_back({twin.str(), second->front().value});
    return input;
  }

  [[noreturn]] void refuse(Expr expr, const std::string& why) const {
    throw Error(ErrorKind::invalid_argument,
                "cannot constrain with `" + env_.print(expr, naming_) + "`: " + why);
  }

  [[noreturn]] static void throw_no_input() {
    throw Error(ErrorKind::contradiction, "no input meets the declared constraints");
  }

  Expr size_symbol(SymInt size) {
    const Expr symbol = SymAccess::node(env_, size);
    if (symbol->kind != Kind::symbol || env_.depends_on_data(symbol))
      refuse(symbol, "it is no input's symbol");
    return symbol;
  }

  void declare_inputs(const std::vector<Constraints::Range>& ranges) {
    std::unordered_map<Expr, Bounds> given;
    for (const auto& [size, bounds] : ranges) {
      Bounds& all = given[size_symbol(size)];
      if (bounds.min) all.min = std::max(*bounds.min, all.min.value_or(*bounds.min));
      if (bounds.max) all.max = std::min(*bounds.max, all.max.value_or(*bounds.max));
    }
    for (const SymbolEntry& entry : env_.symbols().entries()) {
      if (entry.info.depends_on_data) continue;
      Declaration declaration = env_.solver().declaration(entry.node);
      if (const auto range = given.find(entry.node); range != given.end()) {
        if (range->second.min) declaration.min = *range->second.min;
        if (range->second.max) declaration.max = *range->second.max;
        if (declaration.min && declaration.max && *declaration.min > *declaration.max)
          throw_no_input();
        if (std::optional<Integer>& hint = declaration.hint) {
          hint = std::max(*hint, declaration.min.value_or(*hint));
          hint = std::min(*hint, declaration.max.value_or(*hint));
        }
        // The trace relied on the old bounds, so they now count as guards.
        for (const Expr bound : declared_bounds(env_, entry.node)) {
          replaced_bounds_.push_back({bound, "the declared bounds"});
        }
      }
      solver_.declare(entry.node, declaration);
    }
  }

  void state(Expr fact) {
    if (!solver_.assume(fact)) throw_no_input();
    facts_.push_back(fact);
  }

  void add_derived(const Constraints::Derived& derived) {
    const Expr size = size_symbol(derived.size);
    if (derived.scale <= 0) refuse(size, "the scale of a derived size must be positive");
    const Expr multiple = arena_.add(size, -Integer(derived.offset));
    const Expr root = arena_.floordiv(multiple, Integer(derived.scale));
    state(arena_.compare_to_zero(Kind::eq, arena_.mod(multiple, Integer(derived.scale))));
    if (derived.root.min) state(arena_.ge(root, arena_.integer(*derived.root.min)));
    if (derived.root.max) state(arena_.le(root, arena_.integer(*derived.root.max)));
  }

  Expr fails(Expr condition) {
    return arena_.logical_not(arena_.logical_and(definedness(arena_, condition), condition));
  }

  /// Has the symbols of `condition`, and those that a constraint ties to them.
  std::optional<Assignment> failing_input(Expr condition, const Finding& finding) {
    if (finding.outcome != Outcome::found) return std::nullopt;
    std::vector<Expr> own;
    collect_symbols(condition, own);
    std::vector<Expr> shown = own;
    for (const Expr fact : facts_) {
      if (std::any_of(own.begin(), own.end(), [&](Expr s) { return contains(fact, s); }))
        collect_symbols(fact, shown);
    }
    return to_assignment(env_, finding.model, shown, naming_);
  }

  /// Whether declaring `fix` as well leaves some input, and none that fails one of `violated`.
  bool repairs(const Conditions& fix, const Conditions& violated) {
    const Solver::Scope scope(solver_);
    const auto is_stated = [&](const Condition& part) { return solver_.assume(part.expr); };
    const auto is_safe = [&](const Condition& guard) {
      return solver_.find(fails(guard.expr)).outcome == Outcome::impossible;
    };
    return std::all_of(fix.begin(), fix.end(), is_stated) &&
           std::all_of(violated.begin(), violated.end(), is_safe);
  }

  void advise(const Conditions& violated, ConstraintReport& report) {
    std::vector<Expr> parts;
    std::vector<Expr> symbols;
    for (const Condition& condition : violated) {
      parts.push_back(arena_.logical_not(fails(condition.expr)));
      collect_symbols(condition.expr, symbols);
    }
    const Expr accepted = arena_.connective(Kind::logical_and, parts);
    const Finding example = solver_.find(accepted);
    if (example.outcome != Outcome::found) return;

    Evaluator point = evaluator_at(example.model);
    std::vector<Expr> pinned;
    for (const Expr symbol : symbols) {
      if (symbol->type != Type::integer || solver_.range(symbol).is_point()) continue;
      const Expr differs = arena_.ne(symbol, arena_.integer(*point.integer(symbol)));
      if (solver_.find(arena_.logical_and(accepted, differs)).outcome == Outcome::impossible)
        pinned.push_back(symbol);
    }
    report.pinned = to_assignment(env_, example.model, pinned, naming_).value_or(Assignment());

    // The violated guards themselves are a fix, if their short form cannot be shown to be one.
    const Conditions shorter = minimised(solver_, violated);
    const bool keeps_example =
        std::all_of(shorter.begin(), shorter.end(),
                    [&](const Condition& part) { return point.truth(part.expr) == true; });
    for (const Condition& part : keeps_example&& repairs(shorter, violated) ? shorter : violated) {
      report.fix.push_back(env_.print(part.expr, naming_));
    }
  }

  Env& env_;
  Arena& arena_;
  Solver solver_;
  Naming naming_;
  Conditions replaced_bounds_;
  std::vector<Expr> facts_;
};

std::string text_of(const ConstraintReport& report) {
  if (report.violations.empty()) return "the guards hold for all the declared inputs";
  std::string text = "the guards do not hold for all the declared inputs";
  for (const Violation& violation : report.violations) {
    text += "\n  guard     " + violation.guard;
    if (!violation.origin.empty()) text += ", from " + violation.origin;
    if (!violation.input) {
      text += "\n            could be neither proved nor refuted";
    } else if (!violation.input->empty()) {
      text += "\n  fails at  " + str(*violation.input);
    }
  }
  for (const SymbolValue& size : report.pinned) {
    text +=
        "\n  pinned    " + str({size}) + ": the guards allow no other value, so it is not dynamic";
  }
  if (report.fix.empty())
    return text + "\n  no fix    no declared input was found that the guards accept";
  text += "\n  fix       also declare ";
  for (const std::string& part : report.fix)
    text += (&part == report.fix.data() ? "`" : ", `") + part + "`";
  return text;
}

}  // namespace
}  // namespace detail

ConstraintReport check_constraints(ShapeEnv& shape_env, const Constraints& constraints,
                                   const std::vector<Guard>& guards, Naming naming) {
  detail::Env& env = detail::SymAccess::env(shape_env);
  ConstraintReport report =
      env.atomically([&] { return detail::Audit(env, constraints, naming).judge(guards); });
  report.text = detail::text_of(report);
  return report;
}

ConstraintReport check_constraints(ShapeEnv& shape_env, const Constraints& constraints,
                                   Naming naming) {
  const std::vector<Guard> guards = shape_env.guards();
  detail::Env& env = detail::SymAccess::env(shape_env);
  ConstraintReport report = env.atomically([&] {
    detail::Audit audit(env, constraints, naming);
    ConstraintReport found = audit.judge(guards);
    audit.judge_duck_sizes(constraints, found);
    return found;
  });
  report.text = detail::text_of(report);
  return report;
}

void enforce(ShapeEnv& env, const Constraints& constraints) {
  const ConstraintReport report = check_constraints(env, constraints, Naming::by_source);
  if (!report.violations.empty()) throw Error(ErrorKind::constraint_violation, report.text);
}

}  // namespace symshape
