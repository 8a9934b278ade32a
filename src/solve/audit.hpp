#pragma once

#include <span>

#include "expr/arena.hpp"
#include "solve/answers.hpp"
#include "solve/facts.hpp"
#include "solve/smtlib.hpp"

// Checks that rest on the declarations and the facts as they were given, and on nothing that the
// solver made of them.

namespace symshape::detail {

/// Whether each of `conditions` is true at `model`.
bool holds_at(const Model& model, std::span<const Expr> conditions);
/// Whether `model` is within the declared bounds, and the facts and `condition` are true there.
bool is_witness(const Facts& facts, const Model& model, Expr condition);
/// The bounds, the facts, and that `condition` has a value and is true.
SmtScript script_of(Arena& arena, const Facts& facts, Expr condition);
/// Throws `mismatch` if Z3 finds a witness of `condition`, which was said to be impossible.
void confirm_impossible(Arena& arena, const Facts& facts, Expr condition,
                        Cancellation* cancellation = nullptr);

}  // namespace symshape::detail
