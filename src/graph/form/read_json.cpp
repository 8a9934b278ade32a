#include <fmt/format.h>

#include <unordered_map>

#include "graph/builtins.hpp"
#include "graph/form/forms.hpp"
#include "graph/mentions.hpp"
#include "ops/value_json.hpp"
#include "tensor/tensor_json.hpp"

namespace symshape::graph {
namespace {

using detail::read_name;

std::optional<Role> parse_role(std::string_view word) {
  using enum Role;
  for (const Role role : {user, weight, mutation, gradient, token}) {
    if (name(role) == word) return role;
  }
  return std::nullopt;
}

std::string optional_text(io::Json text) { return text ? std::string(text.as_string()) : ""; }
bool is_set(io::Json flag) { return flag && flag.as_bool(); }

class FormReader {
 public:
  explicit FormReader(io::Json root) : root_(root), lists_constants_(root.find("constants")) {
    for (const io::Json entry : root.at("tensors").items()) tensors_.push_back({entry});
    for (const io::Json entry : root.find("values").items()) others_.push_back({entry});
  }

  GraphParts read() {
    for (const io::Json constant : root_.find("constants").items()) {
      parts_.constants.push_back(operand(constant, true).id);
    }
    parts_.body = region(root_);
    parts_.input_ports = ports(root_.find("input_ports"));
    parts_.output_ports = ports(root_.find("output_ports"));
    parts_.guards_recorded = is_set(root_.find("guards_recorded"));
    for (const io::Json guard : root_.find("traced_guards").items()) {
      parts_.traced_guards.push_back({optional_text(guard.find("condition")),
                                      optional_text(guard.find("original")),
                                      is_set(guard.find("is_range"))});
    }
    for (const io::Json symbol : root_.find("symbols").members()) read_symbol(symbol);
    if (root_.find("symbols").is_missing()) find_symbols();
    return std::move(parts_);
  }

 private:
  /// An entry of `tensors` or `values`, and the value that it stands for now.
  struct Entry {
    io::Json json;
    ValueId id = -1;
    bool was_defined = false;
  };

  Formula formula(io::Json json) {
    if (!json) return Formula::unknown();
    if (!json.is_string()) return json.as_int();
    return formulas_.try_emplace(json.as_string(), json.as_string()).first->second;
  }

  Formulas formulas(io::Json list) {
    Formulas all;
    for (const io::Json item : list.items()) all.push_back(formula(item));
    return all;
  }

  ValueType tensor_type(io::Json json) {
    ValueType type{.dtype = read_name(json.at("dtype"), parse_dtype, "dtype"),
                   .sizes = formulas(json.at("sizes")),
                   .strides = formulas(json.find("strides")),
                   .requires_grad = is_set(json.find("requires_grad")),
                   .contents = formulas(json.find("contents"))};
    if (const io::Json offset = json.find("storage_offset"); !offset.is_missing()) {
      type.offset = formula(offset);
    }
    if (const io::Json promised = json.find("strides_promised")) {
      type.strides_promised = promised.as_bool();
    }
    if (const io::Json device = json.find("device")) {
      type.device = read_name(device, parse_device, "device");
    }
    if (const io::Json kind = json.find("layout")) {
      type.kind = read_name(kind, parse_tensor_kind, "layout");
    }
    return type;
  }

  ValueInfo described(const Entry& entry, io::Json reference) {
    ValueInfo value{optional_text(entry.json.find("name"))};
    if (reference.key() == "ref") {
      value.kind = Value::Kind::tensor;
      if (value.name.empty()) value.name = "t" + std::string(reference.raw());
      // The type is the one that a tensor first had, and a call may have changed it since.
      if (entry.json.find("sizes") && !entry.was_defined) value.type = tensor_type(entry.json);
      if (entry.was_defined) value.name += "_" + std::to_string(parts_.values.size());
      return value;
    }
    for (const auto& [kind, word] : kKindWords) {
      if (optional_text(entry.json.find("type")) == word) value.kind = kind;
    }
    if (const io::Json number = entry.json.find("value"); !number.is_missing()) {
      value.type = ValueType{.contents = {formula(number)}};
    }
    return value;
  }

  Operand reference(io::Json json, bool defines) {
    std::vector<Entry>& table = json.key() == "ref" ? tensors_ : others_;
    if (json.as_int() < 0 || json.as_int() >= std::ssize(table)) {
      json.fail(fmt::format("names none of the {} entries of its table", table.size()));
    }
    Entry& entry = table[json.as_int()];
    if (!defines && entry.id >= 0) return Operand::of_value(entry.id);
    if (!defines && lists_constants_)
      json.fail("uses a value that no input or earlier call defines");
    if (defines) shadowed_.emplace_back(&entry, entry.id);
    if (!defines) entry.was_defined = false;
    entry.id = parts_.add_value(described(entry, json));
    entry.was_defined = true;
    if (!defines) parts_.constants.push_back(entry.id);
    return Operand::of_value(entry.id);
  }

  Operand tagged(io::Json object, bool defines) {
    if (object.members().size() != 1) object.fail("must have just one key, such as `ref`");
    const io::Json json = *object.members().begin();
    const std::string_view tag = json.key();
    if (tag == "ref" || tag == "value") return reference(json, defines);
    if (tag == "sym" && defines) {
      return Operand::of_value(parts_.add_value({.type = ValueType{.contents = {formula(json)}}}));
    }
    if (tag == "sym") return {.kind = Operand::Kind::formula, .constant = json.as_string()};
    if (tag == "host") return Operand::of_opaque(std::string(json.as_string()));
    if (tag == "tuple") return {.kind = Operand::Kind::tuple, .items = operands(json, defines)};
    if (tag == "slice") return {.kind = Operand::Kind::slice, .items = operands(json, defines)};
    if (const auto constant = detail::read_tagged_constant(json)) return {.constant = *constant};
    json.fail("is no kind of operand");
  }

