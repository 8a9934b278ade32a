#include <symshape/recorder.hpp>

#include "transform/record/tensor_numbers.hpp"

namespace symshape {
namespace {

using transform::TensorNumbers;

std::string joined(const TensorNumbers& numbers, Arguments values);

std::string text_of(const TensorNumbers& numbers, const Value& value) {
  if (value.is_tensor()) return "t" + std::to_string(numbers[value.as_tensor()]);
  return value.is_list() ? "[" + joined(numbers, value.as_list()) + "]" : value.str();
}

std::string joined(const TensorNumbers& numbers, Arguments values) {
  std::string text;
  for (const Value& value : values) text += (text.empty() ? "" : ", ") + text_of(numbers, value);
  return text;
}

/// Leaves out the keyword arguments that have their defaults.
std::string arguments_of(const TensorNumbers& numbers, const RecordedCall& call) {
  std::string text;
  for (std::size_t n = 0; n < call.arguments.size(); ++n) {
    const Parameter& parameter = call.op->parameters()[n];
    std::string argument = text_of(numbers, call.arguments[n]);
    if (parameter.keyword_only) {
      if (parameter.default_value && parameter.default_value->str() == argument) continue;
      argument.insert(0, parameter.name + "=");
    }
    text += (text.empty() ? "" : ", ") + argument;
  }
  return text;
}

void write(std::string& text, const TensorNumbers& numbers, const Recording& recording,
           const std::string& indent) {
  text += indent + "inputs " + joined(numbers, recording.inputs) + "\n";
  for (const RecordedCall& call : recording.calls) {
    text += indent + text_of(numbers, call.result) + " = " + call.op->name() + "(" +
            arguments_of(numbers, call) + ")\n";
    for (const Recording& program : call.programs) write(text, numbers, program, indent + "  ");
  }
  text += indent + "return " + joined(numbers, recording.outputs) + "\n";
}

}  // namespace

std::string str(const Recording& recording) {
  std::string text;
  write(text, TensorNumbers(recording), recording, "");
  return text;
}

}  // namespace symshape
