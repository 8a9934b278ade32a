#include <cmath>
#include <symshape/recorder.hpp>

#include "io/json_writer.hpp"
#include "transform/record/tensor_numbers.hpp"

namespace symshape {
namespace {

constexpr int kVersion = 1;

class RecordingWriter {
 public:
  RecordingWriter(std::string& text, const Recording& recording)
      : out_(text), numbers_(recording) {}

  void write_whole(const Recording& recording) {
    out_.begin_object().field("version", kVersion).key("tensors").begin_array();
    for (const auto& entry : numbers_.entries()) {
      write_tensor(entry.tensor, entry.first_layout ? *entry.first_layout : entry.tensor.layout());
    }
    out_.end_array();
    write_program(recording);
    out_.end_object();
  }

 private:
  void write_size(SymInt size) {
    if (size.is_concrete()) {
      out_.value(*size.concrete());
    } else {
      out_.value(size.str());
    }
  }

  void write_sizes(std::string_view key, const Dims& sizes) {
    out_.key(key).begin_array();
    for (const SymInt size : sizes) write_size(size);
    out_.end_array();
  }

  void write_tensor(const Tensor& tensor, const Layout& layout) {
    out_.begin_object();
    write_sizes("sizes", layout.sizes);
    write_sizes("strides", layout.strides);
    out_.key("storage_offset");
    write_size(layout.offset);
    out_.field("dtype", name(tensor.dtype())).end_object();
  }

  template <class Content>
  void write_tagged(std::string_view tag, const Content& content) {
    out_.begin_object().field(tag, content).end_object();
  }

  void write_real(double number) {
    if (std::isfinite(number)) {
      out_.value(number);
    } else {
      write_tagged("float", std::isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
    }
  }

  void write_number(const Value& value) {
    using Kind = Value::Kind;
    if (value.kind() == Kind::boolean && value.as_bool().is_concrete()) {
      out_.value(value.as_bool().is(true));
    } else if (value.kind() == Kind::integer && value.as_int().is_concrete()) {
      write_size(value.as_int());
    } else if (value.kind() == Kind::floating && value.as_float().is_concrete()) {
      write_real(*value.as_float().concrete());
    } else if (value.kind() == Kind::complex) {
      out_.begin_object().key("complex").begin_array();
      write_real(value.as_complex().real);
      write_real(value.as_complex().imag);
      out_.end_array().end_object();
    } else {
      write_tagged("sym", value.str());
    }
  }

  void write_values(Arguments values) {
    out_.begin_array();
    for (const Value& value : values) write_value(value);
    out_.end_array();
  }

  void write_value(const Value& value) {
    switch (value.kind()) {
      case Value::Kind::none:
        out_.null();
        return;
      case Value::Kind::string:
        out_.value(value.as_string());
        return;
      case Value::Kind::tensor:
        return write_tagged("ref", numbers_[value.as_tensor()]);
      case Value::Kind::dtype:
        return write_tagged("dtype", name(value.as_dtype()));
      case Value::Kind::device:
        return write_tagged("device", name(value.as_device()));
      case Value::Kind::memory_format:
        return write_tagged("memory_format", name(value.as_memory_format()));
      case Value::Kind::tensor_kind:
        return write_tagged("layout", name(value.as_tensor_kind()));
      case Value::Kind::list:
        return write_values(value.as_list());
      default:
        return write_number(value);
    }
  }

  void write_call(const RecordedCall& call) {
    const auto& parameters = call.op->parameters();
    std::size_t positional = 0;
    while (positional < parameters.size() && !parameters[positional].keyword_only) ++positional;
    out_.begin_object().field("op", call.op->name()).key("args");
    write_values(Arguments(call.arguments).first(positional));
    out_.key("kwargs").begin_object();
    for (std::size_t n = positional; n < parameters.size(); ++n) {
      out_.key(parameters[n].name);
      write_value(call.arguments[n]);
    }
    out_.end_object().key("result");
    write_value(call.result);
    if (!call.modes.grad) out_.field("grad", false);
    if (call.modes.autocast) out_.field("autocast", name(*call.modes.autocast));
    if (!call.programs.empty()) {
      out_.key("programs").begin_array();
      for (const Recording& program : call.programs) {
        out_.begin_object();
        write_program(program);
        out_.end_object();
      }
      out_.end_array();
    }
    out_.end_object();
  }

  void write_program(const Recording& program) {
    out_.key("inputs");
    write_values(program.inputs);
    out_.key("calls").begin_array();
    for (const RecordedCall& call : program.calls) write_call(call);
    out_.end_array().key("outputs");
    write_values(program.outputs);
  }

  io::JsonWriter out_;
  transform::TensorNumbers numbers_;
};

}  // namespace

std::string to_json(const Recording& recording) {
  std::string text;
  RecordingWriter(text, recording).write_whole(recording);
  return text;
}

}  // namespace symshape
