#pragma once

#include <cstdint>

#include "base/integer.hpp"

// Python's operations on two integers, for expressions and guard programs alike.

namespace symshape::detail {

enum class IntOp : std::uint8_t {
  floordiv,
  mod,
  min,
  max,
  pow,
  shift_right,
  bit_and,
  bit_or,
  bit_xor,
};

/// False where Python raises an error or gives a float. A result of more than `kMaxIntegerBits` is
/// an error of kind `limit`.
inline bool apply_int(IntOp op, const Integer& a, const Integer& b, Integer& result) {
  switch (op) {
    case IntOp::floordiv:
    case IntOp::mod:
      if (b.is_zero()) return false;
      result = op == IntOp::mod ? a % b : floordiv(a, b);
      break;
    case IntOp::min:
    case IntOp::max:
      result = (a < b) == (op == IntOp::min) ? a : b;
      break;
    case IntOp::pow:
      if (b.sign() < 0) return false;
      result = pow(a, b);
      break;
    case IntOp::shift_right:
      if (b.sign() < 0) return false;
      // However large the count, the power need not be.
      result = b < static_cast<std::int64_t>(a.bit_length()) ? floordiv(a, pow(Integer(2), b))
                                                             : Integer(a.sign() < 0 ? -1 : 0);
      break;
    default:
      result = op == IntOp::bit_and ? a & b : (op == IntOp::bit_or ? a | b : a ^ b);
  }
  return true;
}

}  // namespace symshape::detail
