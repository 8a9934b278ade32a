// The exporter's guards, which are Python over the arguments of `forward`.

#include <algorithm>
#include <charconv>
#include <map>

#include "base/python_text.hpp"
#include "import/torch/export.hpp"

namespace symshape::torch_export {
namespace {

bool take(std::string_view& rest, std::string_view prefix) {
  if (!rest.starts_with(prefix)) return false;
  rest.remove_prefix(prefix.size());
  return true;
}

std::string_view take_name(std::string_view& rest) {
  std::size_t length = 0;
  while (length < rest.size() && detail::is_name_character(rest[length])) ++length;
  const std::string_view name = rest.substr(0, length);
  rest.remove_prefix(length);
  return name;
}

std::optional<std::size_t> to_index(std::string_view digits) {
  std::size_t index = 0;
  const char* end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, index);
  return result.ec == std::errc() && result.ptr == end ? std::optional(index) : std::nullopt;
}

/// The name that the exporter gives to the placeholder at `path`.
std::string placeholder_name(std::string path) {
  for (char& c : path) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    if (!detail::is_name_character(c)) c = '_';
  }
  return path;
}

/// Rewrites the exporter's Python, which speaks of `L['x'].size()[0]`, over the symbols.
class Translator {
 public:
  explicit Translator(Export& program) : parts_(program.parts) {
    for (std::size_t i = 0; i < parts_.body.inputs.size(); ++i) {
      if (parts_.input_ports[i].role != Role::user) continue;
      const Operand* input = user_inputs_.emplace_back(&parts_.body.inputs[i]);
      const auto [entry, is_new] = by_path_.emplace(program.paths[i], input);
      if (!is_new) entry->second = nullptr;  // Ambiguous.
      if (input->kind == Operand::Kind::value)
        by_name_.emplace(parts_.values[input->id].name, input);
    }
  }

  std::optional<std::string> translate(std::string_view rest) {
    std::string text;
    while (!rest.empty()) {
      if (rest.starts_with("L[")) {
        rest.remove_prefix(1);
        const std::optional<std::string> number = take_number(rest);
        if (!number) return std::nullopt;
        text.append("(").append(*number).append(")");
      } else {
        text += rest[0];
        rest.remove_prefix(1);
      }
    }
    return text;
  }

 private:
  /// Reads `['x'][0].name`, up to a call or a `_base`.
  static std::optional<std::string> take_path(std::string_view& rest) {
    std::string path;
    for (;;) {
      std::string_view after = rest;
      std::string key;
      if (take(after, "[")) {
        const std::optional<std::string> quoted = detail::take_python_string(after);
        key = quoted ? *quoted : std::string(take_name(after));
        if (!take(after, "]")) return std::nullopt;
      } else if (take(after, ".")) {
        key = take_name(after);
        if (after.starts_with('(') || key == "_base") return path;
      } else {
        return path;
      }
      path.append(path.empty() ? "" : "_").append(key);
      rest = after;
    }
  }

  const Operand* find_input(const std::string& path) const {
    if (const auto found = by_path_.find(path); found != by_path_.end()) return found->second;
    const auto found = by_name_.find(placeholder_name(path));
    if (found != by_name_.end()) return found->second;
    std::string_view rest = path;
    const auto index = take(rest, "flat_args_") ? to_index(rest) : std::nullopt;
    return index && *index < user_inputs_.size() ? user_inputs_[*index] : nullptr;
  }

  /// The file has no metadata of the tensor that an input views, so each of its numbers is a
  /// further symbol of the inputs.
  std::string symbol_for(const Source& source) {
    std::vector<GraphSymbol>& symbols = parts_.symbols;
    for (const GraphSymbol& symbol : symbols) {
      if (symbol.source == source) return symbol.name;
    }
    return symbols
        .emplace_back(GraphSymbol{"base" + std::to_string(bases_++), {.min = 0}, {}, source})
        .name;
  }

  std::optional<std::string> take_number(std::string_view& rest) {
    const std::optional<std::string> path = take_path(rest);
    const Operand* input = path && !path->empty() ? find_input(*path) : nullptr;
    if (input == nullptr) return std::nullopt;
    if (input->constant.is_number()) return input->constant.str();
    if (input->kind != Operand::Kind::value || !parts_.values[input->id].type) return std::nullopt;
    const ValueInfo& value = parts_.values[input->id];
    const ValueType& type = *value.type;
    if (value.kind != Value::Kind::tensor) return type.contents[0].str();

    const Source base =
        take(rest, "._base") ? Source::named(value.name).attribute("_base") : Source();
    if (take(rest, ".storage_offset()")) {
      return base ? symbol_for(base.storage_offset()) : type.offset.str();
    }
    const bool is_size = take(rest, ".size()[");
    if (!is_size && !take(rest, ".stride()[")) return std::nullopt;
    const std::optional<std::size_t> dim = to_index(take_name(rest));
    if (!dim || *dim >= (base ? kMaxRank : type.sizes.size()) || !take(rest, "]"))
      return std::nullopt;
    if (!base) return (is_size ? type.sizes : type.strides)[*dim].str();
    const auto index = static_cast<std::int64_t>(*dim);
    return symbol_for(is_size ? base.size(index) : base.stride(index));
  }

  GraphParts& parts_;
  std::vector<const Operand*> user_inputs_;
  std::map<std::string, const Operand*> by_path_;
  std::map<std::string, const Operand*> by_name_;
  std::size_t bases_ = 0;
};

}  // namespace

void decode_guards(io::Json guards_code, Export& program) {
  if (guards_code.items().size() == 0) return;
  Translator translator(program);
  std::vector<TracedGuard> guards;
  for (const io::Json code : guards_code.items()) {
    guards.push_back(
        {translator.translate(code.as_string()).value_or(""), std::string(code.as_string())});
  }
  std::vector<TracedGuard>& all = program.parts.traced_guards;
  all.insert(all.begin(), guards.begin(), guards.end());
}

}  // namespace symshape::torch_export
