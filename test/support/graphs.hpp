#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "io/input.hpp"
#include "support/paths.hpp"

// The text of exported programs: recorded ones, and small ones that a test writes out.

namespace symshape::test {

inline std::string graph_file(const std::string& name) {
  return project_file("test/data/graphs/" + name + ".json.gz");
}

inline std::string graph_text(const std::string& name) {
  return std::string(io::Input(graph_file(name)).rest());
}

/// `text` with each `old` replaced. There must be one.
inline std::string edited(std::string text, std::string_view old, std::string_view replacement) {
  std::size_t at = text.find(old);
  if (at == std::string::npos) throw std::logic_error("no " + std::string(old) + " to replace");
  for (; at != std::string::npos; at = text.find(old, at + replacement.size())) {
    text.replace(at, old.size(), replacement);
  }
  return text;
}

inline std::string json_list(const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += (text.empty() ? "" : ", ") + item;
  return "[" + text + "]";
}

inline std::string tensor_arg(const std::string& name) {
  return R"({"as_tensor": {"name": ")" + name + R"("}})";
}

/// `kind` is `int`, `bool` or `float`.
inline std::string scalar_arg(const std::string& kind, const std::string& name) {
  return R"({"as_sym_)" + kind + R"(": {"as_name": ")" + name + R"("}})";
}

inline std::string int_arg(int value) { return R"({"as_int": )" + std::to_string(value) + "}"; }

inline std::string node_text(const std::string& target, const std::vector<std::string>& arguments,
                             const std::vector<std::string>& outputs) {
  std::vector<std::string> inputs;
  for (const std::string& argument : arguments) {
    inputs.push_back(R"({"name": "", "kind": 1, "arg": )" + argument + "}");
  }
  return R"({"target": ")" + target + R"(", "inputs": )" + json_list(inputs) + R"(, "outputs": )" +
         json_list(outputs) + "}";
}

inline std::string subgraph_arg(const std::vector<std::string>& inputs,
                                const std::vector<std::string>& nodes, const std::string& output) {
  return R"({"as_graph": {"graph": {"inputs": )" + json_list(inputs) + R"(, "nodes": )" +
         json_list(nodes) + R"(, "outputs": [)" + output + "]}}}";
}

/// A program of one input, `x: float32[n]`, with `n >= 2` traced at 10. A first node reads `size`.
inline std::string program_text(std::vector<std::string> nodes) {
  nodes.insert(nodes.begin(),
               node_text("torch.ops.aten.sym_size.int", {tensor_arg("x"), int_arg(0)},
                         {scalar_arg("int", "size")}));
  return R"json({"schema_version": {"major": 8, "minor": 0}, "guards_code": [],
    "range_constraints": {"n": {"min_val": 2, "max_val": null}},
    "graph_module": {"signature": {"input_specs": [{"user_input": {}}]}, "graph": {
      "inputs": [{"as_tensor": {"name": "x"}}], "outputs": [],
      "tensor_values": {"x": {"dtype": 7, "layout": 7, "requires_grad": false,
        "device": {"type": "cpu"}, "strides": [{"as_int": 1}], "storage_offset": {"as_int": 0},
        "sizes": [{"as_expr": {"expr_str": "Symbol('n', integer=True)", "hint": {"as_int": 10}}}]}},
      "nodes": )json" +
         json_list(nodes) + "}}}";
}

}  // namespace symshape::test
