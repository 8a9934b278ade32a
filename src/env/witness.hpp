#pragma once

#include <optional>
#include <span>
#include <symshape/inspect.hpp>

#include "env/env.hpp"
#include "expr/print.hpp"

// Points at which conditions hold or fail, as the solver gives them and as users see them.

namespace symshape::detail {

Evaluator evaluator_at(const Model& model);
/// What `model` gives `symbols`. Nothing if it lacks one, or a value passes 64 bits.
std::optional<Assignment> to_assignment(const Model& model, std::span<const Expr> symbols,
                                        const SymbolNamer& name);
std::optional<Assignment> to_assignment(const Env& env, const Model& model,
                                        std::span<const Expr> symbols,
                                        Naming naming = Naming::by_name);
/// The condition that `value` is `constant`, which may be NaN.
Expr same_value(Arena& arena, Expr value, Expr constant);

}  // namespace symshape::detail
