#pragma once

#include <memory>

#include "python/jit/kinds.hpp"
#include "python/torch_tensor.hpp"

// Python's objects as the frontend's values. Use and destroy all of them only with the GIL.

namespace symshape::python::jit {

/// Null for no object.
HostValue adapt(py::object object);
inline HostValue adapt(py::handle object) { return adapt(borrowed(object)); }
/// As the value of `path`, which may see another side of it.
HostValue adapt(py::object object, const Source& path);

/// The object of a value that `adapt` made.
const py::object& object_of(const HostValue& value);
/// The object of a concrete value.
py::object object_of(const Value& value);

/// Tensors keep their identities, and so stay alive, while a trace holds this.
std::shared_ptr<TorchDescriber> shared_describer();

}  // namespace symshape::python::jit
