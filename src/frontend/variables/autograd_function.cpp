#include <algorithm>

#include "frontend/variables/autograd_context.hpp"

#include "frontend/variables/type.hpp"

namespace symshape::frontend {
namespace {

bool is_plain_tensor(Var value) { return value->kind() == HostKind::tensor; }
Tensor meta_of(Var value) { return value->meta().as_tensor(); }
Vars results_of(Var result) {
  return result->kind() == HostKind::tuple ? result->items() : Vars{result};
}

bool wants_gradient(Trace& trace, Var value) {
  Vars parts;
  switch (value->kind()) {
    case HostKind::tensor:
      return requires_grad_at_any_level(meta_of(value));
    case HostKind::module:
      return value->attribute("training")->truth();
    case HostKind::list:
    case HostKind::tuple:
      parts = value->items();
      break;
    case HostKind::dict:
      parts = value->call_method("values", {})->items();
      break;
    default:
      return false;
  }
  const Descent descent(trace, value->source());
  return std::any_of(parts.begin(), parts.end(),
                     [&](Var part) { return wants_gradient(trace, part); });
}

/// The places among `all` of the `marked` variables.
Values places(const Vars& marked, const Vars& all) {
  Values found;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (std::any_of(marked.begin(), marked.end(), [&](Var one) { return &*one == &*all[i]; })) {
      found.emplace_back(i);
    }
  }
  return found;
}

bool has_level(const std::vector<LevelState>& levels, std::string_view kind) {
  return std::any_of(levels.begin(), levels.end(),
                     [&](const LevelState& level) { return level.kind == kind; });
}

/// One call of `apply`.
class Application {
 public:
  Application(Trace& trace, Var function, Vars inputs)
      : trace_(trace),
        state_(state_of(trace)),
        function_(function),
        inputs_(std::move(inputs)),
        levels_(stack_state(state_.context)),
        traces_transform_(!levels_.empty()) {
    const std::vector<LevelState>& outer = state_.guards.frame.transforms;
    levels_.insert(levels_.begin(), outer.begin(), outer.end());
  }

  Var run() {
    const std::string name = function_->example()->name();
    if (!levels_.empty() && !defines("setup_context")) {
      throw Error(ErrorKind::invalid_argument,
                  name + " needs `setup_context` to run under a transform");
    }
    // Inlining would differentiate forward, where eager uses the class's `jvp` or fails.
    if (under("jvp")) fail(BreakReason::custom_derivative, "it is called under `jvp`");
    const bool has_rule = under("vmap") && defines("vmap");
    // The batches of an outer `vmap` are not traced, so only the host can run the rule on them.
    const bool is_listed =
        function_->example()->has(HostTrait::allow_listed) || (has_rule && under_outer("vmap"));
    differentiated_ = state_.context.modes().grad && wants_gradient(trace_, trace_.tuple(inputs_));
    const bool opaque = is_listed || (state_.options().host_applies && !traces_transform_ &&
                                      (differentiated_ || !levels_.empty()));
    if (!differentiated_ && !opaque && !has_rule) return inline_forward();
    if (!is_listed && differentiated_ && (defines("vjp") || defines("jvp"))) {
      fail(BreakReason::custom_derivative, "it has its own `vjp` or `jvp`");
    }

    node_ = {.target = std::string(kApplyTarget),
             .arguments = {constant_operand(name), {.kind = Operand::Kind::list}},
             .modes = state_.context.modes(),
             .callee = function_->example()};
    const std::size_t reads_of_writes = state_.reads_of_writes;
    trace_forward();
    if (opaque && (state_.has_unwatched_effects || state_.reads_of_writes != reads_of_writes))
      fail(BreakReason::side_effect, "its `forward` would run before writes that it may read");
    if (opaque) return add_opaque();
    trace_backward();
    if (has_rule) trace_rule();
    const Value meta = traces_transform_ ? through_transforms() : plain_results();
    const Vars made = state_.add_node(std::move(node_), meta)->items();
    auto next = made.begin();
    Vars results = results_of(result_);
    for (Var& result : results) {
      if (is_plain_tensor(result)) result = *next++;
    }
    return result_->kind() == HostKind::tuple ? trace_.tuple(std::move(results)) : results[0];
  }

 private:
  [[noreturn]] void fail(BreakReason reason, const std::string& why) const {
    throw Break(reason, function_->source(),
                function_->example()->name() + " cannot be traced: " + why);
  }

  /// A host hides the placeholders of the base class from this step.
  bool defines(std::string_view name) const {
    return state_.exists(state_.known_class(function_->example()).source.attribute(name));
  }

