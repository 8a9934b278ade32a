#include <algorithm>
#include <symshape/aten.hpp>
#include <symshape/graph/transformed.hpp>
#include <symshape/inspect.hpp>
#include <symshape/onnx.hpp>
#include <symshape/stack.hpp>

#include "graph/infer/evaluator.hpp"
#include "graph/record/recording_interpreter.hpp"
#include "transform/refuse.hpp"

namespace symshape {
namespace graph {
namespace {

using transform::raise;
using transform::refuse;

/// The values at one end of a graph, and what each is for.
struct Ends {
  Values values;
  std::vector<Port> ports;

  void add(Value value, Port port) {
    values.push_back(std::move(value));
    ports.push_back(std::move(port));
  }
};

class Rewriter {
 public:
  Rewriter(Context& context, const Graph& graph, const GraphTransforms& transforms)
      : context_(context),
        old_(graph.parts()),
        transforms_(transforms),
        evaluator_(context, graph, {}) {}

  GraphParts run() {
    make_inputs();
    const auto recorder = std::make_shared<RecordingInterpreter>(context_);
    {
      const InterpreterScope recording(context_, recorder);
      if (transforms_.vmap) {
        run_batched();
      } else {
        run_example(inputs_.values);
      }
    }
    // The constants were inputs only so that the transforms would follow them.
    const auto constants = inputs_.values.begin() + std::ssize(old_.body.inputs);
    inputs_.values.erase(constants, constants + std::ssize(old_.constants));
    if (cotangent_.defined()) inputs_.add(cotangent_, {});
    GraphParts parts =
        std::move(recorder->draft)
            .finish_parts(inputs_.values, RecordingInterpreter::live(context_, outputs_.values));
    describe(parts);
    return parts;
  }

 private:
  void make_inputs() {
    evaluator_.make_inputs();
    inputs_.ports = old_.input_ports;
    for (const Operand& input : old_.body.inputs) inputs_.values.push_back(evaluator_.fetch(input));
    for (const ValueId id : old_.constants) inputs_.values.push_back(evaluator_.present_value(id));
    for (std::size_t n = 0; n < inputs_.values.size(); ++n) {
      if (!inputs_.values[n].is_tensor()) continue;
      const Tensor& input = inputs_.values[n].as_tensor();
      if (is_role(n, Role::weight) && input.requires_grad()) parameters_.push_back(n);
      input.set(TensorFlag::requires_grad, false);
    }
    if (transforms_.grad && parameters_.empty()) {
      refuse("the graph has no parameter to differentiate by: no weight requires grad");
    }
  }

  bool is_role(std::size_t input, Role role) const {
    return input < old_.input_ports.size() && old_.input_ports[input].role == role;
  }

  std::string owner_of(std::size_t input) const {
    const Port& port = old_.input_ports[input];
    const Operand& operand = old_.body.inputs[input];
    return port.owner.empty() && operand.id >= 0 ? old_.values[operand.id].name : port.owner;
  }

  Values run_body(const Values& inputs) {
    const std::size_t count = old_.body.inputs.size();
    for (std::size_t n = 0; n < old_.constants.size(); ++n) {
      evaluator_.store(Operand::of_value(old_.constants[n]), inputs[count + n]);
    }
    return evaluator_.run(old_.body, Arguments(inputs).first(count));
  }

  /// The outputs, and with `functionalize` then the new contents of the inputs. It sets the ports.
  Values run_forward(const Values& inputs) {
    outputs_.ports = old_.output_ports;
    if (!transforms_.functionalize) return run_body(inputs);
    FunctionalResult result = call_functional(
        context_, [&](Context&, const Values& in) { return run_body(in); }, inputs);
    for (const InputChange& change : result.changes) {
      const auto is_changed = [&](const Value& in) {
        return in.is_tensor() && in.as_tensor() == change.input;
      };
      const std::size_t n = std::ranges::find_if(inputs, is_changed) - inputs.begin();
      if (n >= old_.input_ports.size() || change.layout) {
        raise(ErrorKind::unsupported, "no output can say how the graph changes {}", {change.input});
      }
      result.outputs.emplace_back(change.contents);
      outputs_.ports.push_back({Role::mutation, owner_of(n)});
    }
    return std::move(result.outputs);
  }

  const Tensor& first_output(const Values& outputs) const {
    const std::size_t n =
        std::ranges::find(old_.output_ports, Role::user, &Port::role) - old_.output_ports.begin();
    if (n == old_.output_ports.size() || !outputs[n].is_tensor() ||
        !is_inexact(outputs[n].as_tensor().dtype())) {
      refuse("the first output must be a floating tensor to have a gradient");
    }
    return outputs[n].as_tensor();
  }

