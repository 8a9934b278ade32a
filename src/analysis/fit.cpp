#include "analysis/fit.hpp"

#include <symshape/onnx.hpp>

#include "env/sym_value.hpp"
#include "graph/mentions.hpp"

namespace symshape::analysis {
namespace {

/// No memory holds a longer dimension.
constexpr std::int64_t kLargestSize = std::int64_t{1} << 48;

/// Finds the largest value of a symbol at which a condition holds. Neither guards nor memory need
/// be monotone, so an interval is passed over only where ranges prove that it has no such value.
class LargestSearch {
 public:
  LargestSearch(ShapeEnv& env, SymInt symbol, SymBool condition)
      : env_(detail::SymAccess::env(env)),
        solver_(env_.arena(), env_.solver_options()),
        symbol_(detail::SymAccess::node(env_, symbol)),
        condition_(detail::SymAccess::holds(env_, condition)) {}

  std::optional<std::int64_t> within(std::int64_t low, std::int64_t high) {
    constexpr std::int64_t kFewValues = 64;
    constexpr int kMaxIntervals = 100'000;
    if (++intervals_ > kMaxIntervals) {
      throw Error(ErrorKind::limit, "the guards are too irregular to search for the largest size");
    }
    if (high - low < kFewValues) {
      for (std::int64_t value = high; value >= low; --value) {
        env_.scratch().assign(symbol_, value);
        if (env_.scratch().truth(condition_) == true) return value;
      }
      return std::nullopt;
    }
    if (fails_throughout(low, high)) return std::nullopt;
    const std::int64_t middle = low + (high - low) / 2;
    const std::optional<std::int64_t> upper = within(middle + 1, high);
    return upper ? upper : within(low, middle);
  }

 private:
  bool fails_throughout(std::int64_t low, std::int64_t high) {
    detail::Arena& arena = env_.arena();
    const detail::Solver::Scope scope(solver_);
    solver_.assume(arena.ge(symbol_, arena.integer(low)));
    solver_.assume(arena.le(symbol_, arena.integer(high)));
    // Assuming it lets one guard's congruence meet another's.
    return solver_.simplify(condition_)->is_false() || !solver_.assume(condition_);
  }

  detail::Env& env_;
  detail::Solver solver_;
  detail::Expr symbol_;
  detail::Expr condition_;
  int intervals_ = 0;
};

/// The question with one unknown.
class FitProblem {
 public:
  FitProblem(const Tally& tally, const FitQuestion& question) : env_(tally.env) {
    std::optional<SymbolInfo> over = env_.find_symbol(question.over);
    if (!over || over->is_float || over->depends_on_data) {
      const std::optional<SymbolBounds> resolved = tally.graph.resolve(question.over, {.min = 0});
      over = resolved ? env_.find_symbol(resolved->symbol) : std::nullopt;
    }
    if (!over) throw Error(ErrorKind::invalid_argument, question.over + " does not vary");
    over_ = over->value;
    for (const SymbolValue& given : question.at) {
      if (env_.find_symbol(given.name)) continue;
      throw Error(ErrorKind::invalid_argument, "the program has no symbol `" + given.name + "`");
    }
    for (const SymbolInfo& symbol : env_.symbols()) {
      if (symbol.depends_on_data) continue;
      const SymValue itself = symbol.is_float ? SymValue(symbol.float_value) : symbol.value;
      values_.emplace_back(itself, symbol.name == over->name ? itself : value_of(symbol, question));
    }
  }

  SymInt over() const { return over_; }

  template <class Sym>
  Sym given(Sym value) const {
    return std::get<Sym>(replace_symbols(value, values_));
  }

  Assignment at(std::int64_t size) const {
    Assignment all;
    for (const auto& [symbol, value] : values_) {
      if (const auto* integer = std::get_if<SymInt>(&value)) {
        all.push_back({std::get<SymInt>(symbol).str(), integer->concrete().value_or(size)});
      } else {
        all.push_back(
            {std::get<SymFloat>(symbol).str(), std::get<SymFloat>(value).concrete().value_or(0)});
      }
    }
    return all;
  }

