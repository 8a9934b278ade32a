#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

struct Traced {
  Block block;
  Tensors results;
  bool is_tuple = false;
};

/// Traces `function` as a block. Each tensor among `operands` is a parameter, as `enter` makes it.
Traced trace_block(Trace& trace, Var function, Vars operands,
                   const std::function<Tensor(const Tensor&)>& enter) {
  GraphBuilder::Subgraph subgraph(state_of(trace).graph);
  for (Var& operand : operands) {
    if (operand->kind() != HostKind::tensor) continue;
    const Tensor meta = enter(operand->meta().as_tensor());
    operand = make_tensor(trace, meta, subgraph.add_parameter(meta));
  }
  const Var result = function->call({operands});
  Traced traced{.is_tuple = result->kind() == HostKind::tuple};
  std::vector<Operand> outputs;
  for (const Var item : traced.is_tuple ? result->items() : Vars{result}) {
    if (item->kind() != HostKind::tensor)
      throw Break(BreakReason::unsupported_result, function->source(),
                  "a subgraph must give tensors");
    traced.results.push_back(item->meta().as_tensor());
    outputs.push_back(item->operand());
  }
  traced.block = subgraph.finish(std::move(outputs));
  return traced;
}

/// Called as `op(leading..., functions..., operands...)`. Each function is traced on the operands.
class HigherOrderVariable final : public Variable {
 public:
  using Variable::Variable;

  Var call(const CallArguments& arguments) override {
    if (!arguments.named.empty()) refuse("named arguments");
    Node node{.kind = Node::Kind::higher_order, .target = example()->name(), .callee = example()};
    Vars functions;
    Vars operands;
    for (const Var argument : arguments.positional) {
      const bool is_function = operands.empty() && (is_callable(argument->kind()) ||
                                                    argument->kind() == HostKind::module);
      if (is_function || !functions.empty())
        (is_function ? functions : operands).push_back(argument);
      if (functions.empty() || argument->kind() == HostKind::tensor)
        node.arguments.push_back(argument->operand());
      if (!functions.empty() && !is_function && argument->kind() != HostKind::tensor &&
          !argument->is_constant()) {
        refuse("operands that are neither tensors nor constants");
      }
    }
    const bool is_transform = node.target == "grad" || node.target == "vmap";
    if (functions.empty() ||
        (is_transform &&
         (functions.size() != 1 || operands.empty() || operands[0]->kind() != HostKind::tensor ||
          arguments.positional.size() != operands.size() + 1))) {
      refuse("these arguments");
    }
    for (const Var function : functions) {
      Traced traced = node.target == "grad"   ? trace_grad(function, operands)
                      : node.target == "vmap" ? trace_vmap(function, operands)
                                              : trace_branch(function, operands);
      const Value meta = traced.is_tuple ? Value(traced.results) : traced.results[0];
      if (node.blocks.empty()) node.meta = meta;
      require_alike(node.meta, meta);
      node.blocks.push_back(std::move(traced.block));
    }
    return state_of(trace()).add_node(std::move(node));
  }

 private:
  Traced trace_grad(Var function, const Vars& operands) {
    const GradScope level(trace().context());
    Tensor leaf;
    Traced traced = trace_block(trace(), function, operands, [&](const Tensor& input) {
      Tensor wrapped = level.wrap(input, !leaf.defined());
      if (!leaf.defined()) leaf = wrapped;
      return wrapped;
    });
    if (traced.is_tuple || traced.results[0].rank() != 0)
      refuse("a function that gives no scalar", BreakReason::raises);
    const Tensor& loss = traced.results[0];
    traced.results =
        level.gradients({loss}, {Tensor(Layout(), loss.dtype(), loss.device())}, {leaf});
    return traced;
  }

  Traced trace_vmap(Var function, const Vars& operands) {
    const VmapScope level(trace().context(), operands[0]->meta().as_tensor().size(0));
    Traced traced = trace_block(trace(), function, operands,
                                [&](const Tensor& input) { return level.wrap(input, 0); });
    for (Tensor& result : traced.results) result = level.unwrap(result, 0);
    return traced;
  }

  Traced trace_branch(Var function, const Vars& operands) {
    return trace_block(trace(), function, operands, [](const Tensor& input) { return input; });
  }

  /// The trace goes on with one meta value, whichever function runs.
  void require_alike(const Value& first, const Value& other) {
    const Values left = flatten(first);
    const Values right = flatten(other);
    bool alike = first.kind() == other.kind() && left.size() == right.size();
    for (std::size_t i = 0; alike && i < left.size(); ++i) {
      const Tensor& a = left[i].as_tensor();
      const Tensor& b = right[i].as_tensor();
      alike = a.rank() == b.rank() && a.dtype() == b.dtype() && a.device() == b.device() &&
              a.requires_grad() == b.requires_grad();
      for (std::int64_t dim = 0; alike && dim < a.rank(); ++dim) {
        alike = trace().env().guard_or(a.size(dim) == b.size(dim) && a.stride(dim) == b.stride(dim),
                                       false);
      }
    }
    if (!alike)
      refuse("functions whose results differ in layout or type", BreakReason::unsupported_result);
  }
};

}  // namespace

Var build_higher_order(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  const Source name = source.attribute("__name__");
  trace.peek(name) ? trace.guard(name, Check::equals) : trace.guard(source, Check::identity);
  return trace.make<HigherOrderVariable>(HostKind::higher_order, source, value);
}

}  // namespace symshape::frontend
