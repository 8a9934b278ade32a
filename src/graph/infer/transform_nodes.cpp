#include "graph/infer/transform_nodes.hpp"

#include <algorithm>
#include <symshape/custom_function.hpp>
#include <symshape/graph/nodes.hpp>
#include <symshape/transforms.hpp>

namespace symshape::graph {
namespace {

Value constant_named(const Node& node, std::string_view name) {
  for (const auto& [key, operand] : node.named) {
    if (key == name) return operand.constant;
  }
  return {};
}

BatchDims numbers_named(const Node& node, std::string_view name) {
  BatchDims numbers;
  const Value items = constant_named(node, name);
  if (items.is_none()) return numbers;
  for (const Value& item : items.as_list()) {
    numbers.push_back(item.is_none() ? std::nullopt : item.as_int().concrete());
  }
  return numbers;
}

Tensors tensors_named(const Node& node, std::string_view name, const Values& among) {
  Tensors tensors;
  for (const std::optional<std::int64_t> place : numbers_named(node, name)) {
    if (!place || *place < 0 || *place >= std::ssize(among)) {
      throw Error(ErrorKind::invalid_argument, "`" + std::string(name) + "` is out of range");
    }
    tensors.push_back(among[*place].as_tensor());
  }
  return tensors;
}

std::optional<std::size_t> place_among(const OperandList& operands, ValueId id) {
  const auto found = std::find_if(operands.begin(), operands.end(),
                                  [&](const Operand& operand) { return operand.id == id; });
  if (found == operands.end()) return std::nullopt;
  return static_cast<std::size_t>(found - operands.begin());
}

/// A custom function's node as the transforms see it. What backward reads of forward is one of its
/// inputs or outputs; other values become hidden outputs. It outlives the evaluator that met it.
class CustomCall {
 public:
  CustomCall(Evaluator& outer, const Node& node)
      : graph_(outer.graph()),
        node_(node),
        stated_(outer.stated()),
        outputs_(node.regions[0].outputs) {
    const Region& forward = node.regions[0];
    for (const Region& region : node.regions) {
      for (const ValueId id : captures(region)) {
        const bool is_input = place_among(forward.inputs, id).has_value();
        const Node* maker = graph_.definition(id);
        const bool computed = maker != nullptr && graph_.parent(*maker) == &node;
        if (computed && !place_among(outputs_, id)) outputs_.push_back(Operand::of_value(id));
        if (computed || is_input) {
          saved_.push_back(id);
        } else {
          outer_.emplace_back(id, outer.fetch(Operand::of_value(id)));
        }
      }
    }
  }

  std::size_t result_count() const { return node_.regions[0].outputs.size(); }
  bool has_rule() const { return node_.regions.size() > 2 && outputs_.size() == result_count(); }

  Values forward(Context& context, const Values& inputs) const {
    Evaluator evaluator = resumed(context);
    evaluator.run(node_.regions[0], inputs);
    stated_ = evaluator.stated();
    Values outputs;
    for (const Operand& output : outputs_) outputs.push_back(evaluator.fetch(output));
    return outputs;
  }

  void set_up(FunctionContext& saved, const Values& inputs, const Values& outputs) const {
    for (const ValueId id : saved_) {
      const std::optional<std::size_t> input = place_among(node_.regions[0].inputs, id);
      const Value& value = input ? inputs[*input] : outputs[place_among(outputs_, id).value_or(0)];
      if (value.is_tensor()) saved.saved_for_backward.push_back(value.as_tensor());
      saved.attributes.push_back({"", value.is_tensor() ? Value() : value});
    }
    saved.dirty = tensors_named(node_, "dirty", inputs);
    saved.non_differentiable = tensors_named(node_, "non_differentiable", outputs);
    for (std::size_t i = result_count(); i < outputs.size(); ++i) {
      if (outputs[i].is_tensor()) saved.non_differentiable.push_back(outputs[i].as_tensor());
    }
  }

