#pragma once

#include <cstdint>

#include "expr/node.hpp"

namespace symshape::detail {

/// The shapes of guard that the minimiser aims for, the most wanted first.
enum class Form : std::uint8_t {
  value,       ///< `n == 3`
  bound,       ///< `n >= 3`, `n <= 3`
  alias,       ///< `n == m`
  congruence,  ///< `n % 8 == 3`
  other,
};

Form form_of(Expr condition);

/// Whether `condition` is `a == b + constant` for two symbols.
bool equates_two_symbols(Expr condition);

/// Whether `p` is `n % m - r` for a symbol `n`.
bool is_symbol_remainder(Expr p);

}  // namespace symshape::detail
