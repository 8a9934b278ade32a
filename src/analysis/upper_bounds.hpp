#pragma once

#include <symshape/walk.hpp>
#include <unordered_map>

#include "analysis/tally.hpp"

namespace symshape::analysis {

/// Takes what depends on data out of amounts, and notes that it did.
class UpperBounds {
 public:
  UpperBounds(const Tally& tally, Notes& notes)
      : env_(tally.env), graph_(tally.graph), notes_(notes) {}

  /// At least `amount` whatever the data, and over the inputs' symbols alone.
  Amount of(SymInt amount);
  /// The same for an amount that arises only where `condition` holds, and may be senseless
  /// elsewhere. It is never negative.
  Amount where(SymBool condition, const Amount& amount);

 private:
  Amount eliminate(SymInt amount);
  Amount highest_over(SymInt amount, const SymbolInfo& symbol);
  Amount most_of(const SymbolInfo& symbol);

  ShapeEnv& env_;
  const Graph& graph_;
  Notes& notes_;
  std::unordered_map<SymInt, Amount> found_;
  std::unordered_map<SymInt, Amount> most_of_symbols_;
};

}  // namespace symshape::analysis