  Values backward(Context& context, const FunctionContext& saved, const Values& gradients) const {
    Evaluator evaluator = resumed(context);
    std::size_t tensors = 0;
    for (std::size_t i = 0; i < saved_.size(); ++i) {
      const Value& number = saved.attributes.at(i).value;
      evaluator.store(Operand::of_value(saved_[i]),
                      number.is_none() ? Value(saved.saved_for_backward.at(tensors++)) : number);
    }
    return evaluator.run(node_.regions[1], Arguments(gradients).first(result_count()));
  }

  BatchedOutputs batch(Context& context, const BatchInfo& info, const Values& inputs) const {
    if (info.in_dims != numbers_named(node_, "in_dims")) {
      throw Error(ErrorKind::unsupported,
                  "its vmap rule was traced with other `in_dims` than these");
    }
    return {resumed(context).run(node_.regions[2], inputs), numbers_named(node_, "out_dims")};
  }

 private:
  Evaluator resumed(Context& context) const {
    Evaluator evaluator(context, graph_, {});
    evaluator.stated() = stated_;
    for (const auto& [id, value] : outer_) evaluator.store(Operand::of_value(id), value);
    return evaluator;
  }

  Graph graph_;
  const Node& node_;
  /// With the symbols that forward made, once it has run.
  mutable StatedValues stated_;
  std::vector<std::pair<ValueId, Value>> outer_;
  OperandList outputs_;
  std::vector<ValueId> saved_;
};

Values run_transformed(Evaluator& evaluator, const Node& node, Arguments arguments,
                       const std::function<Function(Function)>& transform) {
  const Function body = [&](Context&, const Values& in) {
    return evaluator.run(node.regions[0], in);
  };
  return transform(body)(evaluator.context(), Values(arguments.begin(), arguments.end()));
}

}  // namespace

Value run_custom_function(Evaluator& evaluator, const Node& node, Arguments arguments) {
  Context& context = evaluator.context();
  const Arguments inputs = arguments[1].as_list();
  if (context.stack().empty() && !context.modes().grad)
    return evaluator.run(node.regions[0], inputs);

  const auto call = std::make_shared<const CustomCall>(evaluator, node);
  CustomFunction function{.name = std::string(arguments[0].as_string()),
                          .generate_vmap_rule = !call->has_rule()};
  function.forward = [call](Context& c, FunctionContext&, const Values& in) {
    return call->forward(c, in);
  };
  function.setup_context = [call](Context&, FunctionContext& saved, const Values& in,
                                  const Values& out) { call->set_up(saved, in, out); };
  if (node.regions.size() > 1) {
    function.backward = [call](Context& c, FunctionContext& saved, const Values& in) {
      return call->backward(c, saved, in);
    };
  }
  if (call->has_rule()) {
    function.vmap = [call](Context& c, const BatchInfo& info, const Values& in) {
      return call->batch(c, info, in);
    };
  }
  Values outputs = apply_function(context, function, Values(inputs.begin(), inputs.end()));
  outputs.resize(call->result_count());
  return outputs;
}

Value run_grad(Evaluator& evaluator, const Node& node, Arguments arguments) {
  GradOptions options{.argnums = {}};
  for (const auto number : numbers_named(node, "argnums"))
    options.argnums.push_back(number.value_or(0));
  options.auxiliary = std::max<std::size_t>(node.regions[0].outputs.size(), 1) - 1;
  return run_transformed(evaluator, node, arguments,
                         [&](Function body) { return grad(std::move(body), options); });
}

Value run_vmap(Evaluator& evaluator, const Node& node, Arguments arguments) {
  VmapOptions options{numbers_named(node, "in_dims"), numbers_named(node, "out_dims")};
  if (const Value word = constant_named(node, "randomness"); !word.is_none()) {
    const std::optional<Randomness> randomness = parse_randomness(word.as_string());
    if (!randomness)
      throw Error(ErrorKind::invalid_argument, word.str() + " is no kind of randomness");
    options.randomness = *randomness;
  }
  return run_transformed(evaluator, node, arguments,
                         [&](Function body) { return vmap(std::move(body), options); });
}

}  // namespace symshape::graph
