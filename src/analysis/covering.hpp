#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <optional>
#include <utility>

#include "env/env.hpp"

namespace symshape::analysis {

/// Proves that a polynomial of sizes is never negative, by paying for each negative term with parts
/// of positive ones. It needs only the least ratios of monomials, as that `(h // 2) * (w // 2)` is
/// at least 4 times `(h // 4) * (w // 4)`. The layers of a model ask about the same few again and
/// again, so this is much quicker than a search.
class Covering {
 public:
  explicit Covering(detail::Env& env) : env_(env) {}

  /// False if it finds no proof.
  bool proves_at_least(detail::Expr larger, detail::Expr smaller);

 private:
  /// Never negative. Rounding it down is always sound.
  struct Ratio {
    detail::Wide above = 0;
    detail::Wide below = 1;

    Ratio operator*(const Ratio& other) const;
    bool operator<(const Ratio& other) const { return above * other.below < other.above * below; }
  };

  /// `(slope * symbol + shift) // divisor`, which is not negative from `start` on.
  struct Stairs {
    detail::Expr symbol;
    std::int64_t slope;
    std::int64_t shift;
    std::int64_t divisor;
    std::int64_t start;

    detail::Wide at(std::int64_t x) const;
  };

  std::int64_t least_value(detail::Expr symbol);
  std::optional<Stairs> stairs_of(detail::Expr atom);
  /// These take null for the number 1, and give 0 where they know nothing.
  Ratio of_atoms(detail::Expr above, detail::Expr below);
  Ratio of_monomials(detail::Expr above, detail::Expr below);
  Ratio least_ratio(detail::Expr above, detail::Expr below);
  bool is_never_negative(detail::Expr monomial);

  detail::Env& env_;
  boost::unordered_flat_map<std::pair<detail::Expr, detail::Expr>, Ratio> ratios_;
  boost::unordered_flat_map<detail::Expr, std::int64_t> least_values_;
  boost::unordered_flat_map<detail::Expr, bool> never_negative_;
};

}  // namespace symshape::analysis
