#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "expr/arena.hpp"
#include "expr/print.hpp"

// Text that names the parts of expressions, so that it grows with their nodes and not their trees.

namespace symshape::detail {

/// Whether `print` needs more than `limit` characters. It never writes much more than that.
bool prints_longer_than(Expr expr, std::size_t limit, const SymbolNamer& namer = {});

/// What makes a name that no symbol has, with any number after it.
std::string free_part_prefix(const Arena& arena, const SymbolNamer& namer = {});

struct Abbreviation {
  /// Names and their texts. Each uses only those before it.
  std::vector<std::pair<std::string, std::string>> parts;
  /// The name of each root.
  std::vector<std::string> roots;

  /// As in `t0 = a + b; t1 = t0 // 2; `.
  std::string definitions() const;
};

/// With `number_roots_first`, distinct roots are numbered by their places, before other parts.
Abbreviation abbreviate(std::span<const Expr> roots, const std::string& prefix,
                        const SymbolNamer& namer, bool number_roots_first = false);

/// The parts of `expr`, and then `expr`.
std::string print_abbreviated(const Arena& arena, Expr expr, const SymbolNamer& namer = {});
/// `print`, or `print_abbreviated` where that would pass its limit.
std::string print_at_any_length(const Arena& arena, Expr expr, const SymbolNamer& namer = {});

}  // namespace symshape::detail