  Tensor cotangent_for(const Tensor& output) {
    if (output.rank() == 0)
      return aten::ones(context_, Dims(), output.dtype(), {}, output.device());
    for (const SymInt size : output.sizes()) {
      const std::string text = size.str();
      for (const std::string_view name : symbols_in(text)) {
        if (std::ranges::count(old_.symbols, name, &GraphSymbol::name) > 0) continue;
        raise(ErrorKind::unsupported,
              "no input can take the gradient of {}, whose sizes depend on data", {output});
      }
    }
    Dims sizes = output.sizes();
    if (vmap_ != nullptr) sizes.insert_at(0, batch_size_);
    cotangent_ = Tensor(dense_layout(sizes), output.dtype(), output.device());
    return vmap_ != nullptr ? vmap_->wrap(cotangent_, 0) : cotangent_;
  }

  void run_example(const Values& inputs) {
    if (!transforms_.grad) {
      outputs_.values = run_forward(inputs);
      return;
    }
    const Function forward = [&](Context&, const Values& in) {
      const Values outputs = run_forward(in);
      return Values{first_output(outputs), outputs};
    };
    const VjpResult result = vjp(context_, forward, inputs, {parameters_, 1});
    const Arguments outputs = result.outputs[1].as_list();
    outputs_.values.assign(outputs.begin(), outputs.end());
    const Values gradients =
        result.pullback(context_, {cotangent_for(result.outputs[0].as_tensor())});
    for (std::size_t n = 0; n < gradients.size(); ++n) {
      outputs_.add(gradients[n], {Role::gradient, owner_of(parameters_[n])});
    }
  }

  void run_batched() {
    while (context_.env().find_symbol(batch_name_)) batch_name_ += '_';
    batch_size_ = context_.env().symbol(batch_name_, {.min = 1, .hint = kBatchHint});
    const VmapScope vmap(context_, batch_size_, Randomness::different);
    vmap_ = &vmap;
    Values examples = inputs_.values;
    std::vector<std::string> batched_owners;
    for (std::size_t n = 0; n < examples.size(); ++n) {
      if (!is_role(n, Role::user) || !examples[n].is_tensor()) continue;
      const Tensor example = examples[n].as_tensor();
      Layout layout = example.layout();
      layout.insert(0, batch_size_, storage_extent(layout));
      inputs_.values[n] = Tensor(std::move(layout), example.dtype(), example.device());
      examples[n] = vmap.wrap(inputs_.values[n].as_tensor(), 0);
      batched_owners.push_back(owner_of(n));
    }
    if (batched_owners.empty()) refuse("the graph has no tensor of the user's to map over");
    run_example(examples);
    for (std::size_t n = 0; n < outputs_.values.size(); ++n) {
      const Port& port = outputs_.ports[n];
      const bool is_shared =
          port.role == Role::token ||
          (port.role == Role::mutation && std::ranges::count(batched_owners, port.owner) == 0);
      outputs_.values[n] = map_tensors(outputs_.values[n], [&](const Tensor& example) {
        if (!is_shared) return vmap.unwrap(example, 0);
        if (example.wrapper() == nullptr) return example;
        refuse("vmap: the graph would write a value for each example into `{}`, which they share",
               {port.owner});
      });
    }
    vmap_ = nullptr;
  }

  void describe(GraphParts& parts) const {
    for (std::size_t n = 0; n < old_.body.inputs.size(); ++n) {
      const ValueId before = old_.body.inputs[n].id;
      if (before < 0 || parts.body.inputs[n].id < 0) continue;
      ValueInfo& input = parts.values[parts.body.inputs[n].id];
      input.name = old_.values[before].name;
      if (input.type && old_.values[before].type) {
        input.type->requires_grad = old_.values[before].type->requires_grad;
      }
    }
    if (cotangent_.defined()) parts.values[parts.body.inputs.back().id].name = "cotangent";
    parts.input_ports = inputs_.ports;
    parts.output_ports = outputs_.ports;
    parts.symbols = old_.symbols;
    if (transforms_.vmap) {
      // They are read from other dimensions now.
      for (GraphSymbol& symbol : parts.symbols) symbol.source = {};
      parts.symbols.push_back({.name = batch_name_, .bounds = {.min = 1}, .hint = kBatchHint});
    }
    parts.traced_guards = old_.traced_guards;
    parts.guards_recorded = old_.guards_recorded;
    for (const Guard& guard : context_.env().guards()) {
      parts.traced_guards.push_back({guard.text, guard.text});
    }
  }

  static constexpr std::int64_t kBatchHint = 2;

  Context& context_;
  const GraphParts& old_;
  GraphTransforms transforms_;
  Evaluator evaluator_;
  Ends inputs_;
  Ends outputs_;
  std::vector<std::size_t> parameters_;
  Tensor cotangent_;
  const VmapScope* vmap_ = nullptr;
  std::string batch_name_ = "batch";
  SymInt batch_size_;
};

}  // namespace
}  // namespace graph

Graph transformed(Context& context, const Graph& graph, const GraphTransforms& transforms) {
  if (is_onnx(graph)) throw Error(ErrorKind::unsupported, "ONNX's operators cannot be transformed");
  const ShapeEnv::Transaction undone(context.env());
  const ClearedStack alone(context);
  const Context::ModeScope modes(context, {});
  return graph::Data::of_bound(
      without_dead_nodes(graph::Rewriter(context, graph, transforms).run()), context.registry());
}

}  // namespace symshape
