#pragma once

#include <symshape/graph.hpp>

#include "python/bindings.hpp"

namespace symshape::python {

/// A graph, and the session whose registry has its operators.
struct GraphHandle {
  SharedSession session;
  Graph graph;
};

/// Whether it is ONNX's `ModelProto`, which this package does not import.
inline bool is_proto(py::handle model) { return py::hasattr(model, "SerializeToString"); }

/// The path of a file, its bytes, or a `ModelProto`.
GraphHandle load_graph(SharedSession session, py::handle file);

void bind_graph_objects(py::module_& module);
void bind_graph_builder(py::module_& module);
/// The `__new__` of `GraphBuilder`.
PyObject* new_graph_builder(PyTypeObject* type, PyObject* positional, PyObject* keywords);

}  // namespace symshape::python
