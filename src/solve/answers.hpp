#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/integer.hpp"
#include "expr/node.hpp"
#include "solve/cancellation.hpp"

// The plain data that goes into a `Solver` and comes out of it.

namespace symshape::detail {

/// Bounds are inclusive. An integer symbol uses the first three, a real the rest. A hint need not
/// meet the facts: it is where probing starts, and a symbol without one is replaced first.
struct Declaration {
  std::optional<Integer> min;
  std::optional<Integer> max;
  std::optional<Integer> hint;
  std::optional<double> real_min;
  std::optional<double> real_max;
  std::optional<double> real_hint;
  /// Whether it is known before the program runs, though it may lack a hint.
  bool is_input = false;

  bool has_hint() const { return hint || real_hint; }
  /// An equality replaces only a symbol of the lowest standing in it.
  int standing() const { return has_hint() ? 2 : (is_input ? 1 : 0); }
};

struct SolverOptions {
  bool use_smt = true;
  /// Has Z3 look for a counterexample to each answer. One is an error of kind `mismatch`.
  bool validate = false;
  /// While it is requested, a question that is not remembered throws `cancelled`.
  Cancellation* cancellation = nullptr;

  void throw_if_cancelled() const {
    if (cancellation) cancellation->throw_if_requested();
  }
};

/// The value of one symbol, in the field of its type.
struct Binding {
  Expr symbol = nullptr;
  Integer integer;
  double real = 0;
};
using Model = std::vector<Binding>;

enum class Outcome : std::uint8_t { found, impossible, unknown };

/// What ran out before there was an answer.
enum class Exhausted : std::uint8_t { nothing, built_in, smt };

struct Finding {
  Outcome outcome = Outcome::unknown;
  Model model;
  Exhausted exhausted = Exhausted::nothing;
};

enum class Conclusion : std::uint8_t { always, never, contingent, unknown, contradiction };

struct Judgement {
  Conclusion conclusion = Conclusion::unknown;
  /// Both are there if it is contingent. They bind every declared symbol, in order.
  Model true_at;
  Model false_at;
  Exhausted exhausted = Exhausted::nothing;
};

/// How many questions each tier settled. Those of `probing` were shown to be contingent.
struct TierCounts {
  std::uint64_t canonical = 0;
  std::uint64_t memo = 0;
  std::uint64_t ranges = 0;
  std::uint64_t probing = 0;
  std::uint64_t linear = 0;
  std::uint64_t enumeration = 0;
  std::uint64_t smt = 0;
  std::uint64_t unknown = 0;
};

}  // namespace symshape::detail
