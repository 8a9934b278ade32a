#include "guards/code_builder.hpp"

#include <algorithm>
#include <bit>
#include <symshape/error.hpp>

#include "expr/operations.hpp"

namespace symshape::detail {
namespace {

using runtime::Op;
using runtime::Register;

/// The operations that take their operands as they are.
Op plain_op(Kind kind) {
  constexpr std::pair<Kind, Op> kOps[] = {
      {Kind::product, Op::mul},
      {Kind::mod, Op::mod},
      {Kind::min, Op::min},
      {Kind::max, Op::max},
      {Kind::pow, Op::pow},
      {Kind::bit_and, Op::bit_and},
      {Kind::bit_or, Op::bit_or},
      {Kind::bit_xor, Op::bit_xor},
      {Kind::shift_right, Op::shift_by},
      {Kind::to_real, Op::to_real},
      {Kind::truediv, Op::truediv},
      {Kind::real_lt, Op::real_lt},
      {Kind::real_le, Op::real_le},
      {Kind::real_eq, Op::real_eq},
      {Kind::logical_and, Op::logical_and},
      {Kind::logical_or, Op::logical_or},
  };
  for (const auto& [from, to] : kOps) {
    if (from == kind) return to;
  }
  throw Error(ErrorKind::internal, "an expression has no compiled form");
}

bool is_power_of_two(std::int64_t positive) {
  return std::has_single_bit(static_cast<std::uint64_t>(positive));
}

}  // namespace

std::size_t CodeBuilder::InstructionHash::operator()(const runtime::Instruction& i) const {
  constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
  return ((static_cast<std::uint64_t>(i.k) * kOdd + i.a) * kOdd + i.b) * kOdd +
         static_cast<std::uint64_t>(i.op);
}

Register CodeBuilder::emit(Op op, Register a, Register b, std::int64_t k) {
  const runtime::Instruction instruction{op, a, b, k};
  const auto [place, is_new] =
      emitted_.try_emplace(instruction, static_cast<Register>(program_.code.size()));
  if (is_new) program_.code.push_back(instruction);
  return place->second;
}

Register CodeBuilder::constant(const Integer& value) {
  if (value.is_small()) return emit(Op::constant, 0, 0, value.small());
  program_.big_constants.push_back(value);
  return emit(Op::big_constant, static_cast<Register>(program_.big_constants.size() - 1));
}

/// Canonical form has `x - c*(x // c)` for `x % c`. The remainder is quicker, and cannot overflow.
CodeBuilder::Linear CodeBuilder::linear_form(Expr integer) {
  Linear form;
  for (std::size_t i = 0; i < Terms(integer).size();) {
    const Terms terms(integer);
    const Expr monomial = terms.monomial(i);
    const Integer coefficient = terms.coefficient(i++);
    if (!monomial->is_constant_division()) continue;
    const Integer& divisor = monomial->operand(1)->value;
    if (!divisor.is_small() || !(coefficient % divisor).is_zero()) continue;
    const Integer factor = floordiv(coefficient, divisor);
    const Term exchanged[] = {
        {1, integer}, {-coefficient, monomial}, {factor, monomial->operand(0)}};
    const Expr rest = arena_.sum(exchanged);
    if (Terms(rest).size() + 1 >= terms.size()) continue;
    form.parts.push_back({-factor, monomial->operand(0), divisor.small()});
    integer = rest;
    i = 0;
  }
  const Terms terms(integer);
  for (std::size_t i = 0; i < terms.size(); ++i)
    form.parts.push_back({terms.coefficient(i), terms.monomial(i)});
  form.constant = terms.constant();
  return form;
}

Register CodeBuilder::remainder(Register value, std::int64_t modulus) {
  return is_power_of_two(modulus) ? emit(Op::mask, value, 0, modulus - 1)
                                  : emit(Op::mod_constant, value, 0, modulus);
}

Register CodeBuilder::sum_of(std::vector<Part> parts) {
  // The first part costs no instruction if its coefficient is 1.
  std::stable_partition(parts.begin(), parts.end(),
                        [](const Part& part) { return part.coefficient == 1; });
  std::optional<Register> total;
  for (const Part& part : parts) {
    Register value = value_of(part.expr);
    if (part.modulus != 0) value = remainder(value, part.modulus);
    if (!part.coefficient.is_small()) value = emit(Op::mul, value, constant(part.coefficient));
    const std::int64_t factor = part.coefficient.to_int64().value_or(1);
    if (total) {
      total = emit(Op::mul_add, *total, value, factor);
    } else {
      total = factor == 1 ? value : emit(Op::mul_constant, value, 0, factor);
    }
  }
  return *total;
}

Register CodeBuilder::sum(Expr expr) {
  Linear form = linear_form(expr);
  const Register total = sum_of(std::move(form.parts));
  if (form.constant.is_zero()) return total;
  return form.constant.is_small() ? emit(Op::add_constant, total, 0, form.constant.small())
                                  : emit(Op::mul_add, total, constant(form.constant), 1);
}

Register CodeBuilder::quotient(Expr expr) {
  if (!expr->is_constant_division() || !expr->operand(1)->value.is_small()) {
    return fold(Op::floordiv, expr->operands());
  }
  const Register value = value_of(expr->operand(0));
  const std::int64_t divisor = expr->operand(1)->value.small();
  if (!is_power_of_two(divisor)) return emit(Op::div_constant, value, 0, divisor);
  return emit(Op::shift_right, value, 0, std::countr_zero(static_cast<std::uint64_t>(divisor)));
}

Register CodeBuilder::integer_comparison(Expr expr) {
  const Op op =
      expr->kind == Kind::ge ? Op::at_least : (expr->kind == Kind::eq ? Op::equals : Op::differs);
  Linear form = linear_form(expr->operand(0));
  const Integer bound = -form.constant;
  if (!bound.is_small()) return emit(op, value_of(expr->operand(0)));
  return emit(op, sum_of(std::move(form.parts)), 0, bound.small());
}

Register CodeBuilder::real_comparison(Expr expr) {
  const bool integer_first = expr->operand(0)->type == Type::integer;
  if (!integer_first && expr->operand(1)->type != Type::integer) {
    return fold(plain_op(expr->kind), expr->operands());
  }
  const Register integer = value_of(expr->operand(integer_first ? 0 : 1));
  const Register order = emit(Op::order, integer, value_of(expr->operand(integer_first ? 1 : 0)));
  if (expr->kind == Kind::real_eq) return emit(Op::equals, order);
  const Register less = emit(Op::equals, order, 0, integer_first ? -1 : 1);
  return expr->kind == Kind::real_lt ? less : emit(Op::logical_or, less, emit(Op::equals, order));
}

Register CodeBuilder::fold(Op op, std::span<const Expr> operands) {
  Register result = value_of(operands.front());
  if (operands.size() == 1) return emit(op, result);
  for (const Expr operand : operands.subspan(1)) result = emit(op, result, value_of(operand));
  return result;
}

Register CodeBuilder::compute(Expr expr) {
  switch (expr->kind) {
    case Kind::constant:
      return constant(expr->type == Type::real ? std::bit_cast<std::int64_t>(expr->real)
                                               : expr->value);
    case Kind::select: {
      const Register condition = value_of(expr->operand(0));
      const Register then = value_of(expr->operand(1));
      return emit(Op::select, condition, then, value_of(expr->operand(2)));
    }
    case Kind::sum:
      return sum(expr);
    case Kind::floordiv:
      return quotient(expr);
    case Kind::ge:
    case Kind::eq:
    case Kind::ne:
      return integer_comparison(expr);
    case Kind::real_lt:
    case Kind::real_le:
    case Kind::real_eq:
      return real_comparison(expr);
    case Kind::logical_not:
      return emit(Op::equals, value_of(expr->operand(0)));
    default:
      break;
  }
  if (is_rounding(expr->kind)) {
    return emit(Op::to_whole, value_of(expr->operand(0)), 0,
                static_cast<std::int64_t>(rounding_of(expr->kind)));
  }
  if (is_real_op(expr->kind)) {
    const Register first = value_of(expr->operand(0));
    return emit(Op::real_op, first, value_of(expr->operands().back()),
                static_cast<std::int64_t>(real_op_of(expr->kind)));
  }
  return fold(plain_op(expr->kind), expr->operands());
}

Register CodeBuilder::value_of(Expr expr) {
  if (const auto found = registers_.find(expr); found != registers_.end()) return found->second;
  const Register value = compute(expr);
  registers_.emplace(expr, value);
  return value;
}

void CodeBuilder::require(Expr condition, std::uint32_t note) {
  if (condition->kind == Kind::logical_and) {
    for (const Expr part : condition->operands()) require(part, note);
    return;
  }
  if (condition->kind != Kind::ge && condition->kind != Kind::eq) {
    require({value_of(condition), 1, 1, note});
    return;
  }
  // Bounds go on a quantity without sign or constant, so that programs which differ only in their
  // bounds have it in common, and a cache can tell them apart by it.
  Linear form = linear_form(condition->operand(0));
  const bool flips = form.parts.front().coefficient.sign() < 0;
  for (Part& part : form.parts) part.coefficient = flips ? -part.coefficient : part.coefficient;
  Integer bound = flips ? form.constant : -form.constant;
  const bool is_equality = condition->kind == Kind::eq;
  Part& first = form.parts.front();
  if (is_equality && form.parts.size() == 1 && first.coefficient == 1 && bound >= 0 &&
      bound < first.modulus) {
    const Integer shift = Terms(first.expr).constant();
    first.expr = arena_.add(first.expr, -shift);
    bound = (bound - shift) % first.modulus;
  }
  require({sum_of(std::move(form.parts)),
           is_equality || !flips ? std::optional(bound) : std::nullopt,
           is_equality || flips ? std::optional(bound) : std::nullopt, note});
}

void CodeBuilder::require(runtime::Test test) {
  runtime::Window& window = program_.code[test.value].window;
  const Integer min = std::max(test.min.value_or(window.min), Integer(window.min));
  const Integer max = std::min(test.max.value_or(window.max()), Integer(window.max()));
  if (min <= max) {
    window = {min.small(),
              static_cast<std::uint64_t>(max.small()) - static_cast<std::uint64_t>(min.small())};
  } else {
    // No window is empty, so every call is sent down the exact path.
    constant(pow(Integer(2), 64));
  }
  program_.tests.push_back(std::move(test));
}

}  // namespace symshape::detail
