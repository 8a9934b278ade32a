#include "solve/prober.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxMovedSymbols = 8;
constexpr std::size_t kMaxRoots = 4;
constexpr std::uint32_t kMaxWalkedWeight = 1000;
constexpr std::size_t kMaxRealCandidates = 40;
/// Long enough to see the slope through divisions by constants.
constexpr std::int64_t kSecantStep = 1 << 12;
constexpr Wide kFarProbe = 1 << 20;
constexpr Wide kCorner = 97;
constexpr Wide kSmallEnough = 4;

void add_constants(Expr node, std::vector<double>& values) {
  if (values.size() >= kMaxRealCandidates || node->weight > kMaxWalkedWeight) return;
  if (node->is_constant() && node->type != Type::boolean) {
    const double value = node->type == Type::real ? node->real : node->value.to_double();
    values.insert(values.end(), {value, value + 1, value - 1, std::nextafter(value, HUGE_VAL)});
  }
  for (const Expr operand : node->operands()) add_constants(operand, values);
}

}  // namespace

void Prober::set(const Binding& binding) {
  const Expr symbol = binding.symbol;
  if (symbol->index >= point_.size()) point_.resize(std::max<std::size_t>(8, 2 * symbol->index));
  point_[symbol->index] = binding;
  if (symbol->type == Type::real) {
    evaluator_.assign_real(symbol, binding.real);
  } else {
    evaluator_.assign(symbol, binding.integer);
  }
}

bool Prober::can_go_on() {
  ranges_.reserve().charge(evaluator_.work() - std::exchange(paid_work_, evaluator_.work()));
  return !ranges_.reserve().is_spent();
}

/// The value of its range that is nearest to its hint, or to 0.
Binding Prober::nearest(Expr symbol, bool to_hint) {
  const Declaration& declared = facts_.declaration(symbol);
  if (symbol->type == Type::real) {
    const RealRange range = ranges_.of_real(symbol);
    const double wanted = to_hint ? declared.real_hint.value_or(0) : 0;
    return {symbol, 0, std::clamp(std::isnan(wanted) ? 0 : wanted, range.min, range.max)};
  }
  const Wide wanted = to_hint && declared.hint ? saturate(*declared.hint) : 0;
  Integer value = to_integer(ranges_.of(symbol).nearest(wanted));
  // A declared bound can be too large for a range.
  if (declared.min && value < *declared.min) value = *declared.min;
  if (declared.max && value > *declared.max) value = *declared.max;
  return {symbol, value};
}

void Prober::place(std::span<const Expr> symbols) {
  ranges_.reserve().charge(1 + symbols.size());
  for (const Expr symbol : symbols) {
    if (symbol->index >= point_.size() || !point_[symbol->index].symbol) set(nearest(symbol, true));
  }
}

bool Prober::is_met(const Statement& statement) {
  place(statement.symbols);
  const Expr node = statement.node;
  if (node->type == Type::boolean) return evaluator_.truth(node) == true;
  if (node->type == Type::real) {
    const std::optional<double> value = evaluator_.real(node);
    return value && statement.real.contains(*value);
  }
  const std::optional<Integer> value = evaluator_.integer(node);
  return value && statement.range.contains(*value);
}

bool Prober::is_met(const Aim& aim) {
  return aim.statement ? is_met(*aim.statement) : evaluator_.truth(aim.node) == aim.value;
}

const Statement* Prober::settle() {
  for (; const Statement* news = facts_.latest_news(); facts_.dismiss_news()) {
    const Expr node = news->node;
    if (news->retired || (node->kind == Kind::symbol && facts_.replacement(node))) continue;
    if (!can_go_on()) return news;
    if (!is_met(*news) && !pursue({node, true, news}, news->symbols, true)) return news;
  }
  return nullptr;
}

void Prober::move_to(const Model& model) {
  for (const Binding& binding : model) set(binding);
}

std::optional<bool> Prober::truth(Expr condition) {
  const std::optional<bool> value = evaluator_.truth(condition);
  if (value || evaluator_.failure() != Evaluator::Failure::unassigned) return value;
  symbols_.clear();
  collect_symbols(condition, symbols_);
  place(symbols_);
  return evaluator_.truth(condition);
}

bool Prober::reach(Expr condition) { return approach({condition, true, nullptr}, true); }

