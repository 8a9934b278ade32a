// Bounds, by putting an end in the place of one atom after another. Each step gives a polynomial
// that is no greater at any point of the domain, so the last one bounds the first.
#include <algorithm>
#include <bit>

#include "expr/substitute.hpp"
#include "expr/sum_builder.hpp"
#include "solve/index/algebra.hpp"
#include "solve/index/polynomials.hpp"
#include "solve/linear_pieces.hpp"

namespace symshape::detail::indexing {
namespace {

/// A longer sum is bounded in halves, which forgets what they have in common.
constexpr std::size_t kMaxTermsBoundTogether = 24;
/// Each `min` or `max` that is bounded with the other terms doubles the work.
constexpr std::ptrdiff_t kMaxChoicesBoundTogether = 4;
/// A heavier bound of a dividend is not worth carrying into that of its remainder.
constexpr std::uint32_t kMaxDividendBoundWeight = 12;
constexpr int kStepsOfAProof = 10;

Expr first_half(Arena& arena, Expr sum) {
  SumBuilder half(arena);
  for (std::size_t i = 0; i < sum->size / 2; ++i) half.add(sum->coefficient(i), sum->operand(i));
  return half.finish();
}

}  // namespace

bool Algebra::is_nonnegative(Expr p) {
  if (p->is_constant()) return p->value.sign() >= 0;
  const auto [entry, is_new] = nonnegative_.try_emplace(p, false);
  bool& result = entry->second;
  if (!is_new) return result;
  if (domain_.named(p) != 0) {
    const Expr low = lowest(p, kAllLoops);
    return result = low && is_nonnegative(low);
  }
  const Range range = domain_.solver().range(p);
  if (range.min >= 0 || range.max < 0) return result = range.min >= 0;
  steps_ += kStepsOfAProof;
  return result = Step(*this).is_allowed() &&
                  domain_.solver().implies(arena_.compare_to_zero(Kind::ge, p), Effort::built_in);
}

int Algebra::sign_of(Expr p) {
  if (is_nonnegative(p)) return 1;
  return is_nonnegative(arena_.neg(p)) ? -1 : 0;
}

Expr Algebra::highest(Expr p, LoopSet over) {
  const Expr low = lowest(arena_.neg(p), over);
  return low ? arena_.neg(low) : nullptr;
}

Expr Algebra::lowest(Expr p, LoopSet over) {
  if ((domain_.named(p) & over) == 0) return p;
  const auto [entry, is_new] = lowest_.try_emplace({p->id, over}, nullptr);
  if (!is_new) return entry->second;
  const Step step(*this);
  if (!step.is_allowed()) return nullptr;
  Expr total = p;
  for (const Expr part : domain_.independent_parts(p, over)) {
    const Expr low = part == p ? lowest_of_part(p, over) : lowest(part, over);
    if (!low) return nullptr;
    total = arena_.add(arena_.sub(total, part), low);
  }
  return entry->second = total;
}

Expr Algebra::lowest_of_part(Expr p, LoopSet over) {
  if (p->kind == Kind::sum && p->size > kMaxTermsBoundTogether) {
    const Expr half = first_half(arena_, p);
    const Expr first = lowest(half, over);
    const Expr second = first ? lowest(arena_.sub(p, half), over) : nullptr;
    return second ? arena_.add(first, second) : nullptr;
  }
  const std::optional<Remainder> digit = lowest_digit(p, over);
  const Expr low = digit && !pulls_one_way(p) ? lowest_with_digit(p, *digit, over) : nullptr;
  return low ? low : lowest_without_atom(p, over);
}

bool Algebra::pulls_one_way(Expr p) {
  const std::vector<Digit> terms = by_variable(p);
  const int sign = sign_of(terms[0].factor);
  return sign != 0 && std::ranges::all_of(terms, [&](const Digit& term) {
           return is_nonnegative(arena_.mul(term.factor, sign));
         });
}

// Of `factor * value + rest`, where `end_of` gives the ends of the value.
template <class EndOf>
Expr Algebra::lowest_with_ends(Expr factor, EndOf end_of, Expr rest, LoopSet over) {
  const auto at = [&](End end) {
    const Expr value = end_of(end);
    return value ? lowest(arena_.add(arena_.mul(factor, value), rest), over) : nullptr;
  };
  if (const int sign = sign_of(factor)) return at(sign > 0 ? End::low : End::high);
  const Expr first = at(End::low);
  const Expr second = first ? at(End::high) : nullptr;
  return second ? extremum_of(Kind::min, {first, second}) : nullptr;
}

// A dividend and its quotient that pull in opposite directions must not be bounded apart.
Expr Algebra::lowest_with_digit(Expr p, const Remainder& digit, LoopSet over) {
  const Expr x = digit.division.dividend;
  const Expr d = digit.division.divisor;
  const Expr others = arena_.sub(p, arena_.mul(digit.factor, x));
  const auto [jump, rest] = divide_terms(arena_, others, digit.quotient);
  // `i - i // 2` never falls as `i` rises.
  const int sign = sign_of(digit.factor);
  if (sign != 0 && ((domain_.named(jump) | domain_.named(d) | domain_.named(rest)) & over) == 0 &&
      is_nonnegative(arena_.mul(arena_.add(digit.factor, jump), sign))) {
    if (const Expr end = end_of_polynomial(x, sign > 0 ? End::low : End::high, over)) {
      const Expr rise =
          arena_.add(arena_.mul(digit.factor, end), arena_.mul(jump, quotient(end, d)));
      return arena_.add(rise, rest);
    }
  }
  const auto end_of_remainder = [&](End end) {
    if (end == End::low) return arena_.integer(0);
    const Expr last = arena_.add(d, -1);
    const Expr most = is_nonnegative(x) ? highest(x, over) : nullptr;
    const bool may_help = most && most->weight <= kMaxDividendBoundWeight;
    return may_help ? extremum_of(Kind::min, {last, most}) : last;
  };
  return lowest_with_ends(digit.factor, end_of_remainder, digit.rest, over);
}

Expr Algebra::lowest_without_atom(Expr p, LoopSet over) {
  // The ends of an atom name only atoms that come later in this order.
  const auto rank = [&](Expr atom) {
    return atom->kind == Kind::symbol ? std::pair<bool, std::uint64_t>(false, domain_.named(atom))
                                      : std::pair<bool, std::uint64_t>(true, atom->id);
  };
  Expr atom = nullptr;
  const Terms terms(p);
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Expr monomial = terms.monomial(i);
    for (const Expr factor : factors(monomial)) {
      if ((domain_.named(factor) & over) != 0 && (!atom || rank(factor) > rank(atom)))
        atom = factor;
    }
  }
  // A sum is a factor only of a product that was too large to multiply out.
  if (!atom || atom->kind == Kind::sum) return nullptr;
  const auto [factor, rest] = divide_terms(arena_, p, atom);
  if (!is_extremum(atom) ||
      (p->kind == Kind::sum &&
       std::ranges::count_if(p->operands(), is_extremum) > kMaxChoicesBoundTogether)) {
    return lowest_with_ends(
        factor, [&](End end) { return end_of_atom(atom, end, over); }, rest, over);
  }
  // `p` equals one of its forms with an operand for the atom, and may be the greatest of them.
  const int sign = sign_of(factor);
  const bool is_greatest = sign == (atom->kind == Kind::max ? 1 : -1);
  std::vector<Expr> lows;
  for (const Expr operand : atom->operands()) {
    const Expr low = lowest(arena_.add(arena_.mul(factor, operand), rest), over);
    if (low) lows.push_back(low);
    if (!low && !is_greatest) return nullptr;
  }
  return lows.empty() ? nullptr : extremum_of(is_greatest ? Kind::max : Kind::min, lows);
}

