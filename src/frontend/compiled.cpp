#include <symshape/frontend/compiled.hpp>

namespace symshape::frontend {
namespace {

std::string label(ValueId id) { return "v" + std::to_string(id); }

void append(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ", ") + item;
}

std::string text_of(const std::vector<Operand>& operands);

std::string text_of(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::value:
      return label(operand.id);
    case Operand::Kind::constant:
      return operand.constant.str();
    case Operand::Kind::host:
      return operand.host->name();
    case Operand::Kind::list:
      return "[" + text_of(operand.items) + "]";
    case Operand::Kind::tuple:
      return "(" + text_of(operand.items) + ")";
    default:
      return "slice(" + text_of(operand.items) + ")";
  }
}

std::string text_of(const std::vector<Operand>& operands) {
  std::string text;
  for (const Operand& operand : operands) append(text, text_of(operand));
  return text;
}

void write(const Block& block, const std::string& indent, std::string& out) {
  for (const Node& node : block.nodes) {
    std::string arguments = text_of(node.arguments);
    for (const auto& [name, operand] : node.named) append(arguments, name + "=" + text_of(operand));
    out += indent + label(node.id) + " = " + node.target + "(" + arguments + ")\n";
    for (const Block& inner : node.blocks) {
      std::string parameters;
      for (const ValueId id : inner.parameters) append(parameters, label(id));
      out += indent + "  block(" + parameters + "):\n";
      write(inner, indent + "    ", out);
    }
  }
  out += indent + "return " + text_of(block.outputs) + "\n";
}

}  // namespace

void Compiled::release_examples() {
  for (GraphArgument& argument : arguments) argument.example = nullptr;
}

std::string Compiled::str() const {
  std::string out;
  for (const GraphArgument& argument : arguments) {
    out += label(argument.id) + ": " + argument.meta.str() + " = " + argument.source.str() + "\n";
  }
  for (const GraphConstant& constant : constants)
    out += label(constant.id) + ": " + constant.meta.str() + " = constant\n";
  write(graph, "", out);
  return out;
}

}  // namespace symshape::frontend
