#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/integer.hpp"

namespace symshape::detail {

/// How tightly the outermost operator of a text binds.
enum class Binding : std::uint8_t {
  conditional,
  logical_or,
  logical_and,
  logical_not,
  comparison,
  bit_or,
  bit_xor,
  bit_and,
  shift,
  sum,
  division,
  product,
  unary,
  power,
  atom,
};

/// A piece of Python text, with what it takes to put it into a larger one.
struct Phrase {
  std::string text;
  Binding binding = Binding::atom;
  std::size_t operators = 0;
  /// How many of those are divisions or remainders.
  std::size_t divisions = 0;

  static Phrase number(std::string spelling);
  static Phrase number(const Integer& value) { return number(value.str()); }
  static Phrase call(std::string_view function, std::span<const Phrase> arguments);

  /// In brackets, unless it binds at least as tightly as `needed`.
  Phrase within(Binding needed) &&;
  Phrase prefixed(std::string_view op, Binding op_binding) &&;
  /// `this op right`, bracketed so that Python groups it this way.
  Phrase infix(std::string_view op, Binding op_binding, const Phrase& right) &&;
  /// The same for `<<` or `>>`, whose binding few readers know, so that both sides get brackets.
  Phrase shifted(std::string_view op, Phrase count) &&;
};

}  // namespace symshape::detail
