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

template <Arithmetic kOperation>
constexpr Builtin arithmetic(std::string_view target, std::size_t arity) {
  return {.target = target,
          .arity = arity,
          .regions = 0,
          .run = plain<kOperation>,
          .arithmetic = kOperation};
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
    arithmetic<Arithmetic::add>("_operator.add", 2),
    arithmetic<Arithmetic::sub>("_operator.sub", 2),
    arithmetic<Arithmetic::mul>("_operator.mul", 2),
    arithmetic<Arithmetic::mod>("_operator.mod", 2),
    arithmetic<Arithmetic::floordiv>("_operator.floordiv", 2),
    arithmetic<Arithmetic::truediv>("_operator.truediv", 2),
    arithmetic<Arithmetic::pow>("_operator.pow", 2),
    arithmetic<Arithmetic::eq>("_operator.eq", 2),
    arithmetic<Arithmetic::ne>("_operator.ne", 2),
    arithmetic<Arithmetic::lt>("_operator.lt", 2),
    arithmetic<Arithmetic::le>("_operator.le", 2),
    arithmetic<Arithmetic::gt>("_operator.gt", 2),
    arithmetic<Arithmetic::ge>("_operator.ge", 2),
    arithmetic<Arithmetic::neg>("_operator.neg", 1),
    arithmetic<Arithmetic::pos>("_operator.pos", 1),
    arithmetic<Arithmetic::abs>("_operator.abs", 1),
    arithmetic<Arithmetic::logical_not>("_operator.not_", 1),
    arithmetic<Arithmetic::bit_and>("_operator.and_", 2),
    arithmetic<Arithmetic::bit_or>("_operator.or_", 2),
    arithmetic<Arithmetic::bit_xor>("_operator.xor", 2),
    arithmetic<Arithmetic::lshift>("_operator.lshift", 2),
    arithmetic<Arithmetic::rshift>("_operator.rshift", 2),
    {"_operator.getitem", 2, 0, get_item},
    {"builtins.round", 1, 0, round_to_any, false, Arithmetic::round},
    arithmetic<Arithmetic::invert>("_operator.invert", 1),
    arithmetic<Arithmetic::logical_and>("symshape.and", 2),
    arithmetic<Arithmetic::logical_or>("symshape.or", 2),
    arithmetic<Arithmetic::copysign>("math.copysign", 2),
    arithmetic<Arithmetic::asinh>("math.asinh", 1),
    arithmetic<Arithmetic::exp>("math.exp", 1),
    arithmetic<Arithmetic::log>("math.log", 1),
    arithmetic<Arithmetic::ceil>("math.ceil", 1),
    arithmetic<Arithmetic::floor>("math.floor", 1),
    arithmetic<Arithmetic::trunc>("math.trunc", 1),
    arithmetic<Arithmetic::sqrt>("math.sqrt", 1),
    arithmetic<Arithmetic::sqrt>("torch._sym_sqrt", 1),
    arithmetic<Arithmetic::cos>("torch._sym_cos", 1),
    arithmetic<Arithmetic::cosh>("torch._sym_cosh", 1),
    arithmetic<Arithmetic::sin>("torch._sym_sin", 1),
    arithmetic<Arithmetic::sinh>("torch._sym_sinh", 1),
    arithmetic<Arithmetic::tan>("torch._sym_tan", 1),
    arithmetic<Arithmetic::tanh>("torch._sym_tanh", 1),
    arithmetic<Arithmetic::asin>("torch._sym_asin", 1),
    arithmetic<Arithmetic::acos>("torch._sym_acos", 1),
    arithmetic<Arithmetic::atan>("torch._sym_atan", 1),
    arithmetic<Arithmetic::log2>("torch._sym_log2", 1),
    arithmetic<Arithmetic::sqrt>("torch.sym_sqrt", 1),
    arithmetic<Arithmetic::to_float>("torch.sym_float", 1),
    arithmetic<Arithmetic::trunc>("torch.sym_int", 1),
    arithmetic<Arithmetic::select>("torch.sym_ite", 3),
    arithmetic<Arithmetic::max>("torch.sym_max", 2),
    arithmetic<Arithmetic::min>("torch.sym_min", 2),
    arithmetic<Arithmetic::logical_not>("torch.sym_not", 1),
    {"torch.sym_sum", 1, 0, sum},
});

}  // namespace

std::span<const Builtin> scalar_builtins() { return kScalarOperators; }

}  // namespace symshape::graph
