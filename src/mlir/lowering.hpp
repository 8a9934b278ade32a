#pragma once

#include <optional>
#include <symshape/sym.hpp>

#include "mlir/meaning.hpp"
#include "mlir/terms.hpp"

// From the engine's expressions back to terms.

namespace symshape::passes {

/// A term with the low `width` bits of `number` wherever the facts hold, if the solver shows that
/// no step on the way divides by zero or wraps where that matters. With `never_wraps`, none wraps.
std::optional<Term> lower_number(Meaning& meaning, Terms& terms, SymInt number, unsigned width,
                                 bool never_wraps);

/// A term that is true just where `condition` has a value and is true. It computes in as many bits
/// as that takes, and never divides by zero.
std::optional<Term> lower_condition(Meaning& meaning, Terms& terms, SymBool condition);

}  // namespace symshape::passes
