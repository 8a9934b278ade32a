#pragma once

#include <symshape/graph.hpp>

#include "python/bindings.hpp"

namespace symshape::python {

/// A graph, and the session whose registry has its operators.
struct GraphHandle {
  SharedSession session;
  Graph graph;
};

/// The path of a file, or its bytes.
GraphHandle load_graph(SharedSession session, py::handle file);

void bind_graph_objects(py::module_& module);
void bind_graph_builder(py::module_& module);

}  // namespace symshape::python
