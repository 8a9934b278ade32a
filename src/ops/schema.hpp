#pragma once

#include <string>
#include <string_view>
#include <symshape/operator.hpp>
#include <vector>

namespace symshape::detail {

/// What a schema's types accept.
enum class Accepts : std::uint8_t {
  anything,
  tensor,
  integer,
  real,
  boolean,
  number,
  string,
  dtype,
  device,
  memory_format,
  tensor_kind,
};

struct Signature {
  std::string schema;
  std::vector<Parameter> parameters;
  std::vector<Accepts> accepts;  ///< One for each parameter.
  std::vector<Parameter> results;
  bool mutates = false;
  bool returns_view = false;
};

/// Reads a schema in PyTorch's syntax. Throws `syntax`.
Signature parse_schema(std::string_view schema);

/// The `add.Tensor` of `add.Tensor(Tensor self, ...) -> Tensor`.
std::string_view schema_name(std::string_view schema);

// The schemas of an operator's other forms, under the overload's `name`.
std::string in_place_schema(std::string_view schema, std::string_view name);
std::string out_schema(std::string_view schema, std::string_view name, std::string_view outs);
std::string copy_schema(std::string_view schema, std::string_view name);

}  // namespace symshape::detail
