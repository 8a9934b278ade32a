#pragma once

#include "solve/answers.hpp"
#include "solve/smtlib.hpp"

namespace symshape::detail {

/// Asks Z3, within a fixed number of its steps. A model binds `script.symbols()`.
Finding check_with_z3(const SmtScript& script, Cancellation* cancellation = nullptr);

}  // namespace symshape::detail
