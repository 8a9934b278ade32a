// Nothing tests a promise, so it must not rule out anything that was there before its symbol:
// `0 <= i < n` says that `n` is positive. A promise is taken to be about its newest unbacked
// symbol, and is free if some value of that symbol keeps all its promises. Where that takes a
// condition on the older symbols, that condition is checked.
#include <algorithm>
#include <vector>

#include "env/env.hpp"
#include "env/final_lists.hpp"
#include "env/undecided.hpp"
#include "expr/substitute.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxExamples = 12;

void add_example(std::vector<Expr>& examples, Expr value, Expr symbol) {
  if (examples.size() < kMaxExamples && value->type == symbol->type && !contains(value, symbol) &&
      std::find(examples.begin(), examples.end(), value) == examples.end()) {
    examples.push_back(value);
  }
}

/// Adds the values of `symbol` at which a comparison in `condition` just holds.
void add_edges(Arena& arena, Expr condition, Expr symbol, std::vector<Expr>& examples) {
  constexpr std::uint32_t kMaxSearchedWeight = 10'000;
  if (condition->weight > kMaxSearchedWeight) return;
  const Kind kind = condition->kind;
  if (kind != Kind::ge && kind != Kind::eq && kind != Kind::ne) {
    for (const Expr operand : condition->operands()) {
      operand->type == Type::boolean ? add_edges(arena, operand, symbol, examples)
                                     : add_example(examples, operand, symbol);
    }
    return;
  }
  const Integer scale = Terms(condition->operand(0)).coefficient_of(symbol);
  if (scale.is_zero()) return;
  const Expr rest = arena.sub(condition->operand(0), arena.mul(symbol, scale));
  const Expr edge = arena.mul(arena.floordiv(rest, abs(scale)), -scale.sign());
  if (kind != Kind::ne) return add_example(examples, edge, symbol);
  for (const int step : {1, -1}) add_example(examples, arena.add(edge, step), symbol);
}

}  // namespace

void Env::record_promise(Expr condition) {
  if (solver_.implies(condition, Effort::ranges) || record(condition, Reason::promise)) return;
  throw Error(ErrorKind::contradiction,
              "cannot promise `" + print(condition) + "`: the facts rule it out");
}

/// Null if it has none.
Expr Env::newest_unbacked(Expr condition) {
  std::vector<Expr> parts;
  collect_symbols(condition, parts);
  const auto found =
      std::find_if(parts.rbegin(), parts.rend(), [&](Expr part) { return depends_on_data(part); });
  return found != parts.rend() ? *found : nullptr;
}

/// What the older symbols must meet for some value of `symbol` to meet `condition`, its bounds and
/// its earlier promises. Null if that cannot be worked out.
Expr Env::need_of_promise(Expr condition, Expr symbol) {
  std::vector<Expr> parts = declared_bounds(*this, symbol);
  const SymbolEntry* entry = symbols_.find(symbol);
  for (std::size_t i = entry != nullptr ? entry->records_before : 0; i < records_.size(); ++i) {
    const Expr earlier = records_[i].condition;
    if (records_[i].reason == Reason::promise && contains(earlier, symbol) &&
        newest_unbacked(earlier) == symbol) {
      parts.push_back(earlier);
    }
  }
  parts.push_back(condition);
  Expr promised = arena_.connective(Kind::logical_and, parts);
  promised = arena_.logical_and(definedness(arena_, promised), promised);

  std::vector<Expr> examples;
  for (const Expr part : parts) add_edges(arena_, part, symbol, examples);
  if (symbol->type == Type::integer) {
    const Solver::Scope scope(solver_);
    solver_.assume(condition);
    const Range range = solver_.range(symbol);
    for (const std::optional<Integer>& end : {range.lower(), range.upper(), {Integer(0)}}) {
      if (end) add_example(examples, arena_.integer(*end), symbol);
    }
  }
  std::vector<Expr> cases;
  for (const Expr example : examples) {
    const Expr kept = substitute(arena_, promised, symbol, example);
    if (kept == nullptr) continue;
    if (solver_.implies(kept, Effort::built_in)) return arena_.boolean(true);
    cases.push_back(kept);
  }

  if (promised->sole_symbol == symbol &&
      solver_.find(promised, Effort::built_in).outcome == Outcome::found) {
    return arena_.boolean(true);
  }

  // Each case is enough. One that the promise implies is also needed.
  cases.push_back(arena_.connective(Kind::logical_or, cases));
  if (solver_.implies(cases.back(), Effort::built_in)) return arena_.boolean(true);
  const Solver::Scope scope(solver_);
  if (!solver_.assume(condition)) return arena_.boolean(true);  // Recording it will fail.
  const auto needed = std::find_if(cases.begin(), cases.end(), [&](Expr kept) {
    return solver_.implies(kept, Effort::built_in);
  });
  return needed != cases.end() ? *needed : nullptr;
}

void Env::check_need(Expr need, const std::function<std::string()>& what) {
  if (try_check(need)) return;
  throw Error(ErrorKind::contradiction,
              "cannot " + what() + ": it needs `" + print(need) + "`" + why_false(*this, need));
}

void Env::promise(Expr condition) {
  if (!depends_on_data(condition)) return check(condition);
  atomically([&] {
    if (solver_.implies(condition, Effort::ranges)) return;
    const Expr need = need_of_promise(condition, newest_unbacked(condition));
    if (need == nullptr) return check(condition);
    check_need(need, [&] { return "promise `" + print(condition) + "`"; });
    record_promise(condition);
  });
}

// Each symbol takes on what was promised of the other, so only a need of the inputs is checked.
void Env::promise_same(Expr symbol, Expr value) {
  atomically([&] {
    std::vector<Expr> promises{arena_.eq(symbol, value)};
    while (depends_on_data(promises.back()) && !solver_.implies(promises.back(), Effort::ranges)) {
      const Expr need = need_of_promise(promises.back(), newest_unbacked(promises.back()));
      if (need == nullptr) break;
      promises.push_back(need);
    }
    check_need(promises.back(),
               [&] { return "rename `" + print(symbol) + "` to `" + print(value) + "`"; });
    std::for_each(promises.rbegin() + 1, promises.rend(), [&](Expr next) { record_promise(next); });
  });
}

}  // namespace symshape::detail
