// Builds an operation of the public language, after checking its operands.
#include <algorithm>
#include <string>
#include <symshape/error.hpp>

#include "expr/outline.hpp"
#include "expr/sum_builder.hpp"

namespace symshape {
namespace detail {
namespace {

enum class Takes : std::uint8_t {
  nothing,
  alike,
  integers,
  floats,
  numbers,
  conditions,
  digits,
  choice
};

struct Usage {
  std::string_view name;
  Takes takes;
  std::size_t count;
  bool takes_more = false;
  Kind on_floats = Kind::constant;
};

// In the order of `SymKind`.
constexpr Usage kUsages[] = {
    {"constant", Takes::nothing, 0},
    {"symbol", Takes::nothing, 0},
    {"add", Takes::alike, 2, true, Kind::real_add},
    {"sub", Takes::alike, 2, false, Kind::real_sub},
    {"mul", Takes::alike, 2, true, Kind::real_mul},
    {"neg", Takes::alike, 1, false, Kind::real_neg},
    {"abs", Takes::alike, 1, false, Kind::real_abs},
    {"floordiv", Takes::alike, 2, false, Kind::real_floordiv},
    {"mod", Takes::alike, 2, false, Kind::real_mod},
    {"truediv", Takes::alike, 2, false, Kind::real_div},
    {"pow", Takes::alike, 2, false, Kind::real_pow},
    {"min", Takes::alike, 2, true, Kind::real_min},
    {"max", Takes::alike, 2, true, Kind::real_max},
    {"bit_and", Takes::integers, 2},
    {"bit_or", Takes::integers, 2},
    {"bit_xor", Takes::integers, 2},
    {"select", Takes::choice, 3},
    {"to_float", Takes::integers, 1},
    {"sqrt", Takes::floats, 1, false, Kind::real_sqrt},
    {"floor", Takes::floats, 1, false, Kind::floor},
    {"ceil", Takes::floats, 1, false, Kind::ceil},
    {"trunc", Takes::floats, 1, false, Kind::trunc},
    {"round", Takes::floats, 1, false, Kind::round},
    {"eq", Takes::numbers, 2},
    {"ne", Takes::numbers, 2},
    {"lt", Takes::numbers, 2},
    {"le", Takes::numbers, 2},
    {"logical_not", Takes::conditions, 1},
    {"logical_and", Takes::conditions, 2, true},
    {"logical_or", Takes::conditions, 2, true},
    {"shift_right", Takes::integers, 2},
    {"copysign", Takes::floats, 2, false, Kind::real_copysign},
    {"round_digits", Takes::digits, 2},
    {"cos", Takes::floats, 1, false, Kind::real_cos},
    {"cosh", Takes::floats, 1, false, Kind::real_cosh},
    {"sin", Takes::floats, 1, false, Kind::real_sin},
    {"sinh", Takes::floats, 1, false, Kind::real_sinh},
    {"tan", Takes::floats, 1, false, Kind::real_tan},
    {"tanh", Takes::floats, 1, false, Kind::real_tanh},
    {"asin", Takes::floats, 1, false, Kind::real_asin},
    {"acos", Takes::floats, 1, false, Kind::real_acos},
    {"atan", Takes::floats, 1, false, Kind::real_atan},
    {"asinh", Takes::floats, 1, false, Kind::real_asinh},
    {"exp", Takes::floats, 1, false, Kind::real_exp},
    {"log", Takes::floats, 1, false, Kind::real_log},
    {"log2", Takes::floats, 1, false, Kind::real_log2},
};
static_assert(std::size(kUsages) == static_cast<std::size_t>(SymKind::log2) + 1);

const Usage& usage_of(SymKind kind) {
  const auto place = static_cast<std::size_t>(kind);
  if (place < std::size(kUsages)) return kUsages[place];
  throw Error(ErrorKind::invalid_argument, std::to_string(place) + " is no kind of expression");
}

// What the operands should have been, or null if they are that.
const char* unmet_types(Takes takes, std::span<const Expr> operands) {
  const auto count = [&](Type type) {
    return std::ranges::count_if(operands, [&](Expr operand) { return operand->type == type; });
  };
  const auto are_all = [&](Type type) { return count(type) == std::ssize(operands); };
  switch (takes) {
    case Takes::alike:
      return are_all(Type::integer) || are_all(Type::real) ? nullptr : "integers or else floats";
    case Takes::integers:
      return are_all(Type::integer) ? nullptr : "integers";
    case Takes::floats:
      return are_all(Type::real) ? nullptr : (operands.size() == 1 ? "a float" : "floats");
    case Takes::numbers:
      return count(Type::boolean) == 0 ? nullptr : "numbers";
    case Takes::digits:
      return operands[0]->type == Type::real && operands[1]->type == Type::integer &&
                     operands[1]->is_constant()
                 ? nullptr
                 : "a float, then a constant integer";
    case Takes::conditions:
      return are_all(Type::boolean) ? nullptr : "conditions";
    default:
      return operands[0]->type == Type::boolean && operands[1]->type == operands[2]->type
                 ? nullptr
                 : "a condition, then two values of one type";
  }
}

void check_operands(const Usage& usage, std::span<const Expr> operands) {
  const auto refuse = [&](const std::string& why) {
    throw Error(ErrorKind::invalid_argument, "`" + std::string(usage.name) + "` " + why);
  };
  if (usage.takes == Takes::nothing) refuse("is not built from operands");
  if (operands.size() < usage.count || (operands.size() > usage.count && !usage.takes_more)) {
    refuse("takes " + std::to_string(usage.count) + (usage.takes_more ? " or more" : "") +
           (usage.count == 1 ? " operand" : " operands") + ", not " +
           std::to_string(operands.size()));
  }
  if (const char* const wanted = unmet_types(usage.takes, operands)) {
    refuse(std::string("takes ") + wanted);
  }
}

Expr assemble_floats(Arena& arena, Kind kind, std::span<const Expr> operands) {
  if (operands.size() == 1) return arena.real_op(kind, operands[0]);
  Expr result = operands[0];
  for (const Expr operand : operands.subspan(1)) result = arena.real_op(kind, result, operand);
  return result;
}

Expr sum_of_all(Arena& arena, std::span<const Expr> operands) {
  if (operands.size() == 2) return arena.add(operands[0], operands[1]);
  SumBuilder total(arena);
  for (const Expr operand : operands) total.add(1, operand);
  return total.finish();
}

}  // namespace

Expr assemble(Arena& arena, SymKind kind, std::span<const Expr> operands) {
  const Usage& usage = usage_of(kind);
  check_operands(usage, operands);
  const Expr a = operands.front();
  const Expr b = operands.back();
  if (a->type == Type::real && usage.on_floats != Kind::constant) {
    return assemble_floats(arena, usage.on_floats, operands);
  }
  switch (kind) {
    case SymKind::add:
      return sum_of_all(arena, operands);
    case SymKind::sub:
      return arena.sub(a, b);
    case SymKind::mul:
      return arena.product(operands);
    case SymKind::neg:
      return arena.neg(a);
    case SymKind::abs:
      return arena.abs(a);
    case SymKind::floordiv:
      return arena.floordiv(a, b);
    case SymKind::mod:
      return arena.mod(a, b);
    case SymKind::truediv:
      return arena.real_op(Kind::truediv, a, b);
    case SymKind::pow:
      return arena.pow(a, b);
    case SymKind::min:
      return arena.extremum(Kind::min, operands);
    case SymKind::max:
      return arena.extremum(Kind::max, operands);
    case SymKind::bit_and:
      return arena.bitwise(Kind::bit_and, a, b);
    case SymKind::bit_or:
      return arena.bitwise(Kind::bit_or, a, b);
    case SymKind::bit_xor:
      return arena.bitwise(Kind::bit_xor, a, b);
    case SymKind::shift_right:
      return arena.shift_right(a, b);
    case SymKind::round_digits:
      return arena.real_op(Kind::real_round, a, arena.real_op(Kind::to_real, b));
    case SymKind::select:
      return arena.select(a, operands[1], b);
    case SymKind::to_float:
      return arena.real_op(Kind::to_real, a);
    case SymKind::eq:
      return arena.eq(a, b);
    case SymKind::ne:
      return arena.ne(a, b);
    case SymKind::lt:
      return arena.lt(a, b);
    case SymKind::le:
      return arena.le(a, b);
    case SymKind::logical_not:
      return arena.logical_not(a);
    case SymKind::logical_and:
      return arena.connective(Kind::logical_and, operands);
    default:
      return arena.connective(Kind::logical_or, operands);
  }
}

SymKind kind_named(std::string_view name) {
  const Usage* const found = std::ranges::find(kUsages, name, &Usage::name);
  if (found != std::end(kUsages)) return static_cast<SymKind>(found - std::begin(kUsages));
  throw Error(ErrorKind::invalid_argument, "`" + std::string(name) + "` is no operation");
}

}  // namespace detail

std::string_view name(SymKind kind) { return detail::usage_of(kind).name; }

}  // namespace symshape
