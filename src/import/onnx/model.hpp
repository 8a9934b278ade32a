#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/dtype.hpp>
#include <symshape/value.hpp>
#include <vector>

// The messages of an ONNX file, decoded. They point into its bytes.

namespace symshape::onnx {

/// How deep subgraphs and calls of functions may nest.
inline constexpr int kMaxNesting = 32;

[[noreturn]] void refuse_file(const std::string& cause);

/// None for 0, which stands for no type. Throws `unsupported` for one that is newer than these.
std::optional<DType> dtype_of(std::int64_t data_type);
/// 0 if ONNX has no such type.
std::int32_t data_type_of(DType dtype);

struct TensorProto {
  std::string_view name;
  std::int64_t data_type = 0;
  Ints dims;
  /// The whole message, for its elements. Empty for a sparse tensor.
  std::string_view bytes;
};

struct Dimension {
  std::optional<std::int64_t> value;
  std::string_view param;
};

/// Converters write these for a size of which they know nothing.
inline bool is_placeholder(std::string_view param) {
  return param.empty() || param == "?" || param == "*" || param == "-1" || param == "None";
}

/// A tensor, or a sequence of them, or an optional of either.
struct TypeProto {
  /// 0 for any other type, such as a map.
  std::int64_t data_type = 0;
  std::optional<std::vector<Dimension>> shape;
  bool is_sequence = false;
  bool is_optional = false;
};

struct ValueInfoProto {
  std::string_view name;
  TypeProto type;
};

struct GraphProto;

struct AttributeProto {
  std::string_view name;
  /// In a function, the attribute of the call that it stands for.
  std::string_view reference;
  /// A number, a string, or a list of them; else none.
  Value plain;
  std::optional<TensorProto> tensor;
  std::unique_ptr<GraphProto> graph;
};

using Names = std::vector<std::string_view>;

struct NodeProto {
  std::string_view name;
  std::string_view domain;
  std::string_view op_type;
  std::string_view overload;
  /// What PyTorch's exporter says of where the node comes from.
  std::string_view module;
  std::string_view stack_trace;
  Names inputs;
  Names outputs;
  std::vector<AttributeProto> attributes;

  /// Its name, or that of its first output.
  std::string_view label() const { return name.empty() && !outputs.empty() ? outputs[0] : name; }
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
  std::vector<ValueInfoProto> value_infos;
};

struct OpsetImport {
  /// `ai.onnx` for the default.
  std::string_view domain;
  std::int64_t version = 0;
};

struct FunctionProto {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  /// Its inputs and outputs have only names.
  GraphProto body;
  std::vector<AttributeProto> defaults;
  std::vector<OpsetImport> opsets;
};

struct ModelProto {
  GraphProto graph;
  std::vector<OpsetImport> opsets;
  std::vector<FunctionProto> functions;
};

/// Throws `invalid_file` or `limit`.
ModelProto decode_model(std::string_view bytes);

}  // namespace symshape::onnx
