// The two ways into a graph: from the types of its inputs, and from a host's values.

#include <fmt/format.h>

#include <symshape/onnx.hpp>
#include <symshape/stack.hpp>

#include "graph/infer/evaluator.hpp"
#include "graph/infer/exporter_guards.hpp"
#include "tensor/promises.hpp"

namespace symshape::graph {
namespace {

/// A shorter graph seldom repeats enough calls to pay for keeping their results.
constexpr std::size_t kNodesWorthRemembering = 64;

void refuse_missing(const std::vector<std::string>& operators) {
  if (operators.empty()) return;
  throw Error(ErrorKind::unsupported,
              operators.size() == 1 ? "no rule for the operator " + operators[0]
                                    : fmt::format("no rule for {} operators: {}", operators.size(),
                                                  fmt::join(operators, ", ")));
}

/// Whether `tensor` is an example of a `vmap` that the graph itself began and has ended.
bool is_of_own_vmap(const Context& context, const Tensor& tensor) {
  return tensor.wrapper() != nullptr && tensor.wrapper()->level > current_level(context);
}

/// Such an example for the whole `batch` of the running level, which never lay in one tensor.
Tensor all_examples(const Context& context, const Tensor& example, SymInt batch) {
  const Tensor* inner = &example;
  while (is_of_own_vmap(context, *inner)) inner = &inner->wrapper()->inner;
  if (inner->wrapper() == nullptr) return example;
  Dims sizes = example.sizes();
  sizes.insert_at(0, batch);
  const Tensor all(dense_layout(sizes), example.dtype(), example.device());
  detail::withdraw_promise(all);
  return all;
}

}  // namespace

void Evaluator::declare_symbols() {
  std::size_t replaced = 0;
  for (const GraphSymbol& symbol : parts().symbols) {
    const bool hinted = !symbol.hint.is_none();
    if (symbol.is_float) {
      env().float_symbol(symbol.name,
                         {.hint = hinted ? symbol.hint.as_float().concrete() : std::nullopt,
                          .source = symbol.source});
      continue;
    }
    Bounds bounds = symbol.bounds;
    std::optional<std::int64_t> hint = hinted ? symbol.hint.as_int().concrete() : std::nullopt;
    for (const SymbolBounds& given : options_.bounds) {
      if (given.symbol != symbol.name) continue;
      bounds = given.bounds;
      ++replaced;
    }
    for (const SymbolValue& given : options_.hints) {
      if (given.name != symbol.name || !std::holds_alternative<std::int64_t>(given.value)) continue;
      hint = std::get<std::int64_t>(given.value);
      ++replaced;
    }
    env().input(symbol.name,
                {.min = bounds.min, .max = bounds.max, .hint = hint, .source = symbol.source});
  }
  if (replaced != options_.bounds.size() + options_.hints.size()) {
    throw Error(ErrorKind::invalid_argument,
                "bounds or a hint were given for what is no input symbol");
  }
  stated_.adopt(parts().symbols);
}

void Evaluator::make_from_type(ValueId id) {
  const ValueInfo& info = parts().values[id];
  if (!info.type && info.kind != Value::Kind::none) {
    throw Error(ErrorKind::invalid_argument, "`" + info.name + "` has no type to infer from");
  }
  store(Operand::of_value(id), info.type ? stated_.make(info) : Value());
}

void Evaluator::make_constants() {
  for (std::size_t i = 0; i < parts().constants.size(); ++i) {
    if (!values_[parts().constants[i]].is_none()) continue;
    if (const Tensor& shared = data_.shared_constants[i]; shared.defined()) {
      values_[parts().constants[i]] = shared;
    } else {
      make_from_type(parts().constants[i]);
    }
  }
}

void Evaluator::make_inputs() {
  if (!options_.keep_going) refuse_missing(data_.missing_operators);
  declare_symbols();
  for (const Operand& input : parts().body.inputs) {
    for_each_value(input, [&](ValueId id) { make_from_type(id); });
  }
  make_constants();
}

void Evaluator::infer() {
  ShapeEnv::Transaction transaction(env());
  Modes modes = context_.modes();
  modes.grad = false;
  const Context::ModeScope scope(context_, modes);

  make_inputs();
  if (options_.vmap) {
    run_batched();
  } else {
    if (parts().body.nodes.size() >= kNodesWorthRemembering) {
      repeated_calls_ = std::make_unique<detail::RepeatedCalls>(context_);
    }
    run_nodes(parts().body);
    repeated_calls_.reset();
  }
  if (!assumed_.empty()) {
    const ShapeEnv::Origin origin(env(), "the exporter, whose metadata was used");
    for (const Guard& guard : read_exporter_guards(*this).guards) env().check(guard.condition);
  }
  transaction.commit();
}

void Evaluator::run_batched() {
  if (is_onnx(graph_))
    throw Error(ErrorKind::unsupported, "ONNX's operators cannot run under vmap");
  if (options_.keep_going) {
    throw Error(ErrorKind::unsupported, "stored metadata does not say what vmap batches");
  }
  const Region& body = parts().body;
  const SymInt batch = env().symbol("batch", {.min = 2, .hint = 2});
  const VmapScope vmap(context_, batch, Randomness::different);
  for (std::size_t i = 0; i < body.inputs.size(); ++i) {
    if (parts().input_ports[i].role != Role::user) continue;
    for_each_value(body.inputs[i], [&](ValueId id) {
      if (!values_[id].is_tensor()) return;
      const Tensor example = values_[id].as_tensor();
      Layout layout = example.layout();
      layout.insert(0, batch, storage_extent(layout));
      values_[id] = vmap.wrap(Tensor(layout, example.dtype(), example.device()), 0);
    });
  }
  run_nodes(body);

  std::vector<bool> is_output(values_.size());
  for (const Operand& output : body.outputs) {
    for_each_value(output, [&](ValueId id) { is_output[id] = true; });
  }
  for (ValueId id = 0; id < std::ssize(values_); ++id) {
    batched_.push_back(map_tensors(value(id), [&](const Tensor& example) {
      if (is_of_own_vmap(context_, example)) return all_examples(context_, example, batch);
      return is_output[id] || example.wrapper() != nullptr ? vmap.unwrap(example, 0) : example;
    }));
  }
}

void Evaluator::check_input(ValueId id) {
  const ValueInfo& info = parts().values[id];
  if (!info.type) return;
  const Value& given = values_[id];
  const bool is_tensor = info.kind == Value::Kind::tensor;
  if (is_tensor && info.type->kind == TensorKind::unranked && given.is_tensor() &&
      given.as_tensor().dtype() == info.type->dtype)
    return;
  bool fits = !is_tensor ? given.is_number()
                         : given.is_tensor() && given.as_tensor().dtype() == info.type->dtype &&
                               given.as_tensor().sizes().size() == info.type->sizes.size();
  for_each_place(info, [&](const TypePlace& place) {
    const Formula& formula = place.formula;
    if (!fits || !(place.is_size() || given.kind() == Value::Kind::integer) ||
        formula.is_unknown() || !stated_.knows_symbols_of(formula.text())) {
      return;
    }
    const SymInt wanted =
        formula.number() ? *formula.number() : stated_.number(formula.text()).as_int();
    fits =
        env().try_check(wanted == (is_tensor ? given.as_tensor().size(place.dim) : given.as_int()));
  });
  if (!fits) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} does not fit the type of the input `{}`", given.str(), info.name));
  }
}

Values Evaluator::evaluate(const Values& inputs) {
  const Region& body = parts().body;
  refuse_missing(data_.missing_operators);
  if (inputs.size() != body.inputs.size()) {
    throw Error(ErrorKind::invalid_argument, fmt::format("the graph takes {} inputs, not {}",
                                                         body.inputs.size(), inputs.size()));
  }
  ShapeEnv::Transaction transaction(env());
  learns_ = true;
  for (std::size_t i = 0; i < inputs.size(); ++i) store(body.inputs[i], inputs[i]);
  for (const ValueId id : defined_) check_input(id);
  make_constants();
  learns_ = data_.has_formulas;
  run_nodes(body);
  Values outputs;
  for (const Operand& output : body.outputs) outputs.push_back(fetch(output));
  transaction.commit();
  return outputs;
}

}  // namespace symshape::graph
