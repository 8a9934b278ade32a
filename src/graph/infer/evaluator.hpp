#pragma once

#include <memory>
#include <symshape/context.hpp>
#include <symshape/inference.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/data.hpp"
#include "graph/infer/open_levels.hpp"
#include "graph/infer/region_runs.hpp"
#include "graph/infer/stand_ins.hpp"
#include "graph/infer/stated_values.hpp"
#include "ops/mask_counts.hpp"
#include "ops/repeated_calls.hpp"

namespace symshape::graph {

/// The call that does the work of a node which is no operator's.
struct InnerCall {
  const Operator* op = nullptr;
  Values arguments;
  Value result;
};

/// Runs a graph's nodes through a context, and keeps every value.
class Evaluator {
 public:
  Evaluator(Context& context, Graph graph, InferOptions options);
  static Evaluator& of(const Inference& inference) { return *inference.evaluator_; }

  /// Declares the symbols, and makes the inputs and constants from their types.
  void make_inputs();
  /// Does that, and runs the body.
  void infer();
  /// Runs the body on a host's values. A constant that `store` has given a value keeps it.
  Values evaluate(const Values& inputs);
  /// Runs a region that is sure to run once, and gives its outputs.
  Values run(const Region& region, Arguments inputs);
  /// Runs a region that may run any number of times, and so must leave the layouts of the tensors
  /// around it alone.
  Values run_enclosed(const Region& region, Arguments inputs);
  /// How often such a region has overwritten the known contents of a tensor around it.
  std::size_t overwritten_contents() const { return overwritten_contents_; }

  /// For the costs. `run` notes that a region runs once, and `run_enclosed` that it is a loop whose
  /// trips are unknown. Afterwards these say more.
  void note_branches(const Node& node, const std::optional<SymBool>& takes_first);
  void note_loop(const Region& body, std::optional<SymInt> trips, SymBool starts = true);
  /// Null for a region that has not been inferred.
  const RegionRuns* runs_of(const Region& region) const;

  /// Makes the call that does the work of `node`, and notes it for the costs.
  Value call_for(const Node& node, const Operator& op, Values arguments);
  /// Null if the node has made none.
  const InnerCall* inner_call(const Node& node) const;

  OpenLevels& open_levels() { return open_levels_; }

  /// How many values have been defined so far.
  std::size_t definitions() const { return defined_.size(); }
  StandIns& stand_ins() { return stand_ins_; }

  /// Gives the values that `pattern` defines.
  void store(const Operand& pattern, Value value);
  /// The present value.
  Value fetch(const Operand& operand);
  const Value& present_value(ValueId id) const { return values_[id]; }
  /// The value as it was when it was defined, whatever has changed its layout since.
  Value value(ValueId id) const;
  bool lacks_rank(ValueId id) const {
    return values_[id].is_tensor() && values_[id].as_tensor().kind() == TensorKind::unranked;
  }
  /// Like `value`, but under `vmap` all examples at once.
  Value whole_value(ValueId id) const { return options_.vmap ? batched_[id] : value(id); }

  Context& context() const { return context_; }
  ShapeEnv& env() const { return context_.env(); }
  StatedValues& stated() { return stated_; }
  const Graph& graph() const { return graph_; }
  const GraphParts& parts() const { return data_.parts; }
  const InferOptions& options() const { return options_; }
  const std::vector<const Node*>& assumed() const { return assumed_; }
  /// Whether a node has written to the data or the layout of this input.
  bool was_written(ValueId input) const;

  /// The regions that were seen to make run-time assertions.
  std::unordered_set<const Region*>& asserting_regions() { return asserting_regions_; }

  /// A transaction of the environment that also undoes what the evaluator has noted.
  class Attempt {
   public:
    explicit Attempt(Evaluator& evaluator);
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();
    void roll_back();
    void commit();

   private:
    void restore_notes();

    Evaluator& evaluator_;
    ShapeEnv::Transaction transaction_;
    std::size_t assumed_;
    std::size_t defined_;
    std::optional<StatedValues> stated_;
    bool committed_ = false;
  };

 private:
  /// The layout that a tensor had in the first `until` definitions.
  struct FormerLayout {
    std::size_t until;
    Tensor original;  // Kept alive, so that no other tensor gets its identity.
    Tensor copy;
  };

  void declare_symbols();
  void make_from_type(ValueId id);
  void make_constants();
  void check_input(ValueId id);
  void run_batched();
  void run_nodes(const Region& region);
  void run_node(const Node& node, const Step& step);
  Value call(const Node& node, const Step& step);
  Value call_mutating(const Operator& op, Arguments arguments);
  void assume_node(const Node& node, const Error& cause);
  bool is_among_first(std::size_t count, const Tensor& tensor, bool or_its_storage) const;
  void note_write(const Tensor& tensor);
  bool may_be_another(const Tensor& tensor) const;
  [[noreturn]] void throw_located(const Error& error, const Node& node) const;

  Context& context_;
  Graph graph_;
  const Data& data_;
  InferOptions options_;
  /// Whether a formula may name a symbol that a node makes.
  bool learns_;
  Values values_;
  Values batched_;
  /// The values in the order of their definitions, and the latest place of each in that order.
  std::vector<ValueId> defined_;
  std::vector<std::size_t> places_;
  /// How many definitions came before the innermost enclosed region; 0 outside all.
  std::size_t around_region_ = 0;
  std::size_t overwritten_contents_ = 0;
  Values arguments_;
  /// Only while `infer` runs, and for the body's own nodes, which run once and are never undone.
  std::unique_ptr<detail::RepeatedCalls> repeated_calls_;
  detail::MaskCounts mask_counts_;
  StatedValues stated_;
  StandIns stand_ins_;
  /// What may have been written to through a stand-in.
  std::unordered_map<const void*, Storage> perhaps_written_;
  std::vector<const Node*> assumed_;
  std::unordered_set<const Region*> asserting_regions_;
  std::unordered_map<const Region*, RegionRuns> region_runs_;
  std::unordered_map<const void*, std::vector<FormerLayout>> former_layouts_;
  std::unordered_map<const Node*, InnerCall> inner_calls_;
  OpenLevels open_levels_;
};

}  // namespace symshape::graph
