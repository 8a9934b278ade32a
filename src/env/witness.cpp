#include "env/witness.hpp"

#include <cmath>

namespace symshape::detail {

Evaluator evaluator_at(const Model& model) {
  Evaluator point;
  for (const Binding& binding : model) {
    if (binding.symbol->type == Type::real) {
      point.assign_real(binding.symbol, binding.real);
    } else {
      point.assign(binding.symbol, binding.integer);
    }
  }
  return point;
}

std::optional<Assignment> to_assignment(const Model& model, std::span<const Expr> symbols,
                                        const SymbolNamer& name) {
  Evaluator point = evaluator_at(model);
  Assignment assignment;
  for (const Expr symbol : symbols) {
    if (symbol->type == Type::real) {
      const std::optional<double> value = point.real(symbol);
      if (!value) return std::nullopt;
      assignment.push_back({name(symbol), *value});
    } else {
      const std::optional<Integer> value = point.integer(symbol);
      if (!value || !value->is_small()) return std::nullopt;
      assignment.push_back({name(symbol), value->small()});
    }
  }
  return assignment;
}

std::optional<Assignment> to_assignment(const Env& env, const Model& model,
                                        std::span<const Expr> symbols, Naming naming) {
  return to_assignment(model, symbols, [&](Expr symbol) { return env.print(symbol, naming); });
}

Expr same_value(Arena& arena, Expr value, Expr constant) {
  if (constant->type != Type::real) return arena.eq(value, constant);
  if (std::isnan(constant->real)) return arena.ne(value, value);
  const Expr equal = arena.eq(value, constant);
  if (constant->real != 0 || value->kind == Kind::to_real) return equal;
  // The two zeros are equal, but `1 / x` and printing tell them apart.
  const Expr sign = arena.real_op(Kind::real_copysign, arena.real(1), value);
  return arena.logical_and(equal, arena.eq(sign, arena.real(std::copysign(1.0, constant->real))));
}

}  // namespace symshape::detail
