#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <symshape/shape_env.hpp>
#include <variant>
#include <vector>

// Judges a condition over all the values that an environment's bounds and facts allow. Nothing here
// records a guard.

namespace symshape {

enum class Verdict : std::uint8_t {
  always,      ///< True wherever it has a value.
  never,       ///< False wherever it has a value.
  contingent,  ///< It takes both values.
  unknown,     ///< A budget ran out.
};

/// The value of one symbol. An integer is a constant, which is not `concrete` past 64 bits.
struct WitnessValue {
  std::string name;
  std::variant<SymInt, double> value;
};
/// Small values for all the symbols, in order of creation, at which the facts hold.
using Witness = std::vector<WitnessValue>;

struct ProveOptions {
  /// Taken for granted beside the environment's facts.
  std::vector<SymBool> assumptions;
  Effort effort = Effort::full;
  /// Whether to fill in what a proof used. That costs up to 128 more proofs.
  bool explain = false;
};

struct Proof {
  Verdict verdict = Verdict::unknown;
  /// If it is contingent.
  Witness true_at;
  Witness false_at;
  /// If it is unknown: the last effort whose budget ran out.
  Effort exhausted = Effort::ranges;
  /// With `explain`, for `always` and `never`: the environment's facts as text, and the places of
  /// the assumptions, that are enough with the symbols' bounds. The proof can spare none of them,
  /// unless it needs so many that they are not all weighed.
  std::vector<std::string> facts_used;
  std::vector<std::size_t> assumptions_used;
};

/// Throws `contradiction` if it finds that no values meet the facts and the assumptions.
SYMSHAPE_API Proof prove(ShapeEnv& env, SymBool query, const ProveOptions& options = {});

/// An SMT-LIB script that is unsatisfiable if `query` is always true. Powers, operations on bits
/// and all that involves a float stand in it as unknown constants.
SYMSHAPE_API std::string to_smtlib(ShapeEnv& env, SymBool query,
                                   const std::vector<SymBool>& assumptions = {});

}  // namespace symshape
