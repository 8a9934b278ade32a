// The functions that text may call: Python's, and all that PyTorch and SymPy print.
#include <algorithm>
#include <limits>

#include "expr/python_ops.hpp"

namespace symshape::detail {
namespace {

using Arguments = std::span<const Expr>;
constexpr std::size_t kMany = kMaxOperands;

Expr identity(PythonOps&, Arguments x) { return x[0]; }

template <Token op>
Expr fold(PythonOps& ops, Arguments x) {
  Expr result = x[0];
  for (const Expr operand : x.subspan(1)) result = ops.binary(op, result, operand);
  return result;
}

template <Kind kind>
Expr extremum(PythonOps& ops, Arguments x) {
  return ops.extremum(kind, x);
}

template <Kind kind>
Expr rounded(PythonOps& ops, Arguments x) {
  return ops.rounded(kind, x[0]);
}

template <Type type>
Expr convert(PythonOps& ops, Arguments x) {
  return ops.as_type(x[0], type);
}

template <Kind kind>
Expr connective(PythonOps& ops, Arguments x) {
  std::vector<Expr> conditions;
  for (const Expr operand : x) conditions.push_back(ops.as_type(operand, Type::boolean));
  return ops.arena().connective(kind, conditions);
}

Expr total(PythonOps& ops, Arguments x) {
  std::vector<Term> terms;
  for (const Expr operand : x) {
    if (operand->type != Type::integer) return fold<Token::plus>(ops, x);
    terms.push_back({1, operand});
  }
  return ops.arena().sum(terms);
}

Expr negation(PythonOps& ops, Arguments x) { return ops.unary(Token::word_not, x[0]); }

Expr absolute(PythonOps& ops, Arguments x) { return ops.absolute(x[0]); }

Expr round_to_any(PythonOps& ops, Arguments x) {
  return x.size() == 1 ? ops.rounded(Kind::round, x[0]) : ops.rounded_to_digits(x[0], x[1]);
}

template <Kind kind>
Expr math_call(PythonOps& ops, Arguments x) {
  return ops.math_function(kind, x[0]);
}

Expr with_sign(PythonOps& ops, Arguments x) {
  return ops.on_reals(Kind::real_copysign, x[0], x[1]);
}

Expr is_not_a_number(PythonOps& ops, Arguments x) {
  const Expr real = ops.as_type(x[0], Type::real);
  return ops.binary(Token::not_equal, real, real);
}

template <int sign>
Expr infinity(PythonOps& ops, Arguments) {
  return ops.arena().real(sign * std::numeric_limits<double>::infinity());
}

template <Token op>
Expr against_infinity(PythonOps& ops, Arguments x) {
  const Expr size = ops.absolute(ops.as_type(x[0], Type::real));
  return ops.binary(op, size, infinity<1>(ops, {}));
}

// The arguments are the sizes, then the strides. In the order of the strides, each one is the
// product of the sizes before it, unless its own size is 1.
Expr dense_indicator(PythonOps& ops, Arguments x) {
  if (x.size() % 2 != 0) throw Error(ErrorKind::syntax, "expected as many strides as sizes");
  Arena& arena = ops.arena();
  const std::size_t rank = x.size() / 2;
  const auto size = [&](std::size_t dim) { return ops.as_type(x[dim], Type::integer); };
  const auto stride = [&](std::size_t dim) { return size(rank + dim); };
  const Expr one = arena.integer(1);
  std::vector<Expr> conditions;
  for (std::size_t dim = 0; dim < rank; ++dim) {
    Expr expected = one;
    for (std::size_t other = 0; other < rank; ++other) {
      const Token order = other < dim ? Token::less_equal : Token::less;
      const Expr is_before = ops.binary(order, stride(other), stride(dim));
      expected = arena.mul(expected, arena.select(is_before, size(other), one));
    }
    const Expr is_free = ops.binary(rank == 1 ? Token::less_equal : Token::equal, size(dim), one);
    conditions.push_back(arena.logical_or(is_free, arena.eq(stride(dim), expected)));
  }
  return ops.as_number(arena.connective(Kind::logical_and, conditions));
}

Expr truncated_float(PythonOps& ops, Arguments x) {
  return ops.as_type(ops.rounded(Kind::trunc, x[0]), Type::real);
}

Expr ceiling_division(PythonOps& ops, Arguments x) {
  return ops.unary(Token::minus,
                   ops.binary(Token::double_slash, ops.unary(Token::minus, x[0]), x[1]));
}

Expr modular_indexing(PythonOps& ops, Arguments x) {
  return ops.binary(Token::percent, ops.binary(Token::double_slash, x[0], x[1]), x[2]);
}

Expr where(PythonOps& ops, Arguments x) {
  return ops.select(ops.as_type(x[0], Type::boolean), x[1], x[2]);
}

constexpr Function kFunctions[] = {
    {"min", 2, kMany, extremum<Kind::min>},
    {"max", 2, kMany, extremum<Kind::max>},
    {"abs", 1, 1, absolute},
    {"int", 1, 1, rounded<Kind::trunc>},
    {"float", 1, 1, convert<Type::real>},
    {"bool", 1, 1, convert<Type::boolean>},
    {"round", 1, 2, round_to_any},
    {"math.floor", 1, 1, rounded<Kind::floor>},
    {"math.ceil", 1, 1, rounded<Kind::ceil>},
    {"math.trunc", 1, 1, rounded<Kind::trunc>},
    {"math.copysign", 2, 2, with_sign},
    {"math.isnan", 1, 1, is_not_a_number},
    {"math.isinf", 1, 1, against_infinity<Token::equal>},
    {"math.isfinite", 1, 1, against_infinity<Token::less>},

    {"Integer", 1, 1, rounded<Kind::trunc>},
    {"Add", 1, kMany, total},
    {"Mul", 1, kMany, fold<Token::star>},
    {"FloorDiv", 2, 2, fold<Token::double_slash>},
    {"CleanDiv", 2, 2, fold<Token::double_slash>},
    {"CeilDiv", 2, 2, ceiling_division},
    {"Mod", 2, 2, fold<Token::percent>},
    {"PythonMod", 2, 2, fold<Token::percent>},
    {"ModularIndexing", 3, 3, modular_indexing},
    {"Min", 1, kMany, extremum<Kind::min>},
    {"Max", 1, kMany, extremum<Kind::max>},
    {"Abs", 1, 1, absolute},
    {"Pow", 2, 2, fold<Token::double_star>},
    {"PowByNatural", 2, 2, fold<Token::double_star>},
    {"FloatPow", 2, 2, fold<Token::double_star>},
    {"LShift", 2, 2, fold<Token::shift_left>},
    {"RShift", 2, 2, fold<Token::shift_right>},
    {"BitwiseFn_bitwise_and", 2, 2, fold<Token::ampersand>},
    {"BitwiseFn_bitwise_or", 2, 2, fold<Token::bar>},
    {"BitwiseFn_bitwise_xor", 2, 2, fold<Token::caret>},
    {"Identity", 1, 1, identity},
    {"Where", 3, 3, where},
    {"Float", 1, 1, convert<Type::real>},
    {"ToFloat", 1, 1, convert<Type::real>},
    {"Rational", 2, 2, fold<Token::slash>},
    {"IntTrueDiv", 2, 2, fold<Token::slash>},
    {"FloatTrueDiv", 2, 2, fold<Token::slash>},
    {"FloorToInt", 1, 1, rounded<Kind::floor>},
    {"floor", 1, 1, rounded<Kind::floor>},
    {"CeilToInt", 1, 1, rounded<Kind::ceil>},
    {"ceiling", 1, 1, rounded<Kind::ceil>},
    {"TruncToInt", 1, 1, rounded<Kind::trunc>},
    {"RoundToInt", 1, 1, rounded<Kind::round>},
    {"RoundDecimal", 2, 2, round_to_any},
    {"TruncToFloat", 1, 1, truncated_float},
    {"Equality", 2, 2, fold<Token::equal>},
    {"Eq", 2, 2, fold<Token::equal>},
    {"Unequality", 2, 2, fold<Token::not_equal>},
    {"Ne", 2, 2, fold<Token::not_equal>},
    {"LessThan", 2, 2, fold<Token::less_equal>},
    {"StrictLessThan", 2, 2, fold<Token::less>},
    {"GreaterThan", 2, 2, fold<Token::greater_equal>},
    {"StrictGreaterThan", 2, 2, fold<Token::greater>},
    {"Not", 1, 1, negation},
    {"And", 1, kMany, connective<Kind::logical_and>},
    {"Or", 1, kMany, connective<Kind::logical_or>},
    {"Xor", 2, kMany, fold<Token::caret>},
    {"ITE", 3, 3, where},
    {"Le", 2, 2, fold<Token::less_equal>},
    {"Lt", 2, 2, fold<Token::less>},
    {"Ge", 2, 2, fold<Token::greater_equal>},
    {"Gt", 2, 2, fold<Token::greater>},
    {"IntInfinity", 0, 0, infinity<1>},
    {"NegativeIntInfinity", 0, 0, infinity<-1>},
    {"IsNonOverlappingAndDenseIndicator", 0, 128, dense_indicator},

    {"torch.sym_float", 1, 1, convert<Type::real>},
    {"torch.sym_int", 1, 1, rounded<Kind::trunc>},
    {"torch.sym_min", 2, 2, extremum<Kind::min>},
    {"torch.sym_max", 2, 2, extremum<Kind::max>},
    {"torch.sym_not", 1, 1, negation},
    {"torch.sym_ite", 3, 3, where},
    {"torch.sym_sum", 1, kMany, total},
    {"cast_symbool_to_symint_guardless", 1, 1, convert<Type::integer>},
    {"__math_isnan", 1, 1, is_not_a_number},
};

// Each of these may have one of the prefixes.
constexpr std::string_view kMathPrefixes[] = {"math.", "torch._sym_", "torch.sym_",
                                              "OpaqueUnaryFn_"};
constexpr Function kMathFunctions[] = {
    {"sqrt", 1, 1, math_call<Kind::real_sqrt>},   {"cos", 1, 1, math_call<Kind::real_cos>},
    {"cosh", 1, 1, math_call<Kind::real_cosh>},   {"sin", 1, 1, math_call<Kind::real_sin>},
    {"sinh", 1, 1, math_call<Kind::real_sinh>},   {"tan", 1, 1, math_call<Kind::real_tan>},
    {"tanh", 1, 1, math_call<Kind::real_tanh>},   {"asin", 1, 1, math_call<Kind::real_asin>},
    {"acos", 1, 1, math_call<Kind::real_acos>},   {"atan", 1, 1, math_call<Kind::real_atan>},
    {"asinh", 1, 1, math_call<Kind::real_asinh>}, {"exp", 1, 1, math_call<Kind::real_exp>},
    {"log", 1, 1, math_call<Kind::real_log>},     {"log2", 1, 1, math_call<Kind::real_log2>},
};

const Function* find_among(std::span<const Function> functions, std::string_view name) {
  const auto found = std::find_if(functions.begin(), functions.end(),
                                  [&](const Function& f) { return f.name == name; });
  return found == functions.end() ? nullptr : &*found;
}

}  // namespace

const Function* find_function(std::string_view name) {
  if (const Function* const found = find_among(kFunctions, name)) return found;
  for (const std::string_view prefix : kMathPrefixes) {
    if (name.starts_with(prefix)) return find_among(kMathFunctions, name.substr(prefix.size()));
  }
  return find_among(kMathFunctions, name);
}

}  // namespace symshape::detail
