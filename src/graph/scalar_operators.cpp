// Python's arithmetic on the integers, floats and booleans of a graph.

#include <algorithm>
#include <array>

#include "graph/builtins.hpp"
#include "graph/merge.hpp"
#include "graph/runner.hpp"

namespace symshape::graph {
namespace {

bool is_float(const Value& value) { return value.kind() == Value::Kind::floating; }
bool is_bool(const Value& value) { return value.kind() == Value::Kind::boolean; }

SymBool truth(const Value& value) {
  if (is_bool(value)) return value.as_bool();
  return is_float(value) ? value.as_float() != 0.0 : value.as_int() != 0;
}

/// Works on integers, or on floats if an operand is one.
template <auto kOperation>
Value binary(Runner&, const Node&, Arguments x) {
  if (is_float(x[0]) || is_float(x[1])) return kOperation(x[0].as_float(), x[1].as_float());
  return kOperation(x[0].as_int(), x[1].as_int());
}

template <auto kOperation>
Value unary(Runner&, const Node&, Arguments x) {
  return is_float(x[0]) ? Value(kOperation(x[0].as_float())) : Value(kOperation(x[0].as_int()));
}

template <SymInt (*kRounding)(SymFloat)>
Value to_integer(Runner&, const Node& node, Arguments x) {
  if (x.size() > 1 && !x[1].is_none()) {
    throw Error(ErrorKind::unsupported, std::string(node.target) + " to digits is not modelled");
  }
  return is_float(x[0]) ? kRounding(x[0].as_float()) : x[0].as_int();
}

template <SymInt (*kOnIntegers)(SymInt, SymInt)>
Value integral(Runner&, const Node&, Arguments x) {
  return kOnIntegers(x[0].as_int(), x[1].as_int());
}

template <SymInt (*kOnIntegers)(SymInt, SymInt), SymBool (*kOnBooleans)(SymBool, SymBool)>
Value bitwise(Runner&, const Node&, Arguments x) {
  if (is_bool(x[0]) && is_bool(x[1])) return kOnBooleans(x[0].as_bool(), x[1].as_bool());
  return kOnIntegers(x[0].as_int(), x[1].as_int());
}

SymBool differ(SymBool a, SymBool b) { return (a && !b) || (!a && b); }

Value divide(Runner&, const Node&, Arguments x) {
  if (is_float(x[0]) || is_float(x[1])) return x[0].as_float() / x[1].as_float();
  return truediv(x[0].as_int(), x[1].as_int());
}

// An integer to a negative power is a float.
Value power(Runner& runner, const Node&, Arguments x) {
  if (is_float(x[0]) || is_float(x[1]) || !runner.env().guard_or(x[1].as_int() >= 0, true)) {
    return pow(x[0].as_float(), x[1].as_float());
  }
  return pow(x[0].as_int(), x[1].as_int());
}

Value choose(Runner&, const Node&, Arguments x) { return select_number(truth(x[0]), x[1], x[2]); }

Value sum(Runner&, const Node&, Arguments x) {
  SymInt total = 0;
  for (const Value& argument : x) {
    for (const Value& term : flatten(argument)) total += term.as_int();
  }
  return total;
}

Value negate(Runner&, const Node&, Arguments x) { return !truth(x[0]); }
Value as_float(Runner&, const Node&, Arguments x) { return x[0].as_float(); }
Value root(Runner&, const Node&, Arguments x) { return sqrt(x[0].as_float()); }

constexpr auto kOperators = std::to_array<Builtin>({
    {"_operator.add", 2, 0, binary<[](auto a, auto b) { return a + b; }>},
    {"_operator.sub", 2, 0, binary<[](auto a, auto b) { return a - b; }>},
    {"_operator.mul", 2, 0, binary<[](auto a, auto b) { return a * b; }>},
    {"_operator.mod", 2, 0, binary<[](auto a, auto b) { return a % b; }>},
    {"_operator.floordiv", 2, 0, binary<[](auto a, auto b) { return floordiv(a, b); }>},
    {"_operator.truediv", 2, 0, divide},
    {"_operator.pow", 2, 0, power},
    {"_operator.eq", 2, 0, binary<[](auto a, auto b) { return a == b; }>},
    {"_operator.ne", 2, 0, binary<[](auto a, auto b) { return a != b; }>},
    {"_operator.lt", 2, 0, binary<[](auto a, auto b) { return a < b; }>},
    {"_operator.le", 2, 0, binary<[](auto a, auto b) { return a <= b; }>},
    {"_operator.gt", 2, 0, binary<[](auto a, auto b) { return b < a; }>},
    {"_operator.ge", 2, 0, binary<[](auto a, auto b) { return a >= b; }>},
    {"_operator.neg", 1, 0, unary<[](auto a) { return -a; }>},
    {"_operator.pos", 1, 0, unary<[](auto a) { return a; }>},
    {"_operator.abs", 1, 0, unary<[](auto a) { return abs(a); }>},
    {"_operator.not_", 1, 0, negate},
    {"_operator.and_", 2, 0, bitwise<(operator&), (operator&&)>},
    {"_operator.or_", 2, 0, bitwise<(operator|), (operator||)>},
    {"_operator.xor", 2, 0, bitwise<(operator^), differ>},
    {"_operator.lshift", 2, 0, integral<(operator<<)>},
    {"_operator.rshift", 2, 0, integral<(operator>>)>},
    {"builtins.round", 1, 0, to_integer<round>},
    {"math.ceil", 1, 0, to_integer<ceil>},
    {"math.floor", 1, 0, to_integer<floor>},
    {"math.trunc", 1, 0, to_integer<trunc>},
    {"math.sqrt", 1, 0, root},
    {"torch._sym_sqrt", 1, 0, root},
    {"torch.sym_sqrt", 1, 0, root},
    {"torch.sym_float", 1, 0, as_float},
    {"torch.sym_int", 1, 0, to_integer<trunc>},
    {"torch.sym_ite", 3, 0, choose},
    {"torch.sym_max", 2, 0, binary<[](auto a, auto b) { return max(a, b); }>},
    {"torch.sym_min", 2, 0, binary<[](auto a, auto b) { return min(a, b); }>},
    {"torch.sym_not", 1, 0, negate},
    {"torch.sym_sum", 1, 0, sum},
});

}  // namespace

const Builtin* find_scalar_operator(std::string_view target) {
  const auto* found = std::find_if(kOperators.begin(), kOperators.end(),
                                   [&](const Builtin& entry) { return entry.target == target; });
  return found != kOperators.end() ? found : nullptr;
}

}  // namespace symshape::graph
