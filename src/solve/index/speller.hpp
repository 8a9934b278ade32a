#pragma once

#include <cstddef>
#include <unordered_map>

#include "solve/index/algebra.hpp"

namespace symshape::detail::indexing {

/// Turns a normal form into the cheapest expression that it finds, by putting remainders back.
class Speller {
 public:
  explicit Speller(Algebra& algebra) : algebra_(algebra), arena_(algebra.domain().arena()) {}

  Expr cheapest(Expr normal_form);
  /// `a`, unless `b` costs less as it is printed.
  Expr cheaper(Expr a, Expr b);

 private:
  std::size_t cost(Expr expr);
  Expr as_extremum(Expr p);
  Expr with_remainders(Expr taken, Expr rest);
  Expr with_cheapest_atoms(Expr p);
  Expr cheapest_atom(Expr atom);

  Algebra& algebra_;
  Arena& arena_;
  std::unordered_map<Expr, Expr> cheapest_;
  std::unordered_map<Expr, std::size_t> costs_;
  std::size_t printed_weight_ = 0;
  int searches_ = 0;
};

}  // namespace symshape::detail::indexing
