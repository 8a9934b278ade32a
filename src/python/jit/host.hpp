#pragma once

#include "python/jit/lookups.hpp"

namespace symshape::python::jit {

/// The frontend's host for CPython. It hands calls to the thread's `Tracer`.
std::shared_ptr<Host> make_python_host();

}  // namespace symshape::python::jit
