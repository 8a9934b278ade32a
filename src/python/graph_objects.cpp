// A graph as Python walks it.

#include "python/graph_objects.hpp"

#include <symshape/graph/transformed.hpp>

namespace symshape::python {
namespace {

struct GraphValue {
  GraphHandle owner;
  ValueId id;
};
struct GraphNode {
  GraphHandle owner;
  const Node* node;
};
struct GraphRegion {
  GraphHandle owner;
  const Region* region;
};

py::object node_or_none(const GraphHandle& owner, const Node* node) {
  return node != nullptr ? py::cast(GraphNode{owner, node}) : py::none();
}

py::list walked(const GraphHandle& owner, const OperandList& operands);

py::object walked(const GraphHandle& owner, const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::value:
      return py::cast(GraphValue{owner, operand.id});
    case Operand::Kind::constant:
      return to_python(*owner.session, operand.constant);
    case Operand::Kind::formula:
      return result_class("Formula")(operand.constant.as_string());
    case Operand::Kind::host:
      return result_class("Opaque")(operand.host->name());
    default:
      return walked(owner, operand.items);
  }
}

py::list walked(const GraphHandle& owner, const OperandList& operands) {
  py::list items;
  for (const Operand& operand : operands) items.append(walked(owner, operand));
  return items;
}

py::dict named_arguments(const GraphNode& self) {
  const Node& node = *self.node;
  py::dict named;
  for (std::size_t i = 0; node.op != nullptr && i < node.arguments.size(); ++i) {
    named[py::str(node.op->parameters()[i].name)] = walked(self.owner, node.arguments[i]);
  }
  for (const auto& [name, operand] : node.named) named[py::str(name)] = walked(self.owner, operand);
  return named;
}

py::list as_pairs(const std::vector<Port>& ports) {
  py::list pairs;
  for (const Port& port : ports) pairs.append(py::make_tuple(name(port.role), port.owner));
  return pairs;
}

void bind_values(py::module_& module) {
  py::class_<GraphValue>(module, "GraphValue", py::is_final())
      .def_readonly("id", &GraphValue::id)
      .def_property_readonly(
          "name", [](const GraphValue& self) { return self.owner.graph.value(self.id).name; })
      .def_property_readonly("definition",
                             [](const GraphValue& self) {
                               return node_or_none(self.owner,
                                                   self.owner.graph.definition(self.id));
                             })
      .def_property_readonly("uses",
                             [](const GraphValue& self) {
                               py::list nodes;
                               for (const symshape::Use& use : self.owner.graph.uses(self.id))
                                 nodes.append(node_or_none(self.owner, use.node));
                               return nodes;
                             })
      .def(
          "__eq__",
          [](const GraphValue& a, const GraphValue& b) {
            return a.id == b.id && &a.owner.graph.parts() == &b.owner.graph.parts();
          },
          py::is_operator())
      .def("__hash__", [](const GraphValue& self) { return self.id; })
      .def("__repr__", [](const GraphValue& self) { return self.owner.graph.value(self.id).name; });
}

void bind_nodes(py::module_& module) {
  py::class_<GraphNode>(module, "Node", py::is_final())
      .def_property_readonly("target", [](const GraphNode& self) { return self.node->target; })
      .def_property_readonly("name", [](const GraphNode& self) { return self.node->location.name; })
      .def_property_readonly("module",
                             [](const GraphNode& self) { return self.node->location.module; })
      .def_property_readonly("stack_trace",
                             [](const GraphNode& self) { return self.node->location.stack_trace; })
      .def_property_readonly(
          "arguments",
          [](const GraphNode& self) { return walked(self.owner, self.node->arguments); })
      .def_property_readonly("named", named_arguments)
      .def_property_readonly("results",
                             [](const GraphNode& self) {
                               py::list values;
                               for_each_value(self.node->result, [&](ValueId id) {
                                 values.append(GraphValue{self.owner, id});
                               });
                               return values;
                             })
      .def_property_readonly("regions",
                             [](const GraphNode& self) {
                               py::list regions;
                               for (const Region& region : self.node->regions)
                                 regions.append(GraphRegion{self.owner, &region});
                               return regions;
                             })
      .def(
          "__eq__", [](const GraphNode& a, const GraphNode& b) { return a.node == b.node; },
          py::is_operator())
      .def("__hash__",
           [](const GraphNode& self) { return static_cast<std::uint64_t>(self.node->id); })
      .def("__repr__",
           [](const GraphNode& self) { return "<node " + self.node->location.name + ">"; });

  py::class_<GraphRegion>(module, "Region", py::is_final())
      .def_property_readonly(
          "inputs", [](const GraphRegion& self) { return walked(self.owner, self.region->inputs); })
      .def_property_readonly(
          "outputs",
          [](const GraphRegion& self) { return walked(self.owner, self.region->outputs); })
      .def_property_readonly("nodes", [](const GraphRegion& self) {
        py::list nodes;
        for (const Node& node : self.region->nodes) nodes.append(GraphNode{self.owner, &node});
        return nodes;
      });
}

}  // namespace

GraphHandle load_graph(SharedSession session, py::handle file) {
  if (is_proto(file)) return load_graph(std::move(session), file.attr("SerializeToString")());
  const bool is_content = py::isinstance<py::bytes>(file);
  const std::string text = is_content ? file.cast<std::string>() : path_of(file);
  if (!session) session = std::make_shared<Session>(std::make_shared<ShapeEnv>());
  const Session::Use use(*session);
  const Registry* registry = &use.context().registry();
  return {session, is_content ? Graph::parse(text, registry) : Graph::load(text, registry)};
}

void bind_graph_objects(py::module_& module) {
  bind_values(module);
  bind_nodes(module);
  py::class_<GraphHandle>(module, "Graph", py::is_final(),
                          "A program of tensor operators. It is immutable.")
      .def_static(
          "load",
          [](py::handle file, SharedSession env) { return load_graph(std::move(env), file); },
          "file"_a, py::kw_only(), "env"_a = py::none(),
          "Reads a path or bytes. `env` has the host's own operators.")
      .def_property_readonly("body",
                             [](const GraphHandle& self) {
                               return GraphRegion{self, &self.graph.body()};
                             })
      .def_property_readonly(
          "input_ports",
          [](const GraphHandle& self) { return as_pairs(self.graph.parts().input_ports); })
      .def_property_readonly(
          "output_ports",
          [](const GraphHandle& self) { return as_pairs(self.graph.parts().output_ports); })
      .def(
          "transformed",
          [](const GraphHandle& self, bool grad, bool vmap, bool functionalize) {
            const Session::Use use(*self.session);
            return GraphHandle{self.session,
                               transformed(use.context(), self.graph, {grad, vmap, functionalize})};
          },
          py::kw_only(), "grad"_a = false, "vmap"_a = false, "functionalize"_a = false,
          "The graph with its gradients, over a batch, or without writes.")
      .def("to_json", [](const GraphHandle& self) { return to_json(self.graph); })
      .def(
          "save", [](const GraphHandle& self, py::handle path) { save(self.graph, path_of(path)); },
          "path"_a)
      .def("__str__", [](const GraphHandle& self) { return str(self.graph); });
}

}  // namespace symshape::python
