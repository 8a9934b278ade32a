#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/graph.hpp>
#include <symshape/inspect.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/value.hpp>
#include <vector>

namespace symshape {

namespace graph {
class Evaluator;
}

struct InferOptions {
  /// Past a node that has no rule, go on from the metadata that the file stores for its results.
  /// That holds only under the exporter's guards, so they become guards.
  bool keep_going = false;
  /// Bounds in place of the file's ranges, which then count among the exporter's guards.
  std::vector<SymbolBounds> bounds;
  /// Runs the graph under `vmap`: each user input gains a leading dimension, whose size is the new
  /// symbol `batch`, and so does each value that depends on one. Sources still name an example's
  /// dimensions. Values inside control flow are not kept, and `keep_going` is `unsupported`.
  bool vmap = false;
  /// The example to follow in place of the graph's own, for the integer symbols that it names.
  Assignment hints;
  /// Becomes the context's, unless it is `any`.
  CpuBackend cpu_backend = CpuBackend::any;
};

/// The branches that the model's Python took while it was traced. Where they fail the graph may
/// run, but it may not be the model.
struct ExporterGuards {
  /// Minimised, and read against the symbols' bounds.
  std::vector<Guard> guards;
  /// As the file has them: those that speak of more than the inputs' sizes and strides.
  std::vector<std::string> unread;
  /// False if the file does not hold them, as none of PyTorch 2.8 or earlier does. Then `guards`
  /// has only the bounds on sizes.
  bool recorded = true;
};

/// How the inferred values compare with the metadata that the file stores.
struct Verification {
  struct Difference {
    std::string value;
    std::string part;  ///< `dtype`, `size 1`, `stride 0`, `storage_offset`, `value`.
    std::string inferred;
    std::string stored;
  };

  /// Values of the top-level graph that have stored metadata.
  std::size_t compared = 0;
  /// Parts that differ on some input that both our guards and the exporter's accept.
  std::vector<Difference> differences;
  /// Parts for which the solver found neither a proof nor such an input.
  std::vector<Difference> undecided;
};

/// A node as it ran.
struct NodeReport {
  std::string name;
  std::string target;
  /// Each under its parameter's name, defaults left out.
  std::vector<NamedValue> arguments;
  /// Where the model has it, if the file says: `layer1.0.conv1`, and Python's stack trace.
  std::string module;
  std::string stack_trace;
};

/// An output that is not the user's: the new contents of an input, or its gradient.
struct OwnedOutput {
  /// As the model names it: `bn.running_mean`.
  std::string owner;
  std::string name;
  Value value;
};

/// One run of a graph on symbolic inputs, with gradients off. Its symbols, guards and run-time
/// assertions are those of the context's environment. The context must outlive it.
class SYMSHAPE_API Inference {
 public:
  /// Declares the inputs' symbols under the file's names, and runs every node. Throws `unsupported`
  /// with all the missing operators at once, or what a node throws.
  Inference(Context& context, const Graph& graph, const InferOptions& options = {});
  Inference(Inference&&) noexcept;
  ~Inference();

  const Graph& graph() const SYMSHAPE_BORROWS;

  /// The user's inputs, without parameters, buffers and constants.
  std::vector<NamedValue> inputs() const;
  /// The user's outputs. A constant has no name.
  std::vector<NamedValue> outputs() const;
  /// The outputs that have another role.
  std::vector<OwnedOutput> outputs(Role role) const;
  /// A value as it was when it was defined. None if it stands in a branch that is never taken. In a
  /// loop it is that of the last trip that was inferred.
  Value value(ValueId id) const;
  /// Each named result of each node of the top-level graph, with the layout that it had then.
  std::vector<NamedValue> values() const;
  /// The nodes whose results `keep_going` took from the file.
  std::vector<NodeReport> assumed() const;
  /// The nodes with an input of unknown rank. The guards do not say where those run.
  std::vector<NodeReport> unchecked() const;
  /// The `node` of a guard or a symbol, then the nodes that enclose it.
  std::vector<NodeReport> nodes_of(NodeId node) const;
  /// The names of the inputs that the graph writes to. The answers hold only for calls in which
  /// each of these shares its memory with no other input.
  std::vector<std::string> written_inputs() const;

  /// These record nothing.
  ExporterGuards exporter_guards() const;
  Verification verify() const;

 private:
  friend class graph::Evaluator;
  std::unique_ptr<graph::Evaluator> evaluator_;
};

/// Runs a graph on a host's own values, one for each input, through the context's interpreters.
/// So `vmap`, `grad` and `record` apply to a graph. The inputs must fit the graph's types, and give
/// its symbols their meanings.
SYMSHAPE_API Values evaluate(Context& context, const Graph& graph, const Values& inputs);

}  // namespace symshape
