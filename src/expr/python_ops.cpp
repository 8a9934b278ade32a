#include "expr/python_ops.hpp"

#include <algorithm>
#include <limits>

namespace symshape::detail {
namespace {

Kind real_kind(Token op) {
  switch (op) {
    case Token::plus:
      return Kind::real_add;
    case Token::minus:
      return Kind::real_sub;
    case Token::star:
      return Kind::real_mul;
    case Token::slash:
      return Kind::real_div;
    case Token::double_slash:
      return Kind::real_floordiv;
    case Token::percent:
      return Kind::real_mod;
    case Token::double_star:
      return Kind::real_pow;
    default:
      throw Error(ErrorKind::syntax, "this operator needs integers, not floats");
  }
}

bool is_safe_divisor(Expr b) { return b->is_constant() && !b->value.is_zero(); }

}  // namespace

// An operation that never has a value makes the text undefined there, and any value will do.
template <class Build>
Expr PythonOps::checked(Kind kind, Expr a, Expr b, Type type, Build build) {
  const Expr condition = arena_.domain(kind, a, b);
  require(condition);
  try {
    if (!condition->is_false()) return build();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::arithmetic) throw;
    require(arena_.boolean(false));
  }
  return type == Type::real ? arena_.real(1) : arena_.integer(1);
}

void PythonOps::require(Expr condition) {
  if (!condition->is_true()) conditions_.push_back(condition);
}

Expr PythonOps::take_conditions(std::size_t mark) {
  const Expr all = arena_.connective(Kind::logical_and, std::span(conditions_).subspan(mark));
  conditions_.resize(mark);
  return all;
}

Expr PythonOps::as_number(Expr value) {
  if (value->type != Type::boolean) return value;
  const Expr one = arena_.integer(1);
  return arena_.select(value, one, arena_.integer(0));
}

Expr PythonOps::as_type(Expr value, Type type) {
  if (value->type == type) return value;
  if (type == Type::boolean) {
    // This keeps `a and b` on numbers a plain conjunction. The weight bounds the walk.
    if (value->kind == Kind::select && value->weight < 1000) {
      const Expr then = as_type(value->operand(1), type);
      return arena_.select(value->operand(0), then, as_type(value->operand(2), type));
    }
    return arena_.ne(value, arena_.integer(0));
  }
  if (value->type == Type::real) throw Error(ErrorKind::syntax, "expected an integer, not a float");
  const Expr integer = as_number(value);
  if (type == Type::integer) return integer;
  return checked(Kind::to_real, integer, nullptr, type,
                 [&] { return arena_.real_op(Kind::to_real, integer); });
}

Expr PythonOps::unary(Token op, Expr a) {
  // PyTorch and SymPy print `not` as `~`.
  if (op == Token::tilde && a->type == Type::boolean) return arena_.logical_not(a);
  if (op == Token::word_not) return arena_.logical_not(as_type(a, Type::boolean));
  if (op == Token::tilde) return arena_.add(arena_.neg(as_type(a, Type::integer)), -1);
  a = as_number(a);
  if (op == Token::plus) return a;
  return a->type == Type::real ? arena_.real_op(Kind::real_neg, a) : arena_.neg(a);
}

Expr PythonOps::binary(Token op, Expr a, Expr b) {
  if (a->type == Type::integer && b->type == Type::integer && op <= Token::percent)
    return on_integers(op, a, b);
  if (a->type == Type::boolean && b->type == Type::boolean) {
    if (op == Token::ampersand) return arena_.logical_and(a, b);
    if (op == Token::bar) return arena_.logical_or(a, b);
    if (op == Token::equal) return arena_.select(a, b, arena_.logical_not(b));
    if (op == Token::caret || op == Token::not_equal) {
      return arena_.select(a, arena_.logical_not(b), b);
    }
  }
  a = as_number(a);
  b = as_number(b);
  if (op >= Token::equal && op <= Token::greater_equal) return compare(op, a, b);
  const bool is_reciprocal = op == Token::double_star && b->is_constant() && b->value.sign() < 0;
  if (a->type == Type::integer && b->type == Type::integer && !is_reciprocal) {
    return on_integers(op, a, b);
  }
  return on_reals(real_kind(op), a, b);
}

Expr PythonOps::compare(Token op, Expr a, Expr b) {
  switch (op) {
    case Token::equal:
      return arena_.eq(a, b);
    case Token::not_equal:
      return arena_.ne(a, b);
    case Token::less:
      return arena_.lt(a, b);
    case Token::less_equal:
      return arena_.le(a, b);
    case Token::greater:
      return arena_.gt(a, b);
    default:
      return arena_.ge(a, b);
  }
}

