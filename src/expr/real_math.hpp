#pragma once

#include <compare>
#include <optional>

#include "expr/node.hpp"

// Python's arithmetic on floats. Each function gives nothing where Python raises.

namespace symshape::detail {

/// `kind` is one of `real_add` to `real_sqrt`; those of one operand ignore `b`.
std::optional<double> apply_real(Kind kind, double a, double b = 0);
/// `kind` is `floor`, `ceil`, `trunc` or `round`.
std::optional<Integer> round_real(Kind kind, double a);
/// `a / b`, which is `float(a)` if `b` is 1.
std::optional<double> divide_to_real(const Integer& a, const Integer& b);
/// Whether `real_lt`, `real_le` or `real_eq` holds of operands in this order.
bool order_satisfies(Kind kind, std::partial_ordering order);

}  // namespace symshape::detail
