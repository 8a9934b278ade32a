// Turns the messages of a model into the parts of a graph.

#include "import/onnx/read.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

#include "graph/bind.hpp"
#include "import/onnx/constants.hpp"
#include "import/onnx/dimensions.hpp"
#include "import/onnx/order.hpp"
#include "import/onnx/weightless.hpp"
#include "ops/onnx/registry.hpp"

namespace symshape::onnx {
namespace {

/// Nodes, operands and weights, with the body of a function counted at each call.
constexpr std::size_t kMaxParts = 2'000'000;

/// Long names count too where they may be copied for many calls.
constexpr std::size_t kBytesOfAPart = 256;

std::size_t text_size(const NodeProto& node) {
  std::size_t size = node.name.size() + node.domain.size() + node.op_type.size() +
                     node.module.size() + node.stack_trace.size();
  for (const std::string_view name : node.inputs) size += name.size();
  for (const std::string_view name : node.outputs) size += name.size();
  return size;
}

/// The operators that broadcast, or train, in another way before opset 7.
bool changed_at_opset_7(std::string_view op_type) {
  constexpr std::array kNames = {"Add",  "And",     "BatchNormalization",
                                 "Div",  "Dropout", "Equal",
                                 "GRU",  "Gemm",    "Greater",
                                 "LSTM", "Less",    "Mul",
                                 "Or",   "PRelu",   "Pow",
                                 "RNN",  "Sub",     "Upsample",
                                 "Xor"};
  return std::find(kNames.begin(), kNames.end(), op_type) != kNames.end();
}

struct Scope;

/// An attribute, and the scope in which it was written.
struct Attribute {
  std::string_view name;
  const AttributeProto* proto;
  const Scope* scope;
};

using Attributes = std::vector<Attribute>;

const Attribute* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found =
      std::find_if(attributes.begin(), attributes.end(),
                   [&](const Attribute& attribute) { return attribute.name == name; });
  return found == attributes.end() ? nullptr : &*found;
}

/// The names in a graph, a subgraph, or one call of a function.
struct Scope {
  const Scope* outer = nullptr;
  const std::vector<OpsetImport>* opsets = nullptr;
  /// Those of the call that it lies in.
  const Attributes* attributes = nullptr;
  /// An optional input of a function that the call leaves out is -1.
  NameMap<ValueId> values;
};

class Reader {
 public:
  Reader(ModelProto& model, const std::filesystem::path& folder) : model_(model), folder_(folder) {
    sort_nodes(model.graph);
    for (FunctionProto& function : model.functions) {
      sort_nodes(function.body);
      functions_.emplace(std::tuple(function.domain, function.name, function.overload), &function);
    }
  }

  GraphParts read() && {
    const GraphProto& graph = model_.graph;
    const Attributes none;
    Scope scope{.opsets = &model_.opsets, .attributes = &none};
    scope.values.reserve(graph.nodes.size() + graph.initializers.size());
    parts_.values.reserve(graph.nodes.size() + graph.initializers.size());
    add_weights(graph, scope);
    std::vector<const ValueInfoProto*> inputs;
    for (const ValueInfoProto& input : graph.inputs) {
      if (!scope.values.contains(input.name)) inputs.push_back(&input);
    }
    Dimensions dimensions(graph, inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]->name.empty()) refuse_file("an input has no name");
      parts_.body.inputs.push_back(define(inputs[i]->name, scope));
      parts_.values.back().type = dimensions.input_types[i];
    }
    add_nodes(graph, scope, parts_.body, 0);

