#include "graph/decode.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "graph/bind.hpp"
#include "graph/builtins.hpp"
#include "graph/schema.hpp"

namespace symshape::graph {
namespace {

template <class T>
using ByName = boost::unordered_flat_map<std::string_view, T, std::hash<std::string_view>>;

constexpr std::int64_t kPositional = 1;
/// Naming the place of a fault takes a pass over the file, so only this many are passed over.
constexpr std::size_t kMostMalformed = 32;

/// The kind of value that an alternative such as `as_sym_ints` names; none for a constant.
Value::Kind named_kind(std::string_view key) {
  if (key.starts_with("as_tensor") || key.starts_with("as_optional_tensor") ||
      key == "as_nested_tensors") {
    return Value::Kind::tensor;
  }
  if (key.starts_with("as_sym_int")) return Value::Kind::integer;
  if (key.starts_with("as_sym_bool")) return Value::Kind::boolean;
  if (key.starts_with("as_sym_float")) return Value::Kind::floating;
  return Value::Kind::none;
}

/// `layer1.0` of `L__self__,,Net;L__self__layer1.0,layer1.0,Block`.
std::string_view innermost_module(std::string_view stack) {
  stack.remove_prefix(stack.rfind(';') + 1);
  stack.remove_prefix(stack.find(',') + 1);
  return stack.substr(0, stack.find(','));
}

class Decoder {
 public:
  Decoder(const Registry& registry, Program& program)
      : registry_(registry), program_(program), binder_(program) {}

  Body body(io::Json graph, bool top_level) {
    ByName<Slot> outer = std::exchange(scope_, {});
    const io::Json::Children nodes = graph.at("nodes").items();
    const io::Json::Children inputs = graph.at("inputs").items();
    scope_.reserve(inputs.size() + nodes.size());
    if (top_level) program_.slots.reserve(inputs.size() + 2 * nodes.size());

    Body body;
    body.inputs.reserve(inputs.size());
    for (const io::Json input : inputs) body.inputs.push_back(argument(input, Use::define));
    const Slot inputs_end = top_level ? static_cast<Slot>(program_.slots.size()) : 0;
    body.nodes.reserve(nodes.size());
    for (const io::Json json : nodes) body.nodes.push_back(node(json));
    for (const io::Json output : graph.at("outputs").items()) {
      body.outputs.push_back(argument(output, Use::read));
    }
    attach_metadata(graph, inputs_end);
    scope_ = std::move(outer);
    return body;
  }

 private:
  enum class Use : std::uint8_t { define, read };

  struct Target {
    std::string_view name;
    const Operator* op = nullptr;
    const Builtin* builtin = nullptr;
  };

  Argument slot(io::Json name, Value::Kind kind, Use use) {
    const std::string_view text = name.as_string();
    if (use == Use::define) {
      const auto slot = static_cast<Slot>(program_.slots.size());
      if (!scope_.emplace(text, slot).second) {
        name.fail("defines the value `" + std::string(text) + "` a second time");
      }
      program_.slots.push_back({.name = std::string(text), .kind = kind});
      return {.kind = Argument::Kind::slot, .slot = slot};
    }
    const auto found = scope_.find(text);
    if (found == scope_.end()) {
      name.fail("uses the value `" + std::string(text) +
                "`, which is missing: no input or earlier node defines it");
    }
    return {.kind = Argument::Kind::slot, .slot = found->second};
  }

  /// A name, a constant that stands in a name's place, or lists of these.
  Argument reference(io::Json json, Value::Kind kind, Use use) {
    if (!json.is_array()) {
      if (const io::Json name = json.find("name"); !name.is_missing()) return slot(name, kind, use);
      const io::Json choice = alternative(json);
      if (choice.key() == "as_name") return slot(choice, kind, use);
      if (choice.key() == "as_tensor") return slot(choice.at("name"), kind, use);
      return {.constant = decode_constant(choice)};
    }
    Argument list{.kind = Argument::Kind::list};
    list.items.reserve(json.items().size());
    bool constant = use == Use::read;
    for (const io::Json item : json.items()) {
      list.items.push_back(reference(item, kind, use));
      constant = constant && list.items.back().kind == Argument::Kind::constant;
    }
    if (!constant) return list;
    Values values;
    for (Argument& item : list.items) values.push_back(std::move(item.constant));
    return {.constant = std::move(values)};
  }

  Argument argument(io::Json json, Use use) {
    const io::Json choice = alternative(json);
    const Value::Kind kind = named_kind(choice.key());
    if (kind != Value::Kind::none || choice.key() == "as_custom_obj") {
      return reference(choice, kind, use);
    }
    return {.constant = decode_constant(choice)};
  }

  Target target(std::string_view text) {
    const auto [entry, is_new] = targets_.try_emplace(text);
    Target& target = entry->second;
    if (!is_new) return target;
    constexpr std::string_view kOps = "torch.ops.";
    if (text.starts_with(kOps)) text.remove_prefix(kOps.size());
    target.name = *program_.targets.emplace_back(std::make_unique<std::string>(text));
    target.builtin = find_scalar_operator(text);
    if (target.builtin == nullptr) target.builtin = find_higher_order_operator(text);
    if (target.builtin == nullptr) target.op = registry_.find(text);
    if (target.builtin == nullptr && target.op == nullptr) {
      program_.missing_operators.emplace_back(text);
    }
    return target;
  }

