// Built in place of this folder for a version of Python whose bytecode the tracer does not know.

#include "python/bindings.hpp"

namespace symshape::python {

void bind_jit(py::module_&) {}

}  // namespace symshape::python
