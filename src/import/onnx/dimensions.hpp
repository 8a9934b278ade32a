#pragma once

#include <memory>
#include <set>
#include <string>
#include <symshape/graph/type.hpp>

#include "import/onnx/model.hpp"
#include "import/onnx/name_map.hpp"

namespace symshape::onnx {

/// Gives the dimensions of a model their symbols. A `dim_param` may be any text: it is an
/// expression if it reads as one over the inputs' other names, and else a name, which is made an
/// identifier.
class Dimensions {
 public:
  /// Makes the symbols of `inputs`, which are those of `graph` that are no weights.
  Dimensions(const GraphProto& graph, const std::vector<const ValueInfoProto*>& inputs);
  ~Dimensions();

  std::vector<GraphSymbol> symbols;
  /// One for each of the inputs.
  std::vector<ValueType> input_types;

  /// What the file states of another value, if it states a type that is modelled.
  std::optional<ValueType> stated_type(const TypeProto& type);

 private:
  std::string new_name(std::string_view wanted);
  Formula new_symbol(std::string_view wanted, Source source);
  std::optional<Formula> as_expression(std::string_view param);
  Formula input_size(const ValueInfoProto& input, std::int64_t axis);
  Formula stated_size(const Dimension& dimension);
  ValueType input_type(const ValueInfoProto& input);

  NameMap<Formula> by_param_;
  std::set<std::string, std::less<>> names_;
  /// Has the inputs' symbols. It is made for the first `dim_param` that may be an expression.
  std::unique_ptr<ShapeEnv> parser_;
  std::size_t declared_ = 0;
};

}  // namespace symshape::onnx
