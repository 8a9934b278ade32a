#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "expr/arena.hpp"
#include "expr/evaluate.hpp"
#include "solve/answers.hpp"
#include "solve/budget.hpp"
#include "solve/eliminator.hpp"
#include "solve/lemmas.hpp"
#include "solve/node_table.hpp"
#include "solve/problem.hpp"
#include "solve/ranges.hpp"

namespace symshape::detail {

/// Solves a problem by linear reasoning, with each monomial as a variable.
///
/// It starts from what is linear. If that has a solution which is no true one, it repairs the first
/// thing that the solution gets wrong: it splits a `min`, a `max`, an `or` or a `!=` into its
/// cases, brings in lemmas, or splits a factor around its value. So it pays only for what matters.
class Search {
 public:
  Search(Arena& arena, Ranges& ranges, Simplifier& simplifier)
      : arena_(arena), ranges_(ranges), simplifier_(simplifier) {}

  /// A model binds the problem's symbols, and has been checked by evaluation.
  Finding solve(const Problem& problem, Budget& budget);
  /// Whether the last problem had no product and no symbolic divisor.
  bool was_linear() const;

 private:
  using Reasons = Eliminator::Reasons;
  /// An `or` or a `!=` that is to hold, or else the cases of a lemma.
  struct Choice {
    Expr condition = nullptr;
    Cases cases;
    Reasons reasons = 0;
  };
  struct Variable {
    std::uint64_t round = 0;
    std::uint32_t index = 0;
    std::uint64_t prepared = 0;  // The round in which a condition's monomials got variables.
  };

  // linearise.cpp
  std::uint32_t variable(Expr monomial);
  bool has_variable(Expr monomial) { return variables_[monomial].round == round_; }
  void define(Expr monomial);
  void prepare(Expr condition);
  void add_row(Expr p, int sign, Wide offset, bool equality, Reasons reasons, Expr extra = nullptr,
               std::int64_t times = 0);
  void require(Expr condition, Reasons reasons);
  void require_one_of(Cases cases, Reasons reasons);
  Wide value(Expr integer);
  bool holds(Expr condition);
  bool is_met(const Choice& choice);

  // search.cpp
  bool spend(std::size_t steps);
  Outcome explore(unsigned level);
  bool is_true_solution();
  std::optional<Outcome> split_linear(unsigned level);
  template <class Assume>
  Outcome split(std::size_t count, Reasons reasons, unsigned level, Assume assume);
  Outcome split(const Cases& cases, Reasons reasons, unsigned level);
  Outcome split_choice(Choice choice, unsigned level);
  Outcome split_extremum(Expr atom, unsigned level);

  // search_nonlinear.cpp
  bool add_lemmas();
  bool adopt(LemmaContext& context);
  std::vector<Expr> multipliers_of(Expr p, std::size_t new_terms);
  std::vector<Expr> pivotal_polynomials();
  void state_scaled_facts(LemmaContext& context);
  void state_sign_cases(LemmaContext& context);
  Cases cases_of_wrong_product();
  Cases cases_of_wrong_operation();
  LemmaContext lemma_context();

  Arena& arena_;
  Ranges& ranges_;
  Simplifier& simplifier_;
  Eliminator eliminator_;
  Evaluator evaluator_;
  NodeTable<Variable> variables_;
  std::uint64_t round_ = 0;

  const Problem* problem_ = nullptr;
  Budget* budget_ = nullptr;
  std::uint64_t paid_work_ = 0;  // The arena's work that the budget has been charged for.
  std::vector<Expr>
      monomials_;  // Those with a variable. A comparison of reals is one too, of 0 or 1.
  std::vector<Expr> comparisons_;  // Those that hold in every case.
  std::vector<Expr> polynomials_;  // Those that choices compare with 0.
  std::vector<Choice> lasting_choices_;
  std::vector<Choice> assumed_choices_;
  std::vector<Eliminator::Entry> row_;
  std::size_t lemmas_up_to_ = 0;  // In `monomials_`.
  unsigned scalings_ = 0;         // The batches of scaled comparisons so far.
  unsigned value_splits_ = 0;
  Reasons conflict_ = 0;
  Model model_;
};

}  // namespace symshape::detail
