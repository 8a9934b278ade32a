#pragma once

#include "python/jit/tracer.hpp"

namespace symshape::python::jit {

/// Finds the overload that takes these arguments, as PyTorch's parser would, and adds its node.
Var call_operator(Tracer& tracer, const Meaning& meaning, const CallArguments& arguments);

}  // namespace symshape::python::jit
