#include "graph/link.hpp"

#include <fmt/format.h>

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <set>
#include <symshape/arithmetic.hpp>
#include <symshape/registry.hpp>

#include "graph/bind.hpp"
#include "graph/mentions.hpp"
#include "graph/onnx/stated.hpp"
#include "ops/onnx/registry.hpp"

namespace symshape::graph {
namespace {

constexpr std::size_t kMaxRegionDepth = 64;
constexpr std::size_t kMaxOperandDepth = 256;

bool is_plain_constant(const Value& value) {
  if (!value.is_list()) return !value.is_tensor() && !is_symbolic(value);
  return std::all_of(value.as_list().begin(), value.as_list().end(), is_plain_constant);
}

class Linker {
 public:
  Linker(Data& data, const Registry& registry, bool trusts_ops)
      : data_(data),
        parts_(data.parts),
        registry_(registry),
        trusts_ops_(trusts_ops),
        binder_(parts_.values),
        states_(parts_.values.size(), State::undefined) {}

  void run() {
    static std::atomic<std::uint32_t> serials;
    data_.serial = ++serials;
    data_.definitions.resize(parts_.values.size());
    data_.nodes.reserve(parts_.body.nodes.size());
    data_.steps.reserve(parts_.body.nodes.size());
    for (const ValueId id : parts_.constants) define(Operand::of_value(id), nullptr);
    link_region(parts_.body, nullptr, 0);
    fit_ports(parts_.input_ports, parts_.body.inputs.size(), "inputs");
    fit_ports(parts_.output_ports, parts_.body.outputs.size(), "outputs");
    for (const ValueInfo& value : parts_.values) check_type(value);
    give_sources();
    for (const ValueId id : parts_.constants) {
      const ValueInfo& constant = parts_.values[id];
      const bool has_tensor_type = constant.type && constant.kind == Value::Kind::tensor;
      data_.shared_constants.push_back(has_tensor_type ? shared_onnx_constant(*constant.type)
                                                       : Tensor());
    }
  }

 private:
  enum class State : std::uint8_t { undefined, visible, out_of_scope };

  struct Target {
    const Operator* op = nullptr;
    const Builtin* builtin = nullptr;
  };

  [[noreturn]] void fail(const Node* node, const std::string& complaint,
                         ErrorKind kind = ErrorKind::invalid_argument) const {
    throw Error(kind, (node != nullptr ? data_.step(*node).origin : "the graph") + " " + complaint);
  }

  State& state_of(ValueId id, const Node* node) {
    if (id < 0 || id >= std::ssize(states_)) {
      fail(node, fmt::format("names the value {}, but there are {}", id, states_.size()));
    }
    return states_[id];
  }

  void check_depth(const Node* node, std::size_t depth) const {
    if (depth <= kMaxOperandDepth) return;
    fail(node, fmt::format("has lists nested deeper than {}", kMaxOperandDepth), ErrorKind::limit);
  }

  void define(const Operand& pattern, const Node* node, std::size_t depth = 0) {
    check_depth(node, depth);
    for (const Operand& item : pattern.items) define(item, node, depth + 1);
    if (pattern.kind != Operand::Kind::value) return;
    State& state = state_of(pattern.id, node);
    ValueInfo& value = parts_.values[pattern.id];
    if (value.name.empty()) value.name = "v" + std::to_string(pattern.id);
    if (state != State::undefined)
      fail(node, "defines the value `" + value.name + "` a second time");
    state = State::visible;
    data_.definitions[pattern.id] = node;
    visible_.push_back(pattern.id);
  }