  bool under(std::string_view kind) const { return has_level(levels_, kind); }

  bool under_outer(std::string_view kind) const {
    return has_level(state_.guards.frame.transforms, kind);
  }

  ContextVariable& saved() const { return static_cast<ContextVariable&>(*context_); }

  Var forward(Vars inputs) {
    std::vector<bool> needs;
    for (const Var input : inputs_)
      needs.push_back(is_plain_tensor(input) && requires_grad_at_any_level(meta_of(input)));
    context_ = trace_.make<ContextVariable>(needs);
    Modes modes = state_.context.modes();
    modes.grad = false;
    const Context::ModeScope no_grad(state_.context, modes);
    if (!defines("setup_context")) {
      inputs.insert(inputs.begin(), context_);
      return function_->call_method("forward", {inputs});
    }
    const Var result = function_->call_method("forward", {inputs});
    function_->call_method("setup_context", {{context_, trace_.tuple(inputs), result}});
    return result;
  }

  /// A result that is an input, or that has a history, comes back as an alias without one.
  Var inline_forward() {
    const Var result = forward(inputs_);
    Vars results = results_of(result);
    bool has_alias = false;
    for (Var& each : results) {
      if (!is_plain_tensor(each) || !places(saved().dirty(), {each}).empty()) continue;
      if (places(inputs_, {each}).empty() && !meta_of(each).requires_grad()) continue;
      each = trace_.call("aten.detach.default", {{each}});
      has_alias = true;
    }
    if (!has_alias) return result;
    return result->kind() == HostKind::tuple ? trace_.tuple(std::move(results)) : results[0];
  }

  void trace_forward() {
    TraceGraph::Subgraph subgraph(state_.graph);
    Vars inputs = inputs_;
    for (Var& input : inputs) {
      if (!is_plain_tensor(input)) continue;
      node_.arguments[1].items.push_back(input->operand());
      input = parameters_.emplace_back(
          make_tensor(trace_, meta_of(input), subgraph.add_parameter(input->meta())));
    }
    result_ = forward(inputs);
    std::vector<Operand> outputs;
    for (const Var result : results_of(result_)) {
      if (!is_plain_tensor(result) && !result->is_constant())
        fail(BreakReason::unsupported_result, "`forward` must give tensors and constants");
      if (is_plain_tensor(result)) outputs.push_back(outputs_.emplace_back(result)->operand());
    }
    node_.regions.push_back(subgraph.finish(std::move(outputs)));
    node_.named = {
        {"dirty", constant_operand(places(saved().dirty(), parameters_))},
        {"non_differentiable", constant_operand(places(saved().non_differentiable(), outputs_))}};
  }

  void trace_backward() {
    TraceGraph::Subgraph subgraph(state_.graph);
    std::vector<Operand> outputs(parameters_.size());
    Vars gradients{context_};
    for (const Var result : results_of(result_)) {
      if (!is_plain_tensor(result)) {
        gradients.push_back(trace_.constant(Value()));
        continue;
      }
      const Tensor like = meta_of(result);
      const Tensor meta(dense_layout(like.sizes()), like.dtype(), like.device());
      gradients.push_back(make_tensor(trace_, meta, subgraph.add_parameter(meta)));
    }
    if (differentiated_) {
      const Vars given = results_of(function_->call_method("backward", {gradients}));
      if (given.size() < inputs_.size())
        fail(BreakReason::raises, "`backward` gives too few gradients");
      auto next = outputs.begin();
      for (std::size_t i = 0; i < given.size(); ++i) {
        const bool expected = i < inputs_.size() && is_plain_tensor(inputs_[i]);
        if (given[i]->kind() != HostKind::none && !(expected && is_plain_tensor(given[i]))) {
          fail(BreakReason::raises, "gradient " + std::to_string(i) +
                                        " of `backward` is of no tensor, or is none itself");
        }
        if (expected) *next++ = given[i]->operand();
      }
    }
    node_.regions.push_back(subgraph.finish(std::move(outputs)));
  }

