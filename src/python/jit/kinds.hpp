#pragma once

#include "python/jit/lookups.hpp"

namespace symshape::python::jit {

inline constexpr HostKind kSet = HostKind::first_custom;

/// `symshape._jit.kinds` is asked once for a class, or for each object where its class does not
/// decide. No class is kept alive.
HostKind kind_of(py::handle object);

/// The method descriptor that gave this bound built-in method, or no object.
py::object descriptor_of(py::handle bound);

}  // namespace symshape::python::jit
