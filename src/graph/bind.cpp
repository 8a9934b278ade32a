#include "graph/bind.hpp"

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

// Binding looks at kinds alone, so any value of the right kind can stand for a slot.
Value Binder::stand_in(const Argument& argument) const {
  if (argument.kind == Argument::Kind::constant) return argument.constant;
  if (argument.kind == Argument::Kind::list) {
    Values items;
    for (const Argument& item : argument.items) items.push_back(stand_in(item));
    return items;
  }
  switch (program_.slots[argument.slot].kind) {
    case Value::Kind::tensor:
      return tensor_;
    case Value::Kind::integer:
      return 1;
    case Value::Kind::floating:
      return 1.0;
    case Value::Kind::boolean:
      return true;
    default:
      return {};
  }
}

void Binder::bind(Node& node, const std::vector<std::string_view>& names) {
  positional_.clear();
  named_.clear();
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) {
      positional_.push_back(stand_in(node.arguments[i]));
    } else {
      named_.push_back({std::string(names[i]), stand_in(node.arguments[i])});
    }
  }
  Values bound = node.op->bind(positional_, named_);

  std::vector<Argument> ordered(bound.size());
  for (std::size_t i = 0; i < bound.size(); ++i) ordered[i].constant = std::move(bound[i]);
  std::size_t position = 0;
  std::size_t keyword = 0;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool named = !names[i].empty();
    const Value& given = named ? named_[keyword++].value : positional_[position++];
    if (node.arguments[i].kind == Argument::Kind::constant) continue;
    Argument& place = ordered[named ? node.op->parameter_index(names[i]).value() : position - 1];
    node.binds_late = node.binds_late || !same_kinds(given, place.constant);
    place = std::move(node.arguments[i]);
  }
  node.arguments = std::move(ordered);
}

Values bind_again(const Operator& op, Arguments arguments) {
  std::vector<NamedValue> named;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    named.push_back({op.parameters()[i].name, arguments[i]});
  }
  return op.bind({}, named);
}

}  // namespace symshape::graph
