// Comparisons and connectives.
#include <algorithm>
#include <array>

#include "expr/arena.hpp"
#include "expr/sum_builder.hpp"

namespace symshape::detail {
namespace {

bool are_integers(Expr a, Expr b) { return a->type == Type::integer && b->type == Type::integer; }

// `a - b + offset` compared with zero.
Expr compare(Arena& arena, Kind kind, Expr a, Expr b, int offset) {
  SumBuilder difference(arena);
  difference.add(1, a);
  difference.add(-1, b);
  difference.add(offset);
  return difference.finish_comparison(kind);
}

// Keeps the first of each group of equal operands. `sorted` holds the same operands.
void drop_repeats_in_order(ExprList& operands, const ExprList& sorted) {
  std::vector<bool> seen(sorted.size());
  const auto is_repeat = [&](Expr operand) {
    const auto place = std::lower_bound(sorted.begin(), sorted.end(), operand, ByCreation());
    auto flag = seen[static_cast<std::size_t>(place - sorted.begin())];
    const bool repeated = flag;
    flag = true;
    return repeated;
  };
  operands.erase(std::remove_if(operands.begin(), operands.end(), is_repeat), operands.end());
}

}  // namespace

Expr Arena::compare_to_zero(Kind kind, Expr p) {
  SumBuilder total(*this);
  total.add(1, p);
  return total.finish_comparison(kind);
}

Expr Arena::eq(Expr a, Expr b) {
  if (!are_integers(a, b)) return compare_reals(Kind::real_eq, a, b);
  return memoised(Memo::eq, a, b, [&] { return compare(*this, Kind::eq, a, b, 0); });
}

Expr Arena::ne(Expr a, Expr b) { return logical_not(eq(a, b)); }

Expr Arena::lt(Expr a, Expr b) {
  if (!are_integers(a, b)) return compare_reals(Kind::real_lt, a, b);
  return memoised(Memo::lt, a, b, [&] { return compare(*this, Kind::ge, b, a, -1); });
}

Expr Arena::le(Expr a, Expr b) {
  if (!are_integers(a, b)) return compare_reals(Kind::real_le, a, b);
  return memoised(Memo::le, a, b, [&] { return compare(*this, Kind::ge, b, a, 0); });
}

Expr Arena::logical_not(Expr a) {
  if (a->cached_negation) return a->cached_negation;
  Expr result = nullptr;
  switch (a->kind) {
    case Kind::constant:
      result = boolean(a->is_false());
      break;
    case Kind::ge: {
      SumBuilder opposite(*this);
      opposite.add(-1, a->operand(0));
      opposite.add(-1);
      result = node(Kind::ge, Type::boolean, opposite.finish());
      break;
    }
    case Kind::eq:
    case Kind::ne:
      result = node(a->kind == Kind::eq ? Kind::ne : Kind::eq, Type::boolean, a->operand(0));
      break;
    case Kind::logical_not:
      result = a->operand(0);
      break;
    case Kind::logical_and:
    case Kind::logical_or: {
      ExprList negations;
      for (const Expr operand : a->operands()) negations.push_back(logical_not(operand));
      const Kind dual = a->kind == Kind::logical_and ? Kind::logical_or : Kind::logical_and;
      result = connective(dual, as_span(negations));
      break;
    }
    default:
      result = node(Kind::logical_not, Type::boolean, a);
  }
  a->cached_negation = result;
  if (!result->cached_negation && !result->is_constant()) result->cached_negation = a;
  return result;
}

Expr Arena::logical_and(Expr a, Expr b) { return connective(Kind::logical_and, std::array{a, b}); }

Expr Arena::logical_or(Expr a, Expr b) { return connective(Kind::logical_or, std::array{a, b}); }

Expr Arena::connective(Kind kind, std::span<const Expr> operands) {
  const bool decisive = kind == Kind::logical_or;
  ExprList flat;
  for (const Expr operand : operands) {
    if (operand->kind == kind) {
      flat.insert(flat.end(), operand->operands().begin(), operand->operands().end());
    } else if (!operand->is_constant()) {
      flat.push_back(operand);
    } else if (operand->is_true() == decisive) {
      return operand;
    }
    check_count(flat.size(), kMaxOperands, "an `and` or `or`", "operands");
  }
  if (flat.size() <= 1) return flat.empty() ? boolean(!decisive) : flat[0];

  ExprList sorted = flat;
  std::sort(sorted.begin(), sorted.end(), ByCreation());
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  if (sorted.size() == 1) return sorted[0];
  for (const Expr operand : sorted) {
    // The negation of a connective would be flattened away, so it need not be built.
    if (operand->kind == Kind::logical_and || operand->kind == Kind::logical_or) continue;
    if (std::binary_search(sorted.begin(), sorted.end(), logical_not(operand), ByCreation())) {
      return boolean(decisive);
    }
  }

  // An operand that always has a value may move ahead; the others may need what precedes them.
  if (flat.size() != sorted.size()) drop_repeats_in_order(flat, sorted);
  const auto is_partial = [](Expr operand) { return operand->partial; };
  const auto first_partial = std::remove_if(sorted.begin(), sorted.end(), is_partial);
  check_count(static_cast<std::size_t>(sorted.end() - first_partial), kMaxPartialOperands,
              "an `and` or `or`", "operands that may lack a value");
  std::copy_if(flat.begin(), flat.end(), first_partial, is_partial);
  return store_.operation(kind, Type::boolean, as_span(sorted));
}

}  // namespace symshape::detail
