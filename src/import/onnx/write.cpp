// Stores what inference has found in a model's `value_info`.

#include <deque>
#include <protozero/pbf_writer.hpp>
#include <symshape/onnx.hpp>
#include <utility>
#include <vector>

#include "graph/mentions.hpp"
#include "import/onnx/message.hpp"
#include "import/onnx/name_map.hpp"
#include "io/atomic_file.hpp"
#include "io/input.hpp"

namespace symshape {
namespace onnx {
namespace {

std::string as_field(field::Number number, const std::string& content) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(number, content);
  return bytes;
}

/// Words sizes as `dim_param`s.
class SizeWriter {
 public:
  SizeWriter(const Graph& graph, const GraphProto& stored) {
    NameMap<const ValueInfoProto*> inputs;
    for (const ValueInfoProto& input : stored.inputs) inputs.emplace(input.name, &input);
    for (const Operand& operand : graph.body().inputs) {
      const ValueInfo& input = graph.value(operand.id);
      const auto found = inputs.find(input.name);
      if (found == inputs.end() || !input.type) {
        throw Error(
            ErrorKind::invalid_argument,
            "the graph was not read from this model, which has no input `" + input.name + "`");
      }
      const auto& shape = found->second->type.shape;
      for (std::size_t d = 0; shape && d < shape->size() && d < input.type->sizes.size(); ++d) {
        const std::string_view param = (*shape)[d].param;
        if (!is_placeholder(param)) spellings_.emplace(input.type->sizes[d].text(), param);
      }
    }
    for (const GraphSymbol& symbol : graph.parts().symbols) is_input_.emplace(symbol.name, true);
  }

  void write(SymInt size, protozero::pbf_writer& shape) {
    protozero::pbf_writer dimension(shape, field::shape::dim);
    if (size.is_concrete()) return dimension.add_int64(field::dim::value, *size.concrete());
    // A runtime takes equal names for equal sizes, and PyTorch's exporter also has a `u0`.
    const std::string text = graph::with_renamed_symbols(size.str(), [&](std::string_view name) {
      return (is_input_.contains(name) ? "" : "data_") + std::string(name);
    });
    const auto spelling = spellings_.find(text);
    dimension.add_string(field::dim::param,
                         spelling != spellings_.end() ? std::string(spelling->second) : text);
  }

 private:
  NameMap<std::string_view> spellings_;
  NameMap<bool> is_input_;
};

/// The field `type` of a `ValueInfoProto`.
std::string type_field(const Tensor& tensor, SizeWriter& sizes) {
  std::string content;
  protozero::pbf_writer tensor_type(content);
  tensor_type.add_int32(field::type::element, data_type_of(tensor.dtype()));
  if (tensor.kind() != TensorKind::unranked) {
    // A scalar's shape is there although it is empty, and a nested writer would drop it.
    std::string dimensions;
    protozero::pbf_writer shape(dimensions);
    for (const SymInt size : tensor.sizes()) sizes.write(size, shape);
    tensor_type.add_message(field::type::shape, dimensions);
  }
  return as_field(field::value_info::type, as_field(field::type::tensor, content));
}

/// A model with new `value_info`, as pieces of the old one and of new bytes.
class Annotated {
 public:
  Annotated(std::string_view model, const Inference& inference) {
    const ModelProto stored = decode_model(model);
    NameMap<bool> is_stated;
    for (const ValueInfoProto& info : stored.graph.value_infos) is_stated.emplace(info.name, true);
    SizeWriter sizes(inference.graph(), stored.graph);
    const std::vector<NamedValue> values = inference.values();
    for (const auto& [name, value] : values) {
      if (!value.is_tensor()) continue;
      const TensorKind kind = value.as_tensor().kind();
      if (kind == TensorKind::sequence || kind == TensorKind::optional ||
          (kind == TensorKind::unranked && is_stated.contains(name)))
        continue;
      const std::string& type = types_[name] = type_field(value.as_tensor(), sizes);
      added_ += as_field(field::graph::value_info, as_field(field::value_info::name, name) + type);
    }
    for (const ValueInfoProto& output : stored.graph.outputs) {
      if (!output.type.shape && types_.contains(output.name)) shapeless_.emplace(output.name, true);
    }
    decoding([&] { copy_model(model); });
  }

