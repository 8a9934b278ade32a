// The functions that text may call: Python's, and those of SymPy and PyTorch in `srepr`.
#include <algorithm>
#include <iterator>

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

Expr square_root(PythonOps& ops, Arguments x) { return ops.square_root(x[0]); }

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
    {"round", 1, 1, rounded<Kind::round>},
    {"math.floor", 1, 1, rounded<Kind::floor>},
    {"math.ceil", 1, 1, rounded<Kind::ceil>},
    {"math.trunc", 1, 1, rounded<Kind::trunc>},
    {"math.sqrt", 1, 1, square_root},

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
    {"OpaqueUnaryFn_sqrt", 1, 1, square_root},
    {"FloorToInt", 1, 1, rounded<Kind::floor>},
    {"floor", 1, 1, rounded<Kind::floor>},
    {"CeilToInt", 1, 1, rounded<Kind::ceil>},
    {"ceiling", 1, 1, rounded<Kind::ceil>},
    {"TruncToInt", 1, 1, rounded<Kind::trunc>},
    {"RoundToInt", 1, 1, rounded<Kind::round>},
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
};

}  // namespace

const Function* find_function(std::string_view name) {
  const auto* const found = std::find_if(std::begin(kFunctions), std::end(kFunctions),
                                         [&](const Function& f) { return f.name == name; });
  return found == std::end(kFunctions) ? nullptr : found;
}

}  // namespace symshape::detail