Prober::Probe Prober::probe(Expr condition, bool value, std::size_t breadth) {
  skipped_ = false;
  if (!approach({condition, value, nullptr, breadth}, false)) return Probe::missed;
  return skipped_ ? Probe::met_some : Probe::met_all;
}

bool Prober::fails_at_corner(Expr condition, std::size_t breadth) {
  symbols_.clear();
  collect_symbols(condition, symbols_);
  if (symbols_.size() > kMaxMovedSymbols || condition->has_real) return false;
  place(symbols_);
  for (std::size_t small = symbols_.size() + 1; small-- > 0;) {
    moves_.clear();
    for (const Expr symbol : symbols_) {
      const Wide wanted = moves_.size() == small ? 0 : kCorner + 14 * Wide(moves_.size());
      moves_.push_back({symbol, to_integer(ranges_.of(symbol).nearest(wanted))});
    }
    if (attempt({condition, false, nullptr, breadth}, moves_, false)) return true;
  }
  return false;
}

bool Prober::approach(const Aim& aim, bool stay) {
  symbols_.clear();
  collect_symbols(aim.node, symbols_);
  place(symbols_);
  return is_met(aim) || pursue(aim, symbols_, stay);
}

bool Prober::keeps_facts(Expr symbol, std::size_t breadth) {
  const Declaration& declared = facts_.declaration(symbol);
  const Integer& value = point_[symbol->index].integer;
  if ((declared.min && value < *declared.min) || (declared.max && value > *declared.max))
    return false;
  for (const Expr node : facts_.mentions(symbol)) {
    const Statement& statement = *facts_.statement(node);
    if (statement.retired) continue;
    if (breadth-- == 0) return skipped_ = true;
    if (!is_met(statement) || !can_go_on()) return false;
  }
  return true;
}

/// Each move is within its symbol's range.
bool Prober::attempt(const Aim& aim, std::span<const Binding> moves, bool stay) {
  ranges_.reserve().charge(4 * moves.size());
  if (!can_go_on()) return false;
  undo_.clear();
  for (const Binding& move : moves) {
    const Binding& present = point_[move.symbol->index];
    if (present.integer == move.integer && present.real == move.real) continue;
    undo_.push_back(present);
    set(move);
  }
  skipped_ = false;
  const bool good = !undo_.empty() && is_met(aim) &&
                    std::all_of(undo_.begin(), undo_.end(), [&](const Binding& old) {
                      return keeps_facts(old.symbol, aim.breadth);
                    });
  if (!good || !stay) {
    for (const Binding& old : undo_) set(old);
  }
  return good;
}

bool Prober::pursue(const Aim& aim, std::span<const Expr> symbols, bool stay) {
  for (const bool to_hints : {aim.statement != nullptr, aim.statement == nullptr}) {
    moves_.clear();
    for (const Expr symbol : symbols) moves_.push_back(nearest(symbol, to_hints));
    if (attempt(aim, moves_, stay)) return true;
    if (symbols.empty() || !facts_.declaration(symbols[0]).has_hint()) break;
  }
  // The newest symbols first, for fewer facts hold them.
  const std::span<const Expr> moved = symbols.last(std::min(symbols.size(), kMaxMovedSymbols));
  return std::any_of(moved.rbegin(), moved.rend(), [&](Expr symbol) {
    return symbol->type == Type::real ? move_real(aim, symbol, stay)
                                      : move_integer(aim, symbol, stay);
  });
}

/// Estimates where the comparisons in `node`, or an integer `node` against `level`, change.
void Prober::add_roots(Expr node, Wide level, Expr symbol, std::vector<Wide>& roots) {
  if ((node->symbol_mask & symbol->symbol_mask) == 0 || node->type == Type::real) return;
  if (node->type == Type::boolean) {
    for (const Expr operand :
         node->operands().first(std::min<std::size_t>(node->size, kMaxRoots))) {
      if (node->weight < kMaxWalkedWeight || operand->type == Type::integer)
        add_roots(operand, 0, symbol, roots);
    }
    return;
  }
  if (roots.size() >= 3 * kMaxRoots || !is_finite(level) || !can_go_on()) return;
  const Integer here = point_[symbol->index].integer;
  const std::optional<Integer> near = evaluator_.integer(node);
  evaluator_.assign(symbol, here + kSecantStep);
  const std::optional<Integer> far = evaluator_.integer(node);
  evaluator_.assign(symbol, here);
  if (!near || !far || *near == *far || near->bit_length() > 120) return;
  const Wide root =
      saturate(here + floordiv((to_integer(level) - *near) * kSecantStep, *far - *near));
  const Wide step = ranges_.of(symbol).modulus;
  roots.insert(roots.end(), {root, root + step, root - step});
}

