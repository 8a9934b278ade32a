#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "solve/index/alignments.hpp"
#include "solve/index/domain.hpp"

namespace symshape::detail::indexing {

struct Division {
  Expr dividend;
  Expr divisor;
  /// Whether the divisor is known to be positive.
  bool is_positive;
};

/// A polynomial as `factor * (dividend % divisor) + rest`, where `rest` has fewer terms.
struct Remainder {
  Expr factor;
  Division division;
  /// The atom that equals `dividend // divisor`.
  Expr quotient;
  Expr rest;
  std::size_t rest_terms;
};

/// Normal forms and bounds over a domain, which rest on each other.
///
/// A *normal form* has no remainder: `x % d` is `x - d*(x // d)`, so digits that are put together
/// again cancel as terms of a polynomial. No division is left that bounds can settle or shrink.
/// All but `normal` take normal forms. Each result is right, and has a value, at every point of the
/// domain where the argument has one.
class Algebra {
 public:
  explicit Algebra(Domain& domain);

  Domain& domain() { return domain_; }
  Alignments& alignments() { return alignments_; }

  // normal_form.cpp
  Expr normal(Expr expr);
  /// The least and the greatest value of a loop's variable; null if there is none.
  std::pair<Expr, Expr> loop_ends(std::size_t place);

  // remainders.cpp
  Division division_of(Expr quotient);
  /// The ways to take a remainder out of `p`, the likeliest first: those of one quotient that
  /// varies with `over`, or with `over` empty those of every quotient.
  std::vector<Remainder> remainders(Expr p, LoopSet over);

  // elimination.cpp
  /// Bounds that name none of `over`, or null.
  Expr lowest(Expr p, LoopSet over);
  Expr highest(Expr p, LoopSet over);

 private:
  /// Counts a step and a level of nesting.
  class Step {
   public:
    explicit Step(Algebra& algebra);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { --algebra_.nesting_; }
    bool is_allowed() const;

   private:
    Algebra& algebra_;
  };
  /// A term `factor * value` of a dividend.
  struct Digit {
    Expr factor;
    Expr value;
  };
  enum class End : std::uint8_t { low, high };

  // normal_form.cpp
  Expr rewritten(Expr expr);
  Expr normal_symbol(Expr symbol);
  Expr normal_comparison(Expr comparison);
  Expr normal_extremum(Expr extremum);
  Expr extremum_of(Kind kind, std::vector<Expr> operands);

  // quotients.cpp
  Expr quotient(Expr x, Expr d);
  Expr reduced_quotient(Expr x, Expr d);
  std::vector<Digit> by_variable(Expr x);
  std::vector<Digit> digits_of(Expr x);
  std::vector<Expr> factors_to_try(const std::vector<Digit>& digits, Expr d);
  Expr without_division(Expr x, const std::vector<Digit>& digits, Expr d);
  Expr settled_quotient(Expr x, Expr d);
  Expr fused_quotient(Expr x, Expr d);
  Expr quotient_with_one_step(Expr x, Expr d);

  // remainders.cpp
  std::size_t count_varying(Expr p, LoopSet loops);
  bool encloses(Expr outer, Expr inner);
  std::vector<Expr> quotients_in(Expr p, LoopSet over);
  void add_remainders(Expr p, Expr atom, const Division& division, LoopSet over,
                      std::vector<Remainder>& found);
  std::optional<Remainder> lowest_digit(Expr p, LoopSet over);

  // elimination.cpp
  bool is_nonnegative(Expr p);
  /// 1 if `p` is never negative, -1 if it is never positive, and else 0.
  int sign_of(Expr p);
  Expr lowest_of_part(Expr p, LoopSet over);
  bool pulls_one_way(Expr p);
  Expr lowest_with_digit(Expr p, const Remainder& digit, LoopSet over);
  Expr lowest_without_atom(Expr p, LoopSet over);
  template <class EndOf>
  Expr lowest_with_ends(Expr factor, EndOf end_of, Expr rest, LoopSet over);
  Expr end_of_polynomial(Expr p, End end, LoopSet over);
  Expr end_of_atom(Expr atom, End end, LoopSet over);
  Expr end_of_quotient(Expr atom, End end, LoopSet over);
  Expr end_of_select(Expr select, End end, LoopSet over);

  Domain& domain_;
  Arena& arena_;
  Alignments alignments_;
  std::unordered_map<Expr, Expr> normal_forms_;
  std::unordered_map<std::size_t, std::pair<Expr, Expr>> loop_ends_;
  std::unordered_map<std::uint64_t, Expr> quotients_;
  std::map<std::pair<std::uint32_t, LoopSet>, Expr> lowest_;
  std::unordered_map<Expr, bool> nonnegative_;
  int steps_ = 0;
  int nesting_ = 0;
  std::uint64_t last_work_;
};

}  // namespace symshape::detail::indexing
