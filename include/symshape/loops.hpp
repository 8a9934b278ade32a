#pragma once

#include <optional>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/sym.hpp>
#include <vector>

namespace symshape {

/// `begin <= variable < end`. A missing end is infinite.
struct Loop {
  SymInt variable;
  std::optional<SymInt> begin;
  std::optional<SymInt> end;
};

/// Inclusive. An end is missing where none was found.
struct IndexBounds {
  std::optional<SymInt> min;
  std::optional<SymInt> max;
};

/// Loops, and questions about the indices inside them.
///
/// Only the nest knows the ranges of its variables. The environment learns nothing from a loop,
/// not even that it runs, and refuses with `misuse` to record a condition on a loop variable.
///
/// An answer uses the environment's facts as they are then, and records nothing. It holds inside
/// the loops that the question names, wherever the index has a value. A variable of another nest is
/// an error of kind `misuse`. A copy of a nest can take inner loops of its own.
class SYMSHAPE_API LoopNest {
 public:
  /// `env` must outlive the nest.
  explicit LoopNest(ShapeEnv& env) : env_(&env) {}

  /// Adds an innermost loop, of at most 64, and returns its variable. Its ends may name outer
  /// variables, and may leave it empty. An empty name picks `i0`, `i1`, ... Other nests may use the
  /// same name, but no size can.
  SymInt loop(std::string_view name, std::optional<SymInt> begin, std::optional<SymInt> end);
  /// A loop from 0.
  SymInt loop(std::string_view name, SymInt end) { return loop(name, SymInt(0), end); }
  /// The body runs only where `condition` holds, as under an `if`. A bound on a loop variable
  /// narrows its loop.
  void assume(SymBool condition);
  /// Outermost first.
  const std::vector<Loop>& loops() const { return loops_; }

  /// Like `ShapeEnv::parse_int`, but records nothing.
  SymInt parse_int(std::string_view text) const;

  Truth known(SymBool condition) const;
  /// The cheapest form found, where a division or a remainder costs as much as four other
  /// operators.
  SymInt simplify(SymInt index) const;
  /// Bounds that name no loop variable.
  IndexBounds bounds(SymInt index) const;
  /// Bounds as the variables `over` run and the others stay, as for the elements that a tile reads.
  IndexBounds bounds(SymInt index, const std::vector<SymInt>& over) const;
  /// What each step of `variable` adds to `index`, if that is found to be the same for all steps.
  std::optional<SymInt> stride(SymInt index, SymInt variable) const;
  /// A condition on the sizes under which each value of `index` fits a signed integer of `bits`
  /// bits. It is the weakest if `bounds` is exact, and true if the facts ensure it. Without
  /// bounds it holds only where a loop is empty.
  SymBool fits(SymInt index, int bits = 32) const;

 private:
  template <class Question>
  auto ask(const Question& question) const;

  ShapeEnv* env_;
  std::vector<Loop> loops_;
  std::vector<SymBool> conditions_;  // Those that narrow no loop.
};

}  // namespace symshape