bool Prober::move_integer(const Aim& aim, Expr symbol, bool stay) {
  const Range range = ranges_.of(symbol);
  const Wide here = saturate(point_[symbol->index].integer);
  const Wide least = range.nearest(0);
  const Wide step = range.modulus;
  candidates_.clear();
  const auto try_from = [&](std::size_t first) {
    for (std::size_t i = first; i < candidates_.size(); ++i) {
      const Wide value = candidates_[i] = range.nearest(candidates_[i]);
      const auto earlier = candidates_.begin() + static_cast<std::ptrdiff_t>(i);
      if (value == here || std::find(candidates_.begin(), earlier, value) != earlier) continue;
      const Binding move{symbol, to_integer(value)};
      if (is_finite(value) && attempt(aim, {&move, 1}, stay)) return true;
    }
    return false;
  };
  if (aim.statement && aim.node->type == Type::integer) {
    add_roots(aim.node, aim.statement->range.min, symbol, candidates_);
    add_roots(aim.node, aim.statement->range.max, symbol, candidates_);
  } else {
    add_roots(aim.node, 0, symbol, candidates_);
  }
  if (try_from(0)) return true;
  const std::size_t tried = candidates_.size();
  candidates_.insert(candidates_.end(), {here + step, least, here - step, least + step,
                                         kFarProbe + 1, -kFarProbe - 1});
  if (range.has_max()) candidates_.push_back(range.max);
  return try_from(tried);
}

bool Prober::move_real(const Aim& aim, Expr symbol, bool stay) {
  const RealRange range = ranges_.of_real(symbol);
  const double here = point_[symbol->index].real;
  std::vector<double> values{here + 1, here - 1, here + 0.5, here / 2, 0.1, 1e6, -1e6};
  values.insert(values.end(), {range.min, range.max, range.min / 2 + range.max / 2});
  add_constants(aim.node, values);
  if (aim.statement)
    values.insert(values.end(), {aim.statement->real.min, aim.statement->real.max});
  return std::any_of(values.begin(), values.end(), [&](double value) {
    const Binding move{symbol, 0, value};
    return std::isfinite(value) && range.contains(value) && attempt(aim, {&move, 1}, stay);
  });
}

void Prober::shrink(Expr condition) {
  symbols_.clear();
  collect_symbols(condition, symbols_);
  place(symbols_);
  const Aim aim{condition, true, nullptr};
  for (const Expr symbol : symbols_) {
    if (symbol->type == Type::real) continue;
    const Range range = ranges_.of(symbol);
    const Wide least = range.nearest(0);
    Wide good = saturate(point_[symbol->index].integer);
    if (!is_finite(good) || magnitude(good - least) <= kSmallEnough) continue;
    const auto moves_to = [&](Wide value) {
      const Binding move{symbol, to_integer(value)};
      return attempt(aim, {&move, 1}, true);
    };
    if (moves_to(least)) continue;
    // A bisection, which need not find the very least if the condition is not monotone.
    for (Wide bad = least; magnitude(good - bad) > range.modulus;) {
      const Wide middle = bad + (good - bad) / range.modulus / 2 * range.modulus;
      if (middle == bad) break;
      (moves_to(middle) ? good : bad) = middle;
    }
  }
}

std::optional<Binding> Prober::read(Expr symbol, Expr expr) {
  symbols_.clear();
  collect_symbols(expr, symbols_);
  place(symbols_);
  if (symbol->type == Type::real) {
    const std::optional<double> value = evaluator_.real(expr);
    return value ? std::optional<Binding>({symbol, 0, *value}) : std::nullopt;
  }
  const std::optional<Integer> value = evaluator_.integer(expr);
  return value ? std::optional<Binding>({symbol, *value}) : std::nullopt;
}

}  // namespace symshape::detail
