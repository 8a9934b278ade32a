#include "solve/monotone.hpp"

#include <algorithm>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "solve/descent.hpp"
#include "solve/linear_view.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxClaimTerms = 96;
constexpr unsigned kMaxClaimDepth = 24;
constexpr std::size_t kMaxBoundingStatements = 16;
constexpr std::size_t kMaxBoundingOperands = 8;
constexpr std::uint32_t kMaxSplitWeight = 200;
constexpr std::size_t kStepsPerClaim = 12;

bool is_factor_in(Expr atom, Expr p) {
  const Terms terms(p);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    if (std::ranges::count(factors(monomial), atom) != 0) return true;
  }
  return false;
}

bool is_factor_of_each(Expr atom, Expr p) {
  return p->kind == Kind::sum &&
         std::ranges::all_of(p->operands(), [&](Expr term) { return is_factor_in(atom, term); });
}

bool has_product_term(Expr p) {
  if (p->kind != Kind::sum) return p->kind == Kind::product;
  return std::ranges::any_of(p->operands(), [](Expr term) { return term->kind == Kind::product; });
}

/// Remainders first, whose bounds are exact. Then from the outside in, so that like terms meet
/// before they are replaced.
std::vector<Expr> factors_in_turn(Expr p) {
  std::vector<Expr> atoms;
  const Terms terms(p);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    atoms.insert(atoms.end(), factors(monomial).begin(), factors(monomial).end());
  }
  std::ranges::sort(atoms, std::greater(), [](Expr atom) {
    return std::tuple(atom->kind == Kind::mod, atom->kind != Kind::symbol, atom->id);
  });
  atoms.erase(std::unique(atoms.begin(), atoms.end()), atoms.end());
  return atoms;
}

Integer divisor_of(Expr atom) { return atom->is_constant_division() ? atom->operand(1)->value : 1; }

class Monotony {
 public:
  explicit Monotony(const MonotoneContext& context)
      : context_(context), arena_(context.arena), ranges_(context.ranges) {}

  bool holds(Expr condition, bool value) {
    if (condition->kind == Kind::logical_and || condition->kind == Kind::logical_or) {
      const bool needs_all = value == (condition->kind == Kind::logical_and);
      for (const Expr operand : condition->operands()) {
        if (!context_.budget.spend(1)) return false;
        if (holds(operand, value) != needs_all) return !needs_all;
      }
      return needs_all;
    }
    const Kind kind = condition->kind;
    if (kind != Kind::ge && kind != Kind::eq && kind != Kind::ne) return false;
    const Expr p = condition->operand(0);
    if (!has_product_term(p)) return false;
    if (kind == Kind::ge) return value ? is_nonnegative(p) : is_positive(arena_.neg(p));
    if (value == (kind == Kind::eq)) return is_nonnegative(p) && is_nonnegative(arena_.neg(p));
    return is_positive(p) || is_positive(arena_.neg(p));
  }

 private:
  /// The claim `p >= 0`, with `p` being `slope * atom` and other terms.
  struct Claim {
    Expr p;
    Expr atom;
    Expr slope;
    /// The sign that the slope has wherever it is not 0.
    int sign;
  };

  bool is_positive(Expr p) { return is_nonnegative(arena_.add(p, -1)); }

  bool is_nonnegative(Expr p) {
    if (Terms(p).size() > kMaxClaimTerms) return false;
    const Expr claim = arena_.compare_to_zero(Kind::ge, p);
    if (claim->kind != Kind::ge) return claim->is_true();
    const Truth plainly = ranges_.truth(claim);
    if (plainly != Truth::unknown) return plainly == Truth::yes;
    // A claim that leads back to itself finds itself unproved.
    if (const auto [old, is_new] = proved_.emplace(claim, false); !is_new) return old->second;
    if (depth_ == kMaxClaimDepth || !context_.budget.spend(kStepsPerClaim + Terms(p).size())) {
      return false;
    }
    if (holds_by_descent(claim, true, ranges_)) return proved_[claim] = true;
    if (context_.seems_false(claim)) return false;
    ++depth_;
    const bool proved = by_some_factor(claim->operand(0));
    --depth_;
    return proved_[claim] = proved;
  }

  bool by_some_factor(Expr p) {
    const std::vector<Expr> atoms = factors_in_turn(p);
    for (const Expr atom : atoms) {
      if (by_cancelling(p, atom)) return true;
    }
    for (const Expr atom : atoms) {
      if (!context_.budget.spend(1 + Terms(p).size())) return false;
      const Expr slope = split_on(arena_, p, atom).slope;
      const int sign = is_nonnegative(slope) ? 1 : (is_nonnegative(arena_.neg(slope)) ? -1 : 0);
      if (sign == 0) continue;
      const Claim claim{p, atom, slope, sign};
      if (by_definition(claim) || by_statement(claim) || by_partner(claim, atoms) ||
          by_range(claim)) {
        return true;
      }
    }
    return false;
  }

