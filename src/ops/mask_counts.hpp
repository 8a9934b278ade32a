#pragma once

#include <cstdint>
#include <symshape/context.hpp>
#include <symshape/op_context.hpp>
#include <unordered_map>

namespace symshape::detail {

/// Lets `boxes[keep]` and `scores[keep]` share the symbol for the number of elements that `keep`
/// selects. It is for a caller whose calls each run once and are never undone.
class MaskCounts {
 public:
  /// `context.call`, during which `count_of` knows the masks of this object's earlier calls.
  Value call(Context& context, const Operator& op, Arguments arguments);
  /// For when a tensor may have changed without its version.
  void forget() { known_.clear(); }

  /// The number of elements of `mask` that are not 0.
  static SymInt count_of(OpContext& op, const Tensor& mask);

 private:
  struct Counted {
    Tensor mask;  // Kept alive, so that no other tensor gets its identity.
    Storage storage;
    std::int64_t version;
    SymInt count;
  };
  struct Running;

  static Running*& running();

  std::unordered_map<const void*, Counted> known_;
};

}  // namespace symshape::detail
