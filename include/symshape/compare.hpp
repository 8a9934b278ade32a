#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <symshape/compile.hpp>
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

struct CompareOptions {
  /// Only inputs whose sizes are at least this are considered.
  std::int64_t min_size = 0;
  /// One for each variant, or none. A variant then also requires its signature's ranks, tags and
  /// values, which a witness names `x.ndim` and `x.tag`. `covered` asks only about ranks and tags
  /// that some variant has.
  std::vector<Signature> signatures;
};

/// Symbols of different variants are the same input if they have the same source, or without one
/// the same name. No stride or offset is negative. Run-time assertions do not decide what a variant
/// accepts, and do not enter.
///
/// Without signatures, tensors of one source are taken to have one rank and tag. Where two variants
/// read different dimensions of it as the last, that is in doubt, and a `yes` becomes `unknown`.
SYMSHAPE_API Comparison compare(const std::vector<ShapeEnv*>& variants,
                                const CompareOptions& options = {});

}  // namespace symshape
