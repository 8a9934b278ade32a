#pragma once

#include "python/jit/lookups.hpp"

namespace symshape::python::jit {

/// Reads what guards compare of a tensor or an array. A dense tensor of PyTorch is read through the
/// C exchange interface of DLPack, which makes no Python object; any other in Python.
void read_tensor_facts(py::handle tensor, TensorFacts& facts);

}  // namespace symshape::python::jit