  /// Traces the class's `vmap` on the batches of the topmost level.
  void trace_rule() {
    const std::vector<LevelState> own = stack_state(state_.context);
    const auto top = std::find_if(own.rbegin(), own.rend(),
                                  [](const LevelState& level) { return level.kind == "vmap"; });
    if (top == own.rend()) return;
    TraceGraph::Subgraph subgraph(state_.graph);
    const ClearedStack plain(state_.context);
    const Var info = trace_.make<ObjectVariable>(HostKind::object, nullptr);
    info->set_attribute("randomness", trace_.constant(top->setting));
    Vars arguments;
    Vars dims;
    OperandList in_dims;
    for (const Var input : inputs_) {
      arguments.push_back(input);
      dims.push_back(trace_.constant(Value()));
      if (!is_plain_tensor(input)) continue;
      Tensor batch = meta_of(input);
      while (batch.wrapper() != nullptr && batch.wrapper()->level >= top->level) {
        if (batch.wrapper()->level == top->level)
          dims.back() = trace_.constant(batch.wrapper()->batch_dim);
        batch = Tensor(batch.wrapper()->inner);
      }
      const Tensor meta(batch.layout(), batch.dtype(), batch.device());
      meta.set(TensorFlag::requires_grad, requires_grad_at_any_level(batch));
      arguments.back() = make_tensor(trace_, meta, subgraph.add_parameter(meta));
      in_dims.push_back(dims.back()->operand());
      if (dims.back()->kind() != HostKind::none)
        info->set_attribute("batch_size", arguments.back()->call_method("size", {{dims.back()}}));
    }
    if (!info->has_attribute("batch_size")) return;
    arguments.insert(arguments.begin(), {info, trace_.tuple(dims)});
    const Vars answer = results_of(function_->call_method("vmap", {arguments}));
    if (answer.size() != 2)
      fail(BreakReason::raises, "`vmap` must give outputs and their dimensions");
    const Operand outputs = trace_.list(results_of(answer[0]))->operand();
    node_.named.push_back({"in_dims", Operand::of_list(std::move(in_dims))});
    node_.named.push_back(
        {"out_dims", Operand::of_list(trace_.list(results_of(answer[1]))->operand().items)});
    node_.regions.push_back(subgraph.finish(outputs.items));
  }

  Value through_transforms() const {
    try {
      return state_.graph.evaluate(state_.context, node_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::unsupported && error.kind() != ErrorKind::misuse) throw;
      fail(BreakReason::unsupported_op, error.what());
    }
  }

  Value plain_results() const {
    const bool tracked =
        differentiated_ && std::any_of(parameters_.begin(), parameters_.end(),
                                       [](Var input) { return meta_of(input).requires_grad(); });
    Tensors results;
    for (const Var output : outputs_) {
      const Tensor made = meta_of(output);
      const bool is_dirty = !places(saved().dirty(), {output}).empty();
      const Tensor& result = results.emplace_back(is_dirty ? made : made.view(made.layout()));
      const bool has_gradient = tracked && is_inexact(made.dtype()) &&
                                places(saved().non_differentiable(), {output}).empty();
      result.set(TensorFlag::requires_grad, has_gradient);
      result.set(TensorFlag::leaf, !has_gradient);
    }
    return results;
  }

  /// Forward was traced only for its meta values.
  Var add_opaque() {
    if (traces_transform_ || outputs_.size() != results_of(result_).size()) {
      fail(BreakReason::unsupported_op,
           "an opaque function must give tensors, outside traced transforms");
    }
    const Value results = plain_results();
    return trace_.call_host("apply", trace_.peek(function_->source().attribute("apply")), {inputs_},
                            result_->kind() == HostKind::tuple ? results : results.as_list()[0]);
  }

  Trace& trace_;
  TraceState& state_;
  Var function_;
  Vars inputs_;
  std::vector<LevelState> levels_;
  bool traces_transform_;
  bool differentiated_ = false;
  Node node_;
  Var context_;
  Var result_;
  Vars parameters_;
  Vars outputs_;
};

class AutogradFunction final : public TypeVariable {
 public:
  using TypeVariable::TypeVariable;

  /// A class may define its own `apply`, whose base the host traces as this method.
  Var find_attribute(std::string_view name) override {
    const bool is_built_in = name == "apply" && !class_defines(trace(), example(), name);
    return is_built_in ? make_deferred(trace(), self(), name) : TypeVariable::find_attribute(name);
  }

  Var call_method(std::string_view name, const CallArguments& arguments) override {
    if (name != "apply") return TypeVariable::call_method(name, arguments);
    if (!arguments.named.empty()) refuse("named arguments to `apply`");
    const Inlining inlining(trace(), source());
    return Application(trace(), self(), arguments.positional).run();
  }
};

}  // namespace

Var build_autograd_function(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::identity);
  return trace.make<AutogradFunction>(HostKind::autograd_function, source, value);
}

Var build_autograd_apply(Trace& trace, const HostValue&, const Source& source) {
  // A host may make a new bound method at each read, so its class stands for its identity.
  trace.guard(source, Check::type);
  return trace.wrap(source.attribute("__self__"))->attribute("apply");
}

}  // namespace symshape::frontend
