#include <symshape/graph.hpp>
#include <symshape/inference.hpp>
#include <symshape/onnx.hpp>

#include "python/graph_objects.hpp"

namespace symshape::python {
namespace {

py::dict by_name(Session& self, const std::vector<NamedValue>& values) {
  py::dict dict;
  for (const NamedValue& entry : values) dict[py::str(entry.name)] = to_python(self, entry.value);
  return dict;
}

py::dict by_owner(Session& self, const std::vector<OwnedOutput>& outputs) {
  py::dict dict;
  for (const OwnedOutput& output : outputs)
    dict[py::str(output.owner)] = to_python(self, output.value);
  return dict;
}

py::object infer(Session& self, py::handle program, bool keep_going) {
  const GraphHandle loaded = py::isinstance<GraphHandle>(program)
                                 ? program.cast<GraphHandle>()
                                 : load_graph(self.shared_from_this(), program);
  const Session::Use use(self);
  const InferenceHandle kept{
      self.shared_from_this(), loaded,
      std::make_shared<const Inference>(use.context(), loaded.graph,
                                        InferOptions{.keep_going = keep_going})};
  const Inference& inference = *kept.inference;
  py::list outputs;
  for (const NamedValue& output : inference.outputs())
    outputs.append(to_python(self, output.value));
  const ExporterGuards exporter = inference.exporter_guards();
  return result_class("Inference")(
      self.shared_from_this(), by_name(self, inference.inputs()), outputs,
      by_name(self, inference.values()), to_python_guards(self, use->guards()),
      to_python_guards(self, use->asserts()),
      exporter.recorded ? py::object(to_python_guards(self, exporter.guards)) : py::none(),
      by_owner(self, inference.outputs(Role::mutation)),
      by_owner(self, inference.outputs(Role::gradient)), loaded, kept);
}

py::object annotate(Session& self, py::handle model, bool keep_going) {
  if (is_proto(model)) {
    const py::object stored = model.attr("SerializeToString")();
    return py::type::of(model).attr("FromString")(annotate(self, stored, keep_going));
  }
  const GraphHandle loaded = load_graph(self.shared_from_this(), model);
  const py::bytes stored =
      py::isinstance<py::bytes>(model)
          ? py::reinterpret_borrow<py::object>(model)
          : py::module_::import("pathlib").attr("Path")(model).attr("read_bytes")();
  const Session::Use use(self);
  const Inference inference(use.context(), loaded.graph, {.keep_going = keep_going});
  return py::bytes(annotate_onnx(std::string_view(stored), inference));
}

}  // namespace

void bind_graphs(py::module_& module, SessionClass& session) {
  bind_graph_objects(module);
  bind_graph_builder(module);
  bind_inferences(module);
  session.def("infer", infer, "file"_a, py::kw_only(), "keep_going"_a = false,
              "Infers a program here: a Graph, the path of a file, its bytes, or a ModelProto.");
  session.def(
      "evaluate",
      [](Session& self, const GraphHandle& graph, const py::args& inputs) {
        const Session::Use use(self);
        return to_python_list(
            self, evaluate(use.context(), graph.graph, from_python_list(use, py::list(inputs))));
      },
      "graph"_a, "The outputs of a graph on these inputs. Transforms apply to it.");
  session.def("annotate_onnx", annotate, "model"_a, py::kw_only(), "keep_going"_a = false,
              "Infers an ONNX model here, and gives it with the shapes in its value_info: a "
              "ModelProto for a ModelProto, and else bytes.");
}

}  // namespace symshape::python
