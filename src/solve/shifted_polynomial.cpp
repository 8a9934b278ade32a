#include "solve/shifted_polynomial.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "solve/ranges.hpp"

namespace symshape::detail {
namespace {

constexpr std::size_t kMaxAtoms = 16;
constexpr std::size_t kMaxDegree = 15;
constexpr std::size_t kMaxShiftedTerms = 2048;

/// Four bits of `degrees` for each atom.
struct PackedTerm {
  std::uint64_t degrees;
  std::int64_t coefficient;

  unsigned degree(std::size_t atom) const { return (degrees >> (4 * atom)) & kMaxDegree; }
};

std::uint64_t unit(std::size_t atom) { return std::uint64_t{1} << (4 * atom); }

class Polynomial {
 public:
  /// False if `sum` is too large.
  bool read(Expr sum) {
    terms_.reserve(32);
    for (std::size_t i = 0; i < sum->size; ++i) {
      const Expr monomial = sum->operand(i);
      if (!sum->coefficient(i).is_small() || factors(monomial).size() > kMaxDegree) return false;
      std::uint64_t degrees = 0;
      for (const Expr factor : factors(monomial)) {
        const std::size_t atom =
            std::find(atoms_.begin(), atoms_.begin() + count_, factor) - atoms_.begin();
        if (atom == kMaxAtoms) return false;
        if (atom == count_) atoms_[count_++] = factor;
        degrees += unit(atom);
      }
      terms_.push_back({degrees, sum->coefficient(i).small()});
    }
    return true;
  }

  Range range(Ranges& ranges) {
    std::array<Range, kMaxAtoms> spans;
    for (std::size_t atom = 0; atom < count_; ++atom) {
      const Range& known = ranges.of(atoms_[atom]);
      const Wide origin = known.has_min() ? known.min : (known.has_max() ? known.max : 0);
      if (!fits_int64(origin) || !shift(atom, static_cast<std::int64_t>(origin))) return {};
      ranges.reserve().charge(6 * terms_.size());
      spans[atom] = Range{known.min, known.max} - Range::point(origin);
    }
    Range total = Range::point(0);
    for (const PackedTerm& term : terms_) {
      Range value = Range::point(term.coefficient);
      for (std::size_t atom = 0; atom < count_; ++atom) {
        if (term.degree(atom) > 0) value = value * power(spans[atom], term.degree(atom));
      }
      total = total + value;
      if (!total.has_min() && !total.has_max()) return {};
    }
    return total;
  }

 private:
  /// Puts `atom + origin` for `atom`, by the binomial theorem.
  bool shift(std::size_t atom, std::int64_t origin) {
    if (origin == 0) return true;
    for (std::size_t i = 0, count = terms_.size(); i < count; ++i) {
      PackedTerm term = terms_[i];
      const std::int64_t degree = term.degree(atom);
      for (std::int64_t k = 1; k <= degree; ++k) {
        if (__builtin_mul_overflow(term.coefficient, origin, &term.coefficient) ||
            __builtin_mul_overflow(term.coefficient, degree - k + 1, &term.coefficient)) {
          return false;
        }
        term.coefficient /= k;
        term.degrees -= unit(atom);
        terms_.push_back(term);
      }
    }
    return merge() && terms_.size() <= kMaxShiftedTerms;
  }

  bool merge() {
    std::sort(terms_.begin(), terms_.end(),
              [](const PackedTerm& a, const PackedTerm& b) { return a.degrees > b.degrees; });
    std::size_t kept = 0;
    for (std::size_t i = 0; i < terms_.size();) {
      PackedTerm total = terms_[i];
      for (++i; i < terms_.size() && terms_[i].degrees == total.degrees; ++i) {
        if (__builtin_add_overflow(total.coefficient, terms_[i].coefficient, &total.coefficient)) {
          return false;
        }
      }
      if (total.coefficient != 0) terms_[kept++] = total;
    }
    terms_.resize(kept);
    return true;
  }

  std::array<Expr, kMaxAtoms> atoms_{};
  std::size_t count_ = 0;
  std::vector<PackedTerm> terms_;
};

/// Whether all terms move the same way with each atom, so that their ranges add up exactly.
bool is_plainly_monotone(Expr sum, Ranges& ranges) {
  for (std::size_t i = 0; i < sum->size; ++i) {
    if (sum->coefficient(i).sign() != sum->coefficient(0).sign()) return false;
    const Expr monomial = sum->operand(i);
    for (const Expr factor : factors(monomial)) {
      if (ranges.of(factor).min < 0) return false;
    }
  }
  return true;
}

}  // namespace

Range shifted_range(Expr sum, Ranges& ranges) {
  Polynomial polynomial;
  if (is_plainly_monotone(sum, ranges) || !polynomial.read(sum)) return {};
  return polynomial.range(ranges) + Range::of(sum->value);
}

}  // namespace symshape::detail
