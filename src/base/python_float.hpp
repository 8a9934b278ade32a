#pragma once

#include <optional>

// The operations on floats in which Python differs from C++.

namespace symshape::detail {

/// `a % b` and `a // b`, for a `b` that is not zero.
double floored_remainder(double a, double b);
double floored_quotient(double a, double b);
/// Nothing where Python raises an error or gives a complex number.
std::optional<double> checked_power(double base, double exponent);
/// `a` is finite.
double round_half_even(double a);

}  // namespace symshape::detail
