#include "frontend/evaluate.hpp"

#include <algorithm>
#include <symshape/custom_function.hpp>

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

Values read(const std::vector<Operand>& operands, const Bindings& values);

Value read(const Operand& operand, const Bindings& values) {
  switch (operand.kind) {
    case Operand::Kind::value:
      return values.at(operand.id);
    case Operand::Kind::constant:
      return operand.constant;
    case Operand::Kind::list:
    case Operand::Kind::tuple:
      return read(operand.items, values);
    default:
      throw Error(ErrorKind::unsupported, "only the host can evaluate its own constants");
  }
}

Values read(const std::vector<Operand>& operands, const Bindings& values) {
  Values items;
  for (const Operand& operand : operands) items.push_back(read(operand, values));
  return items;
}

/// A node follows the running modes, unless the trace had changed them from those at `entry`.
Values run(Context& context, const Block& block, const Modes& entry, const Values& inputs,
           Bindings& values) {
  for (std::size_t i = 0; i < block.parameters.size(); ++i)
    values[block.parameters[i]] = inputs.at(i);
  for (const Node& node : block.nodes) {
    const Context::ModeScope modes(context, node.modes == entry ? context.modes() : node.modes);
    values[node.id] = evaluate(context, node, values);
  }
  return read(block.outputs, values);
}

BatchDims numbers_named(const Node& node, std::string_view name) {
  BatchDims numbers;
  for (const auto& [key, operand] : node.named) {
    if (key != name) continue;
    for (const Operand& item : operand.items) {
      numbers.push_back(item.constant.is_none() ? std::nullopt : item.constant.as_int().concrete());
    }
  }
  return numbers;
}

/// An autograd function's node as the transforms see it. What backward reads of forward is one of
/// its inputs or outputs; other values become hidden outputs.
class CustomCall {
 public:
  CustomCall(Node node, const Bindings& values) : node_(std::move(node)) {
    const Block& forward = node_.blocks[0];
    for (const Operand& output : forward.outputs) outputs_.push_back(output.id);
    for (const Block& block : node_.blocks) {
      for (const ValueId id : block.captures) {
        const bool computed = std::any_of(forward.nodes.begin(), forward.nodes.end(),
                                          [&](const Node& n) { return n.id == id; });
        if (computed && !place(outputs_, id)) outputs_.push_back(id);
        if (computed || place(forward.parameters, id)) {
          saved_.push_back(id);
        } else {
          outer_[id] = values.at(id);
        }
      }
    }
  }

  std::size_t result_count() const { return node_.blocks[0].outputs.size(); }
  bool has_rule() const { return node_.blocks.size() > 2 && outputs_.size() == result_count(); }

  Values forward(Context& context, const Values& inputs) const {
    Bindings values = outer_;
    Modes entry = node_.modes;
    entry.grad = false;
    run(context, node_.blocks[0], entry, inputs, values);
    Values outputs;
    for (const ValueId id : outputs_) outputs.push_back(values.at(id));
    return outputs;
  }

  void set_up(FunctionContext& saved, const Values& inputs, const Values& outputs) const {
    for (const ValueId id : saved_) {
      const std::optional<std::size_t> input = place(node_.blocks[0].parameters, id);
      const Value& value = input ? inputs[*input] : outputs[place(outputs_, id).value_or(0)];
      if (value.is_tensor()) saved.saved_for_backward.push_back(value.as_tensor());
      saved.attributes.push_back({"", value.is_tensor() ? Value() : value});
    }
    for (const auto index : numbers_named(node_, "dirty"))
      saved.dirty.push_back(inputs[index.value_or(0)].as_tensor());
    for (const auto index : numbers_named(node_, "non_differentiable")) {
      saved.non_differentiable.push_back(outputs[index.value_or(0)].as_tensor());
    }
    for (std::size_t i = result_count(); i < outputs.size(); ++i) {
      if (outputs[i].is_tensor()) saved.non_differentiable.push_back(outputs[i].as_tensor());
    }
  }

  Values backward(Context& context, const FunctionContext& saved, const Values& gradients) const {
    Bindings values = outer_;
    std::size_t tensors = 0;
    for (std::size_t i = 0; i < saved_.size(); ++i) {
      const Value& number = saved.attributes.at(i).value;
      values[saved_[i]] = number.is_none() ? Value(saved.saved_for_backward.at(tensors++)) : number;
    }
    return run(context, node_.blocks[1], node_.modes, gradients, values);
  }

