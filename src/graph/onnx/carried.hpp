#pragma once

#include <bitset>
#include <symshape/shape_env.hpp>

#include "ops/onnx/containers.hpp"

namespace symshape::graph {

/// Tells the symbols that a loop's body makes, which mean something else on each trip.
class TripSymbols {
 public:
  explicit TripSymbols(ShapeEnv& env);
  bool occur_in(SymInt value) const;
  /// `pattern` without the sizes in which they occur.
  onnx::Pattern removed_from(onnx::Pattern pattern) const;

 private:
  ShapeEnv& env_;
  std::size_t first_;
};

/// A value that a loop carries, and which parts of it have been seen to change from trip to trip.
/// It keeps nothing that a later trip makes, so such a trip may be rolled back.
class Carried {
 public:
  /// From the value before the first trip, and after it.
  Carried(ShapeEnv& env, const TripSymbols& own, const Tensor& before, const Tensor& after);

  /// The value before any trip, with a new symbol for each part that changes.
  Tensor at_any_trip();
  /// Notes what a trip on that value has changed, and says whether any of it is news.
  bool note(const Tensor& after);
  /// Takes everything to change, which no later trip can add to.
  void give_up();
  /// The value after `trips`, given the result of a trip that brought no news.
  Tensor at_end(const Tensor& after, SymInt trips) const;

 private:
  bool note_sizes(const Tensor& after);
  Tensor with_sizes(const Dims& sizes) const;

  ShapeEnv& env_;
  const TripSymbols& own_;
  /// The value before the first trip, out of its optional. A sequence has the pattern of all trips.
  Tensor first_;
  /// The sizes of the latest `at_any_trip`. The size of a sequence is its length.
  Dims sizes_;
  std::bitset<kMaxRank> size_changes_;
  bool rank_changes_ = false;
  bool contents_change_ = false;
  bool is_optional_ = false;
};

}  // namespace symshape::graph
