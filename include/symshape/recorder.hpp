#pragma once

#include <memory>
#include <span>
#include <string>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/graph.hpp>
#include <symshape/stack.hpp>
#include <symshape/transforms.hpp>

namespace symshape {

namespace graph {
class RecordingInterpreter;
}

/// The graph that a function became, and the values that it had. It is valid as long as its
/// context. Besides the registry's operators, a node may be control flow, or one of the two that
/// docs/transforms.md defines: `symshape.vmap_call` and `symshape.apply`.
struct Recording {
  /// A tensor that is no input and that no call made is one of its constants.
  Graph graph;
  /// The nodes of the graph's body.
  std::span<const Node> calls;
  Values inputs;
  Values outputs;
  /// By `ValueId`. A call that returns its own argument gives a new value for the same tensor.
  Values values;
};

/// Records the calls that reach it. Start it before the transforms, so that it sees what they make
/// of a function. A call that throws is not recorded.
class SYMSHAPE_API Recorder {
 public:
  explicit Recorder(Context& context);
  ~Recorder();

  /// The nodes so far.
  std::span<const Node> calls() const;
  /// Hands the calls over as a graph, and starts afresh.
  Recording take(const Values& inputs, const Values& outputs);

 private:
  std::shared_ptr<graph::RecordingInterpreter> interpreter_;
  InterpreterScope scope_;
};

/// The graph that `function` becomes on `inputs`.
SYMSHAPE_API Recording record(Context& context, const Function& function, const Values& inputs);

/// One line for each call, as in `t2 = aten.add.Tensor(t0, t1, 1)`.
SYMSHAPE_API std::string str(const Recording& recording);
/// The graph's JSON form, with the layout of every tensor.
SYMSHAPE_API std::string to_json(const Recording& recording);

}  // namespace symshape
