#include <symshape/graph/builder.hpp>
#include <symshape/registry.hpp>

#include "python/graph_objects.hpp"

namespace symshape::python {
namespace {

constexpr int kMaxArgumentNesting = 32;

struct Building : std::enable_shared_from_this<Building> {
  explicit Building(SharedSession given)
      : session(given ? std::move(given) : std::make_shared<Session>(std::make_shared<ShapeEnv>())),
        registry(Session::Use(*session).context().registry()),
        builder(&registry) {}

  SharedSession session;
  const Registry& registry;
  GraphBuilder builder;
};

/// A value of a graph that is being built.
struct BuiltValue {
  std::shared_ptr<Building> building;
  ValueId id;
};

py::object built(Building& building, const Operand& operand) {
  if (operand.kind == Operand::Kind::value)
    return py::cast(BuiltValue{building.shared_from_this(), operand.id});
  if (operand.kind == Operand::Kind::constant) return py::none();
  py::list items;
  for (const Operand& item : operand.items) items.append(built(building, item));
  return items;
}

Operand operand_from(Building& building, py::handle object, int depth = 0) {
  if (depth > kMaxArgumentNesting) throw Error(ErrorKind::limit, "lists nest at most 32 deep");
  if (py::isinstance<BuiltValue>(object)) {
    const auto& value = object.cast<const BuiltValue&>();
    if (value.building.get() != &building)
      throw Error(ErrorKind::misuse, "the value is of another builder");
    return Operand::of_value(value.id);
  }
  if (py::isinstance(object, result_class("Formula"))) {
    return GraphBuilder::formula(object.attr("text").cast<std::string>());
  }
  if (!py::isinstance<py::list>(object) && !py::isinstance<py::tuple>(object)) {
    return {.constant = from_python(Session::Use(*building.session), object)};
  }
  OperandList items;
  for (const py::handle item : object) items.push_back(operand_from(building, item, depth + 1));
  return Operand::of_list(std::move(items));
}

OperandList operands_from(Building& building, py::handle objects) {
  if (py::isinstance<BuiltValue>(objects)) return {operand_from(building, objects)};
  OperandList operands;
  for (const py::handle object : objects) operands.push_back(operand_from(building, object));
  return operands;
}

py::object add_call(Building& self, const std::string& target, const py::args& positional,
                    const py::kwargs& keywords) {
  const Operator* op = self.registry.find(target);
  const auto argument = [&](py::handle object, std::optional<std::size_t> place) {
    Operand operand = operand_from(self, object);
    if (op != nullptr && place && *place < op->parameters().size() &&
        operand.kind == Operand::Kind::constant) {
      operand.constant = named_constant(op->parameters()[*place], operand.constant);
    }
    return operand;
  };
  std::vector<Argument> arguments;
  for (const py::handle object : positional)
    arguments.emplace_back(argument(object, arguments.size()));
  std::vector<NamedArgument> named;
  for (const auto& [key, object] : keywords) {
    const auto name = key.cast<std::string>();
    named.push_back(
        {name, argument(object, op != nullptr ? op->parameter_index(name) : std::nullopt)});
  }
  return built(self, self.builder.call(target, arguments, named));
}

py::object add_with_regions(Building& self, const std::string& target, py::handle arguments,
                            const std::vector<std::pair<std::size_t, py::function>>& regions,
                            std::size_t results) {
  Node node{.target = target, .arguments = operands_from(self, arguments)};
  for (const auto& plan : regions) {
    node.regions.push_back(self.builder.region(plan.first, [&](const OperandList& inputs) {
      return operands_from(
          self, plan.second(*built(self, {.kind = Operand::Kind::list, .items = inputs})));
    }));
  }
  return built(self, self.builder.add(std::move(node), results));
}

Formulas formulas_from(const std::vector<std::variant<std::int64_t, std::string>>& entries) {
  Formulas formulas;
  for (const auto& entry : entries)
    std::visit([&](const auto& one) { formulas.emplace_back(one); }, entry);
  return formulas;
}

}  // namespace

PyObject* new_graph_builder(PyTypeObject*, PyObject* positional, PyObject* keywords) {
  const py::object make = py::type::of<Building>().attr("_make");
  return PyObject_Call(make.ptr(), positional, keywords);
}

void bind_graph_builder(py::module_& module) {
  using Entries = std::vector<std::variant<std::int64_t, std::string>>;
  using Bound = std::optional<std::int64_t>;
  py::class_<BuiltValue>(module, "BuiltValue", py::is_final()).def_readonly("id", &BuiltValue::id);
  py::class_<Building, std::shared_ptr<Building>>(module, "GraphBuilder", py::is_final(),
                                                  "Makes a graph node by node.")
      .def_static(
          "_make", [](SharedSession env) { return std::make_shared<Building>(std::move(env)); },
          "env"_a = py::none())
      .def(
          "symbol",
          [](Building& self, std::string name, Bound min, Bound max, Bound hint) {
            self.builder.symbol({std::move(name), {min, max}, hint ? Value(*hint) : Value()});
          },
          "name"_a, py::kw_only(), "min"_a = py::none(), "max"_a = py::none(),
          "hint"_a = py::none())
      .def(
          "input",
          [](Building& self, std::string name, const Entries& sizes, const std::string& dtype,
             const Entries& strides, const std::string& device) {
            return built(
                self, self.builder.input(std::move(name),
                                         {.dtype = parse_name(parse_dtype, dtype, "dtype"),
                                          .sizes = formulas_from(sizes),
                                          .strides = formulas_from(strides),
                                          .device = parse_name(parse_device, device, "device")}));
          },
          "name"_a, "sizes"_a, "dtype"_a = "float32", py::kw_only(), "strides"_a = Entries(),
          "device"_a = "cpu")
      .def(
          "locate",
          [](Building& self, std::string name, std::string module_path, std::string stack_trace) {
            self.builder.locate({std::move(name), std::move(module_path), std::move(stack_trace)});
          },
          "name"_a, "module"_a = "", "stack_trace"_a = "")
      .def("call", add_call)
      .def(
          "cond",
          [](Building& self, py::handle predicate, const py::function& then,
             const py::function& otherwise) {
            const OperandList results = self.builder.cond(
                operand_from(self, predicate), [&] { return operands_from(self, then()); },
                [&] { return operands_from(self, otherwise()); });
            return built(self, {.kind = Operand::Kind::list, .items = results});
          },
          "predicate"_a, "then"_a, "otherwise"_a)
      .def("add", add_with_regions, "target"_a, "arguments"_a, "regions"_a, "results"_a)
      .def(
          "finish",
          [](Building& self, py::handle outputs) {
            return GraphHandle{self.session, self.builder.finish(operands_from(self, outputs))};
          },
          "outputs"_a);
}

}  // namespace symshape::python
