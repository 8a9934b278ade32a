#pragma once

#include <optional>
#include <string>
#include <symshape/costs.hpp>
#include <symshape/graph/builder.hpp>
#include <utility>
#include <vector>

#include "support/errors.hpp"
#include "support/onnx_text.hpp"

namespace symshape::test {

using Notes = std::vector<std::string>;

inline std::string text_of(const std::optional<SymInt>& figure) {
  return figure ? figure->str() : "unknown";
}

/// A graph with its costs.
struct Costed {
  explicit Costed(Graph of, const InferOptions& options = {})
      : graph(std::move(of)), inference(context, graph, options), costs(inference) {}
  explicit Costed(const std::string& onnx_text) : Costed(Graph::parse(onnx_model(onnx_text))) {}

  std::string flops() const { return text_of(costs.total().flops); }
  std::string peak() const { return text_of(costs.total().peak_bytes); }
  std::optional<std::int64_t> flops_at(const Assignment& at) const {
    return evaluate(costs.total().flops.value(), at);
  }
  std::optional<std::int64_t> peak_at(const Assignment& at) const {
    return evaluate(costs.total().peak_bytes.value(), at);
  }

  ShapeEnv env;
  Context context{env};
  Graph graph;
  Inference inference;
  Costs costs;
};

/// Starts a graph with the input `x: float32[n, 8]` and the weight `w: float32[8, 8]`.
struct Sketch {
  Sketch() {
    builder.symbol({.name = "n", .bounds = {.min = 1}, .hint = 6});
    x = builder.input("x", {DType::float32, {"n", 8}});
    w = builder.input("w", {DType::float32, {8, 8}}, {Role::weight});
  }

  Operand named(const std::string& name, std::string_view target,
                const std::vector<Argument>& arguments, const std::string& module = "") {
    builder.locate({name, module});
    return builder.call(target, arguments);
  }

  GraphBuilder builder;
  Operand x;
  Operand w;
};

}  // namespace symshape::test
