#pragma once

#include <cstddef>
#include <symshape/value.hpp>
#include <unordered_map>
#include <vector>

namespace symshape::graph {

/// The results of a branch, and what a loop carries, are new tensors here. In a real run each is
/// one of several others. This keeps which, so that a write to it reaches them.
class StandIns {
 public:
  struct Original {
    Tensor tensor;
    /// How many values were defined before the branch or the loop.
    std::size_t before;
  };

  void note(const Value& stand_in, const Value& original, std::size_t before);
  /// The tensors whose memory `tensor` may show, through any chain of stand-ins.
  std::vector<Original> originals_of(const Tensor& tensor) const;
  /// Whether some stand-in may be this very tensor.
  bool is_original(const Tensor& tensor) const { return originals_.contains(tensor.identity()); }

 private:
  struct Entry {
    Storage storage;  // Kept alive, so that no other storage gets its address.
    std::vector<Original> originals;
  };

  std::unordered_map<const void*, Entry> by_storage_;
  std::unordered_map<const void*, Tensor> originals_;
};

}  // namespace symshape::graph
