#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "expr/draft_polynomial.hpp"
#include "expr/phrase.hpp"

namespace symshape::detail {

/// Writes polynomials with few operators: it restores remainders, factors, and moves constants
/// into divisions.
class PolynomialWriter {
 public:
  /// Numbers a new factor. Lower numbers are written first.
  std::uint32_t add_factor(Phrase phrase);
  /// Likewise for `dividend // divisor`, with a divisor of at least 2.
  std::uint32_t add_division(Draft dividend, const Integer& divisor);
  /// Likewise for `2 ** count`, which is written as a shift.
  std::uint32_t add_shift(Phrase count);

  const Phrase& phrase(std::uint32_t factor) const { return factors_[factor].phrase; }

  Phrase write(Draft sum);
  /// `sum >= 0`.
  Phrase write_inequality(Draft sum);
  /// `sum == 0` or `sum != 0`.
  Phrase write_equation(Draft sum, std::string_view op);

 private:
  struct Factor {
    Phrase phrase;
    std::uint32_t place = 0;  // Among the terms of a sum. A remainder takes its quotient's.
    Draft dividend;           // Empty unless this is a division.
    Integer divisor;
    // If this is a remainder `x % modulus`: `x`.
    Draft reduced;
    Integer modulus;
    std::optional<Phrase> shift_count;
  };

  Draft with_remainders(Draft sum);
  bool restore_remainder(Draft& sum, std::size_t term, std::uint32_t quotient);
  bool replace_quotient(Draft& sum, std::size_t term, std::uint32_t quotient, const Draft& dividend,
                        const Integer& modulus);
  std::uint32_t remainder(Draft dividend, const Integer& modulus, std::uint32_t quotient);

  Phrase best(Draft sum, int depth);
  Phrase flat(const Draft& sum, const DraftTerm* special = nullptr,
              const Phrase* stand_in = nullptr);
  Phrase product(const Integer& coefficient, const std::vector<std::uint32_t>& factors);
  std::optional<Phrase> with_constant_in_division(const Draft& sum);
  std::optional<Phrase> factored(const Draft& sum, int depth);
  Phrase relation(const Draft& left, std::string_view op, const Draft& right,
                  const Integer& offset);

  std::deque<Factor> factors_;
  std::unordered_multimap<std::size_t, std::uint32_t> remainders_;  // By a hash of their operands.
};

}  // namespace symshape::detail
