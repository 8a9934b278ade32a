#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <symshape/export.hpp>
#include <symshape/sym.hpp>
#include <vector>

// Takes expressions apart, for a compiler to lower. Nothing here consults facts or records a guard.

namespace symshape {

/// One distinct subexpression.
struct Part {
  SymValue value;
  SymKind kind = SymKind::constant;
  /// Places in `Walk::parts`, all before this part's own.
  std::vector<std::size_t> operands;
};

struct Walk {
  /// Each part once, however often it is used, and after its operands. A part that is used only
  /// in a branch of a `select`, or late in an `and` or `or`, may have no value elsewhere.
  std::vector<Part> parts;
  /// The place of each expression that was asked for.
  std::vector<std::size_t> roots;
};

SYMSHAPE_API Walk walk(const SymValue& root);
SYMSHAPE_API Walk walk(std::span<const SymValue> roots);

/// Whether the two have one type, and are the same expression.
SYMSHAPE_API bool identical(const SymValue& a, const SymValue& b);

namespace detail {
struct HashOfSym {
  std::size_t operator()(const auto& value) const { return value.hash(); }
};
struct SameSym {
  bool operator()(const SymValue& a, const SymValue& b) const { return identical(a, b); }
};
}  // namespace detail

}  // namespace symshape

// `==` builds a condition, so as keys of unordered containers values are compared by `identical`.
template <>
struct std::hash<symshape::SymBool> : symshape::detail::HashOfSym {};
template <>
struct std::hash<symshape::SymInt> : symshape::detail::HashOfSym {};
template <>
struct std::hash<symshape::SymFloat> : symshape::detail::HashOfSym {};
template <>
struct std::equal_to<symshape::SymBool> : symshape::detail::SameSym {};
template <>
struct std::equal_to<symshape::SymInt> : symshape::detail::SameSym {};
template <>
struct std::equal_to<symshape::SymFloat> : symshape::detail::SameSym {};
template <>
struct std::equal_to<symshape::SymValue> : symshape::detail::SameSym {};
