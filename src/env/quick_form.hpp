#pragma once

#include <symshape/sym.hpp>

namespace symshape::detail {

/// Like `ShapeEnv::simplify`, but by ranges alone, which is what a rule can afford on every call.
SymInt quick_form(SymInt value);

}  // namespace symshape::detail