  Node node(io::Json json) {
    const Target found = target(json.at("target").as_string());
    const std::size_t number = program_.node_count++;
    Node node{.target = found.name, .op = found.op, .builtin = found.builtin};
    if (node.op == nullptr && node.builtin == nullptr) {
      node.problem = std::make_unique<Error>(ErrorKind::unsupported,
                                             "no rule for " + std::string(node.target));
    }
    read_arguments(json.at("inputs"), node);
    const std::size_t first_result = program_.slots.size();
    for (const io::Json output : json.at("outputs").items()) {
      node.outputs.push_back(argument(output, Use::define));
    }

    node.origin = kNodePrefix;
    if (const io::Json name = json.find("name")) {
      node.origin += name.as_string();
    } else {
      node.origin += first_result < program_.slots.size() ? program_.slots[first_result].name
                                                          : std::to_string(number);
    }
    const io::Json metadata = json.find("metadata");
    if (const io::Json trace = metadata.find("stack_trace")) node.stack_trace = trace.as_string();
    if (const io::Json stack = metadata.find("nn_module_stack")) {
      node.module = innermost_module(stack.as_string());
    }
    if (node.builtin != nullptr && !node.problem &&
        (node.arguments.size() < node.builtin->arity ||
         node.bodies.size() != node.builtin->bodies)) {
      json.fail("lacks the arguments of " + std::string(node.target));
    }
    return node;
  }

  // An argument that is not modelled spoils its node alone, which `keep_going` can then pass.
  void read_arguments(io::Json inputs, Node& node) {
    std::vector<std::string_view> names;
    names.reserve(inputs.items().size());
    node.arguments.reserve(inputs.items().size());
    for (const io::Json input : inputs.items()) {
      const io::Json value = input.at("arg");
      if (alternative(value).key() == "as_graph") {
        node.bodies.push_back(body(alternative(value).at("graph"), false));
        continue;
      }
      const io::Json kind = input.find("kind");
      const bool positional = kind && kind.as_int() == kPositional;
      try {
        node.arguments.push_back(argument(value, Use::read));
        names.push_back(positional ? std::string_view() : input.at("name").as_string());
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::unsupported) throw;
        if (!node.problem) node.problem = std::make_unique<Error>(error);
      }
    }
    if (node.op == nullptr || node.problem) return;
    try {
      binder_.bind(node, names);
    } catch (const Error& error) {
      node.problem = std::make_unique<Error>(error);
    }
  }

  StoredInt expression(io::Json json) {
    const std::string_view text = json.at("expr_str").as_string();
    auto entry = expressions_.find(text);
    if (entry == expressions_.end()) {
      // It is listed last, because a caller may go on after a hint that cannot be read.
      const io::Json hint = json.find("hint");
      program_.expressions.push_back(
          {std::string(text), hint ? decode_constant(alternative(hint)) : Value()});
      entry = expressions_.emplace(text, program_.expressions.size() - 1).first;
    }
    return {.value = static_cast<std::int64_t>(entry->second), .symbolic = true};
  }

  StoredInt stored_int(io::Json json) {
    const io::Json choice = alternative(json);
    return choice.key() == "as_expr" ? expression(choice) : StoredInt{.value = choice.as_int()};
  }

  Stored stored(io::Json json, Value::Kind kind) {
    Stored stored;
    if (kind != Value::Kind::tensor) {
      const io::Json choice = alternative(json);
      if (choice.key() == "as_expr") {
        stored.numbers.push_back(expression(choice));
      } else {
        stored.constant = decode_constant(choice);
      }
      return stored;
    }
    stored.kind = decode_tensor_kind(json.at("layout"));
    const io::Json::Children sizes = json.at("sizes").items();
    const io::Json::Children strides = json.at("strides").items();
    if (sizes.size() != strides.size()) json.fail("must have as many strides as sizes");
    if (sizes.size() > kMaxRank) json.fail("has more than 64 dimensions");
    stored.numbers.reserve(2 * sizes.size() + 1);
    for (const io::Json size : sizes) stored.numbers.push_back(stored_int(size));
    for (const io::Json stride : strides) stored.numbers.push_back(stored_int(stride));
    stored.numbers.push_back(stored_int(json.at("storage_offset")));
    stored.dtype = decode_dtype(json.at("dtype"));
    stored.device = decode_device(json.at("device"));
    stored.requires_grad = json.at("requires_grad").as_bool();
    return stored;
  }

  // Inference needs the metadata of the program's inputs alone, so a fault elsewhere is no error.
  void attach_metadata(io::Json graph, Slot inputs_end) {
    using enum Value::Kind;
    for (const auto& [table, kind] :
         {std::pair("tensor_values", tensor), std::pair("sym_int_values", integer),
          std::pair("sym_bool_values", boolean), std::pair("sym_float_values", floating)}) {
      for (const io::Json entry : graph.find(table).members()) {
        const auto found = scope_.find(entry.key());
        if (found == scope_.end() || program_.slots[found->second].kind != kind) continue;
        const bool is_input = found->second < inputs_end;
        if (!is_input && malformed_metadata_ >= kMostMalformed) continue;
        try {
          program_.slots[found->second].stored = stored(entry, kind);
        } catch (const Error& error) {
          if (is_input) throw;
          if (error.kind() == ErrorKind::invalid_argument) ++malformed_metadata_;
        }
      }
    }
    for (Slot slot = 0; slot < inputs_end; ++slot) {
      const SlotInfo& input = program_.slots[slot];
      if (input.kind != none && !input.stored) {
        graph.fail("is missing the metadata of its input `" + input.name + "`");
      }
    }
  }

  const Registry& registry_;
  Program& program_;
  Binder binder_;
  ByName<Slot> scope_;
  ByName<Target> targets_;
  ByName<std::size_t> expressions_;
  std::size_t malformed_metadata_ = 0;
};

}  // namespace

void decode_body(io::Json graph, const Registry& registry, Program& program) {
  program.body = Decoder(registry, program).body(graph, true);
}

}  // namespace symshape::graph
