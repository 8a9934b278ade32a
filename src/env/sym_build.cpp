#include <algorithm>
#include <functional>
#include <string>
#include <symshape/build.hpp>

#include "env/sym_value.hpp"
#include "expr/outline.hpp"
#include "expr/sum_builder.hpp"
#include "expr/truncation.hpp"

namespace symshape {
namespace {

using detail::Arena;
using detail::Env;
using detail::Expr;
using detail::SymAccess;

// On constants there is nothing to record, so `checked` serves.
template <class Build>
SymInt without_check(SymInt a, SymInt b, SymInt (*checked)(SymInt, SymInt), Build build) {
  if (a.is_concrete() && b.is_concrete()) return checked(a, b);
  Env& env = SymAccess::env_of(a, b);
  const Expr x = SymAccess::node(env, a);
  return SymAccess::make_int(env, std::invoke(build, env.arena(), x, SymAccess::node(env, b)));
}

struct DerivedOperation {
  std::string_view name;
  Expr (*build)(Arena&, Expr, Expr);
  bool takes_floats = false;
};

constexpr DerivedOperation kDerivedOperations[] = {
    {"gt", [](Arena& arena, Expr a, Expr b) { return arena.gt(a, b); }, true},
    {"ge", [](Arena& arena, Expr a, Expr b) { return arena.ge(a, b); }, true},
    {"ceildiv", [](Arena& arena, Expr a, Expr b) { return arena.ceildiv(a, b); }},
    {"truncdiv", detail::truncated_quotient},
    {"truncmod", detail::truncated_remainder},
    {"shift_left", [](Arena& arena, Expr a, Expr b) { return arena.shift_left(a, b); }},
};

}  // namespace

SymValue build(ShapeEnv& shape_env, SymKind kind, std::span<const SymValue> operands) {
  Env& env = SymAccess::env(shape_env);
  Arena& arena = env.arena();
  detail::ExprList nodes;
  bool may_lack_value = false;
  for (const SymValue& operand : operands) {
    nodes.push_back(std::visit([&](auto sym) { return SymAccess::node(env, sym); }, operand));
    const auto* condition = std::get_if<SymBool>(&operand);
    may_lack_value |= condition != nullptr && SymAccess::defined(*condition) != nullptr;
  }
  const Expr result = assemble(arena, kind, detail::as_span(nodes));
  if (!may_lack_value || result->type != detail::Type::boolean) return make_value(env, result);

  // The operators carry along where a parsed condition has a value.
  const auto condition = [&](std::size_t i) { return std::get<SymBool>(operands[i]); };
  SymBool whole = condition(0);
  if (kind == SymKind::logical_not) return !whole;
  if (kind == SymKind::select) return (whole && condition(1)) || (!whole && condition(2));
  for (std::size_t i = 1; i < operands.size(); ++i) {
    whole = kind == SymKind::logical_and ? whole && condition(i) : whole || condition(i);
  }
  return whole;
}

SymValue build(ShapeEnv& shape_env, std::string_view operation,
               std::span<const SymValue> operands) {
  const auto* derived = std::ranges::find(kDerivedOperations, operation, &DerivedOperation::name);
  if (derived == std::end(kDerivedOperations)) {
    return build(shape_env, detail::kind_named(operation), operands);
  }
  const auto fits = [&](const SymValue& operand) {
    return std::holds_alternative<SymInt>(operand) ||
           (derived->takes_floats && std::holds_alternative<SymFloat>(operand));
  };
  if (operands.size() != 2 || !std::ranges::all_of(operands, fits)) {
    throw Error(ErrorKind::invalid_argument, "`" + std::string(operation) + "` takes two " +
                                                 (derived->takes_floats ? "numbers" : "integers"));
  }
  Env& env = SymAccess::env(shape_env);
  const Expr a = node_of_value(env, operands[0]);
  return make_value(env, derived->build(env.arena(), a, node_of_value(env, operands[1])));
}

SymInt unchecked::floordiv(SymInt a, SymInt b) {
  return without_check(a, b, symshape::floordiv,
                       [](Arena& arena, Expr x, Expr y) { return arena.floordiv(x, y); });
}

SymInt unchecked::ceildiv(SymInt a, SymInt b) {
  return without_check(a, b, symshape::ceildiv, &Arena::ceildiv);
}

SymInt unchecked::mod(SymInt a, SymInt b) {
  return without_check(a, b, symshape::operator%,
                       [](Arena& arena, Expr x, Expr y) { return arena.mod(x, y); });
}

SymInt unchecked::truncdiv(SymInt a, SymInt b) {
  return without_check(a, b, symshape::truncdiv, detail::truncated_quotient);
}

SymInt unchecked::truncmod(SymInt a, SymInt b) {
  return without_check(a, b, symshape::truncmod, detail::truncated_remainder);
}

SymInt unchecked::pow(SymInt base, SymInt exponent) {
  return without_check(base, exponent, symshape::pow, &Arena::pow);
}

SymInt unchecked::shift_left(SymInt a, SymInt count) {
  return without_check(a, count, symshape::operator<<, &Arena::shift_left);
}

SymInt unchecked::shift_right(SymInt a, SymInt count) {
  return without_check(a, count, symshape::operator>>, &Arena::shift_right);
}

}  // namespace symshape
