#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/integer.hpp"

// Polynomials over numbered factors, on which the printer tries forms without making nodes.

namespace symshape::detail {

struct DraftTerm {
  Integer coefficient;
  std::vector<std::uint32_t> factors;  ///< Sorted, with repeats; empty for the constant.

  bool has(std::uint32_t factor) const;
  DraftTerm without(std::uint32_t factor) const;
  friend bool operator==(const DraftTerm&, const DraftTerm&) = default;
};

/// No two terms have the same factors, and no coefficient is zero.
using Draft = std::vector<DraftTerm>;

void add_term(Draft& sum, DraftTerm term);
void add_constant(Draft& sum, const Integer& constant);
/// Adds `multiplier * other`.
void add_multiple(Draft& sum, const DraftTerm& multiplier, const Draft& other);
Draft negated(Draft sum);
Integer constant_of(const Draft& sum);
Draft without_constant(Draft sum);
std::size_t count_variable_terms(const Draft& sum);
/// The greatest common divisor of all coefficients, negative if they all are.
Integer content_of(const Draft& sum);
/// Each coefficient divided by `divisor`, which divides them.
Draft divided(Draft sum, const Integer& divisor);
std::optional<Draft> exact_quotient(Draft dividend, const Draft& divisor);

}  // namespace symshape::detail
