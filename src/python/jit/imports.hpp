#pragma once

#include "python/jit/tracer.hpp"

namespace symshape::python::jit {

/// A module that is not loaded yet is imported now, which Python does only once.
Var import_module(Tracer& tracer, std::string_view name, Var level, Var wanted);
Var import_from(Tracer& tracer, Var module, std::string_view name);

}  // namespace symshape::python::jit
