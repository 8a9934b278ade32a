#pragma once

#include <boost/container/small_vector.hpp>
#include <span>
#include <vector>

#include "expr/arena.hpp"

namespace symshape::detail {

using ExprList = boost::container::small_vector<Expr, 8>;

inline std::span<const Expr> as_span(const ExprList& list) { return {list.data(), list.size()}; }

struct ByCreation {
  bool operator()(Expr a, Expr b) const { return a->id < b->id; }
};

/// The number of terms of an integer expression, a nonzero constant among them.
inline std::size_t count_terms(Expr expr) {
  return Terms(expr).size() + (expr->value.is_zero() ? 0 : 1);
}

/// Throws an error of kind `limit` if `what` has more than `limit` of its `parts`.
void check_count(std::size_t count, std::size_t limit, const char* what, const char* parts);

/// Gathers the terms of a sum, so that only the finished sum becomes a node.
class SumBuilder {
 public:
  explicit SumBuilder(Arena& arena) : arena_(arena) {}

  void add(const Integer& constant) { constant_ += constant; }
  /// Adds `coefficient * expr`, for any integer expression.
  void add(const Integer& coefficient, Expr expr);
  /// Adds `coefficient` times the product of two lists of factors, each sorted by creation.
  void add_product(const Integer& coefficient, std::span<const Expr> a,
                   std::span<const Expr> b = {});

  Expr finish();
  /// The sum compared with zero, for `kind` `ge`, `eq` or `ne`.
  Expr finish_comparison(Kind kind);

 private:
  void add_monomial(const Integer& coefficient, Expr monomial);
  void merge_late_terms();
  void drop_zeros();
  void cancel_across_groups();
  bool open_groups();
  Expr compare_one_atom(Kind kind);

  Arena& arena_;
  ExprList monomials_;
  boost::container::small_vector<Integer, 8> coefficients_;
  Integer constant_;
  /// Terms that came out of order to a long sum, where each insertion would move the rest.
  std::vector<Term> late_;
};

}  // namespace symshape::detail
