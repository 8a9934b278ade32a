#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/export.hpp>
#include <symshape/inference.hpp>
#include <vector>

// What a graph costs, as expressions over its inputs' sizes. docs/costs.md says how it is counted.

namespace symshape {

namespace analysis {
struct Tally;
}

/// Of a graph, a module or a node. A figure that is not known is none.
struct CostFigures {
  std::optional<SymInt> flops;
  /// The most that the graph's own storages hold at once while it runs. Inputs and weights are left
  /// out.
  std::optional<SymInt> peak_bytes;
  /// A weight belongs to the first node that reads it.
  std::optional<SymInt> weight_bytes;
};

struct NodeCosts {
  NodeId node = NodeId::none;
  /// A path such as `layer1.0.conv1`. Empty for the model itself.
  std::string module;
  CostFigures figures;
};

struct ModuleCosts {
  std::string module;
  /// With those of the modules inside it.
  CostFigures figures;
};

/// A moment at which memory may be highest.
struct MemoryPeak {
  SymInt bytes;
  NodeId node = NodeId::none;
  /// For each storage that is held then, the first value on it.
  std::vector<ValueId> tensors;
};

struct FitQuestion {
  std::int64_t bytes = 0;
  /// The size to vary, as `Graph::resolve` takes it.
  std::string over;
  /// The other symbols. One that is left out follows `over` if the guards equate the two, and else
  /// keeps its hint.
  Assignment at;
  /// To meet besides the graph's own guards, such as the exporter's.
  std::vector<Guard> guards;
};

struct Fit {
  /// The largest value of the size. None if no value fits and is accepted.
  std::optional<std::int64_t> size;
  /// All the symbols there, and what weights, inputs and peak come to.
  Assignment at;
  std::int64_t bytes = 0;
  /// Whether some larger size is accepted, and takes too much memory.
  bool limited_by_memory = false;
  /// If not, the guard or the bound that allows least. None if nothing limits the size.
  std::optional<Guard> limited_by;
};

struct PlannedStorage {
  /// Where it starts in the buffer, and its size with padding.
  SymInt offset;
  SymInt bytes;
  /// The first and the last node during which it is held, in the order of `Costs::by_node`.
  NodeId first = NodeId::none;
  NodeId last = NodeId::none;
  /// The values that lie on it, the one that makes it first.
  std::vector<ValueId> values;
};

/// Places for the graph's own storages in one buffer. Wherever the guards accept, two storages that
/// are held at once do not overlap.
struct MemoryPlan {
  SymInt bytes;
  std::vector<PlannedStorage> storages;
};

/// The costs of a graph, which hold where its guards accept. Nothing here records a guard. The
/// inference's environment must outlive it.
class SYMSHAPE_API Costs {
 public:
  explicit Costs(const Inference& inference);

  const CostFigures& total() const SYMSHAPE_BORROWS;
  std::optional<SymInt> input_bytes() const;
  /// The peak is the greatest of these. Empty if it is not known, or nothing is ever held.
  const std::vector<MemoryPeak>& peaks() const SYMSHAPE_BORROWS;
  /// Why `flops`, or some count of bytes, is only an upper bound or is not known. Empty if exact.
  const std::vector<std::string>& flops_notes() const SYMSHAPE_BORROWS;
  const std::vector<std::string>& memory_notes() const SYMSHAPE_BORROWS;

  /// In the order in which they finish. The nodes of a region count all its trips, and the node
  /// that holds it does not count them again.
  std::vector<NodeCosts> by_node() const;
  /// Each module and those around it, in order of first use.
  std::vector<ModuleCosts> by_module() const;

  /// The largest size at which the guards accept, and weights, inputs and peak fit. What an
  /// allocator and the kernels need besides is not counted. Throws `invalid_argument` if a symbol
  /// has no value, and `unsupported` if the memory is not known.
  Fit fit(const FitQuestion& question) const;
  /// Offsets are multiples of `alignment`, a power of 2, and of the size of each element. Throws
  /// `unsupported` if the memory is not known.
  MemoryPlan plan(std::int64_t alignment = 1) const;

 private:
  std::shared_ptr<const analysis::Tally> tally_;
};

}  // namespace symshape
