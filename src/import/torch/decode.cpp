#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "graph/builtins.hpp"
#include "graph/mentions.hpp"
#include "import/torch/export.hpp"
#include "import/torch/schema.hpp"
#include "import/torch/srepr.hpp"

namespace symshape::torch_export {
namespace {

template <class T>
using ByName = boost::unordered_flat_map<std::string_view, T, std::hash<std::string_view>>;

constexpr std::string_view kOperators = "torch.ops.";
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

/// PyTorch 2.6 gave `scan` its dimension and direction before the further operands.
void update_scan(Node& node) {
  OperandList& arguments = node.arguments;
  if (arguments.size() != 5 || arguments[2].constant.kind() != Value::Kind::integer) return;
  node.named.push_back({"dim", std::move(arguments[2])});
  node.named.push_back({"reverse", std::move(arguments[3])});
  arguments.erase(arguments.begin() + 2, arguments.begin() + 4);
}

class Decoder {
 public:
  explicit Decoder(Export& program) : program_(program), values_(program.parts.values) {}

  Region region(io::Json graph, bool top_level) {
    ByName<ValueId> outer = std::exchange(scope_, {});
    const io::Json::Children nodes = graph.at("nodes").items();
    const io::Json::Children inputs = graph.at("inputs").items();
    scope_.reserve(inputs.size() + nodes.size());
    if (top_level) values_.reserve(inputs.size() + nodes.size() + nodes.size() / 4);

    Region region;
    region.inputs.reserve(inputs.size());
    for (const io::Json input : inputs) region.inputs.push_back(argument(input, Access::define));
    const ValueId inputs_end = top_level ? static_cast<ValueId>(values_.size()) : 0;
    region.nodes.reserve(nodes.size());
    for (const io::Json json : nodes) read_node(json, region.nodes.emplace_back());
    for (const io::Json output : graph.at("outputs").items()) {
      region.outputs.push_back(argument(output, Access::read));
    }
    attach_types(graph, inputs_end);
    scope_ = std::move(outer);
    return region;
  }

 private:
  enum class Access : std::uint8_t { define, read };

  Operand value(io::Json name, Value::Kind kind, Access access) {
    const std::string_view text = name.as_string();
    if (access == Access::define) {
      const ValueId id = program_.parts.add_value({.name = std::string(text), .kind = kind});
      if (!scope_.emplace(text, id).second) {
        name.fail("defines the value `" + std::string(text) + "` a second time");
      }
      return Operand::of_value(id);
    }
    const auto found = scope_.find(text);
    if (found == scope_.end()) {
      name.fail("uses the value `" + std::string(text) +
                "`, which is missing: no input or earlier node defines it");
    }
    return Operand::of_value(found->second);
  }

  /// A name, a constant that stands in a name's place, or lists of these.
  Operand reference(io::Json json, Value::Kind kind, Access access) {
    if (!json.is_array()) {
      if (const io::Json name = json.find("name"); !name.is_missing())
        return value(name, kind, access);
      const io::Json choice = alternative(json);
      if (choice.key() == "as_name") return value(choice, kind, access);
      return argument(json, access);
    }
    OperandList items;
    items.reserve(json.items().size());
    for (const io::Json item : json.items()) items.push_back(reference(item, kind, access));
    return Operand::of_list(std::move(items));
  }

  Operand argument(io::Json json, Access access) {
    const io::Json choice = alternative(json);
    const Value::Kind kind = named_kind(choice.key());
    if (kind != Value::Kind::none || choice.key() == "as_custom_obj") {
      return reference(choice, kind, access);
    }
    if (choice.key() == "as_operator") {
      const std::string_view target = choice.as_string();
      return {.constant = target.substr(target.starts_with(kOperators) ? kOperators.size() : 0)};
    }
    if (choice.key() == "as_string_to_argument") return pairs(choice, access);
    return {.constant = decode_constant(choice)};
  }

  /// A dictionary, as a list of its keys with their values.
  Operand pairs(io::Json dictionary, Access access) {
    OperandList all;
    for (const io::Json entry : dictionary.members()) {
      all.push_back(Operand::of_list({{.constant = entry.key()}, argument(entry, access)}));
    }
    return Operand::of_list(std::move(all));
  }

  /// An argument that is not modelled spoils its node alone.
  Operand node_argument(io::Json json) {
    try {
      return argument(json, Access::read);
    } catch (const NotModelled& error) {
      return Operand::of_opaque(error.subject());
    }
  }

  void read_arguments(io::Json inputs, Node& node) {
    // Arithmetic takes its arguments by position, though older files give each a name and no kind.
    const bool takes_names =
        node.target.starts_with(kOperators) || graph::find_builtin(node.target) == nullptr;
    node.arguments.reserve(inputs.items().size());
    for (const io::Json input : inputs.items()) {
      const io::Json value = input.at("arg");
      if (alternative(value).key() == "as_graph") {
        node.regions.push_back(region(alternative(value).at("graph"), false));
        continue;
      }
      const io::Json kind = input.find("kind");
      if (!takes_names || (kind && kind.as_int() == kPositional) ||
          input.at("name").as_string().empty()) {
        node.arguments.push_back(node_argument(value));
      } else {
        node.named.push_back({std::string(input.at("name").as_string()), node_argument(value)});
      }
    }
  }

