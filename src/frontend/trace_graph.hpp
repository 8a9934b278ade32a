#pragma once

#include <symshape/frontend/variable.hpp>

namespace symshape::frontend {

inline constexpr std::string_view kApplyTarget = "symshape.apply.default";

inline Operand constant_operand(Value constant) { return {.constant = std::move(constant)}; }

/// The graph while it grows.
class TraceGraph {
 public:
  TraceGraph() : open_(1) {}

  /// `needs` are the symbols that stay arguments as long as this one does.
  ValueId add_argument(GraphArgument argument, std::vector<ValueId> needs = {});
  ValueId add_constant(HostValue tensor, const Value& meta);
  /// The argument that is this very symbol.
  std::optional<ValueId> find_symbol(SymInt symbol) const;
  /// Each node states its modes, until `finish` leaves only those that change. A `droppable` node
  /// is removed at the end if nothing reads it.
  ValueId add_node(Node node, const Value& meta, bool droppable = false);
  /// A droppable node of the top block, which all open blocks can read.
  ValueId add_top_node(Node node, const Value& meta);
  const Value& meta(ValueId id) const { return values_[id].meta; }
  const std::vector<Node>& nodes() const { return open_.front().nodes; }
  /// Whether a node of the innermost open block gives this value.
  bool made_here(ValueId id) const;
  /// Keeps the present layout of `tensor` in the arguments and nodes so far, as it is about to
  /// change.
  void keep_layout(const Tensor& tensor);
  /// Tells the open blocks apart. The top one is 0.
  std::size_t block() const { return serials_.empty() ? 0 : serials_.back(); }

  /// Takes the new nodes while it lives.
  class Subgraph {
   public:
    explicit Subgraph(TraceGraph& graph);
    Subgraph(const Subgraph&) = delete;
    Subgraph& operator=(const Subgraph&) = delete;
    ~Subgraph();

    ValueId add_parameter(const Value& meta);
    /// From here on, what was made so far counts as being from outside.
    void seal() { graph_.serials_.back() = ++graph_.blocks_opened_; }
    Region finish(std::vector<Operand> outputs);

   private:
    TraceGraph& graph_;
  };

  /// Fills in the graph and its inputs, without what is unused. The builder stays as it is.
  void finish(std::vector<Operand> outputs, const Modes& entry, Compiled& compiled) const;
  /// What `node`, which has not been added, gives under the interpreters of `context`.
  Value evaluate(Context& context, Node node) const;

 private:
  struct Entry {
    Value meta;
    bool droppable = false;
    std::vector<ValueId> needs;
    /// The tensor as it was, if its layout has changed since.
    Tensor kept;
  };

  ValueId add_value(Entry entry);
  ValueId add_to(Region& block, Node node, const Value& meta, bool droppable);
  GraphParts parts_of(Region body) const;
  void drop_unused(Region& block, std::vector<bool>& used) const;

  std::vector<Entry> values_;
  std::vector<GraphArgument> arguments_;
  std::vector<GraphConstant> constants_;
  std::vector<std::pair<SymInt, ValueId>> symbols_;
  std::vector<Region> open_;
  std::vector<std::size_t> serials_;
  std::size_t blocks_opened_ = 0;
};

}  // namespace symshape::frontend