  Operand operand(io::Json json, bool defines) {
    if (json.is_object()) return tagged(json, defines);
    if (json.is_array()) return Operand::of_list(operands(json, defines));
    if (json.is_bool()) return {.constant = json.as_bool()};
    if (json.is_real()) return {.constant = json.as_double()};
    if (json.is_string()) return {.constant = json.as_string()};
    return {.constant = json ? Value(json.as_int()) : Value()};
  }

  OperandList operands(io::Json list, bool defines) {
    OperandList all;
    all.reserve(list.items().size());
    for (const io::Json item : list.items()) all.push_back(operand(item, defines));
    return all;
  }

  void end_scope(std::size_t mark) {
    for (; shadowed_.size() > mark; shadowed_.pop_back()) {
      shadowed_.back().first->id = shadowed_.back().second;
    }
  }

  static std::optional<Modes> modes(io::Json call) {
    const io::Json grad = call.find("grad");
    const io::Json autocast = call.find("autocast");
    if (!grad && !autocast) return std::nullopt;
    Modes modes{.grad = !grad || grad.as_bool(), .inference = is_set(call.find("inference"))};
    if (autocast) modes.autocast = read_name(autocast, parse_dtype, "dtype");
    if (const io::Json device = call.find("autocast_device")) {
      modes.autocast_device = read_name(device, parse_device, "device").type;
    }
    return modes;
  }

  Node node(io::Json call) {
    Node node{.target = std::string(call.at("op").as_string()),
              .arguments = operands(call.find("args"), false),
              .modes = modes(call),
              .location = {optional_text(call.find("name")), optional_text(call.find("module")),
                           optional_text(call.find("stack_trace"))}};
    if (const io::Json callee = call.find("callee"))
      node.callee = Operand::of_opaque(optional_text(callee)).host;
    for (const io::Json argument : call.find("kwargs").members()) {
      node.named.push_back({std::string(argument.key()), operand(argument, false)});
    }
    const std::size_t outer = shadowed_.size();
    for (const io::Json program : call.find("programs").items()) {
      const std::size_t mark = shadowed_.size();
      node.regions.push_back(region(program));
      const Builtin* builtin = find_builtin(node.target);
      if (node.regions.size() > 1 || builtin == nullptr || !builtin->shares_first_region) {
        end_scope(mark);
      }
    }
    end_scope(outer);
    node.result = operand(call.find("result"), true);
    return node;
  }

  Region region(io::Json json) {
    Region region{.inputs = operands(json.at("inputs"), true)};
    region.nodes.reserve(json.at("calls").items().size());
    for (const io::Json call : json.at("calls").items()) region.nodes.push_back(node(call));
    region.outputs = operands(json.at("outputs"), false);
    return region;
  }

  static std::vector<Port> ports(io::Json list) {
    std::vector<Port> all;
    for (const io::Json port : list.items()) {
      all.push_back(
          {read_name(port.at("role"), parse_role, "role"), optional_text(port.find("owner"))});
    }
    return all;
  }

  void read_symbol(io::Json json) {
    const auto bound = [&](std::string_view key) {
      return json.find(key) ? std::optional(json.at(key).as_int()) : std::nullopt;
    };
    GraphSymbol symbol{.name = std::string(json.key()),
                       .bounds = {bound("min"), bound("max")},
                       .is_float = optional_text(json.find("type")) == "float"};
    if (const io::Json hint = json.find("hint")) {
      symbol.hint = symbol.is_float ? Value(detail::read_real(hint)) : Value(hint.as_int());
    }
    if (const io::Json source = json.find("source"))
      symbol.source = Source::parse(source.as_string());
    parts_.symbols.push_back(std::move(symbol));
  }

  /// Without a list of symbols, those of the inputs have no hints, and no bounds but a size's.
  void find_symbols() {
    std::unordered_map<std::string_view, std::size_t> places;
    const auto note = [&](const TypePlace& place) {
      for (const std::string_view name : symbols_in(place.formula.text())) {
        const auto [entry, is_new] = places.try_emplace(name, parts_.symbols.size());
        if (is_new) parts_.symbols.push_back({std::string(name)});
        if (place.step && name == place.formula.text())
          parts_.symbols[entry->second].bounds.min = 0;
      }
    };
    for_each_input_place(parts_, note);
    for (const ValueId id : parts_.constants) for_each_place(parts_.values[id], note);
  }

  io::Json root_;
  /// A recording does not list them: any tensor that nothing defines is one.
  bool lists_constants_;
  GraphParts parts_;
  std::vector<Entry> tensors_;
  std::vector<Entry> others_;
  std::vector<std::pair<Entry*, ValueId>> shadowed_;
  std::unordered_map<std::string_view, Formula> formulas_;
};

io::Json form_in(io::Json root) { return root.find("program") ? root.at("program") : root; }

}  // namespace

bool is_json_form(io::Json root) {
  return root.is_object() && form_in(root).is_object() && form_in(root).find("version") &&
         form_in(root).find("calls");
}

GraphParts read_json(io::Json root) {
  const io::Json form = form_in(root);
  if (form.at("version").as_int() != kFormVersion) {
    throw Error(ErrorKind::invalid_file,
                fmt::format("the graph has version {}, and this symshape reads version {}",
                            form.at("version").raw(), kFormVersion));
  }
  return FormReader(form).read();
}

}  // namespace symshape::graph