  /// Gives the first host's constant in `operand`, if there is one.
  const HostConstant* read(const Operand& operand, const Node* node, std::size_t depth = 0) {
    check_depth(node, depth);
    if (operand.kind == Operand::Kind::value) {
      const State state = state_of(operand.id, node);
      if (state == State::visible) return nullptr;
      fail(node, "uses the value `" + parts_.values[operand.id].name + "`, " +
                     (state == State::undefined ? "which no input or earlier node defines"
                                                : "outside the region that defines it"));
    }
    if (!is_plain_constant(operand.constant)) {
      fail(node, "has the constant " + operand.constant.str() +
                     ", which belongs to an environment; use an input or a formula");
    }
    if (operand.kind == Operand::Kind::formula) {
      data_.has_formulas = true;
      if (operand.constant.kind() != Value::Kind::string) fail(node, "has a formula without text");
    }
    if (operand.kind == Operand::Kind::host && !operand.host) fail(node, "has a null constant");
    const HostConstant* first = operand.host.get();
    for (const Operand& item : operand.items) {
      const HostConstant* found = read(item, node, depth + 1);
      if (first == nullptr) first = found;
    }
    return first;
  }

  void end_scope(std::size_t mark) {
    for (std::size_t i = mark; i < visible_.size(); ++i) states_[visible_[i]] = State::out_of_scope;
    visible_.resize(mark);
  }

  void link_region(Region& region, const Node* owner, std::size_t depth) {
    if (depth > kMaxRegionDepth) {
      fail(owner, fmt::format("nests regions deeper than {}", kMaxRegionDepth), ErrorKind::limit);
    }
    for (const Operand& input : region.inputs) define(input, owner);
    for (Node& node : region.nodes) link_node(node, owner, depth);
    for (const Operand& output : region.outputs) read(output, owner);
  }

  void note_missing(std::string_view target) {
    if (missing_.insert(target).second) data_.missing_operators.emplace_back(target);
  }

  Target find_target(const Node& node) {
    if (node.callee && node.regions.empty()) {
      note_missing(node.target);
      return {};
    }
    const auto [entry, is_new] = targets_.try_emplace(node.target);
    Target& target = entry->second;
    if (is_new) {
      target.builtin = find_builtin(node.target);
      if (target.builtin == nullptr) target.op = registry_.find(node.target);
      if (target.builtin == nullptr && target.op == nullptr)
        target.op = onnx::find_operator(node.target);
    }
    // An operator of a registry that is not this one, or of a context, stays.
    if (target.op == nullptr && node.op != nullptr && node.op->name() == node.target) {
      return {node.op, node.regions.empty() ? nullptr : target.builtin};
    }
    if (target.op == nullptr && target.builtin == nullptr) note_missing(node.target);
    return target;
  }

  void name_node(Node& node) const {
    std::string& name = node.location.name;
    const Operand* first = &node.result;
    while (name.empty() && !first->items.empty()) first = &first->items.front();
    if (name.empty() && first->id >= 0 && first->id < std::ssize(parts_.values)) {
      name = parts_.values[first->id].name;
    }
    if (name.empty()) name = std::to_string(data_.nodes.size());
  }

  void link_node(Node& node, const Node* parent, std::size_t depth) {
    name_node(node);
    node.id = Data::id_of(data_.serial, data_.nodes.size());
    data_.nodes.push_back(&node);
    Step& step = data_.steps.emplace_back(Step{parent, nullptr, "node " + node.location.name});
    const HostConstant* opaque = nullptr;
    for_each_argument(node, [&](const Operand& argument) {
      if (const HostConstant* found = read(argument, &node); opaque == nullptr) opaque = found;
    });
    if (!trusts_ops_ || node.op == nullptr || !node.regions.empty()) plan(node, step, opaque);

    const bool shares = step.builtin != nullptr && step.builtin->shares_first_region;
    const std::size_t outer = visible_.size();
    for (Region& region : node.regions) {
      const std::size_t mark = visible_.size();
      link_region(region, &node, depth + 1);
      if (!shares || &region != &node.regions.front()) end_scope(mark);
    }
    end_scope(outer);
    define(node.result, &node);
  }

