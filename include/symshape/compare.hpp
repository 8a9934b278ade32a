#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <symshape/inspect.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

namespace symshape {

/// How the inputs that several compiled variants accept lie to each other. A variant accepts an
/// input that meets its declared bounds, its bindings and its guards.
struct Comparison {
  /// An answer, with an input that shows it where one can. Its names are sources.
  struct Answer {
    Truth truth = Truth::unknown;
    std::optional<Assignment> witness;
  };

  struct Pair {
    std::size_t first = 0;
    std::size_t second = 0;
    /// If not, the witness is accepted by the first alone.
    Answer first_implies_second;
    Answer second_implies_first;
    /// If so, the witness is accepted by both.
    Answer overlap;
  };

  std::vector<Pair> pairs;
  /// Whether some variant accepts each input. If not, none accepts the witness.
  Answer covered;
};

/// Symbols of different variants are the same input if they have the same source, or without one
/// the same name. Inputs have sizes of at least `least_size`, and no negative stride or offset.
SYMSHAPE_API Comparison compare(const std::vector<ShapeEnv*>& variants,
                                std::int64_t least_size = 0);

}  // namespace symshape