    for (const auto* stated : {&graph.value_infos, &graph.outputs}) {
      for (const ValueInfoProto& info : *stated) {
        const auto found = scope.values.find(info.name);
        if (found == scope.values.end()) continue;
        std::optional<ValueType>& type = parts_.values[found->second].type;
        if (!type) type = dimensions.stated_type(info.type);
      }
    }
    parts_.symbols = std::move(dimensions.symbols);
    return std::move(parts_);
  }

 private:
  void count_parts(std::size_t count) {
    part_count_ += count;
    if (part_count_ <= kMaxParts) return;
    throw Error(
        ErrorKind::limit,
        fmt::format("with its functions written out, the model has over {} nodes and operands",
                    kMaxParts));
  }

  /// An output without a name is left out.
  Operand define(std::string_view name, Scope& scope) {
    if (name.empty()) return {};
    const ValueId id = parts_.add_value({std::string(name), Value::Kind::tensor});
    if (!scope.values.emplace(name, id).second)
      refuse_file(fmt::format("the value `{}` is defined twice", name));
    return Operand::of_value(id);
  }

  static Operand use(std::string_view name, const Scope& innermost, const NodeProto* user) {
    if (name.empty()) return {};
    for (const Scope* scope = &innermost; scope != nullptr; scope = scope->outer) {
      const auto found = scope->values.find(name);
      if (found != scope->values.end())
        return found->second < 0 ? Operand() : Operand::of_value(found->second);
    }
    refuse_file(fmt::format("{} uses the value `{}`, which no input, initializer or node defines",
                            user != nullptr ? fmt::format("node `{}`", user->label()) : "an output",
                            name));
  }

  Operand add_constant(std::string name, ValueType type) {
    count_parts(1 + type.contents.size());
    parts_.constants.push_back(
        parts_.add_value({std::move(name), Value::Kind::tensor, std::move(type)}));
    return Operand::of_value(parts_.constants.back());
  }

  /// An initializer that is also an input is taken at its default.
  void add_weights(const GraphProto& graph, Scope& scope) {
    for (const TensorProto& weight : graph.initializers) {
      scope.values[weight.name] =
          add_constant(std::string(weight.name), type_of_tensor(weight, folder_)).id;
    }
  }

  void add_nodes(const GraphProto& graph, Scope& scope, Region& region, int depth) {
    if (depth > kMaxNesting) {
      throw Error(
          ErrorKind::limit,
          fmt::format("subgraphs and calls are nested deeper than {}, or a function calls itself",
                      kMaxNesting));
    }
    count_parts(graph.inputs.size() + graph.outputs.size());
    region.nodes.reserve(graph.nodes.size());
    for (const NodeProto& node : graph.nodes) region.nodes.push_back(make_node(node, scope, depth));
    for (const ValueInfoProto& output : graph.outputs)
      region.outputs.push_back(use(output.name, scope, nullptr));
  }

  Region subgraph(const NodeProto& node, const Attributes& attributes, std::string_view name,
                  int depth) {
    const Attribute* attribute = find_attribute(attributes, name);
    if (attribute == nullptr || !attribute->proto->graph)
      refuse_file(fmt::format("node `{}` has no {}", node.label(), name));
    const GraphProto& graph = *attribute->proto->graph;
    Scope scope{attribute->scope, attribute->scope->opsets, attribute->scope->attributes};
    add_weights(graph, scope);
    Region region;
    for (const ValueInfoProto& input : graph.inputs) {
      if (!scope.values.contains(input.name)) region.inputs.push_back(define(input.name, scope));
    }
    add_nodes(graph, scope, region, depth + 1);
    return region;
  }

  /// With those of the enclosing call put in for references.
  static Attributes attributes_of(const NodeProto& node, const Scope& scope) {
    Attributes attributes;
    for (const AttributeProto& own : node.attributes) {
      if (own.reference.empty()) {
        if (!own.name.starts_with('_')) attributes.push_back({own.name, &own, &scope});
      } else if (const Attribute* given = find_attribute(*scope.attributes, own.reference)) {
        attributes.push_back({own.name, given->proto, given->scope});
      }
    }
    return attributes;
  }

  static std::int64_t opset_of(const NodeProto& node, const Scope& scope, const Domain& domain) {
    const auto found =
        std::find_if(scope.opsets->begin(), scope.opsets->end(),
                     [&](const OpsetImport& opset) { return opset.domain == domain.name; });
    if (found == scope.opsets->end()) {
      refuse_file(fmt::format("node `{}` is of the domain {}, for which the file names no opset",
                              node.label(), domain.name));
    }
    const bool is_too_old =
        found->version < 7 && &domain == domains().data() && changed_at_opset_7(node.op_type);
    if (found->version > domain.newest || found->version < 1 || is_too_old) {
      throw Error(ErrorKind::unsupported,
                  fmt::format("opset {} of {} is not known; convert the model to one from {} to {}",
                              found->version, domain.name, &domain == domains().data() ? 7 : 1,
                              domain.newest));
    }
    return found->version;
  }

  Node make_node(const NodeProto& proto, Scope& scope, int depth) {
    count_parts(1 + proto.inputs.size() + proto.outputs.size() + proto.attributes.size());
    if (depth > 0) count_parts(text_size(proto) / kBytesOfAPart);
    Node node{.location = {std::string(proto.name), std::string(proto.module),
                           std::string(proto.stack_trace)}};
    for (const std::string_view input : proto.inputs)
      node.arguments.push_back(use(input, scope, &proto));
    Attributes attributes = attributes_of(proto, scope);
    const auto domain = std::find_if(domains().begin(), domains().end(), [&](const Domain& known) {
      return known.name == proto.domain;
    });
    const auto function = functions_.find({proto.domain, proto.op_type, proto.overload});
    const Operator* op = nullptr;
    if (function != functions_.end()) {
      make_call(node, proto, *function->second, std::move(attributes), depth);
    } else if (domain == domains().end()) {
      // No operator of PyTorch's or of a host's may answer to such a name.
      node.target = fmt::format("{}::{}", proto.domain, proto.op_type);
    } else {
      const std::int64_t opset = opset_of(proto, scope, *domain);
      node.target = fmt::format("{}.{}", domain->space, proto.op_type);
      op = operator_named(node.target);
      if (op != nullptr) {
        bind_operator(node, *op, proto, attributes, opset);
      } else if (domain == domains().begin()) {
        add_subgraphs(node, proto, attributes, opset, depth);
      }
    }

    const bool gives_one = op != nullptr && op->results().size() == 1 && !op->results()[0].is_list;
    if (gives_one && proto.outputs.size() == 1) {
      node.result = define(proto.outputs[0], scope);
      return node;
    }
    node.result.kind = Operand::Kind::list;
    for (const std::string_view output : proto.outputs)
      node.result.items.push_back(define(output, scope));
    const std::size_t given = function != functions_.end()
                                  ? node.regions[0].outputs.size()
                                  : (op != nullptr ? op->results().size() : 0);
    if (given > 1 && node.result.items.size() < given) node.result.items.resize(given);
    return node;
  }

  const Operator* operator_named(const std::string& target) {
    const auto [entry, is_new] = operators_.try_emplace(target);
    if (is_new) entry->second = registry().find(target);
    return entry->second;
  }

  void make_call(Node& node, const NodeProto& proto, const FunctionProto& function,
                 Attributes attributes, int depth) {
    if (node.arguments.size() > function.body.inputs.size()) {
      refuse_file(fmt::format("node `{}` has more inputs than the function {}", proto.label(),
                              function.name));
    }
    Scope scope{.opsets = function.opsets.empty() ? &model_.opsets : &function.opsets,
                .attributes = &attributes};
    for (const AttributeProto& fallback : function.defaults)
      attributes.push_back({fallback.name, &fallback, &scope});
    for (std::size_t i = 0; i < function.body.inputs.size(); ++i) {
      scope.values[function.body.inputs[i].name] =
          i < node.arguments.size() ? node.arguments[i].id : -1;
    }
    node.target = "onnx.function";
    node.arguments = {{.constant = fmt::format("{}.{}", function.domain, function.name)}};
    add_nodes(function.body, scope, node.regions.emplace_back(), depth + 1);
  }

  /// Does nothing for an operator that has none.
  void add_subgraphs(Node& node, const NodeProto& proto, const Attributes& attributes,
                     std::int64_t opset, int depth) {
    if (proto.op_type == "If") {
      node.regions.push_back(subgraph(proto, attributes, "then_branch", depth));
      node.regions.push_back(subgraph(proto, attributes, "else_branch", depth));
    } else if (proto.op_type == "Loop" || proto.op_type == "Scan" ||
               proto.op_type == "SequenceMap") {
      node.regions.push_back(subgraph(proto, attributes, "body", depth));
    }
    if (proto.op_type == "Loop" && node.arguments.size() < 2) node.arguments.resize(2);
    if (proto.op_type != "Scan") return;

    const auto list = [&](std::string_view name) {
      const Attribute* attribute = find_attribute(attributes, name);
      return Operand{.constant = attribute != nullptr ? attribute->proto->plain : Values()};
    };
    Operand lengths;
    if (opset < 9 && !node.arguments.empty()) {
      lengths = node.arguments.front();
      node.arguments.erase(node.arguments.begin());
    }
    node.arguments = {Operand::of_list(std::move(node.arguments)),
                      list("num_scan_inputs"),
                      list("scan_input_axes"),
                      list("scan_output_axes"),
                      {.constant = opset < 9},
                      list(opset < 9 ? "directions" : "scan_input_directions"),
                      list("scan_output_directions"),
                      lengths};
  }

  void bind_operator(Node& node, const Operator& op, const NodeProto& proto,
                     const Attributes& attributes, std::int64_t opset) {
    const std::vector<Parameter>& parameters = op.parameters();
    const std::size_t positional = graph::positional_count(op);
    for (std::size_t i = 0; i < std::min(positional, node.arguments.size()); ++i) {
      if (!parameters[i].is_list) continue;
      Operand rest = Operand::of_list(
          {node.arguments.begin() + static_cast<std::ptrdiff_t>(i), node.arguments.end()});
      node.arguments.resize(i);
      node.arguments.push_back(std::move(rest));
    }
    for (const Attribute& attribute : attributes) add_attribute(node, op, proto, attribute);
    if (op.parameter_index("outputs"))
      node.named.push_back({"outputs", {.constant = proto.outputs.size()}});
    if (op.parameter_index("opset") && find_attribute(attributes, "opset") == nullptr) {
      node.named.push_back({"opset", {.constant = opset}});
    }
  }

  void add_attribute(Node& node, const Operator& op, const NodeProto& proto,
                     const Attribute& attribute) {
    const AttributeProto& given = *attribute.proto;
    const bool is_constant = proto.op_type == "Constant";
    const std::string name(is_constant ? "value" : attribute.name);
    const std::optional<std::size_t> index = op.parameter_index(name);
    Operand operand{.constant = given.plain};
    if (!index) {
      // It may change the sizes in a way that the rule does not know.
      operand = Operand::of_opaque(fmt::format("the attribute `{}` of {}", name, proto.op_type));
    } else if (given.tensor) {
      operand = add_constant("", type_of_tensor(*given.tensor, folder_));
    } else if (is_constant) {
      const DType dtype = attribute.name.starts_with("value_int")     ? DType::int64
                          : attribute.name.starts_with("value_float") ? DType::float32
                                                                      : DType::string;
      operand = add_constant("", type_of_plain(given.plain, dtype));
    } else if (op.parameters()[*index].type == "ScalarType" &&
               given.plain.kind() == Value::Kind::integer) {
      const std::optional<DType> dtype = dtype_of(*given.plain.as_int().concrete());
      if (!dtype) return;
      operand.constant = *dtype;
    }
    node.named.push_back({name, std::move(operand)});
  }

  const ModelProto& model_;
  const std::filesystem::path& folder_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const FunctionProto*>
      functions_;
  boost::unordered_flat_map<std::string, const Operator*> operators_;
  GraphParts parts_;
  std::size_t part_count_ = 0;
};

}  // namespace

GraphParts read_model(io::Input& input, const std::filesystem::path& folder) {
  const std::string bytes = without_weights(input);
  ModelProto model = decode_model(bytes);
  return Reader(model, folder).read();
}

}  // namespace symshape::onnx
