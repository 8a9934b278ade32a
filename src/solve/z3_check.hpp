#pragma once

#include "solve/answers.hpp"
#include "solve/reserve.hpp"
#include "solve/smtlib.hpp"

namespace symshape::detail {

/// Whether the library was built with Z3.
bool has_z3();

/// Asks Z3, within a fixed number of its steps, if `reserve` can pay for those. A model binds
/// `script.symbols()`.
Finding check_with_z3(const SmtScript& script, Cancellation* cancellation = nullptr,
                      Reserve* reserve = nullptr);

}  // namespace symshape::detail
