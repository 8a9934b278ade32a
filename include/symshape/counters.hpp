#pragma once

#include <cstdint>

namespace symshape {

/// What an environment has done. Rolling back does not lower these.
struct Counters {
  /// Symbolic conditions given to `guard`, `known`, `check` and their kin.
  std::uint64_t questions = 0;
  /// Those of them that an earlier call had settled.
  std::uint64_t repeated = 0;
  std::uint64_t guards_recorded = 0;
  std::uint64_t asserts_recorded = 0;

  // How many of the solver's queries each tier settled.
  std::uint64_t canonical = 0;
  std::uint64_t memo = 0;
  std::uint64_t ranges = 0;
  std::uint64_t probing = 0;  ///< Shown to go either way.
  std::uint64_t linear = 0;
  std::uint64_t enumeration = 0;
  std::uint64_t smt = 0;
  std::uint64_t unknown = 0;
};

}  // namespace symshape