  void read_node(io::Json json, Node& node) {
    node.target = json.at("target").as_string();
    read_arguments(json.at("inputs"), node);
    if (node.target.starts_with(kOperators)) node.target.erase(0, kOperators.size());
    if (node.target == "higher_order.scan") update_scan(node);

    const io::Json::Children outputs = json.at("outputs").items();
    if (outputs.size() == 1) node.result = argument(*outputs.begin(), Access::define);
    // A region's only result comes in a tuple. A value of no known kind is that tuple.
    if (!node.regions.empty() && node.result.kind == Operand::Kind::value &&
        values_[node.result.id].kind != Value::Kind::none) {
      node.result = Operand::of_list({node.result});
    } else if (outputs.size() > 1) {
      OperandList results;
      for (const io::Json output : outputs) results.push_back(argument(output, Access::define));
      node.result = Operand::of_list(std::move(results));
    }

    if (const io::Json name = json.find("name")) node.location.name = name.as_string();
    const io::Json metadata = json.find("metadata");
    if (const io::Json trace = metadata.find("stack_trace"))
      node.location.stack_trace = trace.as_string();
    if (const io::Json stack = metadata.find("nn_module_stack")) {
      node.location.module = innermost_module(stack.as_string());
    }
  }

  /// `srepr` with each symbol as its bare name.
  std::string plain_text(io::Json srepr) {
    const std::string_view text = srepr.as_string();
    std::string plain;
    std::size_t copied = 0;
    while (const std::optional<SymbolMention> mention = find_symbol(text, copied)) {
      if (!graph::is_symbol(mention->name)) srepr.fail("has a symbol whose name is no identifier");
      std::vector<std::string>& floats = program_.float_symbols;
      if (mention->is_float &&
          std::find(floats.begin(), floats.end(), mention->name) == floats.end()) {
        floats.emplace_back(mention->name);
      }
      plain.append(text, copied, mention->begin - copied).append(mention->name);
      copied = mention->end;
    }
    if (text.empty()) srepr.fail("is empty");
    return plain.append(text, copied);
  }

  Formula expression(io::Json json) {
    const io::Json srepr = json.at("expr_str");
    if (const auto found = formulas_.find(srepr.as_string()); found != formulas_.end()) {
      return found->second;
    }
    const io::Json hint = json.find("hint");
    const Expression entry{plain_text(srepr), hint ? decode_constant(alternative(hint)) : Value(),
                           srepr.as_string().find("positive=True") != std::string_view::npos};
    program_.expressions.emplace(entry.formula.text().data(), entry);
    return formulas_.emplace(srepr.as_string(), entry.formula).first->second;
  }

  Formula formula(io::Json json) {
    const io::Json choice = alternative(json);
    if (choice.key() == "as_expr") return expression(choice);
    return choice.key() == "as_int" ? choice.as_int() : Formula::of(decode_constant(choice));
  }

  ValueType tensor_type(io::Json json) {
    const io::Json::Children sizes = json.at("sizes").items();
    const io::Json::Children strides = json.at("strides").items();
    if (sizes.size() != strides.size()) json.fail("must have as many strides as sizes");
    if (sizes.size() > kMaxRank) json.fail("has more than 64 dimensions");
    ValueType type{.kind = decode_tensor_kind(json.at("layout"))};
    type.sizes.reserve(sizes.size());
    type.strides.reserve(sizes.size());
    for (const io::Json size : sizes) type.sizes.push_back(formula(size));
    for (const io::Json stride : strides) type.strides.push_back(formula(stride));
    type.offset = formula(json.at("storage_offset"));
    type.dtype = decode_dtype(json.at("dtype"));
    type.device = decode_device(json.at("device"));
    type.requires_grad = json.at("requires_grad").as_bool();
    return type;
  }

  // Inference needs the metadata of the program's inputs alone, so a fault elsewhere is no error.
  void attach_types(io::Json graph, ValueId inputs_end) {
    using enum Value::Kind;
    for (const auto& [table, kind] :
         {std::pair("tensor_values", tensor), std::pair("sym_int_values", integer),
          std::pair("sym_bool_values", boolean), std::pair("sym_float_values", floating)}) {
      for (const io::Json entry : graph.find(table).members()) {
        const auto found = scope_.find(entry.key());
        if (found == scope_.end() || values_[found->second].kind != kind) continue;
        const bool is_input = found->second < inputs_end;
        if (!is_input && malformed_metadata_ >= kMostMalformed) continue;
        try {
          ValueType type =
              kind == tensor ? tensor_type(entry) : ValueType{.contents = {formula(entry)}};
          // The versions that leave out their guards also write every offset as 0.
          if (!is_input && !program_.parts.guards_recorded) type.offset = Formula::unknown();
          values_[found->second].type = std::move(type);
        } catch (const Error& error) {
          if (is_input) throw;
          if (error.kind() == ErrorKind::invalid_argument) ++malformed_metadata_;
        }
      }
    }
    for (ValueId id = 0; id < inputs_end; ++id) {
      if (values_[id].kind != none && !values_[id].type) {
        graph.fail("is missing the metadata of its input `" + values_[id].name + "`");
      }
    }
  }

  Export& program_;
  std::vector<ValueInfo>& values_;
  ByName<ValueId> scope_;
  ByName<Formula> formulas_;
  std::size_t malformed_metadata_ = 0;
};

}  // namespace

void decode_body(io::Json graph, Export& program) {
  program.parts.body = Decoder(program).region(graph, true);
}

}  // namespace symshape::torch_export
