#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "expr/node.hpp"

namespace symshape::detail {

/// A text of more characters is an error of kind `limit`.
inline constexpr std::size_t kMaxPrintedLength = 1'000'000;

/// The text of a symbol, which must bind as tightly as a name, a call or a subscript does.
using SymbolNamer = std::function<std::string(Expr symbol)>;

/// Python text with the value of `expr`, as short as a person would write it.
std::string print(Expr expr, const SymbolNamer& namer = {});
/// The operators in that text, counting a call of n arguments as n - 1 of them, and at least one.
/// A division or a remainder counts `division_weight`.
std::size_t operator_count(Expr expr, std::size_t division_weight = 1);

}  // namespace symshape::detail
