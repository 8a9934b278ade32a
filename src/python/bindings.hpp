#pragma once

#include "python/values.hpp"

namespace symshape::python {

using namespace pybind11::literals;
using SessionClass = py::class_<Session, SharedSession>;
using NumberClass = py::class_<NumberHandle, Handle>;

void bind_errors();
void bind_numbers(py::module_& module);
void bind_structure(py::module_& module, NumberClass& number);
void bind_building(SessionClass& session);
void bind_loops(py::module_& module, SessionClass& session);
void bind_environment(SessionClass& session);
void bind_proofs(SessionClass& session);
void bind_scopes(py::module_& module, SessionClass& session);
void bind_tensors(py::module_& module, SessionClass& session);
void bind_rules(SessionClass& session);
void bind_transforms(py::module_& module, SessionClass& session);
void bind_programs(py::module_& module, SessionClass& session);
void bind_graphs(py::module_& module, SessionClass& session);
void bind_jit(py::module_& module);
void bind_bridge(SessionClass& session);

}  // namespace symshape::python
