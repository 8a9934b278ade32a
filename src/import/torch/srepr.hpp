#pragma once

#include <optional>
#include <string_view>

namespace symshape::torch_export {

/// One `Symbol('s0', integer=True)` in an expression of the file.
struct SymbolMention {
  std::string_view name;
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_float = false;
};

/// The first mention that begins at `from` or later.
std::optional<SymbolMention> find_symbol(std::string_view text, std::size_t from = 0);

}  // namespace symshape::torch_export
