#pragma once

#include <symshape/graph.h>

#include <deque>
#include <mutex>
#include <symshape/graph.hpp>
#include <unordered_map>

#include "capi/handles.hpp"

namespace symshape::capi {

/// A graph in C's structs.
class GraphMirror {
 public:
  explicit GraphMirror(const Graph& graph) : body_(region(graph.body())) {}

  const symshape_region& body() const { return body_; }
  const symshape_node* twin(const Node* node) const {
    return node != nullptr ? twins_.at(node) : nullptr;
  }

 private:
  template <class Item>
  const Item* keep(std::vector<Item> items);
  const char* keep(std::string text) { return texts_.emplace_back(std::move(text)).c_str(); }
  symshape_operand list(std::vector<symshape_operand> items, symshape_operand_kind kind);
  symshape_operand constant(const Value& value);
  symshape_operand operand(const Operand& operand);
  std::vector<symshape_operand> operands(const OperandList& operands);
  symshape_node node(const Node& node);
  symshape_region region(const Region& region);

  std::vector<std::shared_ptr<const void>> arrays_;
  std::deque<std::string> texts_;
  std::unordered_map<const Node*, const symshape_node*> twins_;
  symshape_region body_;
};

}  // namespace symshape::capi

struct symshape_graph {
  /// Has the host's operators. It may be null.
  std::shared_ptr<symshape_env> env;
  symshape::Graph graph;
  mutable std::once_flag mirrored;
  mutable std::optional<symshape::capi::GraphMirror> mirror;
};
