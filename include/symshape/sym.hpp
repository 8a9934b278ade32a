#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <symshape/export.hpp>
#include <symshape/sym_kind.hpp>
#include <variant>
#include <vector>

// Symbolic numbers, with Python's meaning.
//
// A concrete value is held inline and needs no environment. A symbolic one is valid as long as its
// `ShapeEnv` lives. One that was computed inside a scope may have been simplified with the scope's
// facts, and is right only where they hold. Mixing two environments is an error of kind `misuse`.
//
// `kind` and `operands` take a value apart, and `hash` agrees with `identical`; see walk.hpp.

namespace symshape {

namespace detail {
class Env;
struct SymAccess;
[[noreturn]] SYMSHAPE_API void throw_too_large(std::uint64_t value);
}  // namespace detail

class SymBool;
class SymInt;
class SymFloat;
using SymValue = std::variant<SymBool, SymInt, SymFloat>;

/// A condition. It never converts to `bool`: ask `ShapeEnv::guard` or `ShapeEnv::known`.
class SYMSHAPE_API SymBool {
 public:
  constexpr SymBool() = default;
  template <std::same_as<bool> Bool>
  constexpr SymBool(Bool value) : value_(value) {}

  constexpr bool is_concrete() const { return env_ == nullptr; }
  /// Whether this is the constant `value`. It consults no facts.
  constexpr bool is(bool value) const { return is_concrete() && value_ == value; }
  /// Whether the two are the same expression. It consults no facts.
  constexpr bool identical(const SymBool& other) const {
    return env_ == other.env_ && key_ == other.key_ && defined_ == other.defined_ &&
           value_ == other.value_;
  }
  std::string str() const;
  SymKind kind() const;
  std::vector<SymValue> operands() const;
  std::size_t hash() const;

 private:
  friend struct detail::SymAccess;
  detail::Env* env_ = nullptr;
  std::uint64_t key_ = 0;
  std::uint64_t defined_ = 0;  // Where parsed text has a value; 0 for everywhere.
  bool value_ = false;
};

/// An unbounded integer. A concrete one that leaves `int64_t`, by arithmetic or as an unsigned
/// number, is an error of kind `arithmetic`.
class SYMSHAPE_API SymInt {
 public:
  constexpr SymInt() = default;
  template <std::integral Int>
    requires(!std::same_as<Int, bool> && sizeof(Int) <= 8)
  constexpr SymInt(Int value) : value_(static_cast<std::int64_t>(value)) {
    if constexpr (std::unsigned_integral<Int>) {
      if (value_ < 0) detail::throw_too_large(value);
    }
  }

  constexpr bool is_concrete() const { return env_ == nullptr; }
  /// Whether this is the constant `value`. It consults no facts.
  constexpr bool is(std::int64_t value) const { return is_concrete() && value_ == value; }
  constexpr std::optional<std::int64_t> concrete() const {
    return is_concrete() ? std::optional(value_) : std::nullopt;
  }
  /// Whether the two are the same expression. It consults no facts.
  constexpr bool identical(const SymInt& other) const {
    return env_ == other.env_ && (is_concrete() ? value_ == other.value_ : key_ == other.key_);
  }
  std::string str() const;
  SymKind kind() const;
  std::vector<SymValue> operands() const;
  std::size_t hash() const;

 private:
  friend struct detail::SymAccess;
  detail::Env* env_ = nullptr;
  union {
    std::int64_t value_ = 0;
    std::uint64_t key_;
  };
};

/// An IEEE double. Its arithmetic is never reassociated.
class SYMSHAPE_API SymFloat {
 public:
  constexpr SymFloat() = default;
  template <std::floating_point Float>
  constexpr SymFloat(Float value) : value_(value) {}

  constexpr bool is_concrete() const { return env_ == nullptr; }
  constexpr std::optional<double> concrete() const {
    return is_concrete() ? std::optional(value_) : std::nullopt;
  }
  /// Whether the two are the same expression, or constants with the same bits.
  bool identical(const SymFloat& other) const;
  std::string str() const;
  SymKind kind() const;
  std::vector<SymValue> operands() const;
  std::size_t hash() const;

