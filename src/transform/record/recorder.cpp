#include <algorithm>
#include <symshape/recorder.hpp>
#include <utility>

#include "transform/calls.hpp"
#include "transform/custom_steps.hpp"
#include "transform/level.hpp"
#include "transform/opaque.hpp"
#include "transform/refuse.hpp"
#include "transform/signature.hpp"

namespace symshape {
namespace transform {

class RecordingInterpreter final : public FunctionHandler {
 public:
  std::string_view kind() const override { return "recorder"; }

  Value call(Context& context, const Operator& op, Arguments arguments) override {
    RecordedCall recorded{
        .op = &op, .arguments = live(context, arguments), .modes = context.modes()};
    if (op.mutates_layout() || op.form() == Form::out) {
      for (const Tensor& written : written_tensors(op, recorded.arguments)) {
        recorded.earlier_layouts.push_back(written.layout());
      }
    }
    recorded.result = context.call(op, recorded.arguments);
    return calls.emplace_back(std::move(recorded)).result;
  }

  Values apply(Context& context, const SharedFunction& function, const Values& given) override {
    if (current_level(context) > 0) {
      raise(ErrorKind::unsupported, "{} can be recorded only below all transforms",
            {function->name});
    }
    const Values inputs = live(context, given);
    const Tensors tensors = tensors_in(inputs);
    const InterpreterScope on_stack(context, borrowed(*this));
    FunctionContext saved;
    if (!context.modes().grad ||
        std::none_of(tensors.begin(), tensors.end(), requires_grad_at_any_level)) {
      return run_plain(context, *function, saved, inputs);
    }

    // A later backward pass must run the custom one, so the call stays whole.
    RecordedCall recorded{
        .op = &apply_operator(), .arguments = {function->name, inputs}, .modes = context.modes()};
    recorded.programs.push_back(
        record_apart(inputs, [&] { return run_plain(context, *function, saved, inputs); }));
    const Values outputs = recorded.programs[0].outputs;
    if (function->backward) {
      const Values cotangents = cotangents_for(saved, outputs);
      const Context::ModeScope no_grad(context, with_grad(context.modes(), false));
      recorded.programs.push_back(record_apart(cotangents, [&] {
        return run_backward(context, *function, saved, inputs, outputs, cotangents);
      }));
    }
    recorded.result = outputs;
    calls.push_back(std::move(recorded));
    return outputs;
  }

  std::vector<RecordedCall> calls;

 private:
  static Values live(const Context& context, Arguments values) {
    const std::int64_t level = current_level(context);
    return map_all(values, [&](const Tensor& t) { return without_ended_levels(t, level); });
  }

  static Values cotangents_for(const FunctionContext& saved, const Values& outputs) {
    const std::vector<bool> differentiable = differentiable_outputs(saved, outputs);
    Values cotangents(outputs.size());
    for (std::size_t n = 0; n < outputs.size(); ++n) {
      if (!differentiable[n]) continue;
      const Tensor& output = outputs[n].as_tensor();
      cotangents[n] = Tensor(dense_layout(output.sizes()), output.dtype(), output.device());
    }
    return cotangents;
  }

  /// What `run` calls, as a program of its own.
  Recording record_apart(const Values& inputs, const std::function<Values()>& run) {
    Recording program{.inputs = inputs, .calls = std::exchange(calls, {})};
    try {
      program.outputs = run();
    } catch (...) {
      calls = std::move(program.calls);
      throw;
    }
    std::swap(calls, program.calls);
    return program;
  }
};

}  // namespace transform

Recorder::Recorder(Context& context)
    : interpreter_(std::make_shared<transform::RecordingInterpreter>()),
      scope_(context, interpreter_) {}

Recorder::~Recorder() = default;

const std::vector<RecordedCall>& Recorder::calls() const { return interpreter_->calls; }

Recording Recorder::take(const Values& inputs, const Values& outputs) {
  return {inputs, std::exchange(interpreter_->calls, {}), outputs};
}

Recording record(Context& context, const Function& function, const Values& inputs) {
  const auto live = [level = current_level(context)](const Tensor& tensor) {
    return transform::without_ended_levels(tensor, level);
  };
  Recorder recorder(context);
  const Values outputs = function(context, inputs);
  return recorder.take(transform::map_all(inputs, live), transform::map_all(outputs, live));
}

}  // namespace symshape
