#include "graph/exporter_guards.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <symshape/inspect.hpp>

#include "base/python_text.hpp"
#include "graph/runner.hpp"

namespace symshape::graph {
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
  explicit Translator(const Runner& runner) : runner_(runner) {
    const Program& program = runner.program();
    for (const UserInput& input : program.user_inputs) {
      const Argument& argument = program.body.inputs[input.position];
      const auto [entry, is_new] = by_path_.emplace(input.path, &argument);
      if (!is_new) entry->second = nullptr;  // Ambiguous.
      if (argument.kind == Argument::Kind::slot) {
        by_name_.emplace(program.slots[argument.slot].name, &argument);
      }
    }
  }

  std::optional<std::string> translate(std::string_view rest) const {
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kFunctions = {{
        {"torch._sym_sqrt(", "math.sqrt("},
        {"torch.sym_sqrt(", "math.sqrt("},
        {"torch.sym_float(", "float("},
        {"torch.sym_int(", "int("},
        {"torch.sym_max(", "max("},
        {"torch.sym_min(", "min("},
    }};
    std::string text;
    while (!rest.empty()) {
      for (const auto& [theirs, ours] : kFunctions) {
        if (rest.starts_with('t') && take(rest, theirs)) text += ours;
      }
      if (rest.starts_with("L[")) {
        rest.remove_prefix(1);
        const std::optional<std::string> number = take_number(rest);
        if (!number) return std::nullopt;
        text.append("(").append(*number).append(")");
      } else if (!rest.empty()) {
        text += rest[0];
        rest.remove_prefix(1);
      }
    }
    return text;
  }

 private:
  /// Reads `['x'][0].name`, up to a call.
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
        if (after.starts_with('(')) return path;
      } else {
        return path;
      }
      path.append(path.empty() ? "" : "_").append(key);
      rest = after;
    }
  }

  const Argument* find_input(const std::string& path) const {
    if (const auto found = by_path_.find(path); found != by_path_.end()) return found->second;
    const auto found = by_name_.find(placeholder_name(path));
    if (found != by_name_.end()) return found->second;
    const Program& program = runner_.program();
    std::string_view rest = path;
    const auto index = take(rest, "flat_args_") ? to_index(rest) : std::nullopt;
    if (!index || *index >= program.user_inputs.size()) return nullptr;
    return &program.body.inputs[program.user_inputs[*index].position];
  }

  std::optional<std::string> take_number(std::string_view& rest) const {
    const std::optional<std::string> path = take_path(rest);
    const Argument* input = path && !path->empty() ? find_input(*path) : nullptr;
    if (input == nullptr) return std::nullopt;
    const Value value = runner_.value(*input);
    if (value.is_number()) return value.str();
    if (!value.is_tensor()) return std::nullopt;
    const Layout& layout = value.as_tensor().layout();
    if (take(rest, ".storage_offset()")) return layout.offset.str();
    const bool is_size = take(rest, ".size()[");
    if (!is_size && !take(rest, ".stride()[")) return std::nullopt;
    const std::optional<std::size_t> dim = to_index(take_name(rest));
    if (!dim || *dim >= layout.sizes.size() || !take(rest, "]")) return std::nullopt;
    return (is_size ? layout.sizes : layout.strides)[*dim].str();
  }

  const Runner& runner_;
  std::map<std::string, const Argument*> by_path_;
  std::map<std::string, const Argument*> by_name_;
};

std::optional<SymBool> try_parse(ShapeEnv& env, const std::string& text) {
  try {
    return env.parse_bool(text);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    return std::nullopt;
  }
}

void add_ranges(const Runner& runner, std::vector<Guard>& guards) {
  const std::vector<InputSymbol>& symbols = runner.program().symbols;
  const auto is_input = [&](const std::string& name) {
    return std::any_of(symbols.begin(), symbols.end(),
                       [&](const InputSymbol& symbol) { return symbol.name == name; });
  };
  for (const NamedRange& range : runner.program().ranges) {
    if (runner.options().bounds.empty() && detail::is_python_name(range.expression)) continue;
    for (const auto& [bound, relation] :
         {std::pair(range.bounds.min, ") >= "), std::pair(range.bounds.max, ") <= ")}) {
      if (!bound) continue;
      const std::optional<SymBool> condition =
          try_parse(runner.env(), "(" + range.expression + relation + std::to_string(*bound));
      if (!condition) continue;
      // The file's unbacked symbols are not ours, though their names may be.
      const std::vector<std::string> names = free_symbols(*condition);
      if (!names.empty() && std::all_of(names.begin(), names.end(), is_input)) {
        guards.push_back({.condition = *condition, .origin = "the file's ranges"});
      }
    }
  }
}

}  // namespace

ExporterGuards read_exporter_guards(const Runner& runner) {
  ExporterGuards result;
  const Translator translator(runner);
  for (const std::string& code : runner.program().guards_code) {
    const std::optional<std::string> text = translator.translate(code);
    const std::optional<SymBool> condition = text ? try_parse(runner.env(), *text) : std::nullopt;
    // Each guard held while tracing, so one that fails at the hints has been misread.
    if (condition && runner.env().hint(*condition) != false) {
      result.guards.push_back({.condition = *condition, .origin = "the exporter"});
    } else {
      result.unread.push_back(code);
    }
  }
  add_ranges(runner, result.guards);
  return result;
}

}  // namespace symshape::graph