Expr Algebra::end_of_polynomial(Expr p, End end, LoopSet over) {
  return end == End::low ? lowest(p, over) : highest(p, over);
}

Expr Algebra::end_of_atom(Expr atom, End end, LoopSet over) {
  if (atom->kind == Kind::symbol) {
    const auto ends = loop_ends(static_cast<std::size_t>(std::countr_zero(domain_.named(atom))));
    return end == End::low ? ends.first : ends.second;
  }
  Expr result = nullptr;
  if (atom->kind == Kind::floordiv) result = end_of_quotient(atom, end, over);
  if (atom->kind == Kind::select) result = end_of_select(atom, end, over);
  if (is_extremum(atom)) result = end_of_polynomial(atom, end, over);
  if (result) return result;
  steps_ += kStepsOfAProof;
  if (!Step(*this).is_allowed()) return nullptr;
  const Range range = domain_.range(atom);
  const std::optional<Integer> number = end == End::low ? range.lower() : range.upper();
  return number ? arena_.integer(*number) : nullptr;
}

Expr Algebra::end_of_quotient(Expr atom, End end, LoopSet over) {
  const auto [x, d, is_positive] = division_of(atom);
  const Expr top = is_positive ? end_of_polynomial(x, end, over) : nullptr;
  if (!top) return nullptr;
  if ((domain_.named(d) & over) == 0) return quotient(top, d);
  if (!is_nonnegative(x)) return nullptr;
  if (end == End::low) {
    const Expr most = highest(d, over);
    return most ? quotient(top, most) : arena_.integer(0);
  }
  const Expr least = lowest(d, over);
  return least ? quotient(top, extremum_of(Kind::max, {least, arena_.integer(1)})) : top;
}

Expr Algebra::end_of_select(Expr select, End end, LoopSet over) {
  std::vector<Expr> ends;
  for (const Expr branch : select->operands().subspan(1)) {
    // The bound of a branch must have a value even where the other is taken.
    if (branch->partial &&
        domain_.decide(definedness(arena_, branch), Effort::built_in) != Truth::yes) {
      return nullptr;
    }
    ends.push_back(end_of_polynomial(branch, end, over));
    if (!ends.back()) return nullptr;
  }
  return extremum_of(end == End::low ? Kind::min : Kind::max, ends);
}

}  // namespace symshape::detail::indexing
