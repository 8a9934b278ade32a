// The normal form of each kind of node.
#include <algorithm>
#include <bit>

#include "solve/index/algebra.hpp"

namespace symshape::detail::indexing {
namespace {

// Past these, divisions stay as they are and no bound is found.
constexpr int kMaxAlgebraSteps = 20'000;
constexpr int kMaxAlgebraNesting = 64;
constexpr std::uint64_t kMaxAlgebraWork = 8'000'000;
/// Up to this many operands of a `min` or `max` are compared in pairs.
constexpr std::size_t kMaxRivals = 8;

// Drops each operand that another one, which stays, is as good as.
template <class AtLeast>
void drop_losers(Kind kind, std::vector<Expr>& operands, AtLeast at_least) {
  if (operands.size() > kMaxRivals) return;
  for (std::size_t i = operands.size(); i-- > 0;) {
    const Expr own = operands[i];
    const bool loses = std::any_of(operands.begin(), operands.end(), [&](const Expr& rival) {
      return &rival != &operands[i] &&
             (kind == Kind::max ? at_least(rival, own) : at_least(own, rival));
    });
    if (loses) operands.erase(operands.begin() + static_cast<std::ptrdiff_t>(i));
  }
}

}  // namespace

Algebra::Algebra(Domain& domain)
    : domain_(domain),
      arena_(domain.arena()),
      alignments_(domain),
      last_work_(arena_.work() + kMaxAlgebraWork) {}

Algebra::Step::Step(Algebra& algebra) : algebra_(algebra) {
  algebra.domain_.solver().options().throw_if_cancelled();
  ++algebra.steps_;
  ++algebra.nesting_;
}

bool Algebra::Step::is_allowed() const {
  return algebra_.steps_ <= kMaxAlgebraSteps && algebra_.nesting_ <= kMaxAlgebraNesting &&
         algebra_.arena_.work() <= algebra_.last_work_;
}

Expr Algebra::normal(Expr expr) {
  if (expr->is_constant()) return expr;
  // A rule that leads back to this node finds it unchanged.
  const auto [entry, is_new] = normal_forms_.try_emplace(expr, expr);
  Expr& result = entry->second;
  if (is_new) result = rewritten(expr);
  return result;
}

Expr Algebra::rewritten(Expr expr) {
  if (expr->kind != Kind::sum && expr->kind != Kind::product && domain_.named(expr) == 0) {
    const Expr simple = domain_.solver().simplify(expr);
    if (simple != expr && domain_.named(simple) == 0) return normal(simple);
  }
  switch (expr->kind) {
    case Kind::symbol:
      return normal_symbol(expr);
    case Kind::floordiv:
    case Kind::mod: {
      const Expr x = normal(expr->operand(0));
      const Expr d = normal(expr->operand(1));
      const Expr whole = quotient(x, d);
      return expr->kind == Kind::floordiv ? whole : arena_.sub(x, arena_.mul(d, whole));
    }
    case Kind::min:
    case Kind::max:
      return normal_extremum(expr);
    case Kind::ge:
    case Kind::eq:
    case Kind::ne:
      return normal_comparison(expr);
    case Kind::select:
      if (const Expr condition = normal(expr->operand(0)); condition->is_constant()) {
        return normal(expr->operand(condition->is_true() ? 1 : 2));
      }
      break;
    default:
      break;
  }
  std::vector<Expr> operands(expr->size);
  for (std::size_t i = 0; i < expr->size; ++i) operands[i] = normal(expr->operand(i));
  return std::ranges::equal(operands, expr->operands()) ? expr : arena_.rebuild(expr, operands);
}

Expr Algebra::normal_symbol(Expr symbol) {
  if (symbol->type != Type::integer) return symbol;
  const LoopSet loop = domain_.named(symbol);
  if (loop == 0) return alignments_.factored(symbol);
  const auto [first, last] = loop_ends(static_cast<std::size_t>(std::countr_zero(loop)));
  return first && first == last ? first : symbol;
}

std::pair<Expr, Expr> Algebra::loop_ends(std::size_t place) {
  if (const auto found = loop_ends_.find(place); found != loop_ends_.end()) return found->second;
  const auto [variable, begin, end] = domain_.loop(place);
  Expr first = begin ? normal(begin) : nullptr;
  Expr last = end ? arena_.add(normal(end), -1) : nullptr;
  // The environment may be assuming something of the variable.
  const Range assumed = domain_.solver().range(variable);
  const auto narrow = [&](Kind kind, Expr own, const std::optional<Integer>& other) {
    if (!other) return own;
    return own ? extremum_of(kind, {own, arena_.integer(*other)}) : arena_.integer(*other);
  };
  first = narrow(Kind::max, first, assumed.lower());
  last = narrow(Kind::min, last, assumed.upper());
  return loop_ends_[place] = {first, last};
}

Expr Algebra::normal_comparison(Expr comparison) {
  const Expr p = normal(comparison->operand(0));
  if (comparison->kind == Kind::ge) {
    if (is_nonnegative(p)) return arena_.boolean(true);
  } else if (is_nonnegative(arena_.add(p, -1))) {
    return arena_.boolean(comparison->kind == Kind::ne);
  }
  if (is_nonnegative(arena_.add(arena_.neg(p), -1))) {
    return arena_.boolean(comparison->kind == Kind::ne);
  }
  const Expr result = arena_.compare_to_zero(comparison->kind, p);
  const Truth truth =
      Step(*this).is_allowed() ? domain_.decide(result, Effort::built_in) : Truth::unknown;
  return truth == Truth::unknown ? result : arena_.boolean(truth == Truth::yes);
}

Expr Algebra::normal_extremum(Expr extremum) {
  std::vector<Expr> operands(extremum->size);
  for (std::size_t i = 0; i < extremum->size; ++i) operands[i] = normal(extremum->operand(i));
  drop_losers(extremum->kind, operands, [&](Expr a, Expr b) {
    return is_nonnegative(arena_.sub(a, b)) ||
           (Step(*this).is_allowed() &&
            domain_.decide(arena_.ge(a, b), Effort::built_in) == Truth::yes);
  });
  return arena_.extremum(extremum->kind, operands);
}

Expr Algebra::extremum_of(Kind kind, std::vector<Expr> operands) {
  drop_losers(kind, operands, [&](Expr a, Expr b) { return is_nonnegative(arena_.sub(a, b)); });
  return arena_.extremum(kind, operands);
}

}  // namespace symshape::detail::indexing