  // Dividing by a common factor rounds, as dividing by a common divisor of the coefficients does.
  bool by_cancelling(Expr p, Expr atom) {
    const Integer& constant = p->value;
    if ((constant != 0 && constant != -1) || !is_factor_of_each(atom, p)) return false;
    const Expr rest = arena_.exact_quotient(arena_.add(p, -constant), atom);
    return rest && is_nonnegative(arena_.add(atom, constant)) &&
           is_nonnegative(arena_.add(rest, constant));
  }

  /// Takes a multiple of `margin`, which is not negative, from the claim, so that the atom cancels.
  /// `divisor`, if given, is known to be positive.
  bool follows(const Claim& claim, Expr margin, Expr divisor = nullptr) {
    if (!context_.budget.spend(1 + Terms(margin).size())) return false;
    const Expr weight = arena_.mul(split_on(arena_, margin, claim.atom).slope, claim.sign);
    if (weight != divisor && (ranges_.of(weight).max <= 0 || !is_positive(weight))) return false;
    const Expr steepness = arena_.mul(claim.slope, claim.sign);
    const Expr times = arena_.exact_quotient(steepness, weight);
    if (times) return is_nonnegative(arena_.sub(claim.p, arena_.mul(times, margin)));
    // Among integers, `p >= 0` is `weight * (p + 1) > 0`.
    const Expr scaled = arena_.mul(weight, arena_.add(claim.p, 1));
    return is_positive(arena_.sub(scaled, arena_.mul(steepness, margin)));
  }

  /// For a `bound` on the side of the atom where the claim is weakest.
  bool follows_at(const Claim& claim, Expr bound) {
    return is_nonnegative(
        arena_.add(claim.p, arena_.mul(claim.slope, arena_.sub(bound, claim.atom))));
  }

  bool by_definition(const Claim& claim) {
    const Expr atom = claim.atom;
    if (atom->kind == Kind::floordiv) return by_quotient(claim);
    if (atom->kind == Kind::mod) return by_remainder(claim);
    const bool is_select = atom->kind == Kind::select;
    if (!is_select && atom->kind != Kind::min && atom->kind != Kind::max) return false;
    if (atom->size > kMaxBoundingOperands) return false;
    const std::span<const Expr> options = atom->operands().subspan(is_select ? 1 : 0);
    const auto suffices = [&](Expr option) { return follows_at(claim, option); };
    const bool each_is_a_bound = !is_select && (atom->kind == Kind::max) == (claim.sign > 0);
    return each_is_a_bound ? std::ranges::any_of(options, suffices)
                           : std::ranges::all_of(options, suffices);
  }

  /// The dividend and divisor, times the sign that makes the divisor positive where it is not 0.
  struct Division {
    Expr x;
    Expr d;
    int sign;
  };

  std::optional<Division> by_positive_divisor(Expr atom) {
    for (const int sign : {1, -1}) {
      const Expr d = arena_.mul(atom->operand(1), sign);
      if (is_nonnegative(d)) return Division{arena_.mul(atom->operand(0), sign), d, sign};
    }
    return std::nullopt;
  }

  bool by_quotient(const Claim& claim) {
    const std::optional<Division> division = by_positive_divisor(claim.atom);
    if (!division) return false;
    const Expr x = division->x;
    const Expr d = division->d;
    // Below `k * d` the quotient is at most `k - 1`, which is less than a line through it gives.
    const auto by_whole_multiple = [&](Expr margin) {
      const int step = claim.sign < 0 ? 1 : 0;
      const Expr end = arena_.add(arena_.sub(x, arena_.mul(margin, claim.sign)), step);
      const Expr times = arena_.exact_quotient(end, d);
      return times && follows_at(claim, arena_.add(times, -step));
    };
    if (!x->is_constant() && by_stated_margin(factors_in_turn(x)[0], by_whole_multiple))
      return true;
    const Expr rest = arena_.sub(x, arena_.mul(d, claim.atom));
    if (follows(claim, claim.sign < 0 ? rest : arena_.add(arena_.sub(d, rest), -1), d)) return true;
    // A quotient lies between its dividend and 0.
    return is_nonnegative(arena_.mul(x, -claim.sign)) && follows_at(claim, x);
  }

