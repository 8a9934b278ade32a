#pragma once

#include <map>
#include <string>
#include <symshape/graph.hpp>

#include "io/json.hpp"

namespace symshape::graph {

/// Of the JSON form. Keys may be added without a new version.
inline constexpr std::int64_t kFormVersion = 1;

/// How the JSON form names the kinds of values that are no tensors.
inline constexpr std::pair<Value::Kind, std::string_view> kKindWords[] = {
    {Value::Kind::boolean, "bool"},
    {Value::Kind::integer, "int"},
    {Value::Kind::floating, "float"},
    {Value::Kind::list, "list"}};

/// The inputs, nodes and outputs, without types.
std::string body_text(const Graph& graph);
/// The same without the inputs.
std::string nodes_text(const Graph& graph);
/// `found` is empty, or has by `ValueId` the values of a recording. Then each tensor gets a layout,
/// values that are one tensor get one number, and numbers are written as what they were.
std::string write_json(const Graph& graph, Arguments found);
/// Whether `root` is meant to be the JSON form, or an answer of `symshape transform` that has one.
bool is_json_form(io::Json root);
GraphParts read_json(io::Json root);

/// Rewrites formulas in the syntax of printed expressions; an exporter's may be SymPy's.
class FormulaPrinter {
 public:
  explicit FormulaPrinter(const GraphParts& parts) : parts_(parts) {}
  const std::string& print(std::string_view text);

 private:
  void declare_floats();

  const GraphParts& parts_;
  std::unique_ptr<ShapeEnv> env_;
  std::map<std::string, std::string, std::less<>> printed_;
};

}  // namespace symshape::graph
