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
  const bool is_nan = constant->type == Type::real && std::isnan(constant->real);
  return is_nan ? arena.ne(value, value) : arena.eq(value, constant);
}

}  // namespace symshape::detail