  void find_named_operator(const Node& node, std::size_t place, Step& step) {
    if (place >= node.arguments.size() || node.arguments[place].kind != Operand::Kind::constant ||
        node.arguments[place].constant.kind() != Value::Kind::string) {
      fail(&node, "lacks the name of the operator that " + node.target + " calls");
    }
    const std::string_view name = node.arguments[place].constant.as_string();
    step.named_operator = registry_.find(name);
    if (step.named_operator != nullptr || name == kPrintTarget) return;
    note_missing(name);
    step.problem =
        std::make_unique<Error>(ErrorKind::unsupported, "no rule for " + std::string(name));
  }

  // A node that cannot run spoils itself alone, which `keep_going` can then pass.
  void plan(Node& node, Step& step, const HostConstant* opaque) {
    const Target target = find_target(node);
    if (node.op != nullptr) unbind(node);
    node.op = nullptr;
    step.builtin = target.builtin;
    if (target.op == nullptr && target.builtin == nullptr) {
      step.problem = std::make_unique<Error>(ErrorKind::unsupported, "no rule for " + node.target);
      return;
    }
    if (opaque != nullptr) {
      step.problem =
          std::make_unique<Error>(ErrorKind::unsupported, opaque->name() + " is not modelled");
      return;
    }
    if (target.builtin != nullptr && target.builtin->names_operator) {
      find_named_operator(node, *target.builtin->names_operator, step);
      if (step.problem) return;
    }
    const std::size_t regions = target.builtin != nullptr ? target.builtin->regions : 0;
    if (node.regions.size() < regions || (regions == 0 && !node.regions.empty()) ||
        (target.builtin != nullptr && node.arguments.size() < target.builtin->arity)) {
      fail(&node, "lacks the arguments of " + node.target + ", or has other regions than it");
    }
    if (target.op == nullptr) return;
    try {
      node.op = target.op;
      step.binds_late = binder_.bind(node);
    } catch (const Error& error) {
      node.op = nullptr;
      step.problem = std::make_unique<Error>(error);
    }
  }

  void fit_ports(std::vector<Port>& ports, std::size_t count, std::string_view what) const {
    if (ports.size() > count) fail(nullptr, fmt::format("has more ports than {}", what));
    ports.resize(count);
  }

  void check_type(const ValueInfo& value) const {
    if (!value.type) return;
    const ValueType& type = *value.type;
    if (!type.strides.empty() && type.strides.size() != type.sizes.size()) {
      fail(nullptr, "must give `" + value.name + "` as many strides as sizes");
    }
    if (std::ssize(type.sizes) > kMaxRank) {
      fail(nullptr, fmt::format("gives `{}` more than {} dimensions", value.name, kMaxRank));
    }
    if (value.kind != Value::Kind::tensor && type.contents.size() != 1) {
      fail(nullptr, "must give `" + value.name + "`, which is no tensor, one value");
    }
  }

  void give_sources() {
    boost::unordered_flat_map<std::string_view, GraphSymbol*, std::hash<std::string_view>> wanting;
    for (GraphSymbol& symbol : parts_.symbols) {
      if (!symbol.source) wanting.emplace(symbol.name, &symbol);
    }
    if (wanting.empty()) return;
    for_each_input_place(parts_, [&](const TypePlace& place) {
      const auto found = wanting.find(place.formula.text());
      if (found != wanting.end() && !found->second->source) found->second->source = place.source();
    });
  }

  Data& data_;
  GraphParts& parts_;
  const Registry& registry_;
  bool trusts_ops_;
  Binder binder_;
  std::vector<State> states_;
  std::vector<ValueId> visible_;
  std::set<std::string_view> missing_;
  boost::unordered_flat_map<std::string_view, Target, std::hash<std::string_view>> targets_;
};

}  // namespace

void link(Data& data, const Registry& registry, bool trusts_ops) {
  Linker(data, registry, trusts_ops).run();
}

}  // namespace symshape::graph
