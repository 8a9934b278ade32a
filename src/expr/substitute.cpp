#include "expr/substitute.hpp"

#include <memory_resource>
#include <symshape/error.hpp>
#include <unordered_map>
#include <vector>

#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

// Below this weight, walking a shared node again is cheaper than remembering it.
constexpr std::uint32_t kUnmemoisedWeight = 24;

bool is_connective(Expr expr) {
  return expr->kind == Kind::logical_and || expr->kind == Kind::logical_or;
}

class Substitution {
 public:
  Substitution(Arena& arena, const std::function<Expr(Expr)>& replacement)
      : arena_(arena), replacement_(replacement) {}

  Expr apply(Expr expr) {
    if (expr->is_constant()) return expr;
    if (expr->weight < kUnmemoisedWeight) return compute(expr);
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    const Expr result = compute(expr);
    done_.emplace(expr, result);
    return result;
  }

 private:
  Expr compute(Expr expr) {
    if (const Expr replaced = replacement_(expr)) return replaced;
    if (is_connective(expr)) return apply_to_connective(expr);
    ExprList operands;
    for (const Expr operand : expr->operands()) operands.push_back(apply(operand));
    if (expr->kind == Kind::select && operands[0] && !(operands[1] && operands[2])) {
      if (operands[0]->is_constant()) return operands[operands[0]->is_true() ? 1 : 2];
      return operands[1] ? operands[1] : operands[2];
    }
    bool changed = false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (!operands[i]) return nullptr;
      changed |= operands[i] != expr->operand(i);
    }
    try {
      return changed ? arena_.rebuild(expr, as_span(operands)) : expr;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::arithmetic) throw;
      return nullptr;
    }
  }

  Expr apply_to_connective(Expr expr) {
    ExprList operands;
    for (const Expr operand : expr->operands()) {
      const Expr result = apply(operand);
      if (result && result->is_constant()) {
        if (result->is_true() == (expr->kind == Kind::logical_or)) return result;
        continue;
      }
      if (!result && operands.empty()) return nullptr;
      // Wherever the whole has a value, an operand without one is not reached.
      operands.push_back(result ? result : arena_.boolean(false));
      if (!result) break;
    }
    return arena_.connective(expr->kind, as_span(operands));
  }

  Arena& arena_;
  const std::function<Expr(Expr)>& replacement_;
  std::unordered_map<Expr, Expr> done_;
};

class Definedness {
 public:
  explicit Definedness(Arena& arena) : arena_(arena) {}

  Expr of(Expr expr) {
    if (!expr->partial) return arena_.boolean(true);
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    const Expr result = compute(expr);
    done_.emplace(expr, result);
    return result;
  }

 private:
  Expr compute(Expr expr) {
    // Without optimisation, an inline list makes each frame 2 KB.
    std::pmr::vector<Expr> conditions(&memory_);
    conditions.reserve(expr->size + 1);
    if (is_connective(expr)) {
      std::pmr::vector<Expr> skipped(&memory_);
      for (const Expr operand : expr->operands()) {
        if (const Expr defined = of(operand); !defined->is_true()) {
          skipped.assign(1, arena_.connective(Kind::logical_or, skipped));
          conditions.push_back(arena_.logical_or(skipped[0], defined));
        }
        skipped.push_back(expr->kind == Kind::logical_or ? operand : arena_.logical_not(operand));
      }
    } else if (expr->kind == Kind::select) {
      const Expr test = expr->operand(0);
      conditions.push_back(of(test));
      const Expr then = of(expr->operand(1));
      conditions.push_back(arena_.select(test, then, of(expr->operand(2))));
    } else {
      for (const Expr operand : expr->operands()) conditions.push_back(of(operand));
      conditions.push_back(
          arena_.domain(expr->kind, expr->operand(0), expr->size > 1 ? expr->operand(1) : nullptr));
    }
    return arena_.connective(Kind::logical_and, conditions);
  }

  Arena& arena_;
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<Expr, Expr> done_{&memory_};
};

}  // namespace

Expr substitute(Arena& arena, Expr expr, const std::function<Expr(Expr)>& replacement) {
  return Substitution(arena, replacement).apply(expr);
}

Expr substitute(Arena& arena, Expr expr, Expr from, Expr to) {
  return substitute(arena, expr, [from, to](Expr node) -> Expr {
    if (node == from) return to;
    const bool may_hold = node->id > from->id && (from->symbol_mask & ~node->symbol_mask) == 0;
    return may_hold ? nullptr : node;
  });
}

Expr definedness(Arena& arena, Expr expr) {
  return expr->partial ? Definedness(arena).of(expr) : arena.boolean(true);
}

}  // namespace symshape::detail
