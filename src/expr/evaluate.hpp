#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/integer.hpp"
#include "expr/node.hpp"

namespace symshape::detail {

/// Evaluates the expressions of one arena exactly, as Python would their printed text. It remembers
/// each node's value until a symbol changes, and allocates nothing once it is warm.
class Evaluator {
 public:
  /// Why an expression has no value.
  enum class Failure : std::uint8_t {
    none,
    unassigned,  ///< It needs a symbol that has no value.
    undefined,   ///< Python raises, as for a division by zero.
    too_large,   ///< An integer passes `kMaxIntegerBits`.
  };

  /// Giving a symbol its first value forgets nothing that was computed.
  void assign(Expr symbol, const Integer& value);
  void assign_real(Expr symbol, double value);

  std::optional<Integer> integer(Expr expr);
  std::optional<double> real(Expr expr);
  std::optional<bool> truth(Expr expr);
  /// Of the last of the three calls above.
  Failure failure() const { return failure_; }
  /// Grows by about one for each operand that is read, and by more for large numbers.
  std::uint64_t work() const { return work_; }

 private:
  struct Slot {
    Integer value;  // A real is held as its bits.
    std::uint64_t stamp = 0;
    Failure failure = Failure::none;
    bool assigned = false;
  };

  const Integer* start(Expr expr);
  const Integer* value_of(Expr expr);
  Failure compute(Expr expr, Integer& result);
  Failure compute_with_reals(Expr expr, Integer& result);

  std::vector<Slot> slots_;  // By node id.
  std::uint64_t now_ = 1;
  std::uint64_t values_since_ = 1;  // Failures are only good for `now_`.
  std::uint64_t work_ = 0;
  Failure failure_ = Failure::none;
};

}  // namespace symshape::detail
