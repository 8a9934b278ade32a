#pragma once

#include <symshape/sym.hpp>
#include <variant>

#include "env/access.hpp"

// Between expressions and values whose type is known only at run time.

namespace symshape::detail {

/// Null for a concrete value.
inline Env* env_of_value(const SymValue& value) {
  return std::visit([](const auto& sym) { return SymAccess::env_of(sym); }, value);
}

/// Of a condition: the one that it prints as, which is false where it has no value.
inline Expr node_of_value(Env& env, const SymValue& value) {
  if (const auto* integer = std::get_if<SymInt>(&value)) return SymAccess::node(env, *integer);
  if (const auto* real = std::get_if<SymFloat>(&value)) return SymAccess::node(env, *real);
  return SymAccess::holds(env, std::get<SymBool>(value));
}

inline SymValue make_value(Env& env, Expr node) {
  if (node->type == Type::integer) return SymAccess::make_int(env, node);
  if (node->type == Type::real) return SymAccess::make_float(env, node);
  return SymAccess::make_bool(env, node);
}

}  // namespace symshape::detail