 private:
  friend struct detail::SymAccess;
  detail::Env* env_ = nullptr;
  union {
    double value_ = 0;
    std::uint64_t key_;
  };
};

SYMSHAPE_API SymInt operator+(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator-(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator*(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator-(SymInt a);
inline SymInt& operator+=(SymInt& a, SymInt b) { return a = a + b; }
inline SymInt& operator-=(SymInt& a, SymInt b) { return a = a - b; }
inline SymInt& operator*=(SymInt& a, SymInt b) { return a = a * b; }

// An operation that Python refuses on some operands, such as a division by zero, first `check`s
// that it has a value. So it adds a guard or an assertion if the facts leave that open. build.hpp
// has forms that record nothing.
SYMSHAPE_API SymInt floordiv(SymInt a, SymInt b);
SYMSHAPE_API SymInt ceildiv(SymInt a, SymInt b);
/// The remainder of `floordiv`, with the sign of `b`.
SYMSHAPE_API SymInt operator%(SymInt a, SymInt b);
/// C's `a / b`, which rounds towards zero. It is a `select` unless the facts give the signs.
SYMSHAPE_API SymInt truncdiv(SymInt a, SymInt b);
/// The remainder of `truncdiv`, with the sign of `a`.
SYMSHAPE_API SymInt truncmod(SymInt a, SymInt b);
SYMSHAPE_API SymInt pow(SymInt base, SymInt exponent);
SYMSHAPE_API SymInt operator<<(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator>>(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator&(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator|(SymInt a, SymInt b);
SYMSHAPE_API SymInt operator^(SymInt a, SymInt b);

// These drop an operand that the facts' ranges rule out, and never guard.
SYMSHAPE_API SymInt min(SymInt a, SymInt b);
SYMSHAPE_API SymInt max(SymInt a, SymInt b);
SYMSHAPE_API SymInt abs(SymInt a);
SYMSHAPE_API SymInt select(SymBool condition, SymInt then, SymInt otherwise);

SYMSHAPE_API SymBool operator==(SymInt a, SymInt b);
SYMSHAPE_API SymBool operator!=(SymInt a, SymInt b);
SYMSHAPE_API SymBool operator<(SymInt a, SymInt b);
SYMSHAPE_API SymBool operator<=(SymInt a, SymInt b);
SYMSHAPE_API SymBool operator>(SymInt a, SymInt b);
SYMSHAPE_API SymBool operator>=(SymInt a, SymInt b);

// C++ evaluates both operands of these, so `b != 0 && a % b == 0` still checks that `b != 0`.
SYMSHAPE_API SymBool operator&&(SymBool a, SymBool b);
SYMSHAPE_API SymBool operator||(SymBool a, SymBool b);
SYMSHAPE_API SymBool operator!(SymBool a);

SYMSHAPE_API SymFloat to_float(SymInt a);
/// Python's `a / b` on integers, which rounds once.
SYMSHAPE_API SymFloat truediv(SymInt a, SymInt b);
SYMSHAPE_API SymFloat operator+(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat operator-(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat operator*(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat operator/(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat operator%(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat operator-(SymFloat a);
SYMSHAPE_API SymFloat floordiv(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat pow(SymFloat base, SymFloat exponent);
SYMSHAPE_API SymFloat sqrt(SymFloat a);
SYMSHAPE_API SymFloat min(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat max(SymFloat a, SymFloat b);
SYMSHAPE_API SymFloat abs(SymFloat a);
SYMSHAPE_API SymFloat select(SymBool condition, SymFloat then, SymFloat otherwise);
SYMSHAPE_API SymInt floor(SymFloat a);
SYMSHAPE_API SymInt ceil(SymFloat a);
SYMSHAPE_API SymInt trunc(SymFloat a);
/// To the nearest integer, and to the even one on a tie.
SYMSHAPE_API SymInt round(SymFloat a);

SYMSHAPE_API SymBool operator==(SymFloat a, SymFloat b);
SYMSHAPE_API SymBool operator!=(SymFloat a, SymFloat b);
SYMSHAPE_API SymBool operator<(SymFloat a, SymFloat b);
SYMSHAPE_API SymBool operator<=(SymFloat a, SymFloat b);
SYMSHAPE_API SymBool operator>(SymFloat a, SymFloat b);
SYMSHAPE_API SymBool operator>=(SymFloat a, SymFloat b);

/// These let fmt 10 and later print a value with `{}`.
inline std::string format_as(const SymBool& value) { return value.str(); }
inline std::string format_as(const SymInt& value) { return value.str(); }
inline std::string format_as(const SymFloat& value) { return value.str(); }

}  // namespace symshape
