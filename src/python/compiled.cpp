#include <symshape/graph/nodes.hpp>

#include "python/trace.hpp"

namespace symshape::python {
namespace {

class RecordMaker {
 public:
  explicit RecordMaker(const PythonHost& host)
      : host_(host), records_(py::module_::import("symshape._adapter.compiled")) {}

  py::object make(const frontend::Compiled& compiled) const {
    return records_.attr("Compiled")(each(compiled.arguments), each(compiled.constants),
                                     make(compiled.graph.body()), each(compiled.recipes),
                                     each(compiled.effects), compiled.result);
  }

 private:
  template <class Item>
  py::list each(const std::vector<Item>& items) const {
    py::list list;
    for (const Item& item : items) list.append(make(item));
    return list;
  }

  static py::object make(const frontend::HostValue& value) {
    return value ? PythonHost::object_of(*value) : py::none();
  }

  py::object make(const frontend::GraphArgument& argument) const {
    return records_.attr("Argument")(argument.id, argument.source, argument.as_tensor,
                                     argument.from_array);
  }

  static py::object make(const frontend::GraphConstant& constant) {
    return py::make_tuple(constant.id, make(constant.tensor));
  }

  py::object make(const Operand& operand) const {
    using Kind = Operand::Kind;
    if (operand.kind == Kind::value) return records_.attr("Reference")(operand.id);
    if (operand.kind == Kind::constant) return host_.made(operand.constant);
    if (operand.kind == Kind::host) return make(frontend::host_value(operand.host));
    py::list items = each(operand.items);
    if (operand.kind == Kind::list) return items;
    if (operand.kind == Kind::tuple) return py::tuple(items);
    return py::slice(items[0], items[1], items[2]);
  }

  py::object make(const Region& region) const {
    std::vector<ValueId> inputs;
    for (const Operand& input : region.inputs) inputs.push_back(input.id);
    return records_.attr("Block")(inputs, captures(region), each(region.nodes),
                                  each(region.outputs));
  }

  py::object make(const Node& node) const {
    py::list arguments;
    py::dict named;
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
      if (node.op != nullptr && node.op->parameters()[i].keyword_only) {
        named[py::str(node.op->parameters()[i].name)] = make(node.arguments[i]);
      } else {
        arguments.append(make(node.arguments[i]));
      }
    }
    for (const auto& [key, operand] : node.named) named[py::str(key)] = make(operand);
    const std::optional<Arithmetic> arithmetic = arithmetic_of(node);
    const bool is_unpacked = !node.result.items.empty();
    return records_.attr("Node")((is_unpacked ? node.result.items[0] : node.result).id,
                                 arithmetic ? name(*arithmetic) : node.target,
                                 arithmetic.has_value(), make(frontend::host_value(node.callee)),
                                 arguments, named, each(node.regions),
                                 !node.modes || node.modes->grad, !is_unpacked);
  }

  py::object make(const frontend::Recipe& recipe) const {
    using Kind = frontend::Recipe::Kind;
    const py::object subject = recipe.kind == Kind::output     ? py::cast(recipe.output)
                               : recipe.kind == Kind::source   ? py::cast(recipe.source)
                               : recipe.kind == Kind::constant ? host_.made(recipe.constant)
                                                               : make(recipe.host);
    return records_.attr("Recipe")(static_cast<int>(recipe.kind), subject, recipe.parts,
                                   recipe.names);
  }

  py::object make(const frontend::Effect& effect) const {
    return records_.attr("Effect")(static_cast<int>(effect.kind), effect.name, effect.operands,
                                   effect.keywords);
  }

  const PythonHost& host_;
  py::object records_;
};

}  // namespace

py::object to_python(const PythonHost& host, const frontend::Compiled& compiled) {
  return RecordMaker(host).make(compiled);
}

}  // namespace symshape::python
