#include <symshape/recorder.hpp>
#include <utility>

#include "graph/form/forms.hpp"
#include "graph/record/recording_interpreter.hpp"

namespace symshape {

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
