#include "graph/record/recording_interpreter.hpp"

#include <algorithm>
#include <symshape/stack.hpp>
#include <utility>

#include "graph/own_operators.hpp"
#include "transform/calls.hpp"
#include "transform/control/control.hpp"
#include "transform/custom_steps.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape::graph {
namespace {

using transform::Control;

Values cotangents_for(const FunctionContext& saved, const Values& outputs) {
  const std::vector<bool> differentiable = transform::differentiable_outputs(saved, outputs);
  Values cotangents(outputs.size());
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    if (!differentiable[n]) continue;
    const Tensor& output = outputs[n].as_tensor();
    cotangents[n] = Tensor(dense_layout(output.sizes()), output.dtype(), output.device());
  }
  return cotangents;
}

void require_lowest(const Context& context, std::string_view what) {
  if (current_level(context) > 0) {
    transform::raise(ErrorKind::unsupported, "{} can be recorded only below all transforms",
                     {what});
  }
}

/// The target and the arguments of the node, as docs/graph.md lists them.
std::pair<std::string_view, Values> as_node(const Control& control) {
  const auto part = [&](std::size_t first, std::size_t end) {
    const Arguments items = Arguments(control.inputs).subspan(first, end - first);
    return Value(Values(items.begin(), items.end()));
  };
  const Value carried = part(0, control.carried);
  const Value rows = part(control.carried, control.carried + control.rows);
  const Value operands = part(control.carried + control.rows, control.inputs.size());
  switch (control.kind) {
    case Control::Kind::cond:
      return {"higher_order.cond", {control.predicate, operands}};
    case Control::Kind::while_loop:
      return {"higher_order.while_loop", {carried, operands}};
    case Control::Kind::scan:
      break;
  }
  if (control.carried == 0) return {"higher_order.map_impl", {rows, operands}};
  return {"higher_order.scan", {carried, rows, operands}};
}

bool holds_wrapper(Arguments values) {
  bool found = false;
  transform::visit_all(values,
                       [&](const Tensor& t) { found |= transform::wrapper_of(t) != nullptr; });
  return found;
}

}  // namespace

Value RecordingInterpreter::call(Context& context, const Operator& op, Arguments given) {
  const Values unwrapped = holds_wrapper(given) ? live(context, given) : Values();
  const Arguments arguments = unwrapped.empty() ? given : unwrapped;
  Node node = draft.begin_node(op, arguments);
  if (op.mutates_layout() || op.form() == Form::out) {
    for (const Tensor& written : transform::written_tensors(op, arguments)) {
      draft.keep_layout(written);
    }
  }
  Value result = context.call(op, arguments);
  draft.end_node(std::move(node), result);
  return result;
}

Values RecordingInterpreter::apply(Context& context, const transform::SharedFunction& function,
                                   const Values& given) {
  require_lowest(context, function->name);
  const Values inputs = live(context, given);
  const Tensors tensors = transform::tensors_in(inputs);
  const InterpreterScope on_stack(context, transform::borrowed(*this));
  FunctionContext saved;
  if (!context.modes().grad ||
      std::none_of(tensors.begin(), tensors.end(), requires_grad_at_any_level)) {
    return transform::run_plain(context, *function, saved, inputs);
  }

  // A later backward pass must run the custom one, so the call stays whole.
  Node node =
      draft.begin_node(own_operators().at("symshape.apply"), Values{function->name, inputs});
  Values outputs;
  {
    const Draft::Scope scope(draft);
    node.regions.push_back(draft.region(
        inputs, [&] { return outputs = transform::run_plain(context, *function, saved, inputs); }));
    if (function->backward) {
      const Values cotangents = cotangents_for(saved, outputs);
      const Context::ModeScope no_grad(context, transform::with_grad(context.modes(), false));
      node.regions.push_back(draft.region(cotangents, [&] {
        return transform::run_backward(context, *function, saved, inputs, outputs, cotangents);
      }));
    }
  }
  draft.end_node(std::move(node), outputs);
  return outputs;
}

Values RecordingInterpreter::control(Context& context, const Control& given) {
  require_lowest(context, given.name());
  Control control = given;
  control.inputs = live(context, given.inputs);
  control.predicate = live(context, {&given.predicate, 1})[0];
  const InterpreterScope on_stack(context, transform::borrowed(*this));
  for (std::size_t n = 0; n < control.carried; ++n) {
    control.inputs[n] = map_tensors(control.inputs[n], [&](const Tensor& carried) {
      return transform::made_contiguous(context, carried);
    });
  }
  const auto [target, arguments] = as_node(control);
  Node node = draft.begin_node(target, arguments);
  Values results =
      transform::infer_control(context, control, [&](const Function& region, const Values& inputs) {
        const Draft::Scope scope(draft);
        Values outputs;
        node.regions.push_back(
            draft.region(inputs, [&] { return outputs = live(context, region(context, inputs)); }));
        return outputs;
      });
  draft.end_node(std::move(node), results);
  return results;
}

Values RecordingInterpreter::live(const Context& context, Arguments values) {
  const std::int64_t level = current_level(context);
  return transform::map_all(
      values, [&](const Tensor& t) { return transform::without_ended_levels(t, level); });
}

}  // namespace symshape::graph
