#include <symshape/graph.hpp>
#include <symshape/inference.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

py::dict by_name(Session& self, const std::vector<NamedValue>& values) {
  py::dict dict;
  for (const NamedValue& entry : values) dict[py::str(entry.name)] = to_python(self, entry.value);
  return dict;
}

py::object infer(Session& self, py::handle file, bool keep_going) {
  const bool is_content = py::isinstance<py::bytes>(file);
  const std::string text = is_content ? file.cast<std::string>() : path_of(file);
  const Session::Use use(self);
  const Registry* registry = &use.context().registry();
  const Graph graph = is_content ? Graph::parse(text, registry) : Graph::load(text, registry);
  const Inference inference(use.context(), graph, {.keep_going = keep_going});
  py::list outputs;
  for (const NamedValue& output : inference.outputs())
    outputs.append(to_python(self, output.value));
  return result_class("Inference")(self.shared_from_this(), by_name(self, inference.inputs()),
                                   outputs, by_name(self, inference.values()),
                                   to_python_guards(self, use->guards()),
                                   to_python_guards(self, use->asserts()),
                                   to_python_guards(self, inference.exporter_guards().guards));
}

}  // namespace

void bind_graphs(SessionClass& session) {
  session.def(
      "infer", infer, "file"_a, py::kw_only(), "keep_going"_a = false,
      "Runs an exported program here: the path of a .pt2 or model.json, or the bytes of one.");
}

}  // namespace symshape::python
