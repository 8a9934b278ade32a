#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "expr/arena.hpp"
#include "solve/facts.hpp"
#include "solve/node_table.hpp"

namespace symshape::detail {

/// Conditions that are to hold together, within the ranges of their symbols.
struct Problem {
  /// The goal comes first.
  std::vector<Expr> conditions;
  std::vector<Expr> symbols;
  /// If not, some connected statements were left out, and a solution shows nothing.
  bool is_whole = true;
};

/// What `statement` says, as a condition.
Expr as_condition(Arena& arena, const Statement& statement);
/// That the integer `node` is in `range`.
Expr membership(Arena& arena, Expr node, const Range& range);

/// Finds the statements that shared symbols connect to a goal. The rest cannot matter to it, unless
/// they contradict each other.
class ProblemBuilder {
 public:
  ProblemBuilder(Arena& arena, const Facts& facts) : arena_(arena), facts_(facts) {}

  /// Takes the nearest `limit` statements. The result lasts until the next call.
  const Problem& around(Expr goal, std::size_t limit);

 private:
  bool visit(Expr node);

  Arena& arena_;
  const Facts& facts_;
  Problem problem_;
  NodeTable<std::uint64_t> visits_;
  std::uint64_t round_ = 0;
};

}  // namespace symshape::detail
