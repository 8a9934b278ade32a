#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <symshape/shape_env.hpp>
#include <vector>

#include "expr/node.hpp"
#include "solve/range.hpp"

namespace symshape::analysis {

/// The rough values of an expression at each sample.
using Profile = std::array<double, 16>;

/// Accepted inputs that mix small, usual and large sizes. They only steer searches, and no answer
/// rests on them. No transaction may end while this lives, since expressions could move.
class Samples {
 public:
  /// Any other `seed` than 0 scatters the sizes between small and large.
  explicit Samples(ShapeEnv& env, unsigned seed = 0);

  Profile profile(SymInt amount);

 private:
  struct Varied {
    detail::Expr symbol;
    std::array<std::int64_t, std::tuple_size_v<Profile>> values;
  };

  std::array<std::int64_t, 3> levels_of(detail::Expr symbol);
  std::int64_t near(detail::Expr symbol, detail::Wide value, std::int64_t direction);
  std::int64_t accepted_near(detail::Expr symbol, std::int64_t value, std::int64_t step);
  void go_to(std::size_t sample);
  bool is_accepted(std::size_t sample);
  Profile of_monomial(detail::Expr monomial);

  detail::Env& env_;
  std::vector<Varied> varied_;
  /// Those about the varied symbols alone.
  std::vector<detail::Expr> facts_;
  boost::unordered_flat_map<detail::Expr, Profile> monomials_;
};

}  // namespace symshape::analysis
