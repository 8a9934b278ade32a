#include "solve/descent.hpp"

#include <boost/container/small_vector.hpp>
#include <cstdlib>
#include <numeric>

namespace symshape::detail {
namespace {

constexpr std::size_t kNoTerm = SIZE_MAX;
/// Enough for each operand of the largest `min`.
constexpr int kMaxSteps = 600;
constexpr std::size_t kMaxTerms = 1024;
constexpr int kMaxNesting = 40;
/// Two products of numbers below this add up inside 64 bits.
constexpr std::int64_t kMaxNumber = std::int64_t{1} << 30;

bool is_modest(const Integer& value) {
  return value.small() < kMaxNumber && value.small() > -kMaxNumber;
}

/// `constant + coefficient * monomial + ... >= 0`, with the monomials in order of creation.
struct Inequality {
  struct Entry {
    Expr monomial;
    std::int64_t coefficient;
  };
  boost::container::small_vector<Entry, 12> terms;
  std::int64_t constant = 0;

  /// Becomes `scale * base + factor * (added + offset)`, leaving out term `skipped` of `base`, and
  /// is tightened to the integers. False if that is too large.
  bool combine(const Inequality& base, std::size_t skipped, std::int64_t scale, Expr added,
               std::int64_t factor, std::int64_t offset) {
    const Terms extra(added);
    if (!is_modest(extra.constant())) return false;
    constant = scale * base.constant + factor * (extra.constant().small() + offset);
    std::int64_t divisor = 0;
    for (std::size_t i = 0, j = 0; i < base.terms.size() || j < extra.size();) {
      if (i == skipped) {
        ++i;
        continue;
      }
      const bool mine_first =
          j == extra.size() ||
          (i < base.terms.size() && base.terms[i].monomial->id < extra.monomial(j)->id);
      Entry next{mine_first ? base.terms[i].monomial : extra.monomial(j), 0};
      if (i < base.terms.size() && base.terms[i].monomial == next.monomial) {
        next.coefficient = scale * base.terms[i++].coefficient;
      }
      if (!mine_first) {
        if (!is_modest(extra.coefficient(j))) return false;
        next.coefficient += factor * extra.coefficient(j++).small();
      }
      if (next.coefficient == 0) continue;
      if (terms.size() == kMaxTerms || !is_modest(next.coefficient)) return false;
      terms.push_back(next);
      if (divisor != 1) divisor = std::gcd(divisor, next.coefficient);
    }
    if (divisor > 1) {
      for (Entry& term : terms) term.coefficient /= divisor;
      constant = static_cast<std::int64_t>(floor_quotient(constant, divisor));
    }
    return is_modest(constant);
  }
};

class Descent {
 public:
  explicit Descent(Ranges& ranges) : ranges_(ranges) {}

  bool holds(Expr condition, bool value) {
    if (--steps_ < 0) return false;
    switch (condition->kind) {
      case Kind::constant:
        return condition->is_true() == value;
      case Kind::ge:
        return value ? refutes(condition->operand(0), -1, 1) : refutes(condition->operand(0), 1, 0);
      case Kind::eq:
      case Kind::ne: {
        const Expr p = condition->operand(0);
        if (value == (condition->kind == Kind::eq)) return refutes(p, 1, -1) && refutes(p, -1, 1);
        return refutes(p, 1, 0) || refutes(p, -1, 0);
      }
      case Kind::logical_and:
      case Kind::logical_or: {
        const bool needs_all = value == (condition->kind == Kind::logical_and);
        for (const Expr operand : condition->operands()) {
          if (holds(operand, value) != needs_all) return !needs_all;
        }
        return needs_all;
      }
      default:
        return false;
    }
  }

 private:
  /// Whether `sign * (p + offset) >= 0` is impossible.
  bool refutes(Expr p, std::int64_t sign, std::int64_t offset) {
    Inequality nothing;
    Inequality start;
    return start.combine(nothing, kNoTerm, 1, p, sign, offset) && refutes(start, 0);
  }

  bool refutes(const Inequality& claim, int nesting) {
    if (--steps_ < 0 || nesting > kMaxNesting) return false;
    ranges_.reserve().charge(4 + claim.terms.size());
    // An atom is younger than all that is in it, so like terms meet before they are replaced.
    for (std::size_t i = claim.terms.size(); i-- > 0;) {
      const Expr atom = claim.terms[i].monomial;
      const std::int64_t coefficient = claim.terms[i].coefficient;
      const auto refutes_with = [&](std::int64_t scale, Expr bound, std::int64_t factor,
                                    std::int64_t offset) {
        Inequality next;
        return next.combine(claim, i, scale, bound, factor, offset) && refutes(next, nesting + 1);
      };
      if (atom->is_constant_division() && is_modest(atom->operand(1)->value)) {
        const std::int64_t divisor = atom->operand(1)->value.small();
        const std::int64_t common = std::gcd(divisor, coefficient);
        return refutes_with(divisor / common, atom->operand(0), coefficient / common,
                            coefficient > 0 ? 0 : 1 - divisor);
      }
      if (atom->kind == Kind::min || atom->kind == Kind::max || atom->kind == Kind::select) {
        const bool is_select = atom->kind == Kind::select;
        const bool needs_all = is_select || (atom->kind == Kind::max) == (coefficient > 0);
        for (const Expr operand : atom->operands().subspan(is_select ? 1 : 0)) {
          if (refutes_with(1, operand, coefficient, 0) != needs_all) return !needs_all;
        }
        return needs_all;
      }
      if (atom->kind == Kind::mod && coefficient > 0 && ranges_.of(atom->operand(1)).min > 0) {
        if (refutes_with(1, atom->operand(1), coefficient, -1)) return true;
        if (ranges_.of(atom->operand(0)).min >= 0 &&
            refutes_with(1, atom->operand(0), coefficient, 0)) {
          return true;
        }
      }
    }
    return exceeds_ranges(claim);
  }

  bool exceeds_ranges(const Inequality& claim) {
    Wide most = claim.constant;
    for (std::size_t i = 0; i < claim.terms.size(); ++i) {
      const Range& range = ranges_.of(claim.terms[i].monomial);
      const Wide end = claim.terms[i].coefficient > 0 ? range.max : range.min;
      if (!fits_int64(end)) return false;
      most += end * claim.terms[i].coefficient;
    }
    return most < 0;
  }

  Ranges& ranges_;
  int steps_ = kMaxSteps;
};

}  // namespace

bool holds_by_descent(Expr condition, bool value, Ranges& ranges) {
  return !ranges.reserve().is_spent() && Descent(ranges).holds(condition, value);
}

}  // namespace symshape::detail
