#pragma once

#include <stdexcept>
#include <string>
#include <symshape/inference.hpp>
#include <symshape/inspect.hpp>
#include <vector>

#include "support/graphs.hpp"

namespace symshape::test {

using Texts = std::vector<std::string>;

/// A graph with its inference.
struct Inferred {
  explicit Inferred(const std::string& text, const InferOptions& options = {})
      : graph(Graph::parse(text)), inference(context, graph, options) {}

  Value operator[](std::string_view name) const {
    for (const NamedValue& entry : inference.values()) {
      if (entry.name == name) return entry.value;
    }
    throw std::logic_error("no value " + std::string(name));
  }

  Texts by_source(const std::vector<Guard>& conditions) {
    Texts texts;
    for (const Guard& guard : conditions) {
      texts.push_back(env.str(guard.condition, Naming::by_source));
    }
    return texts;
  }
  Texts guards() { return by_source(env.guards()); }

  /// Whether the stored metadata agrees with every value, provably.
  bool verifies() const {
    const Verification result = inference.verify();
    return result.compared == inference.values().size() && result.differences.empty() &&
           result.undecided.empty();
  }

  ShapeEnv env;
  Context context{env};
  Graph graph;
  Inference inference;
};

}  // namespace symshape::test
