#pragma once

#include "python/jit/tracer.hpp"

namespace symshape::python::jit {

/// What the trace has left, as a `Traced` of `symshape._jit.traced`.
py::object record_of(const Tracer& tracer, const Compiled& compiled);

}  // namespace symshape::python::jit