  bool by_remainder(const Claim& claim) {
    const std::optional<Division> division = by_positive_divisor(claim.atom);
    if (!division) return false;
    const Expr furthest = arena_.mul(arena_.add(division->d, -1), division->sign);
    if (follows_at(claim, claim.sign == division->sign ? arena_.integer(0) : furthest)) return true;
    const Expr x = claim.atom->operand(0);
    const Expr d = claim.atom->operand(1);
    return follows_at(claim, arena_.sub(x, arena_.mul(d, arena_.floordiv(x, d))));
  }

  /// Whether `proves` accepts one of the polynomials in `atom` that are stated not to be negative.
  template <class Proves>
  bool by_stated_margin(Expr atom, Proves proves) {
    std::vector<Expr> symbols;
    collect_symbols(atom, symbols);
    if (symbols.empty()) return false;
    const std::span<const Expr> mentions = context_.facts.mentions(symbols.back());
    for (const Expr node : mentions.last(std::min(mentions.size(), kMaxBoundingStatements))) {
      const Statement& statement = *context_.facts.statement(node);
      if (statement.retired || node->type != Type::integer || node == atom ||
          Terms(node).size() > kMaxClaimTerms || !is_factor_in(atom, node)) {
        continue;
      }
      const auto lower = statement.range.lower();
      const auto upper = statement.range.upper();
      if (lower && proves(arena_.add(node, -*lower))) return true;
      if (upper && proves(arena_.add(arena_.neg(node), *upper))) return true;
    }
    return false;
  }

  bool by_statement(const Claim& claim) {
    return by_stated_margin(claim.atom, [&](Expr margin) { return follows(claim, margin); });
  }

  // `(h + 1) // 2 <= h` also at 0, which the line through the quotient misses; and `f // 4` is
  // within 1 of `2 * (f // 8)`, which two such lines forget.
  bool by_partner(const Claim& claim, std::span<const Expr> atoms) {
    if (claim.atom->kind == Kind::symbol || !has_product_term(claim.p)) return false;
    const auto within = [&](Expr partner, const Integer& mine, const Integer& theirs) {
      const Term terms[] = {{mine * claim.sign, claim.atom}, {-theirs * claim.sign, partner}};
      const Expr gap = arena_.sum(terms);
      for (const Integer& slack : {Integer(-1), Integer(0), Integer(1), mine * theirs - 1}) {
        const Expr margin = arena_.add(gap, slack);
        if (is_nonnegative(margin)) return follows(claim, margin);
      }
      return false;
    };
    for (const Expr partner : atoms) {
      if (partner == claim.atom || (partner->symbol_mask & claim.atom->symbol_mask) == 0) continue;
      const Integer mine = divisor_of(claim.atom);
      const Integer theirs = divisor_of(partner);
      const Integer common = gcd(mine, theirs);
      if (mine != theirs && within(partner, floordiv(mine, common), floordiv(theirs, common))) {
        return true;
      }
      if (within(partner, 1, 1)) return true;
    }
    return false;
  }

  bool by_range(const Claim& claim) {
    const Range& range = ranges_.of(claim.atom);
    const std::optional<Integer> end = claim.sign > 0 ? range.lower() : range.upper();
    return end && follows_at(claim, arena_.integer(*end));
  }

  const MonotoneContext& context_;
  Arena& arena_;
  Ranges& ranges_;
  std::unordered_map<Expr, bool> proved_;
  unsigned depth_ = 0;
};

}  // namespace

bool holds_by_monotony(Expr condition, bool value, const MonotoneContext& context) {
  return Monotony(context).holds(condition, value);
}

bool compares_products(Expr condition) {
  const Kind kind = condition->kind;
  if (kind == Kind::logical_and || kind == Kind::logical_or) {
    return condition->weight > kMaxSplitWeight ||
           std::ranges::any_of(condition->operands(), compares_products);
  }
  return (kind == Kind::ge || kind == Kind::eq || kind == Kind::ne) &&
         has_product_term(condition->operand(0));
}

Expr divisor_of_either_sign(Expr condition, Ranges& ranges) {
  if (!condition->partial || condition->weight > kMaxSplitWeight) return nullptr;
  if (condition->kind == Kind::floordiv || condition->kind == Kind::mod) {
    const Expr d = condition->operand(1);
    if (d->kind == Kind::symbol && ranges.of(d).min < 0 && ranges.of(d).max > 0) return d;
  }
  for (const Expr operand : condition->operands()) {
    if (const Expr found = divisor_of_either_sign(operand, ranges)) return found;
  }
  return nullptr;
}

}  // namespace symshape::detail
