#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "expr/arena.hpp"

namespace symshape::detail {

/// Text that nests deeper is an error of kind `limit`.
inline constexpr unsigned kMaxNesting = 200;

/// So is text whose expressions take more memory than this.
inline constexpr std::size_t kMaxParsedBytes = std::size_t{128} << 20;

struct Parsed {
  /// What Python gives wherever `defined` holds, and anything elsewhere.
  Expr value;
  /// Where Python raises no error. It is the constant true for most text.
  Expr defined;
};

/// What a name or a source stands for, which may be any expression, or null if it is unknown.
using NameLookup = std::function<Expr(std::string_view name)>;

/// Reads Python's syntax, or SymPy's `srepr`. With `wanted`, the value is converted as Python
/// would: a number to its truth, a boolean to 0 or 1, an integer to a real; a real is no integer.
/// Bad text, an unknown name and a wrong type are errors of kind `syntax` that give the column.
/// `fallback` is asked about a name that is neither known to `lookup` nor a constant.
Parsed parse(Arena& arena, std::string_view text, const NameLookup& lookup,
             std::optional<Type> wanted = std::nullopt, const NameLookup& fallback = {});
/// The same for one or more expressions with `;` between them. Before the first, both functions
/// read any number of `name = expression;`, after which the name stands for that text in brackets.
std::vector<Parsed> parse_all(Arena& arena, std::string_view text, const NameLookup& lookup);

}  // namespace symshape::detail