Expr PythonOps::on_integers(Token op, Expr a, Expr b) {
  switch (op) {
    case Token::plus:
      return arena_.add(a, b);
    case Token::minus:
      return arena_.sub(a, b);
    case Token::star:
      return arena_.mul(a, b);
    case Token::slash:
      return checked(Kind::truediv, a, b, Type::real,
                     [&] { return arena_.real_op(Kind::truediv, a, b); });
    case Token::double_slash:
      if (is_safe_divisor(b)) return arena_.floordiv(a, b);
      return checked(Kind::floordiv, a, b, Type::integer, [&] { return arena_.floordiv(a, b); });
    case Token::percent:
      if (is_safe_divisor(b)) return arena_.mod(a, b);
      return checked(Kind::mod, a, b, Type::integer, [&] { return arena_.mod(a, b); });
    case Token::double_star:
      return checked(Kind::pow, a, b, Type::integer, [&] { return arena_.pow(a, b); });
    case Token::shift_left:
      return checked(Kind::pow, a, b, Type::integer, [&] { return arena_.shift_left(a, b); });
    case Token::shift_right:
      return checked(Kind::pow, a, b, Type::integer, [&] { return arena_.shift_right(a, b); });
    case Token::ampersand:
      return arena_.bitwise(Kind::bit_and, a, b);
    case Token::bar:
      return arena_.bitwise(Kind::bit_or, a, b);
    default:
      return arena_.bitwise(Kind::bit_xor, a, b);
  }
}

Expr PythonOps::on_reals(Kind kind, Expr a, Expr b) {
  a = as_type(a, Type::real);
  b = as_type(b, Type::real);
  return checked(kind, a, b, Type::real, [&] { return arena_.real_op(kind, a, b); });
}

Expr PythonOps::extremum(Kind kind, std::span<const Expr> operands) {
  const auto has_type = [](Type type) { return [type](Expr x) { return x->type == type; }; };
  if (std::all_of(operands.begin(), operands.end(), has_type(Type::integer))) {
    return arena_.extremum(kind, operands);
  }
  // An infinity that never wins, as in `Min(n, int_oo)`, leaves the others integers.
  const double loser = (kind == Kind::min ? 1 : -1) * std::numeric_limits<double>::infinity();
  std::vector<Expr> others(operands.begin(), operands.end());
  std::erase(others, arena_.real(loser));
  if (!others.empty() && std::all_of(others.begin(), others.end(), has_type(Type::integer))) {
    return arena_.extremum(kind, others);
  }
  const bool is_real = std::any_of(operands.begin(), operands.end(), has_type(Type::real));
  Expr result = operands[0];
  for (const Expr operand : operands.subspan(1)) {
    if (is_real) {
      result = on_reals(kind == Kind::min ? Kind::real_min : Kind::real_max, result, operand);
    } else {
      const Expr pair[] = {as_number(result), as_number(operand)};
      result = arena_.extremum(kind, pair);
    }
  }
  return result;
}

Expr PythonOps::absolute(Expr a) {
  return a->type == Type::real ? arena_.real_op(Kind::real_abs, a) : arena_.abs(as_number(a));
}

Expr PythonOps::rounded(Kind kind, Expr a) {
  if (a->type != Type::real) return as_number(a);
  return checked(kind, a, nullptr, Type::integer, [&] { return arena_.real_op(kind, a); });
}

Expr PythonOps::rounded_to_digits(Expr a, Expr digits) {
  if (digits->type != Type::integer || !digits->is_constant()) {
    throw Error(ErrorKind::syntax, "the digits of `round` must be a constant integer");
  }
  if (a->type == Type::real) return on_reals(Kind::real_round, a, digits);
  a = as_number(a);
  if (digits->value.sign() >= 0) return a;
  const Integer unit = pow(Integer(10), -digits->value);
  return arena_.mul(arena_.nearest_quotient(a, unit), unit);
}

Expr PythonOps::math_function(Kind kind, Expr a) {
  a = as_type(a, Type::real);
  return checked(kind, a, nullptr, Type::real, [&] { return arena_.real_op(kind, a); });
}

Expr PythonOps::select(Expr condition, Expr then, Expr otherwise) {
  if (condition->is_constant()) return condition->is_true() ? then : otherwise;
  if (then->type != otherwise->type) {
    const bool is_real = then->type == Type::real || otherwise->type == Type::real;
    // A branch that cannot become a float spoils only the cases that take it.
    const std::size_t start = mark();
    then = as_type(then, is_real ? Type::real : Type::integer);
    const Expr then_defined = take_conditions(start);
    otherwise = as_type(otherwise, then->type);
    require(arena_.select(condition, then_defined, take_conditions(start)));
  }
  return arena_.select(condition, then, otherwise);
}

}  // namespace symshape::detail
