#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>
#include <utility>
#include <variant>
#include <vector>

// Looks into symbolic values. Apart from `parse`, nothing here consults facts or records a guard.

namespace symshape {

/// A number for the symbol of this name.
struct SymbolValue {
  std::string name;
  std::variant<std::int64_t, double> value;

  bool operator==(const SymbolValue&) const = default;
};
using Assignment = std::vector<SymbolValue>;

/// As in `n = 4, x = 0.5`.
SYMSHAPE_API std::string str(const Assignment& assignment);

/// The exact value at `at`, or nothing where there is none, as after a division by zero. Throws
/// `invalid_argument` if `at` lacks a symbol, and `arithmetic` if the result passes 64 bits.
SYMSHAPE_API std::optional<std::int64_t> evaluate(SymInt value, const Assignment& at);
SYMSHAPE_API std::optional<double> evaluate(SymFloat value, const Assignment& at);
/// Whether `condition` has a value at `at`, and it is true.
SYMSHAPE_API bool accepts(SymBool condition, const Assignment& at);

/// An integer symbol, and what takes its place.
struct Replacement {
  SymInt symbol;
  SymInt value;
};

/// `value` with all the replacements made at once. Other symbols stay.
SYMSHAPE_API SymInt substitute(SymInt value, const std::vector<Replacement>& replacements);
SYMSHAPE_API SymFloat substitute(SymFloat value, const std::vector<Replacement>& replacements);
SYMSHAPE_API SymBool substitute(SymBool condition, const std::vector<Replacement>& replacements);
/// The same for symbols of either type: each pair is a symbol, and a value of its type.
SYMSHAPE_API SymValue replace_symbols(const SymValue& value,
                                      const std::vector<std::pair<SymValue, SymValue>>& pairs);

/// The names of the symbols in a value, in order of creation; see `ShapeEnv::find_symbol`.
SYMSHAPE_API std::vector<std::string> free_symbols(SymInt value);
SYMSHAPE_API std::vector<std::string> free_symbols(SymFloat value);
SYMSHAPE_API std::vector<std::string> free_symbols(SymBool condition);
/// The symbols themselves, in the same order.
SYMSHAPE_API std::vector<SymValue> symbols_in(const SymValue& value);

/// Like `ShapeEnv::parse_bool`, `parse_int` or `parse_float`, whichever fits the text.
SYMSHAPE_API SymValue parse(ShapeEnv& env, std::string_view text);

}  // namespace symshape
