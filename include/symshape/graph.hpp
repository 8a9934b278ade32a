#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/graph/parts.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

namespace symshape {

class Registry;

namespace graph {
struct Data;
}

/// The bounds of the input symbol of this name.
struct SymbolBounds {
  std::string symbol;
  Bounds bounds;
};

/// A place that reads a value: an argument of `node`, or an output of `region` if `node` is null.
struct Use {
  const Node* node = nullptr;
  const Region* region = nullptr;
};

/// A program of tensor operators in which each value is defined once. It is immutable, cheap to
/// copy and safe on any thread. References into it last while any copy does.
class SYMSHAPE_API Graph {
 public:
  /// A graph that does nothing.
  Graph();
  /// Finds the operators in `registry`, which must outlive the graph, or else among the built-in
  /// ones. Throws `invalid_argument`, naming the node, if a value is defined twice or is used where
  /// it is not defined, or if control flow lacks its arguments or regions.
  explicit Graph(GraphParts parts, const Registry* registry = nullptr);

  /// Reads a `.pt2` archive, the `model.json` of one, an ONNX model, or what `to_json` wrote. It
  /// may be gzipped, and `-` is standard input. Nothing is unpickled, and no weights are loaded.
  /// Throws `invalid_file` if the file is cut, foreign, of an unknown version, or uses a value that
  /// it does not define, and `limit` for a decompression bomb.
  static Graph load(const std::string& path, const Registry* registry = nullptr);
  /// Like `load`, for the bytes of such a file.
  static Graph parse(std::string_view bytes, const Registry* registry = nullptr);

  /// To change a graph, copy these, edit them and make a new one.
  const GraphParts& parts() const SYMSHAPE_BORROWS;
  const Region& body() const SYMSHAPE_BORROWS { return parts().body; }
  /// Throws `invalid_argument` if there is no such value.
  const ValueInfo& value(ValueId id) const SYMSHAPE_BORROWS;
  /// Null for an input and a constant. The inputs of a region belong to its node.
  const Node* definition(ValueId id) const SYMSHAPE_BORROWS;
  /// In the order of the program, once for each mention.
  std::span<const Use> uses(ValueId id) const SYMSHAPE_BORROWS;

  /// All nodes, each before those of its regions.
  std::span<const Node* const> nodes() const SYMSHAPE_BORROWS;
  std::size_t node_count() const { return nodes().size(); }
  /// Null if the id is of no node of this graph.
  const Node* node(NodeId id) const SYMSHAPE_BORROWS;
  /// The node in whose region `node` stands, or null.
  const Node* parent(const Node& node) const SYMSHAPE_BORROWS;

  /// The operators that have no rule, each once, in order of first use.
  const std::vector<std::string>& missing_operators() const SYMSHAPE_BORROWS;
  /// Throws `invalid_argument`, naming the node, if its arguments do not fit its operator's schema.
  void verify() const;

  /// The symbols of the inputs, with their ranges.
  std::vector<SymbolBounds> symbols() const;
  /// The bounds of a symbol under which `size` lies within `bounds`. `size` is a symbol's name or
  /// a size of an input, as in `x.size(0)`, which may be derived: `2*s0 + 1`. Gives nothing for a
  /// constant that is all of `bounds`. Throws `invalid_argument` if there is no such size, and
  /// `constraint_violation` if it is a constant other than that, or cannot lie within the bounds.
  std::optional<SymbolBounds> resolve(std::string_view size, const Bounds& bounds) const;

 private:
  friend struct graph::Data;
  std::shared_ptr<const graph::Data> data_;
};

/// The symbols, the inputs, and a line for each node, as in `y = aten.add.Tensor(x, 1)`.
SYMSHAPE_API std::string str(const Graph& graph);
/// The form that docs/graph.md describes and `Graph::parse` reads, on one line.
SYMSHAPE_API std::string to_json(const Graph& graph);
/// Writes `to_json` to a file, whole or not at all.
SYMSHAPE_API void save(const Graph& graph, const std::string& path);

}  // namespace symshape
