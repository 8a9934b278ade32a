#pragma once

#include <memory>
#include <symshape/context.hpp>
#include <symshape/inference.hpp>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/program.hpp"
#include "graph/stored_values.hpp"

namespace symshape::graph {

/// Runs a program's nodes through a context, and keeps every value.
class Runner {
 public:
  Runner(Context& context, std::shared_ptr<const Program> program, InferOptions options);

  /// Declares the symbols, makes the inputs, and runs the top-level graph.
  void run_program();
  /// Runs a subgraph, and gives its outputs.
  Values run(const Body& body, Arguments inputs);

  /// The value as it was when its slots were defined, whatever has changed its layout since.
  Value value(const Argument& argument) const;
  Value value(Slot slot) const;

  /// Like `value`, but under `vmap` all examples at once.
  Value whole_value(Slot slot) const;

  Context& context() const { return context_; }
  ShapeEnv& env() const { return context_.env(); }
  const Program& program() const { return *program_; }
  const InferOptions& options() const { return options_; }
  const std::vector<const Node*>& assumed() const { return assumed_; }

  /// The first node of `body` with this origin, or null.
  const Node* find_node(const Body& body, std::string_view origin);

  /// The bodies that were seen to make run-time assertions.
  std::unordered_set<const Body*>& asserting_bodies() { return asserting_bodies_; }

  /// A transaction of the environment that also undoes what the runner has noted.
  class Attempt {
   public:
    explicit Attempt(Runner& runner);
    Attempt(const Attempt&) = delete;
    Attempt& operator=(const Attempt&) = delete;
    ~Attempt();
    void roll_back();
    void commit();

   private:
    void restore_notes();

    Runner& runner_;
    ShapeEnv::Transaction transaction_;
    std::size_t assumed_;
    std::optional<StoredValues> stored_;
    bool committed_ = false;
  };

 private:
  /// The layout that a tensor had in the slots before `until`.
  struct FormerLayout {
    Slot until;
    Tensor original;  // Kept alive, so that no other tensor gets its identity.
    Tensor copy;
  };

  void declare_symbols();
  void run_batched();
  void run_nodes(const Body& body);
  void run_node(const Node& node);
  void infer_node(const Node& node);
  void assume_node(const Node& node, const Error& cause);
  void keep_former_layouts(const Node& node, Arguments arguments);
  Value fetch(const Argument& argument) const;
  void store(const Argument& target, Value value);

  Context& context_;
  std::shared_ptr<const Program> program_;
  InferOptions options_;
  Values slots_;
  Slot defined_ = 0;  // One past the highest slot that has been stored.
  Values batched_slots_;
  Values arguments_;
  StoredValues stored_;
  std::vector<const Node*> assumed_;
  std::unordered_set<const Body*> asserting_bodies_;
  std::unordered_map<const Body*, std::unordered_map<std::string_view, const Node*>> by_origin_;
  std::unordered_map<const void*, std::vector<FormerLayout>> former_layouts_;
};

}  // namespace symshape::graph
