#include <algorithm>
#include <symshape/recorder.hpp>
#include <utility>

#include "graph/form/forms.hpp"
#include "graph/record/draft.hpp"
#include "transform/calls.hpp"
#include "transform/custom_steps.hpp"
#include "transform/level.hpp"
#include "transform/opaque.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape {
namespace graph {

class RecordingInterpreter final : public transform::FunctionHandler {
 public:
  explicit RecordingInterpreter(Context& context) : draft(context) {}

  std::string_view kind() const override { return "recorder"; }

  Value call(Context& context, const Operator& op, Arguments given) override {
    const Values arguments = live(context, given);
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

  Values apply(Context& context, const transform::SharedFunction& function,
               const Values& given) override {
    if (current_level(context) > 0) {
      transform::raise(ErrorKind::unsupported, "{} can be recorded only below all transforms",
                       {function->name});
    }
    const Values inputs = live(context, given);
    const Tensors tensors = transform::tensors_in(inputs);
    const InterpreterScope on_stack(context, transform::borrowed(*this));
    FunctionContext saved;
    if (!context.modes().grad ||
        std::none_of(tensors.begin(), tensors.end(), requires_grad_at_any_level)) {
      return transform::run_plain(context, *function, saved, inputs);
    }

    // A later backward pass must run the custom one, so the call stays whole.
    Node node = draft.begin_node(transform::apply_operator(), Values{function->name, inputs});
    Values outputs;
    {
      const Draft::Scope scope(draft);
      node.regions.push_back(draft.region(inputs, [&] {
        return outputs = transform::run_plain(context, *function, saved, inputs);
      }));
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

  static Values live(const Context& context, Arguments values) {
    const std::int64_t level = current_level(context);
    return transform::map_all(
        values, [&](const Tensor& t) { return transform::without_ended_levels(t, level); });
  }

  Draft draft;

 private:
  static Values cotangents_for(const FunctionContext& saved, const Values& outputs) {
    const std::vector<bool> differentiable = transform::differentiable_outputs(saved, outputs);
    Values cotangents(outputs.size());
    for (std::size_t n = 0; n < outputs.size(); ++n) {
      if (!differentiable[n]) continue;
      const Tensor& output = outputs[n].as_tensor();
      cotangents[n] = Tensor(dense_layout(output.sizes()), output.dtype(), output.device());
    }
    return cotangents;
  }
};

}  // namespace graph

Recorder::Recorder(Context& context)
    : interpreter_(std::make_shared<graph::RecordingInterpreter>(context)),
      scope_(context, interpreter_) {}

Recorder::~Recorder() = default;

std::span<const Node> Recorder::calls() const { return interpreter_->draft.nodes(); }

Recording Recorder::take(const Values& inputs, const Values& outputs) {
  graph::Draft& draft = interpreter_->draft;
  return std::exchange(draft, graph::Draft(draft.context())).finish(inputs, outputs);
}

Recording record(Context& context, const Function& function, const Values& inputs) {
  Recorder recorder(context);
  const Values outputs = function(context, inputs);
  return recorder.take(graph::RecordingInterpreter::live(context, inputs),
                       graph::RecordingInterpreter::live(context, outputs));
}

std::string str(const Recording& recording) { return graph::body_text(recording.graph); }

std::string to_json(const Recording& recording) {
  return graph::write_json(recording.graph, recording.values);
}

}  // namespace symshape
