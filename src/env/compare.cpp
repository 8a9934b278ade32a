#include <symshape/compare.hpp>
#include <unordered_map>

#include "env/access.hpp"
#include "env/check_plan.hpp"
#include "env/final_lists.hpp"
#include "env/witness.hpp"
#include "expr/substitute.hpp"

namespace symshape {
namespace detail {
namespace {

/// One arena and solver for all the variants, with a symbol for each source.
class CommonInputs {
 public:
  explicit CommonInputs(std::int64_t least_size) : least_size_(least_size), solver_(arena_) {}
  Arena& arena() { return arena_; }

  /// True just at the inputs that `env` accepts; it has a value everywhere.
  Expr accepted_by(Env& env) {
    std::vector<Expr> parts;
    std::unordered_map<Expr, Expr> copies;
    const auto defined_copy = [&](Expr expr) {
      parts.push_back(copy(env, definedness(env.arena(), expr), copies));
      return copy(env, expr, copies);
    };
    for (const auto& [source, value] : final_bindings(env)) {
      const Expr bound = defined_copy(value);
      parts.push_back(arena_.eq(input(source, Type::integer), bound));
    }
    for (const Guard& guard : final_guards(env)) {
      parts.push_back(defined_copy(SymAccess::holds(env, guard.condition)));
    }
    for (const SymbolEntry& entry : env.symbols().entries()) {
      const bool is_input = entry.role == SymbolRole::hinted || entry.role == SymbolRole::duck;
      if (!is_input && !copies.contains(entry.node)) continue;
      copy(env, entry.node, copies);
      for (const Expr bound : declared_bounds(env, entry.node))
        parts.push_back(copy(env, bound, copies));
    }
    return arena_.connective(Kind::logical_and, parts);
  }

  /// `if_found` if some input meets `condition`, with that input, and the opposite if none does.
  Comparison::Answer search(Expr condition, Truth if_found) {
    const Finding finding = solver_.find(condition);
    if (finding.outcome == Outcome::unknown) return {};
    if (finding.outcome == Outcome::impossible)
      return {if_found == Truth::yes ? Truth::no : Truth::yes};
    return {if_found, to_assignment(finding.model, arena_.symbols(),
                                    [](Expr s) { return std::string(s->name()); })};
  }

 private:
  Expr input(const Source& source, Type type) {
    const std::string name = source.str();
    Expr& symbol = inputs_[name];
    if (symbol == nullptr) {
      symbol = arena_.symbol(name, type);
      Declaration declaration;
      const Source::Step step = source.step();
      if (step == Source::Step::size) declaration.min = least_size_;
      if (step == Source::Step::stride || step == Source::Step::storage_offset) declaration.min = 0;
      solver_.declare(symbol, type == Type::integer ? declaration : Declaration());
    }
    if (symbol->type == type) return symbol;
    throw Error(ErrorKind::invalid_argument,
                "`" + name + "` is an integer in one variant and a float in another");
  }

  Expr copy(Env& from, Expr expr, std::unordered_map<Expr, Expr>& copies) {
    if (const auto found = copies.find(expr); found != copies.end()) return found->second;
    Expr result = nullptr;
    if (expr->kind == Kind::symbol) {
      result = input(input_source(*from.symbols().find(expr)), expr->type);
    } else if (expr->is_constant()) {
      if (expr->type == Type::boolean) return arena_.boolean(expr->is_true());
      result = expr->type == Type::real ? arena_.real(expr->real) : arena_.integer(expr->value);
    } else {
      std::vector<Expr> operands;
      for (const Expr operand : expr->operands()) operands.push_back(copy(from, operand, copies));
      result = arena_.rebuild(expr, operands);
    }
    return copies[expr] = result;
  }

  std::int64_t least_size_;
  Arena arena_;
  Solver solver_;
  std::unordered_map<std::string, Expr> inputs_;
};

}  // namespace
}  // namespace detail

Comparison compare(const std::vector<ShapeEnv*>& variants, std::int64_t least_size) {
  using detail::Expr;
  detail::CommonInputs inputs(least_size);
  detail::Arena& arena = inputs.arena();
  std::vector<Expr> accepted;
  std::vector<Expr> rejected;
  for (ShapeEnv* variant : variants) {
    if (variant == nullptr)
      throw Error(ErrorKind::invalid_argument, "a variant to compare is null");
    accepted.push_back(inputs.accepted_by(detail::SymAccess::env(*variant)));
    rejected.push_back(arena.logical_not(accepted.back()));
  }

  Comparison comparison;
  for (std::size_t a = 0; a < variants.size(); ++a) {
    for (std::size_t b = a + 1; b < variants.size(); ++b) {
      comparison.pairs.push_back(
          {a, b, inputs.search(arena.logical_and(accepted[a], rejected[b]), Truth::no),
           inputs.search(arena.logical_and(accepted[b], rejected[a]), Truth::no),
           inputs.search(arena.logical_and(accepted[a], accepted[b]), Truth::yes)});
    }
  }
  comparison.covered =
      inputs.search(arena.connective(detail::Kind::logical_and, rejected), Truth::no);
  return comparison;
}

}  // namespace symshape
