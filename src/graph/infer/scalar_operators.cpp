// Python's arithmetic on the integers, floats and booleans of a graph.

#include <array>
#include <symshape/arithmetic.hpp>

#include "env/sum.hpp"
#include "graph/builtins.hpp"
#include "graph/infer/evaluator.hpp"

namespace symshape::graph {
namespace {

template <Arithmetic kOperation>
Value plain(Evaluator& evaluator, const Node&, Arguments x) {
  return compute(evaluator.env(), kOperation, x);
}

Value round_to_any(Evaluator& evaluator, const Node&, Arguments x) {
  const bool has_digits = x.size() > 1 && !x[1].is_none();
  return has_digits ? compute(evaluator.env(), Arithmetic::round_digits, x.first(2))
                    : compute(evaluator.env(), Arithmetic::round, x.first(1));
}

Value sum(Evaluator&, const Node&, Arguments x) {
  std::vector<SymInt> terms;
  for (const Value& argument : x) {
    for (const Value& term : flatten(argument)) terms.push_back(term.as_int());
  }
  return detail::sum_of(terms);
}

Value get_item(Evaluator& evaluator, const Node&, Arguments x) {
  const Arguments items = x[0].as_list();
  const std::int64_t index = evaluator.env().guard(x[1].as_int());
  if (index < -std::ssize(items) || index >= std::ssize(items)) {
    throw Error(ErrorKind::invalid_argument, x[0].str() + " has no item " + std::to_string(index));
  }
  return items[index < 0 ? index + std::ssize(items) : index];
}

constexpr auto kScalarOperators = std::to_array<Builtin>({
    {"_operator.add", 2, 0, plain<Arithmetic::add>},
    {"_operator.sub", 2, 0, plain<Arithmetic::sub>},
    {"_operator.mul", 2, 0, plain<Arithmetic::mul>},
    {"_operator.mod", 2, 0, plain<Arithmetic::mod>},
    {"_operator.floordiv", 2, 0, plain<Arithmetic::floordiv>},
    {"_operator.truediv", 2, 0, plain<Arithmetic::truediv>},
    {"_operator.pow", 2, 0, plain<Arithmetic::pow>},
    {"_operator.eq", 2, 0, plain<Arithmetic::eq>},
    {"_operator.ne", 2, 0, plain<Arithmetic::ne>},
    {"_operator.lt", 2, 0, plain<Arithmetic::lt>},
    {"_operator.le", 2, 0, plain<Arithmetic::le>},
    {"_operator.gt", 2, 0, plain<Arithmetic::gt>},
    {"_operator.ge", 2, 0, plain<Arithmetic::ge>},
    {"_operator.neg", 1, 0, plain<Arithmetic::neg>},
    {"_operator.pos", 1, 0, plain<Arithmetic::pos>},
    {"_operator.abs", 1, 0, plain<Arithmetic::abs>},
    {"_operator.not_", 1, 0, plain<Arithmetic::logical_not>},
    {"_operator.and_", 2, 0, plain<Arithmetic::bit_and>},
    {"_operator.or_", 2, 0, plain<Arithmetic::bit_or>},
    {"_operator.xor", 2, 0, plain<Arithmetic::bit_xor>},
    {"_operator.lshift", 2, 0, plain<Arithmetic::lshift>},
    {"_operator.rshift", 2, 0, plain<Arithmetic::rshift>},
    {"_operator.getitem", 2, 0, get_item},
    {"builtins.round", 1, 0, round_to_any},
    {"math.ceil", 1, 0, plain<Arithmetic::ceil>},
    {"math.floor", 1, 0, plain<Arithmetic::floor>},
    {"math.trunc", 1, 0, plain<Arithmetic::trunc>},
    {"math.sqrt", 1, 0, plain<Arithmetic::sqrt>},
    {"torch._sym_sqrt", 1, 0, plain<Arithmetic::sqrt>},
    {"torch._sym_cos", 1, 0, plain<Arithmetic::cos>},
    {"torch._sym_cosh", 1, 0, plain<Arithmetic::cosh>},
    {"torch._sym_sin", 1, 0, plain<Arithmetic::sin>},
    {"torch._sym_sinh", 1, 0, plain<Arithmetic::sinh>},
    {"torch._sym_tan", 1, 0, plain<Arithmetic::tan>},
    {"torch._sym_tanh", 1, 0, plain<Arithmetic::tanh>},
    {"torch._sym_asin", 1, 0, plain<Arithmetic::asin>},
    {"torch._sym_acos", 1, 0, plain<Arithmetic::acos>},
    {"torch._sym_atan", 1, 0, plain<Arithmetic::atan>},
    {"torch._sym_log2", 1, 0, plain<Arithmetic::log2>},
    {"torch.sym_sqrt", 1, 0, plain<Arithmetic::sqrt>},
    {"torch.sym_float", 1, 0, plain<Arithmetic::to_float>},
    {"torch.sym_int", 1, 0, plain<Arithmetic::trunc>},
    {"torch.sym_ite", 3, 0, plain<Arithmetic::select>},
    {"torch.sym_max", 2, 0, plain<Arithmetic::max>},
    {"torch.sym_min", 2, 0, plain<Arithmetic::min>},
    {"torch.sym_not", 1, 0, plain<Arithmetic::logical_not>},
    {"torch.sym_sum", 1, 0, sum},
});

}  // namespace

std::span<const Builtin> scalar_builtins() { return kScalarOperators; }

}  // namespace symshape::graph
