#pragma once

#include <optional>
#include <string>
#include <symshape/context.hpp>
#include <vector>

#include "crossref/random_call.hpp"

namespace symshape::test {

/// Calls that each work on the first tensor that the one before gave.
using Chain = std::vector<RandomCall>;

/// Runs chains on symbols and on numbers, and compares the two wherever the guards accept.
class SelfCheck {
 public:
  /// `prepare` sets up each context, as by defining or overriding rules.
  explicit SelfCheck(void (*prepare)(Context&) = nullptr);

  const Registry& registry() const { return plain_.registry(); }

  /// Checks up to `calls` valid calls of `op`, and as many refused ones. Returns how many of the
  /// valid ones ran on symbols and were compared. It tries longer while there is none.
  std::int64_t check_operator(const Operator& op, std::int64_t calls, Dice& dice);
  /// Checks one chain of up to `length` of `operators`, and returns its length.
  std::int64_t check_chain(const std::vector<const Operator*>& operators, std::int64_t length,
                           Dice& dice);

  /// Each fault, with the calls that show it.
  const std::vector<std::string>& faults() const { return faults_; }
  /// How many comparisons were made away from the hints.
  std::int64_t comparisons() const { return comparisons_; }

 private:
  struct Run;
  /// The symbols' lower bound, and their hints.
  struct Example {
    std::int64_t least = 0;
    Sizes hints;
    /// A bit for each symbol that is declared without its hint.
    std::uint64_t unbacked = 0;

    Sizes declare(ShapeEnv& env) const;
  };

  static Example random_example(Dice& dice);
  static Run run(Context& context, const Chain& chain, const Sizes& sizes);
  bool repair_last_call(Chain& chain, const Example& example, std::int64_t attempts, Dice& dice);
  /// Whether it could compare the results on symbols with those on numbers.
  bool compare(const Chain& chain, const Example& example, Dice& dice);
  void report(const std::string& fault, const Chain& chain, const Example& example);

  void (*prepare_)(Context&);
  ShapeEnv plain_env_;
  Context plain_{plain_env_};
  std::vector<std::string> faults_;
  std::int64_t comparisons_ = 0;
};

}  // namespace symshape::test
