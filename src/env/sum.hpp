#pragma once

#include <span>
#include <symshape/sym.hpp>

namespace symshape::detail {

/// Adding many symbols one by one would intern each partial sum.
SymInt sum_of(std::span<const SymInt> terms);

}  // namespace symshape::detail
