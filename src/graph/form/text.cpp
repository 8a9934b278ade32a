#include <fmt/format.h>

#include <algorithm>

#include "base/python_text.hpp"
#include "graph/form/forms.hpp"

namespace symshape {
namespace graph {
namespace {

class TextWriter {
 public:
  explicit TextWriter(const Graph& graph) : parts_(graph.parts()), formulas_(parts_) {}

  std::string whole() {
    for (const GraphSymbol& symbol : parts_.symbols) write_symbol(symbol);
    if (!parts_.guards_recorded) {
      out_ += "traced guards: not recorded\n";
    } else if (!parts_.traced_guards.empty()) {
      out_ += fmt::format("traced guards: {}\n", parts_.traced_guards.size());
    }
    for (std::size_t i = 0; i < parts_.body.inputs.size(); ++i) {
      const Role role = parts_.input_ports[i].role;
      write_declaration(role == Role::user ? "input" : name(role), parts_.body.inputs[i]);
    }
    for (const ValueId id : parts_.constants) write_declaration("constant", Operand::of_value(id));
    write_nodes(parts_.body, "");
    OperandList returned;
    for (std::size_t i = 0; i < parts_.body.outputs.size(); ++i) {
      const Port& port = parts_.output_ports[i];
      if (port.role == Role::user) {
        returned.push_back(parts_.body.outputs[i]);
      } else {
        out_ += fmt::format("{} {} = {}\n", name(port.role), on_one_line(port.owner),
                            text_of(parts_.body.outputs[i]));
      }
    }
    return std::move(out_) + "return " + joined(returned) + "\n";
  }

  std::string body() {
    write_region(parts_.body, "");
    return std::move(out_);
  }

  std::string nodes() {
    write_nodes(parts_.body, "");
    return std::move(out_) + "return " + joined(parts_.body.outputs) + "\n";
  }

 private:
  /// A name from a file must not pass for a line of its own.
  static std::string on_one_line(const std::string& text) {
    const auto is_control = [](unsigned char letter) { return letter < ' '; };
    return std::any_of(text.begin(), text.end(), is_control) ? detail::python_quoted(text) : text;
  }

  std::string text_of(const Formula& formula) {
    return formula.text().empty() ? formula.str() : on_one_line(formulas_.print(formula.text()));
  }

  std::string text_of(const Operand& operand) {
    switch (operand.kind) {
      case Operand::Kind::value:
        return on_one_line(parts_.values[operand.id].name);
      case Operand::Kind::host:
        return on_one_line(operand.host->name());
      case Operand::Kind::list:
        return "[" + joined(operand.items) + "]";
      case Operand::Kind::tuple:
        return "(" + joined(operand.items) + ")";
      case Operand::Kind::slice:
        return "slice(" + joined(operand.items) + ")";
      case Operand::Kind::formula:
        return on_one_line(formulas_.print(operand.constant.as_string()));
      default:
        return operand.constant.str();
    }
  }

  template <class Items>
  std::string joined(const Items& items) {
    std::string text;
    for (const auto& item : items) text.append(text.empty() ? "" : ", ").append(text_of(item));
    return text;
  }

  void write_symbol(const GraphSymbol& symbol) {
    out_ += "symbol " + on_one_line(symbol.name) + (symbol.is_float ? ": float" : "");
    if (symbol.source) out_ += " = " + symbol.source.str();
    if (symbol.bounds.min) out_ += fmt::format(", at least {}", *symbol.bounds.min);
    if (symbol.bounds.max) out_ += fmt::format(", at most {}", *symbol.bounds.max);
    if (!symbol.hint.is_none()) out_ += ", traced at " + symbol.hint.str();
    out_ += '\n';
  }

  void write_declaration(std::string_view word, const Operand& operand) {
    out_ += fmt::format("{} {}", word, text_of(operand));
    if (operand.kind == Operand::Kind::value && parts_.values[operand.id].type) {
      const ValueInfo& value = parts_.values[operand.id];
      const ValueType& type = *value.type;
      if (value.kind == Value::Kind::tensor) {
        out_ += fmt::format(": {}[{}]", name(type.dtype), joined(type.sizes));
        if (type.device.type != DeviceType::cpu) out_ += " on " + std::string(name(type.device));
        if (!type.contents.empty()) out_ += " = [" + joined(type.contents) + "]";
      } else {
        out_ += " = " + joined(type.contents);
      }
    }
    out_ += '\n';
  }

  /// Leaves out the keyword arguments that have their defaults.
  std::string arguments_of(const Node& node) {
    std::string text;
    const auto add = [&](const std::string& item) { text += (text.empty() ? "" : ", ") + item; };
    for (std::size_t n = 0; n < node.arguments.size(); ++n) {
      const std::string argument = text_of(node.arguments[n]);
      const Parameter* parameter = node.op != nullptr ? &node.op->parameters()[n] : nullptr;
      if (parameter == nullptr || !parameter->keyword_only) {
        add(argument);
      } else if (!parameter->default_value || parameter->default_value->str() != argument) {
        add(parameter->name + "=" + argument);
      }
    }
    for (const auto& [name, argument] : node.named)
      add(on_one_line(name) + "=" + text_of(argument));
    return text;
  }

  void write_nodes(const Region& region, const std::string& indent) {
    for (const Node& node : region.nodes) {
      out_ += fmt::format("{}{} = {}({})\n", indent, text_of(node.result), on_one_line(node.target),
                          arguments_of(node));
      for (const Region& inner : node.regions) write_region(inner, indent + "  ");
    }
  }

  void write_region(const Region& region, const std::string& indent) {
    out_ += indent + "inputs" + (region.inputs.empty() ? "" : " ") + joined(region.inputs) + "\n";
    write_nodes(region, indent);
    out_ += indent + "return " + joined(region.outputs) + "\n";
  }

  const GraphParts& parts_;
  FormulaPrinter formulas_;
  std::string out_;
};

}  // namespace

std::string nodes_text(const Graph& graph) { return TextWriter(graph).nodes(); }

std::string body_text(const Graph& graph) { return TextWriter(graph).body(); }

}  // namespace graph

std::string str(const Graph& graph) { return graph::TextWriter(graph).whole(); }

}  // namespace symshape
