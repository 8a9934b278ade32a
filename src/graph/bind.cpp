#include "graph/bind.hpp"

#include <algorithm>
#include <utility>

namespace symshape::graph {
namespace {

bool same_kinds(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return false;
  if (!a.is_list()) return true;
  if (a.as_list().size() != b.as_list().size()) return false;
  for (std::size_t i = 0; i < a.as_list().size(); ++i) {
    if (!same_kinds(a.as_list()[i], b.as_list()[i])) return false;
  }
  return true;
}

}  // namespace

// Binding looks at kinds alone, so any value of the right kind can stand for one that is to come.
Value Binder::stand_in(const Operand& argument, const Parameter* parameter, bool is_item) {
  if (argument.kind == Operand::Kind::constant) return argument.constant;
  if (argument.kind == Operand::Kind::list || argument.kind == Operand::Kind::tuple) {
    Values items;
    for (const Operand& item : argument.items) items.push_back(stand_in(item, parameter, true));
    return items;
  }
  switch (argument.kind == Operand::Kind::value ? values_[argument.id].kind : Value::Kind::none) {
    case Value::Kind::tensor:
      return tensor_;
    case Value::Kind::integer:
      return 1;
    case Value::Kind::floating:
      return 1.0;
    case Value::Kind::boolean:
      return true;
    default:
      break;
  }
  // Its kind is not known yet, so it is taken to fit.
  guessed_ = true;
  if (parameter == nullptr || (parameter->optional && !is_item)) return {};
  if (parameter->is_list && !is_item) return Values();
  return parameter->type == "Tensor"                                 ? Value(tensor_)
         : parameter->type == "bool" || parameter->type == "SymBool" ? Value(true)
                                                                     : Value(1);
}

bool Binder::bind(Node& node) {
  const std::vector<Parameter>& parameters = node.op->parameters();
  const auto parameter_at = [&](std::optional<std::size_t> index) {
    return index && *index < parameters.size() ? &parameters[*index] : nullptr;
  };
  positional_.clear();
  named_.clear();
  guessed_ = false;
  for (const Operand& argument : node.arguments) {
    positional_.push_back(stand_in(argument, parameter_at(positional_.size()), false));
  }
  for (const auto& [name, argument] : node.named) {
    named_.push_back(
        {name, stand_in(argument, parameter_at(node.op->parameter_index(name)), false)});
  }
  Values bound = node.op->bind(positional_, named_);

  bool binds_late = guessed_;
  OperandList ordered(bound.size());
  for (std::size_t i = 0; i < bound.size(); ++i) ordered[i].constant = std::move(bound[i]);
  const auto put = [&](Operand& argument, const Value& given, Operand& place) {
    if (argument.kind == Operand::Kind::constant) return;
    binds_late = binds_late || !same_kinds(given, place.constant);
    place = std::move(argument);
  };
  for (std::size_t i = 0; i < positional_.size(); ++i) {
    put(node.arguments[i], positional_[i], ordered[i]);
  }
  for (std::size_t i = 0; i < named_.size(); ++i) {
    put(node.named[i].operand, named_[i].value,
        ordered[node.op->parameter_index(named_[i].name).value()]);
  }
  node.arguments = std::move(ordered);
  node.named.clear();
  return binds_late;
}

std::size_t positional_count(const Operator& op) {
  const std::vector<Parameter>& parameters = op.parameters();
  return std::ranges::find(parameters, true, &Parameter::keyword_only) - parameters.begin();
}

void unbind(Node& node) {
  const std::vector<Parameter>& parameters = node.op->parameters();
  if (!node.named.empty() || node.arguments.size() != parameters.size()) return;
  const std::size_t positional = positional_count(*node.op);
  for (std::size_t i = positional; i < parameters.size(); ++i) {
    node.named.push_back({parameters[i].name, std::move(node.arguments[i])});
  }
  node.arguments.resize(positional);
}

Values bind_again(const Operator& op, Arguments arguments) {
  std::vector<NamedValue> named;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    named.push_back({op.parameters()[i].name, arguments[i]});
  }
  return op.bind({}, named);
}

}  // namespace symshape::graph
