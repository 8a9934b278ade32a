#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <symshape/shape_env.hpp>
#include <vector>

namespace symshape {

struct SimplifyOptions {
  /// Taken for granted, like the symbols' bounds, and left out of the result.
  std::vector<SymBool> assumptions;
  /// How hard it tries to show that a guard follows from the others.
  Effort effort = Effort::built_in;
  /// Whether to fill in `Simplification::reasons`, which costs proofs of its own.
  bool explain = false;
};

struct SimplifiedGuard {
  SymBool condition;
  std::string text;
  /// The places of the inputs that it came from.
  std::vector<std::size_t> inputs;
};

enum class GuardFate : std::uint8_t {
  kept,         ///< It is in the result, perhaps spelt another way.
  rewritten,    ///< Guards of the result came from it.
  implied,      ///< It follows from guards that came from other inputs.
  always_true,  ///< It follows from the bounds and the assumptions.
};

/// What became of one input.
struct GuardReason {
  GuardFate fate = GuardFate::kept;
  /// The places of the guards of the result that together imply it.
  std::vector<std::size_t> guards;
};

struct Simplification {
  std::vector<SimplifiedGuard> guards;
  /// One for each input, if they were asked for.
  std::vector<GuardReason> reasons;
};

/// A short list that accepts just what `guards` accept, within the declared bounds of the symbols.
/// A guard that divides by zero does not accept. It consults none of the facts of `env`, and
/// records nothing. Throws `contradiction` if it finds that the assumptions cannot hold.
SYMSHAPE_API Simplification simplify_guards(ShapeEnv& env, const std::vector<SymBool>& guards,
                                            const SimplifyOptions& options = {});

}  // namespace symshape
