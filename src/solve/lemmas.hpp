#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "expr/arena.hpp"
#include "solve/ranges.hpp"
#include "solve/simplifier.hpp"

// What linear reasoning is told about the monomials that are not linear.

namespace symshape::detail {

/// Conditions of which at least one holds, in the order in which to try them.
using Cases = std::vector<Expr>;

struct LemmaContext {
  Arena& arena;
  Ranges& ranges;
  Simplifier& simplifier;
  /// Whether the problem already has this monomial. A lemma that brings in others seldom helps.
  std::function<bool(Expr monomial)> has;
  /// Where lemmas put what they state.
  std::vector<Cases> stated;
};

/// States what holds of a monomial wherever the facts do. That includes the points where it has no
/// value, so what is said of a division must allow for a divisor of 0.
struct Lemma {
  std::string_view name;
  Kind kind;
  void (*state)(LemmaContext& context, Expr monomial);
};

/// Each is used once on each monomial of its kind, when a problem turns out not to be linear.
std::span<const Lemma> lemmas();

/// States the comparison `known`, which holds, multiplied by `multiplier` less its lower bound.
void state_scaled(LemmaContext& context, Expr known, Expr multiplier);
/// The cases of `p` being 0, below it and above it, with what each means for `p` times each of
/// `multipliers`.
Cases cases_of_sign(LemmaContext& context, Expr p, std::span<const Expr> multipliers);

}  // namespace symshape::detail