  const std::vector<std::string_view>& pieces() const { return pieces_; }

 private:
  void keep(const char* first, const char* last) {
    if (!pieces_.empty() && pieces_.back().data() + pieces_.back().size() == first) {
      first = pieces_.back().data();
      pieces_.pop_back();
    }
    pieces_.emplace_back(first, last - first);
  }

  void copy_model(std::string_view model) {
    const char* start = model.data();
    for (Message message(model); message.next(); start = message.position()) {
      if (message.number() == field::model::graph) {
        copy_graph(message.bytes());
      } else {
        message.skip();
        keep(start, message.position());
      }
    }
  }

  void copy_graph(std::string_view graph) {
    const std::size_t header_place = pieces_.size();
    pieces_.emplace_back();
    const char* start = graph.data();
    for (Message message(graph); message.next(); start = message.position()) {
      if (message.number() == field::graph::value_info) {
        if (types_.contains(name_in(message.bytes()))) continue;
      } else if (message.number() != field::graph::output) {
        message.skip();
      } else if (const std::string_view output = message.bytes();
                 shapeless_.contains(name_in(output))) {
        // ONNX's checker wants a shape there. Protobuf merges this type into the one before it.
        const std::string completed = std::string(output) + types_.at(name_in(output));
        pieces_.emplace_back(made_.emplace_back(as_field(field::graph::output, completed)));
        continue;
      }
      keep(start, message.position());
    }
    // The field may come twice, and then protobuf joins the two.
    pieces_.emplace_back(made_.emplace_back(std::exchange(added_, {})));

    std::size_t size = 0;
    for (std::size_t i = header_place; i < pieces_.size(); ++i) size += pieces_[i].size();
    std::string& header = made_.emplace_back();
    protozero::add_varint_to_buffer(
        &header,
        protozero::tag_and_type(field::model::graph, protozero::pbf_wire_type::length_delimited));
    protozero::add_varint_to_buffer(&header, size);
    pieces_[header_place] = header;
  }

  static std::string_view name_in(std::string_view value_info) {
    std::string_view name;
    for (Message message(value_info); message.next();) {
      if (message.number() == field::value_info::name) name = message.bytes();
    }
    return name;
  }

  std::string added_;
  NameMap<std::string> types_;
  NameMap<bool> shapeless_;
  /// The pieces that are not of the old model.
  std::deque<std::string> made_;
  std::vector<std::string_view> pieces_;
};

/// All the bytes of a model, unpacked.
std::string whole_model(io::Input input) {
  constexpr std::size_t kChunk = std::size_t{1} << 20;
  // What protobuf can hold.
  constexpr std::size_t kMaxModel = std::size_t{2} << 30;
  if (!io::is_protobuf(input.peek(1)))
    throw Error(ErrorKind::invalid_file, "the file is no ONNX model");
  std::string bytes;
  std::string chunk(kChunk, '\0');
  bytes.reserve(std::min(input.expected_size(), kMaxModel));
  while (const std::size_t count = input.read_bytes(chunk.data(), chunk.size())) {
    if (bytes.size() + count > kMaxModel) throw Error(ErrorKind::limit, "the model is over 2 GB");
    bytes.append(chunk, 0, count);
  }
  return bytes;
}

}  // namespace
}  // namespace onnx

std::string annotate_onnx(std::string_view model, const Inference& inference) {
  const std::string whole = onnx::whole_model(io::Input(io::open_memory(model)));
  const onnx::Annotated annotated(whole, inference);
  std::string bytes;
  for (const std::string_view piece : annotated.pieces()) bytes += piece;
  return bytes;
}

void write_onnx(const std::string& model_path, const Inference& inference,
                const std::string& path) {
  const std::string whole = onnx::whole_model(io::Input(model_path));
  const onnx::Annotated annotated(whole, inference);
  io::write_file_atomically(path, annotated.pieces());
}

}  // namespace symshape
