#pragma once

#include <unordered_set>
#include <vector>

#include "solve/index/domain.hpp"

namespace symshape::detail::indexing {

/// Writes a size that is a known multiple of `d` as `d * (size // d)`. Then an extent `n // 4` and
/// a stride `n` are polynomials in one atom, and divide each other.
class Alignments {
 public:
  explicit Alignments(Domain& domain) : domain_(domain), arena_(domain.arena()) {}

  /// The product, or else `size` itself. It is asked once for each symbol.
  Expr factored(Expr size);
  /// The polynomial `p` with such products joined again.
  Expr joined(Expr p);

 private:
  struct Alignment {
    Expr size;
    Expr unit;
    Expr count;
  };

  Expr symbolic_unit(Expr size, Expr within, std::unordered_set<Expr>& seen);
  Expr joined_term(const Integer& coefficient, Expr monomial);

  Domain& domain_;
  Arena& arena_;
  std::vector<Alignment> alignments_;
};

}  // namespace symshape::detail::indexing