  BatchedOutputs batch(Context& context, const BatchInfo& info, const Values& inputs) const {
    if (info.in_dims != numbers_named(node_, "in_dims")) {
      throw Error(ErrorKind::unsupported,
                  "the vmap rule of " + node_.target + " was traced for other dimensions");
    }
    Bindings values = outer_;
    return {run(context, node_.blocks[2], node_.modes, inputs, values),
            numbers_named(node_, "out_dims")};
  }

 private:
  static std::optional<std::size_t> place(const std::vector<ValueId>& ids, ValueId id) {
    const auto found = std::find(ids.begin(), ids.end(), id);
    return found == ids.end() ? std::nullopt : std::optional<std::size_t>(found - ids.begin());
  }

  Node node_;
  Bindings outer_;
  std::vector<ValueId> outputs_;
  std::vector<ValueId> saved_;
};

Value apply_node(Context& context, const Node& node, const Values& inputs, const Bindings& values) {
  const auto call = std::make_shared<const CustomCall>(node, values);
  CustomFunction function{.name = node.target, .generate_vmap_rule = !call->has_rule()};
  function.forward = [call](Context& c, FunctionContext&, const Values& in) {
    return call->forward(c, in);
  };
  function.setup_context = [call](Context&, FunctionContext& saved, const Values& in,
                                  const Values& out) { call->set_up(saved, in, out); };
  function.backward = [call](Context& c, FunctionContext& saved, const Values& in) {
    return call->backward(c, saved, in);
  };
  if (call->has_rule()) {
    function.vmap = [call](Context& c, const BatchInfo& info, const Values& in) {
      return call->batch(c, info, in);
    };
  }
  Values outputs = apply_function(context, function, inputs);
  outputs.resize(call->result_count());
  return outputs;
}

GradOptions grad_options(const Node& node) {
  GradOptions options{.argnums = {}};
  for (const auto number : numbers_named(node, "argnums"))
    options.argnums.push_back(number.value_or(0));
  options.auxiliary = node.blocks[0].outputs.size() - 1;
  return options;
}

VmapOptions vmap_options(const Node& node) {
  VmapOptions options{numbers_named(node, "in_dims"), numbers_named(node, "out_dims")};
  for (const auto& [key, operand] : node.named) {
    if (key == "randomness")
      options.randomness = parse_randomness(operand.constant.as_string()).value();
  }
  return options;
}

Value transform_node(Context& context, const Node& node, const Values& inputs,
                     const Bindings& values) {
  const bool is_grad = node.target == "grad";
  if (!is_grad && node.target != "vmap")
    throw Error(ErrorKind::unsupported, "only the host can evaluate " + in_backticks(node.target));
  const Function body = [&](Context& inner, const Values& wrapped) {
    Bindings local = values;
    return run(inner, node.blocks[0], node.modes, wrapped, local);
  };
  const Values outputs =
      (is_grad ? grad(body, grad_options(node)) : vmap(body, vmap_options(node)))(context, inputs);
  return node.meta.is_list() ? Value(outputs) : outputs.at(0);
}

}  // namespace

Value evaluate(Context& context, const Node& node, const Bindings& values) {
  const Values arguments = read(node.arguments, values);
  switch (node.kind) {
    case Node::Kind::op: {
      std::vector<NamedValue> named;
      for (const auto& [name, operand] : node.named) named.push_back({name, read(operand, values)});
      return context.call(node.target, arguments, named);
    }
    case Node::Kind::arithmetic:
      return compute(context.env(), parse_arithmetic(node.target).value(), arguments);
    case Node::Kind::getitem:
      return arguments[0].as_list()[context.env().guard(arguments[1].as_int())];
    case Node::Kind::getattr:
      return context.call(property_operator(node.target), arguments);
    case Node::Kind::autograd_function:
      return apply_node(context, node, arguments, values);
    case Node::Kind::higher_order:
      return transform_node(context, node, arguments, values);
    default:
      throw Error(ErrorKind::unsupported,
                  "only the host can evaluate " + in_backticks(node.target));
  }
}

Values evaluate(Context& context, const Compiled& compiled, const Values& arguments) {
  if (arguments.size() != compiled.arguments.size()) {
    throw Error(ErrorKind::invalid_argument,
                "the graph takes " + std::to_string(compiled.arguments.size()) +
                    " arguments, not " + std::to_string(arguments.size()));
  }
  Bindings values;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    values[compiled.arguments[i].id] = arguments[i];
  for (const GraphConstant& constant : compiled.constants) values[constant.id] = constant.meta;
  const Modes entry = context.modes();
  return run(context, compiled.graph, entry, {}, values);
}

}  // namespace symshape::frontend
