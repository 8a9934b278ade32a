#include <cmath>
#include <limits>
#include <symshape/graph/nodes.hpp>

#include "frontend/function_state.hpp"

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

HostKind number_kind(const Value& number) {
  if (number.kind() == Value::Kind::boolean) return HostKind::boolean;
  return number.kind() == Value::Kind::integer ? HostKind::integer : HostKind::floating;
}

/// A number that is a value of the graph. Guards may yet make it a constant.
class NumberVariable final : public Variable {
 public:
  NumberVariable(Trace& trace, const Value& number, ValueId id, const Source& source = {},
                 const HostValue& example = nullptr)
      : Variable(trace, number_kind(number), source, example), number_(number), id_(id) {}

  bool is_constant() override { return !is_symbolic(meta()); }
  bool truth() override { return trace().env().guard(symshape::truth(number_)); }

  HostValue constant() override {
    ShapeEnv& env = trace().env();
    if (kind() == HostKind::boolean) return trace().host().make(truth());
    if (kind() == HostKind::integer) return trace().host().make(env.guard(number_.as_int()));
    const double value = env.guard(number_.as_float());
    // The shape guard takes 0.0 and -0.0 as equal, but the bits of the inputs tell them apart.
    for (const Source& input : state_of(trace()).guards.floats) {
      if ((value == 0 || input == source()) && trace().peek(input)->kind() == HostKind::floating)
        trace().guard(input, Check::equals);
    }
    return trace().host().make(value);
  }

  Value meta() override {
    ShapeEnv& env = trace().env();
    if (kind() == HostKind::boolean) return env.simplify(number_.as_bool());
    if (kind() == HostKind::integer) return env.simplify(number_.as_int());
    return env.simplify(number_.as_float());
  }

  Operand operand() override {
    const Value number = meta();
    return is_symbolic(number) ? Operand::of_value(id_) : constant_operand(number);
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    return is_constant() ? Recipe{.constant = meta()} : state_of(trace()).output(operand());
  }

 private:
  Value number_;
  ValueId id_;
};

bool is_default(Source source) {
  for (; source; source = source.parent()) {
    const Source::Step step = source.step();
    if (step == Source::Step::default_argument || step == Source::Step::keyword_default)
      return true;
    if (step == Source::Step::attribute &&
        (source.name() == "__defaults__" || source.name() == "__kwdefaults__"))
      return true;
  }
  return false;
}

bool becomes_symbol(TraceState& state, const HostObject& value, const Value& number,
                    const Source& source) {
  const Options& options = state.options();
  const SourceClass origin = source.source_class();
  const bool is_int = number.kind() == Value::Kind::integer;
  if (origin == SourceClass::constant) return false;
  if (!is_int && !std::isfinite(number.as_float().concrete().value_or(0))) return false;
  if (value.kind() == HostKind::symbolic_number || origin == SourceClass::random) return true;
  if (options.dynamic == false || value.has(HostTrait::keep_constant)) return false;
  if (is_int ? options.specialize_int || origin != SourceClass::local || is_default(source)
             : options.specialize_float) {
    return false;
  }
  return state.function->history.see(source, number) ||
         (options.dynamic == true && origin == SourceClass::local);
}

Var integer_argument(TraceState& state, const HostValue& value, const Value& number,
                     const Source& source) {
  const std::int64_t hint = number.as_int().concrete().value_or(0);
  const SymInt symbol = state.env->symbol({}, {.hint = hint, .source = source});
  state.guards.ints.push_back(source);
  const ValueId id =
      state.graph.add_argument({.source = source, .example = value->weak(), .meta = symbol});
  if (number.kind() == Value::Kind::integer)
    return state.trace.make<NumberVariable>(symbol, id, source, value);
  // A boolean is read as 0 or 1.
  const Value is_set = symbol != 0;
  const ValueId test =
      state.graph.add_top_node({.target = std::string(target_of(Arithmetic::ne)),
                                .arguments = {Operand::of_value(id), constant_operand(0)},
                                .modes = state.guards.frame.modes},
                               is_set);
  return state.trace.make<NumberVariable>(is_set, test, source, value);
}

Var float_argument(TraceState& state, const HostValue& value, double hint, const Source& source) {
  // The bounds keep NaN and the infinities out.
  constexpr double kMost = std::numeric_limits<double>::max();
  const SymFloat symbol = state.env->float_symbol({}, {-kMost, kMost, hint, source});
  state.guards.floats.push_back(source);
  const ValueId tensor = state.graph.add_argument({.source = source,
                                                   .example = value->weak(),
                                                   .meta = Tensor(Layout(), DType::float64),
                                                   .as_tensor = true});
  const ValueId id = state.graph.add_top_node({.target = "aten._local_scalar_dense.default",
                                               .arguments = {Operand::of_value(tensor)},
                                               .modes = state.guards.frame.modes},
                                              symbol);
  return state.trace.make<NumberVariable>(symbol, id, source, value);
}

}  // namespace

Var make_number(Trace& trace, const Value& number, ValueId id) {
  return is_symbolic(number) ? trace.make<NumberVariable>(number, id) : trace.constant(number);
}

Var build_number(Trace& trace, const HostValue& value, const Source& source) {
  TraceState& state = state_of(trace);
  const Value number = value->scalar();
  if (!becomes_symbol(state, *value, number, source)) {
    if (value->kind() == HostKind::symbolic_number) return build_unknown(trace, value, source);
    return build_literal(trace, value, source);
  }
  trace.guard(source, Check::type);
  if (number.kind() == Value::Kind::floating) {
    return float_argument(state, value, number.as_float().concrete().value_or(0), source);
  }
  return integer_argument(state, value, number, source);
}

}  // namespace symshape::frontend
