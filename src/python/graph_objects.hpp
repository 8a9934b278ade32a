#pragma once

#include <memory>
#include <symshape/graph.hpp>
#include <symshape/inference.hpp>

#include "python/bindings.hpp"

namespace symshape::python {

/// A graph, and the session whose registry has its operators.
struct GraphHandle {
  SharedSession session;
  Graph graph;
};

/// An inference, with the session that it ran in.
struct InferenceHandle {
  SharedSession session;
  GraphHandle loaded;
  std::shared_ptr<const Inference> inference;
};

/// Whether it is ONNX's `ModelProto`, which this package does not import.
inline bool is_proto(py::handle model) { return py::hasattr(model, "SerializeToString"); }

/// The path of a file, its bytes, or a `ModelProto`.
GraphHandle load_graph(SharedSession session, py::handle file);

void bind_graph_objects(py::module_& module);
void bind_inferences(py::module_& module);
void bind_graph_builder(py::module_& module);
/// The `__new__` of `GraphBuilder`.
PyObject* new_graph_builder(PyTypeObject* type, PyObject* positional, PyObject* keywords);

}  // namespace symshape::python
