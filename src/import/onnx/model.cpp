#include "import/onnx/model.hpp"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <symshape/error.hpp>
#include <utility>

#include "import/onnx/message.hpp"

namespace symshape::onnx {
namespace {

/// By ONNX's number, from 1.
constexpr auto kDataTypes = [] {
  using enum DType;
  return std::array{float32,       uint8,
                    int8,          uint16,
                    int16,         int32,
                    int64,         string,
                    boolean,       float16,
                    float64,       uint32,
                    uint64,        complex64,
                    complex128,    bfloat16,
                    float8_e4m3fn, float8_e4m3fnuz,
                    float8_e5m2,   float8_e5m2fnuz,
                    uint4,         int4,
                    float4_e2m1fn, float8_e8m0fnu,
                    uint2,         int2};
}();

/// How deep the decoder is, and how much memory its results may still take. A field of two bytes
/// can cost a hundred times that.
struct Room {
  int depth;
  std::size_t& bytes;

  template <class List, class Item>
  void add(List& list, Item&& item) const {
    take(sizeof(typename List::value_type));
    list.push_back(std::forward<Item>(item));
  }
  void take(std::size_t size) const {
    if (size > bytes) throw Error(ErrorKind::limit, "decoded, the model would take over 512 MB");
    bytes -= size;
  }
};

std::string_view text(Message& message) {
  const std::string_view bytes = message.bytes();
  if (!utf8::is_valid(bytes)) refuse_file("the ONNX file is damaged: a name is not UTF-8");
  return bytes;
}

std::string_view domain_named(std::string_view name) { return name.empty() ? "ai.onnx" : name; }

void refuse_rank(std::size_t rank) {
  if (rank < kMaxRank) return;
  throw Error(ErrorKind::limit,
              "a tensor has more than " + std::to_string(kMaxRank) + " dimensions");
}

void read_dims(Message& message, Ints& dims) {
  message.integers([&](std::int64_t size) {
    refuse_rank(dims.size());
    if (size < 0) refuse_file("the ONNX file is damaged: a weight has a negative size");
    dims.push_back(size);
  });
}

TensorProto decode_tensor(std::string_view bytes) {
  TensorProto tensor{.bytes = bytes};
  for (Message message(bytes); message.next();) {
    if (message.number() == field::tensor::dims)
      read_dims(message, tensor.dims);
    else if (message.number() == field::tensor::data_type)
      tensor.data_type = message.integer();
    else if (message.number() == field::tensor::name)
      tensor.name = text(message);
  }
  return tensor;
}

TensorProto decode_sparse_tensor(std::string_view bytes) {
  TensorProto values;
  Ints dims;
  for (Message message(bytes); message.next();) {
    if (message.number() == field::sparse_tensor::values)
      values = decode_tensor(message.bytes());
    else if (message.number() == field::sparse_tensor::dims)
      read_dims(message, dims);
  }
  return {values.name, values.data_type, dims};
}

std::vector<Dimension> decode_shape(std::string_view bytes) {
  std::vector<Dimension> shape;
  for (Message outer(bytes); outer.next();) {
    if (outer.number() != field::shape::dim) continue;
    refuse_rank(shape.size());
    Dimension& dimension = shape.emplace_back();
    for (Message message(outer.bytes()); message.next();) {
      if (message.number() == field::dim::value)
        dimension = {message.integer()};
      else if (message.number() == field::dim::param)
        dimension = {std::nullopt, text(message)};
    }
  }
  return shape;
}

/// `type` says what containers are around it.
TypeProto decode_type(std::string_view bytes, TypeProto type = {}) {
  for (Message outer(bytes); outer.next();) {
    const field::Number kind = outer.number();
    const bool is_tensor = kind == field::type::tensor || kind == field::type::sparse_tensor;
    const bool is_sequence = kind == field::type::sequence && !type.is_sequence;
    const bool is_optional =
        kind == field::type::optional && !type.is_sequence && !type.is_optional;
    if (!is_tensor && !is_sequence && !is_optional) continue;
    type.is_sequence |= is_sequence;
    type.is_optional |= is_optional;
    for (Message message(outer.bytes()); message.next();) {
      if (message.number() == field::type::element) {
        if (!is_tensor) return decode_type(message.bytes(), type);
        type.data_type = message.integer();
      } else if (message.number() == field::type::shape && is_tensor) {
        type.shape = decode_shape(message.bytes());
      }
    }
  }
  return type;
}

ValueInfoProto decode_value_info(std::string_view bytes, Room room) {
  ValueInfoProto info;
  for (Message message(bytes); message.next();) {
    if (message.number() == field::value_info::name)
      info.name = text(message);
    else if (message.number() == field::value_info::type)
      info.type = decode_type(message.bytes());
  }
  if (info.type.shape) room.take(info.type.shape->size() * sizeof(Dimension));
  return info;
}

void decode_graph(std::string_view bytes, GraphProto& graph, Room room);

/// A writer may leave out a value that is zero or empty, and then only the type says what it is.
Value zero_of(std::int64_t attribute_type) {
  enum : std::int64_t { kFloat = 1, kInt = 2, kString = 3, kFloats = 6, kInts = 7, kStrings = 8 };
  if (attribute_type == kFloat) return 0.0;
  if (attribute_type == kInt) return 0;
  if (attribute_type == kString) return "";
  return attribute_type >= kFloats && attribute_type <= kStrings ? Values() : Value();
}

AttributeProto decode_attribute(std::string_view bytes, Room room) {
  namespace is = field::attribute;
  AttributeProto attribute;
  Values items;
  std::int64_t type = 0;
  for (Message message(bytes); message.next();) {
    switch (message.number()) {
      case is::name:
        attribute.name = text(message);
        break;
      case is::ref_attr_name:
        attribute.reference = text(message);
        break;
      case is::type:
        type = message.integer();
        break;
      case is::f:
        attribute.plain = static_cast<double>(message.real());
        break;
      case is::i:
        attribute.plain = message.integer();
        break;
      case is::s:
        attribute.plain = message.bytes();
        break;
      case is::floats:
        message.floats([&](double item) { room.add(items, item); });
        break;
      case is::ints:
        message.integers([&](std::int64_t item) { room.add(items, item); });
        break;
      case is::strings:
        room.add(items, message.bytes());
        break;
      case is::t:
        attribute.tensor = decode_tensor(message.bytes());
        break;
      case is::sparse_tensor:
        attribute.tensor = decode_sparse_tensor(message.bytes());
        break;
      case is::tp:
        attribute.plain = decode_type(message.bytes()).data_type;
        break;
      case is::g:
        room.take(sizeof(GraphProto));
        attribute.graph = std::make_unique<GraphProto>();
        decode_graph(message.bytes(), *attribute.graph, {room.depth + 1, room.bytes});
        break;
      default:
        break;
    }
  }
  if (!items.empty()) attribute.plain = std::move(items);
  if (attribute.plain.is_none()) attribute.plain = zero_of(type);
  return attribute;
}

void decode_metadata(std::string_view bytes, NodeProto& node) {
  std::string_view key;
  std::string_view value;
  for (Message message(bytes); message.next();) {
    if (message.number() == field::entry::key)
      key = message.bytes();
    else if (message.number() == field::entry::value)
      value = message.bytes();
  }
  if (key == "namespace") node.module = value.substr(0, utf8::find_invalid(value));
  if (key == "pkg.torch.onnx.stack_trace")
    node.stack_trace = value.substr(0, utf8::find_invalid(value));
}

NodeProto decode_node(std::string_view bytes, Room room) {
  namespace is = field::node;
  NodeProto node;
  for (Message message(bytes); message.next();) {
    switch (message.number()) {
      case is::input:
        room.add(node.inputs, text(message));
        break;
      case is::output:
        room.add(node.outputs, text(message));
        break;
      case is::name:
        node.name = text(message);
        break;
      case is::op_type:
        node.op_type = text(message);
        break;
      case is::domain:
        node.domain = text(message);
        break;
      case is::overload:
        node.overload = text(message);
        break;
      case is::attribute:
        room.add(node.attributes, decode_attribute(message.bytes(), room));
        break;
      case is::metadata_props:
        decode_metadata(message.bytes(), node);
        break;
      default:
        break;
    }
  }
  if (node.op_type.empty())
    refuse_file("node `" + std::string(node.label()) + "` names no operator");
  node.domain = domain_named(node.domain);
  return node;
}

void decode_graph(std::string_view bytes, GraphProto& graph, Room room) {
  namespace is = field::graph;
  if (room.depth > kMaxNesting) {
    throw Error(ErrorKind::limit,
                "subgraphs are nested deeper than " + std::to_string(kMaxNesting));
  }
  for (Message message(bytes); message.next();) {
    switch (message.number()) {
      case is::node:
        room.add(graph.nodes, decode_node(message.bytes(), room));
        break;
      case is::initializer:
        room.add(graph.initializers, decode_tensor(message.bytes()));
        break;
      case is::sparse_initializer:
        room.add(graph.initializers, decode_sparse_tensor(message.bytes()));
        break;
      case is::input:
        room.add(graph.inputs, decode_value_info(message.bytes(), room));
        break;
      case is::output:
        room.add(graph.outputs, decode_value_info(message.bytes(), room));
        break;
      case is::value_info:
        room.add(graph.value_infos, decode_value_info(message.bytes(), room));
        break;
      default:
        break;
    }
  }
}

OpsetImport decode_opset(std::string_view bytes) {
  OpsetImport opset;
  for (Message message(bytes); message.next();) {
    if (message.number() == field::opset::domain)
      opset.domain = text(message);
    else if (message.number() == field::opset::version)
      opset.version = message.integer();
  }
  opset.domain = domain_named(opset.domain);
  return opset;
}

FunctionProto decode_function(std::string_view bytes, Room room) {
  namespace is = field::function;
  FunctionProto function;
  for (Message message(bytes); message.next();) {
    switch (message.number()) {
      case is::name:
        function.name = text(message);
        break;
      case is::domain:
        function.domain = text(message);
        break;
      case is::overload:
        function.overload = text(message);
        break;
      case is::input:
        room.add(function.body.inputs, ValueInfoProto{text(message)});
        break;
      case is::output:
        room.add(function.body.outputs, ValueInfoProto{text(message)});
        break;
      case is::node:
        room.add(function.body.nodes, decode_node(message.bytes(), room));
        break;
      case is::attribute_proto:
        room.add(function.defaults, decode_attribute(message.bytes(), room));
        break;
      case is::opset_import:
        room.add(function.opsets, decode_opset(message.bytes()));
        break;
      default:
        break;
    }
  }
  function.domain = domain_named(function.domain);
  return function;
}

}  // namespace

void refuse_file(const std::string& cause) { throw Error(ErrorKind::invalid_file, cause); }

std::optional<DType> dtype_of(std::int64_t data_type) {
  if (data_type == 0) return std::nullopt;
  if (data_type > 0 && data_type <= std::ssize(kDataTypes)) return kDataTypes[data_type - 1];
  throw Error(ErrorKind::unsupported,
              "ONNX's data type " + std::to_string(data_type) + " is not known");
}

std::int32_t data_type_of(DType dtype) {
  const auto* found = std::find(kDataTypes.begin(), kDataTypes.end(), dtype);
  return found == kDataTypes.end() ? 0 : static_cast<std::int32_t>(found - kDataTypes.begin() + 1);
}

ModelProto decode_model(std::string_view bytes) {
  ModelProto model;
  bool has_graph = false;
  std::size_t bytes_left = std::size_t{512} << 20;
  const Room room{0, bytes_left};
  decoding([&] {
    for (Message message(bytes); message.next();) {
      has_graph |= message.number() == field::model::graph;
      if (message.number() == field::model::graph)
        decode_graph(message.bytes(), model.graph, room);
      else if (message.number() == field::model::opset_import)
        room.add(model.opsets, decode_opset(message.bytes()));
      else if (message.number() == field::model::functions)
        room.add(model.functions, decode_function(message.bytes(), room));
    }
  });
  if (!has_graph) refuse_file("the file has no graph; it is cut short, or is no ONNX model");
  if (model.opsets.empty()) refuse_file("the ONNX file names no opset; it may be cut short");
  return model;
}

}  // namespace symshape::onnx