 private:
  SymValue value_of(const SymbolInfo& symbol, const FitQuestion& question) const {
    const auto given = std::ranges::find(question.at, symbol.name, &SymbolValue::name);
    if (given != question.at.end()) {
      const auto* integer = std::get_if<std::int64_t>(&given->value);
      if (integer == nullptr) return SymFloat(std::get<double>(given->value));
      return symbol.is_float ? SymValue(SymFloat(static_cast<double>(*integer))) : SymInt(*integer);
    }
    if (!symbol.is_float && is_tied(symbol.value, question.guards)) return over_;
    if (symbol.spec.hint) return SymInt(*symbol.spec.hint);
    if (symbol.float_spec.hint) return SymFloat(*symbol.float_spec.hint);
    throw Error(ErrorKind::invalid_argument,
                "`" + symbol.name + "` has no traced value, so it must be given one");
  }

  bool is_tied(SymInt symbol, const std::vector<Guard>& others) const {
    const SymBool same = symbol == over_;
    return env_.known(same, Effort::built_in) == Truth::yes ||
           std::ranges::any_of(others, [&](const Guard& g) { return g.condition.identical(same); });
  }

  ShapeEnv& env_;
  SymInt over_;
  std::vector<std::pair<SymValue, SymValue>> values_;
};

/// The size that was asked about, which may be derived from `symbol`.
SymInt size_named(const Tally& tally, const std::string& name, SymInt symbol) {
  graph::for_each_input_place(tally.graph.parts(), [&](const graph::TypePlace& place) {
    if (place.source().str() == name || plainly_spelt(place.source()) == name)
      symbol = tally.env.parse_int(place.formula.str());
  });
  return symbol;
}

}  // namespace

std::vector<Guard> bounds_as_guards(ShapeEnv& env) {
  std::vector<Guard> guards;
  for (const SymbolInfo& symbol : env.symbols()) {
    if (symbol.is_float || symbol.depends_on_data) continue;
    const auto add = [&](SymBool bound) {
      guards.push_back({bound, bound.str(), "the file's ranges"});
    };
    if (symbol.spec.min) add(symbol.value >= *symbol.spec.min);
    if (symbol.spec.max) add(symbol.value <= *symbol.spec.max);
  }
  return guards;
}

Fit fit(const Tally& tally, const FitQuestion& question) {
  tally.require_known_memory();
  if (question.bytes < 0) throw Error(ErrorKind::invalid_argument, "the memory cannot be negative");
  ShapeEnv& env = tally.env;
  const FitProblem problem(tally, question);
  std::vector<Guard> guards = bounds_as_guards(env);
  for (const std::vector<Guard>& more : {env.guards(), question.guards})
    guards.insert(guards.end(), more.begin(), more.end());
  SymBool accepted = true;
  for (const Guard& guard : guards) accepted = accepted && problem.given(guard.condition);
  const SymInt bytes =
      sum(sum(tally.total.peak_bytes, tally.total.weight_bytes), tally.input_bytes).value_or(0);

  const auto largest = [&](SymBool condition, std::int64_t from) {
    return LargestSearch(env, problem.over(), condition).within(from, kLargestSize);
  };
  Fit result;
  const std::optional<std::int64_t> best =
      largest(accepted && problem.given(bytes <= question.bytes), 0);
  if (best) {
    result.at = problem.at(*best);
    result.size = evaluate(size_named(tally, question.over, problem.over()), result.at);
    result.bytes = evaluate(bytes, result.at).value_or(0);
  }
  result.limited_by_memory = largest(accepted, best ? *best + 1 : 0).has_value();
  if (result.limited_by_memory || best == kLargestSize) return result;

  // The guard that gives out first says more than one that only rejects the next size.
  std::optional<std::int64_t> first_end = kLargestSize;
  for (const Guard& guard : guards) {
    const auto end = largest(problem.given(guard.condition), best ? *best + 1 : 0);
    if (end >= first_end) continue;
    first_end = end;
    result.limited_by = guard;
  }
  return result;
}

}  // namespace symshape::analysis
