#include "graph/record/draft.hpp"

#include <algorithm>
#include <set>
#include <symshape/arithmetic.hpp>
#include <symshape/registry.hpp>
#include <utility>

#include "graph/data.hpp"
#include "graph/mentions.hpp"

namespace symshape::graph {
namespace {

bool belongs_to_environment(const Value& value) {
  if (!value.is_list()) return value.is_tensor() || is_symbolic(value);
  return std::any_of(value.as_list().begin(), value.as_list().end(), belongs_to_environment);
}

template <class Convert>
OperandList each_operand(Arguments values, Convert convert) {
  OperandList operands;
  operands.reserve(values.size());
  for (const Value& value : values) operands.push_back(convert(value));
  return operands;
}

GraphSymbol graph_symbol(const SymbolInfo& info) {
  GraphSymbol symbol{.name = info.name, .is_float = info.is_float};
  if (info.is_float && info.float_spec.hint) symbol.hint = *info.float_spec.hint;
  if (info.spec.hint) symbol.hint = *info.spec.hint;
  if (info.spec.min) symbol.bounds.min = info.spec.min->concrete();
  if (info.spec.max) symbol.bounds.max = info.spec.max->concrete();
  return symbol;
}

}  // namespace

Draft::Scope::~Scope() {
  --draft_.depth_;
  for (auto& shadowed = draft_.shadowed_; shadowed.size() > mark_; shadowed.pop_back()) {
    draft_.names_[shadowed.back().first].latest = shadowed.back().second;
  }
}

ValueId Draft::add_value(const Value& value) {
  values_.push_back(value);
  return parts_.add_value({.kind = value.kind()});
}

void Draft::state_type(ValueId id) {
  if (!parts_.values[id].type) parts_.values[id].type = ValueType::of(values_[id]);
}

Operand Draft::read(const Value& value) {
  if (!belongs_to_environment(value)) return {.constant = value};
  if (value.is_list()) {
    return {.kind = Operand::Kind::list,
            .items = each_operand(value.as_list(), [&](const Value& item) { return read(item); })};
  }
  if (!value.is_tensor()) {
    return {.kind = Operand::Kind::formula, .constant = formulas_.emplace_back(value.str())};
  }
  Names& names = names_[value.as_tensor().identity()];
  if (names.latest < 0) {
    if (names.free < 0) parts_.constants.push_back(names.free = add_value(value));
    if (names.first < 0) names.first = names.free;
    names.latest = names.free;
  }
  return Operand::of_value(names.latest);
}

Operand Draft::define(const Value& value, bool with_type) {
  if (!belongs_to_environment(value)) return {.constant = value};
  if (value.is_list()) {
    const auto each = [&](const Value& item) { return define(item, with_type); };
    return {.kind = Operand::Kind::list, .items = each_operand(value.as_list(), each)};
  }
  const ValueId id = add_value(value);
  if (with_type || !value.is_tensor()) state_type(id);
  if (value.is_tensor()) {
    Names& names = names_[value.as_tensor().identity()];
    if (depth_ > 0) shadowed_.emplace_back(value.as_tensor().identity(), names.latest);
    if (names.first < 0) names.first = id;
    names.latest = id;
  }
  return Operand::of_value(id);
}

Node Draft::begin_node(std::string_view target, Arguments arguments) {
  const Modes& modes = context_->modes();
  return {.target = std::string(target),
          .arguments = each_operand(arguments, [&](const Value& value) { return read(value); }),
          .modes = modes == Modes() ? std::nullopt : std::optional(modes)};
}

Node Draft::begin_node(const Operator& op, Arguments arguments) {
  Node node = begin_node(op.name(), arguments);
  node.op = &op;
  return node;
}

void Draft::end_node(Node node, const Value& result) {
  // Later formulas name the symbols that such a call makes, and its type says which they are.
  node.result = define(result, !node.regions.empty() || node.op->traits().data_dependent);
  nodes_.push_back(std::move(node));
}

void Draft::keep_layout(const Tensor& tensor) { state_type(names_.at(tensor.identity()).first); }

Region Draft::region(const Values& inputs, const std::function<Values()>& run) {
  Region region{.inputs = each_operand(inputs, [&](const Value& in) { return define(in, false); }),
                .nodes = std::exchange(nodes_, {})};
  try {
    region.outputs = each_operand(run(), [&](const Value& out) { return read(out); });
  } catch (...) {
    nodes_ = std::move(region.nodes);
    throw;
  }
  std::swap(nodes_, region.nodes);
  return region;
}

Operand Draft::claim_input(const Value& value, std::vector<bool>& claimed) {
  if (value.is_list() && belongs_to_environment(value)) {
    const auto each = [&](const Value& item) { return claim_input(item, claimed); };
    return {.kind = Operand::Kind::list, .items = each_operand(value.as_list(), each)};
  }
  const auto found = value.is_tensor() ? names_.find(value.as_tensor().identity()) : names_.end();
  if (found == names_.end() || found->second.free < 0 || claimed[found->second.free]) {
    return define(value, true);
  }
  claimed[found->second.free] = true;
  state_type(found->second.free);
  return Operand::of_value(found->second.free);
}

void Draft::name_values(const Region& region,
                        boost::unordered_flat_map<const void*, std::size_t>& numbers) {
  const auto name = [&](const Operand& operand) {
    for_each_value(operand, [&](ValueId id) {
      std::string& text = parts_.values[id].name;
      if (!text.empty()) return;
      const Value& value = values_[id];
      text =
          !value.is_tensor()
              ? value.str()
              : "t" + std::to_string(numbers.emplace(value.as_tensor().identity(), numbers.size())
                                         .first->second);
    });
  };
  for (const Operand& input : region.inputs) name(input);
  for (const Node& node : region.nodes) {
    for_each_argument(node, name);
    for (const Region& inner : node.regions) name_values(inner, numbers);
    name(node.result);
  }
  for (const Operand& output : region.outputs) name(output);
}

// The graph's symbols are those that it mentions, but for those that its own calls make.
void Draft::declare_symbols() {
  std::set<std::string_view> seen;
  const auto declare = [&](std::string_view text) {
    for (const std::string_view name : symbols_in(text)) {
      if (!seen.insert(name).second) continue;
      if (const auto info = context_->env().find_symbol(name)) {
        parts_.symbols.push_back(graph_symbol(*info));
      }
    }
  };
  const auto declare_place = [&](const TypePlace& place) { declare(place.formula.text()); };
  for_each_input_place(parts_, declare_place);
  for (const ValueId id : parts_.constants) for_each_place(parts_.values[id], declare_place);
  for (const ValueInfo& value : parts_.values) {
    for_each_place(value, [&](const TypePlace& place) {
      for (const std::string_view name : symbols_in(place.formula.text())) {
        if (seen.contains(name)) continue;
        const std::optional<SymbolInfo> info = context_->env().find_symbol(name);
        if (info && info->depends_on_data) seen.insert(name);
      }
    });
  }
  for (const Value& formula : formulas_) declare(formula.as_string());
}

void Draft::close_body(const Values& inputs, const Values& outputs) {
  Region& body = parts_.body;
  body.nodes = std::move(nodes_);
  body.outputs = each_operand(outputs, [&](const Value& out) { return read(out); });
  std::vector<bool> claimed(values_.size());
  body.inputs = each_operand(inputs, [&](const Value& in) { return claim_input(in, claimed); });
  std::erase_if(parts_.constants, [&](ValueId id) { return claimed[id]; });
  for (const ValueId id : parts_.constants) state_type(id);
  boost::unordered_flat_map<const void*, std::size_t> numbers;
  name_values(body, numbers);
}

GraphParts Draft::finish_parts(const Values& inputs, const Values& outputs) && {
  close_body(inputs, outputs);
  return std::move(parts_);
}

Recording Draft::finish(const Values& inputs, const Values& outputs) && {
  close_body(inputs, outputs);
  declare_symbols();
  parts_.guards_recorded = false;
  const Graph graph = Data::of_bound(std::move(parts_), context_->registry());
  return {graph, graph.body().nodes, inputs, outputs, std::move(values_)};
}

}  // namespace symshape::graph
