#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <symshape/recorder.hpp>
#include <vector>

namespace symshape::graph {

/// A graph that grows from calls on live values. Tensors are told apart by their identity, and
/// symbolic numbers become formulas.
class Draft {
 public:
  explicit Draft(Context& context) : context_(&context) {}

  Context& context() const { return *context_; }
  std::span<const Node> nodes() const { return nodes_; }

  Node begin_node(const Operator& op, Arguments arguments);
  /// For a target that is no operator.
  Node begin_node(std::string_view target, Arguments arguments);
  void end_node(Node node, const Value& result);
  /// Notes the layout of an argument that is about to change.
  void keep_layout(const Tensor& tensor);
  /// What `run` calls, as a region. Its values can be used until the enclosing `Scope` ends.
  Region region(const Values& inputs, const std::function<Values()>& run);
  Recording finish(const Values& inputs, const Values& outputs) &&;
  /// The nodes as a body with these ends. It declares no symbol.
  GraphParts finish_parts(const Values& inputs, const Values& outputs) &&;

  class Scope {
   public:
    explicit Scope(Draft& draft) : draft_(draft), mark_(draft.shadowed_.size()) { ++draft.depth_; }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Draft& draft_;
    std::size_t mark_;
  };

 private:
  /// The values that stand for one tensor.
  struct Names {
    ValueId first = -1;
    ValueId latest = -1;
    /// Its value if no call made it.
    ValueId free = -1;
  };

  ValueId add_value(const Value& value);
  Operand read(const Value& value);
  Operand define(const Value& value, bool with_type);
  Operand claim_input(const Value& value, std::vector<bool>& claimed);
  void state_type(ValueId id);
  void name_values(const Region& region,
                   boost::unordered_flat_map<const void*, std::size_t>& numbers);
  void declare_symbols();
  void close_body(const Values& inputs, const Values& outputs);

  Context* context_;
  GraphParts parts_;
  Values values_;
  std::vector<Node> nodes_;
  boost::unordered_flat_map<const void*, Names> names_;
  std::vector<std::pair<const void*, ValueId>> shadowed_;
  std::size_t depth_ = 0;
  Values formulas_;
};

}  // namespace symshape::graph
