#pragma once

#include <compare>

#include "base/python_float.hpp"
#include "base/python_int.hpp"
#include "expr/node.hpp"

// Which of Python's operations each kind of node is. The enums have them in the same order.

namespace symshape::detail {

template <class To, class From>
constexpr To counted_from(From first, From value, To start = To{}) {
  return static_cast<To>(static_cast<int>(start) + static_cast<int>(value) -
                         static_cast<int>(first));
}

/// Of a kind from `floordiv` to `bit_xor`.
constexpr IntOp int_op_of(Kind kind) { return counted_from<IntOp>(Kind::floordiv, kind); }
static_assert(int_op_of(Kind::bit_xor) == IntOp::bit_xor);

constexpr bool is_rounding(Kind kind) { return kind >= Kind::floor && kind <= Kind::round; }
constexpr Rounding rounding_of(Kind kind) { return counted_from<Rounding>(Kind::floor, kind); }
static_assert(rounding_of(Kind::round) == Rounding::round);

constexpr bool is_real_op(Kind kind) { return kind >= Kind::real_add && kind <= Kind::real_log2; }
constexpr bool is_math_function(Kind kind) { return kind >= Kind::real_sqrt && is_real_op(kind); }
constexpr RealOp real_op_of(Kind kind) { return counted_from<RealOp>(Kind::real_add, kind); }
constexpr Kind kind_of(RealOp op) { return counted_from(RealOp::add, op, Kind::real_add); }
static_assert(real_op_of(Kind::real_log2) == RealOp::log2);

/// Whether `real_lt`, `real_le` or `real_eq` holds of operands in this order.
inline bool order_satisfies(Kind kind, std::partial_ordering order) {
  return kind == Kind::real_lt ? std::is_lt(order)
                               : (kind == Kind::real_le ? std::is_lteq(order) : std::is_eq(order));
}

}  // namespace symshape::detail
