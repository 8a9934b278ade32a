#include "expr/evaluate.hpp"

#include <bit>
#include <symshape/error.hpp>

#include "expr/operations.hpp"

namespace symshape::detail {
namespace {

using Failure = Evaluator::Failure;

Integer from_real(double value) { return std::bit_cast<std::int64_t>(value); }

double as_real(const Integer& bits) { return std::bit_cast<double>(bits.small()); }

std::partial_ordering reversed(std::partial_ordering order) {
  if (std::is_lt(order)) return std::partial_ordering::greater;
  return std::is_gt(order) ? std::partial_ordering::less : order;
}

Failure deliver(std::optional<double> value, Integer& result) {
  if (!value) return Failure::undefined;
  result = from_real(*value);
  return Failure::none;
}

Failure apply_integer(Kind kind, const Integer& a, const Integer& b, Integer& result) {
  // Probing meets this often, and an exception is slow.
  if (kind == Kind::pow && abs(a) > 1 && b > static_cast<std::int64_t>(kMaxIntegerBits)) {
    return Failure::too_large;
  }
  return apply_int(int_op_of(kind), a, b, result) ? Failure::none : Failure::undefined;
}

}  // namespace

void Evaluator::assign(Expr symbol, const Integer& value) {
  if (slots_.size() <= symbol->id) slots_.resize(symbol->id + std::size_t{1});
  Slot& slot = slots_[symbol->id];
  if (slot.assigned && slot.value == value) return;
  ++now_;
  if (slot.assigned) values_since_ = now_;
  slot.value = value;
  slot.assigned = true;
}

void Evaluator::assign_real(Expr symbol, double value) { assign(symbol, from_real(value)); }

std::optional<Integer> Evaluator::integer(Expr expr) {
  const Integer* const value = start(expr);
  return value ? std::optional(*value) : std::nullopt;
}

std::optional<double> Evaluator::real(Expr expr) {
  const Integer* const value = start(expr);
  return value ? std::optional(as_real(*value)) : std::nullopt;
}

std::optional<bool> Evaluator::truth(Expr expr) {
  const Integer* const value = start(expr);
  return value ? std::optional(!value->is_zero()) : std::nullopt;
}

const Integer* Evaluator::start(Expr expr) {
  // Operands are older, so the slots do not move during the walk.
  if (slots_.size() <= expr->id) slots_.resize(expr->id + std::size_t{1});
  failure_ = Failure::none;
  try {
    return value_of(expr);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::limit) throw;
    failure_ = Failure::too_large;
    return nullptr;
  }
}

// Null on a failure, which is then in `failure_`.
const Integer* Evaluator::value_of(Expr expr) {
  if (expr->is_constant() && expr->type != Type::real) return &expr->value;
  Slot& slot = slots_[expr->id];
  if (expr->kind == Kind::symbol) {
    if (slot.assigned) return &slot.value;
    failure_ = Failure::unassigned;
    return nullptr;
  }
  if (slot.stamp < (slot.failure == Failure::none ? values_since_ : now_)) {
    slot.failure = compute(expr, slot.value);
    slot.stamp = now_;
    work_ += (1 + expr->size) * (slot.value.is_small() ? 1 : 16 + slot.value.bit_length() / 32);
  }
  if (slot.failure == Failure::none) return &slot.value;
  failure_ = slot.failure;
  return nullptr;
}

Failure Evaluator::compute(Expr expr, Integer& result) {
  switch (expr->kind) {
    case Kind::sum:
      result = expr->value;
      for (std::size_t i = 0; i < expr->size; ++i) {
        const Integer* const value = value_of(expr->operand(i));
        if (!value) return failure_;
        result += expr->coefficient(i) * *value;
      }
      return Failure::none;
    case Kind::product:
    case Kind::min:
    case Kind::max:
      for (std::size_t i = 0; i < expr->size; ++i) {
        const Integer* const value = value_of(expr->operand(i));
        if (!value) return failure_;
        if (i > 0 && expr->kind == Kind::product) {
          if (!result.is_small() &&
              result.bit_length() + value->bit_length() > kMaxIntegerBits + 1) {
            return Failure::too_large;  // Probing meets this often, and an exception is slow.
          }
          result *= *value;
        } else if (i == 0 || (expr->kind == Kind::min ? *value < result : *value > result)) {
          result = *value;
        }
      }
      return Failure::none;
    case Kind::floordiv:
    case Kind::mod:
    case Kind::pow:
    case Kind::shift_right:
    case Kind::bit_and:
    case Kind::bit_or:
    case Kind::bit_xor: {
      const Integer* const a = value_of(expr->operand(0));
      const Integer* const b = a ? value_of(expr->operand(1)) : nullptr;
      return b ? apply_integer(expr->kind, *a, *b, result) : failure_;
    }
    case Kind::ge:
    case Kind::eq:
    case Kind::ne:
    case Kind::logical_not: {
      const Integer* const p = value_of(expr->operand(0));
      if (!p) return failure_;
      const bool holds =
          expr->kind == Kind::ge ? p->sign() >= 0 : p->is_zero() != (expr->kind == Kind::ne);
      result = holds ? 1 : 0;
      return Failure::none;
    }
    case Kind::logical_and:
    case Kind::logical_or:
      for (const Expr operand : expr->operands()) {
        const Integer* const value = value_of(operand);
        if (!value) return failure_;
        result = *value;
        if (value->is_zero() == (expr->kind == Kind::logical_and)) break;
      }
      return Failure::none;
    case Kind::select: {
      const Integer* const test = value_of(expr->operand(0));
      const Integer* const value =
          test ? value_of(expr->operand(test->is_zero() ? 2 : 1)) : nullptr;
      if (!value) return failure_;
      result = *value;
      return Failure::none;
    }
    default:
      return compute_with_reals(expr, result);
  }
}

Failure Evaluator::compute_with_reals(Expr expr, Integer& result) {
  if (expr->is_constant()) return deliver(expr->real, result);
  const Integer* const a = value_of(expr->operand(0));
  const Integer* const b = a && expr->size == 2 ? value_of(expr->operand(1)) : a;
  if (!b) return failure_;
  if (expr->kind == Kind::to_real) return deliver(divide_to_real(*a, 1), result);
  if (expr->kind == Kind::truediv) return deliver(divide_to_real(*a, *b), result);
  if (expr->type == Type::real) {
    return deliver(apply_real(real_op_of(expr->kind), as_real(*a), as_real(*b)), result);
  }
  if (expr->type == Type::integer) {
    std::optional<Integer> whole = round_real(rounding_of(expr->kind), as_real(*a));
    if (!whole) return Failure::undefined;
    result = *std::move(whole);
    return Failure::none;
  }
  std::partial_ordering order = as_real(*a) <=> as_real(*b);
  if (expr->operand(0)->type == Type::integer) order = compare_exactly(*a, as_real(*b));
  if (expr->operand(1)->type == Type::integer) order = reversed(compare_exactly(*b, as_real(*a)));
  result = order_satisfies(expr->kind, order) ? 1 : 0;
  return Failure::none;
}

}  // namespace symshape::detail
