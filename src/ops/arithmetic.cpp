#include <array>
#include <symshape/arithmetic.hpp>

#include "base/enum_names.hpp"
#include "env/float_functions.hpp"
#include "expr/operations.hpp"

namespace symshape {
namespace {

constexpr std::array<std::string_view, 49> kNames = {
    "add",   "sub",  "mul",   "truediv", "floordiv", "mod",  "pow",    "lshift",       "rshift",
    "and_",  "or_",  "xor",   "eq",      "ne",       "lt",   "le",     "gt",           "ge",
    "min",   "max",  "and",   "or",      "not_",     "neg",  "pos",    "invert",       "abs",
    "floor", "ceil", "trunc", "round",   "float",    "sqrt", "select", "round_digits", "copysign",
    "cos",   "cosh", "sin",   "sinh",    "tan",      "tanh", "asin",   "acos",         "atan",
    "asinh", "exp",  "log",   "log2"};
static_assert(kNames.size() == static_cast<std::size_t>(Arithmetic::log2) + 1);

bool is_float(const Value& value) { return value.kind() == Value::Kind::floating; }
bool is_bool(const Value& value) { return value.kind() == Value::Kind::boolean; }

std::size_t arity(Arithmetic operation) {
  if (operation == Arithmetic::select) return 3;
  if (operation == Arithmetic::round_digits || operation == Arithmetic::copysign) return 2;
  return operation < Arithmetic::logical_not ? 2 : 1;
}

/// What integers and floats both can do.
template <class Number>
Value on_numbers(Arithmetic operation, Number a, Number b) {
  switch (operation) {
    case Arithmetic::add:
      return a + b;
    case Arithmetic::sub:
      return a - b;
    case Arithmetic::mul:
      return a * b;
    case Arithmetic::floordiv:
      return floordiv(a, b);
    case Arithmetic::mod:
      return a % b;
    case Arithmetic::pow:
      return pow(a, b);
    case Arithmetic::eq:
      return a == b;
    case Arithmetic::ne:
      return a != b;
    case Arithmetic::lt:
      return a < b;
    case Arithmetic::le:
      return a <= b;
    case Arithmetic::gt:
      return a > b;
    case Arithmetic::ge:
      return a >= b;
    case Arithmetic::min:
      return min(a, b);
    default:
      return max(a, b);
  }
}

Value rounded_to_digits(const Value& number, std::int64_t digits) {
  if (is_float(number)) {
    return detail::apply_to_floats(detail::RealOp::round_digits, number.as_float(),
                                   static_cast<double>(digits));
  }
  const SymInt whole = number.as_int();
  if (digits >= 0) return whole;
  const SymInt unit = pow(SymInt(10), -SymInt(digits));
  // A tie goes up just from an odd number of units.
  return floordiv(whole + (floordiv(unit, 2) - 1) + floordiv(whole, unit) % 2, unit) * unit;
}

Value binary(ShapeEnv& env, Arithmetic operation, const Value& a, const Value& b) {
  const bool on_bools = is_bool(a) && is_bool(b);
  bool on_floats = is_float(a) || is_float(b);
  switch (operation) {
    case Arithmetic::truediv:
      return on_floats ? a.as_float() / b.as_float() : truediv(a.as_int(), b.as_int());
    case Arithmetic::round_digits:
      return rounded_to_digits(a, env.guard(b.as_int()));
    case Arithmetic::copysign:
      return detail::apply_to_floats(detail::RealOp::copysign, a.as_float(), b.as_float());
    case Arithmetic::lshift:
      return a.as_int() << b.as_int();
    case Arithmetic::rshift:
      return a.as_int() >> b.as_int();
    case Arithmetic::logical_and:
      return truth(a) && truth(b);
    case Arithmetic::logical_or:
      return truth(a) || truth(b);
    case Arithmetic::bit_and:
      return on_bools ? Value(truth(a) && truth(b)) : a.as_int() & b.as_int();
    case Arithmetic::bit_or:
      return on_bools ? Value(truth(a) || truth(b)) : a.as_int() | b.as_int();
    case Arithmetic::bit_xor:
      return on_bools ? Value((truth(a) && !truth(b)) || (!truth(a) && truth(b)))
                      : a.as_int() ^ b.as_int();
    case Arithmetic::pow:
      // An integer to a negative power is a float.
      on_floats = on_floats || !env.guard_or(b.as_int() >= 0, true);
      break;
    default:
      break;
  }
  return on_floats ? on_numbers(operation, a.as_float(), b.as_float())
                   : on_numbers(operation, a.as_int(), b.as_int());
}

Value unary(Arithmetic operation, const Value& a) {
  switch (operation) {
    case Arithmetic::logical_not:
      return !truth(a);
    case Arithmetic::neg:
      return is_float(a) ? Value(-a.as_float()) : -a.as_int();
    case Arithmetic::pos:
      return is_float(a) ? a : a.as_int();
    case Arithmetic::invert:
      return -a.as_int() - 1;
    case Arithmetic::abs:
      return is_float(a) ? Value(abs(a.as_float())) : abs(a.as_int());
    case Arithmetic::floor:
      return is_float(a) ? floor(a.as_float()) : a.as_int();
    case Arithmetic::ceil:
      return is_float(a) ? ceil(a.as_float()) : a.as_int();
    case Arithmetic::trunc:
      return is_float(a) ? trunc(a.as_float()) : a.as_int();
    case Arithmetic::round:
      return is_float(a) ? round(a.as_float()) : a.as_int();
    case Arithmetic::to_float:
      return a.as_float();
    case Arithmetic::sqrt:
      return sqrt(a.as_float());
    default:
      return detail::apply_to_floats(
          detail::counted_from(Arithmetic::cos, operation, detail::RealOp::cos), a.as_float());
  }
}

Value choose(SymBool condition, const Value& then, const Value& otherwise) {
  if (then.kind() != otherwise.kind()) {
    throw Error(ErrorKind::invalid_argument,
                then.str() + " and " + otherwise.str() + " differ in type");
  }
  if (is_bool(then)) return (condition && then.as_bool()) || (!condition && otherwise.as_bool());
  if (is_float(then)) return select(condition, then.as_float(), otherwise.as_float());
  return select(condition, then.as_int(), otherwise.as_int());
}

}  // namespace

std::string_view name(Arithmetic operation) {
  return kNames.at(static_cast<std::size_t>(operation));
}

std::optional<Arithmetic> parse_arithmetic(std::string_view name) {
  return detail::find_name<Arithmetic>(kNames, name);
}

SymBool truth(const Value& number) {
  return is_float(number) ? number.as_float() != 0.0 : number.as_bool();
}

bool is_symbolic(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::boolean:
      return !value.as_bool().is_concrete();
    case Value::Kind::integer:
      return !value.as_int().is_concrete();
    case Value::Kind::floating:
      return !value.as_float().is_concrete();
    default:
      return false;
  }
}

Value compute(ShapeEnv& env, Arithmetic operation, Arguments operands) {
  if (operands.size() != arity(operation)) {
    throw Error(ErrorKind::invalid_argument,
                std::string(name(operation)) + " takes " + std::to_string(arity(operation)) +
                    " operands, not " + std::to_string(operands.size()));
  }
  if (operands.size() == 1) return unary(operation, operands[0]);
  if (operands.size() == 2) return binary(env, operation, operands[0], operands[1]);
  return choose(truth(operands[0]), operands[1], operands[2]);
}

}  // namespace symshape
