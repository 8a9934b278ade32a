#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <symshape/operator.hpp>
#include <vector>

namespace symshape {
class VmapScope;
}

namespace symshape::graph {

/// The transforms that one node has begun and a later one of its region will end. The graph numbers
/// them from 1, whatever transforms it runs under.
class OpenLevels {
 public:
  /// Null begins a level that needs no interpreter.
  void begin(std::shared_ptr<VmapScope> level);
  /// Throws `invalid_argument` unless the innermost level is of this sort and this region.
  void end(bool is_vmap);
  /// Throws `unsupported` unless the innermost level has this number and is a `vmap`.
  const VmapScope& vmap_at(std::int64_t number) const;
  bool is_batching() const { return batching_ > 0; }

  /// Ends what the nodes of a region leave open when they fail.
  class InRegion {
   public:
    [[nodiscard]] explicit InRegion(OpenLevels& levels);
    InRegion(const InRegion&) = delete;
    InRegion& operator=(const InRegion&) = delete;
    ~InRegion();
    void require_ended() const;

   private:
    OpenLevels& levels_;
    std::size_t outer_floor_;
  };

 private:
  void pop();

  std::vector<std::shared_ptr<VmapScope>> levels_;
  /// How many were open when the running region began.
  std::size_t floor_ = 0;
  std::size_t batching_ = 0;
};

/// PyTorch's batching rules lay a new tensor out as ours do only if it is elementwise, so this
/// withdraws the promise from the strides of any other.
void doubt_batched_strides(const Operator& op, const Value& result);
/// The same for a result whose operators are not known.
void doubt_batched_strides(const Value& result);

}  // namespace symshape::graph
