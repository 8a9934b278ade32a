#include "guards/stored_form.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>

#include "io/json_writer.hpp"

namespace symshape::detail {
namespace {

constexpr std::string_view kFormat = "symshape-env";
constexpr std::int64_t kVersion = 2;

/// 128-bit FNV-1a, of fields that each end in a zero byte.
class Digest {
 public:
  void add(std::string_view field) {
    // JSON could not give such a field back.
    if (!utf8::is_valid(field)) {
      throw Error(ErrorKind::invalid_argument, "cannot store a name or source that is not UTF-8");
    }
    for (const char c : field) mix(static_cast<unsigned char>(c));
    mix(0);
  }
  std::string hex() const {
    return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(state_ >> 64),
                       static_cast<std::uint64_t>(state_));
  }

 private:
  using State = unsigned __int128;
  void mix(unsigned char byte) { state_ = (state_ ^ byte) * (State{1} << 88 | 0x13b); }

  State state_ = State{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
};

void write_text(io::JsonWriter& out, std::string_view key, const std::string& text) {
  if (!text.empty()) out.field(key, std::string_view(text));
}

void write(io::JsonWriter& out, const StoredSymbol& symbol) {
  const auto write_number = [&](std::string_view key, const std::string& text) {
    // JSON has no infinity, so floats are strings.
    if (symbol.is_float || text.empty()) return write_text(out, key, text);
    out.key(key).raw(text);
  };
  write_text(out, "name", symbol.name);
  write_text(out, "type", symbol.is_float ? "float" : "int");
  write_number("min", symbol.min);
  write_number("max", symbol.max);
  write_number("hint", symbol.hint);
  if (symbol.is_hintless_input) out.field("input", true);
  write_text(out, "source", symbol.source);
  write_text(out, "origin", symbol.origin);
}

void write(io::JsonWriter& out, const StoredBinding& binding) {
  write_text(out, "source", binding.source);
  write_text(out, "value", binding.value);
}

void write(io::JsonWriter& out, const StoredCondition& condition) {
  write_text(out, "expr", condition.text);
  write_text(out, "origin", condition.origin);
  if (condition.layout_only) out.field("layout_only", true);
}

/// One entry a line, so that two files compare well.
template <class Entry>
void write_list(std::string& text, std::string_view key, const std::vector<Entry>& entries) {
  text += fmt::format(",\n  \"{}\": [", key);
  for (const Entry& entry : entries) {
    text += &entry == entries.data() ? "\n    " : ",\n    ";
    io::JsonWriter out(text);
    write(out.begin_object(), entry);
    out.end_object();
  }
  text += entries.empty() ? "]" : "\n  ]";
}

std::string optional_text(io::Json object, std::string_view key) {
  const io::Json value = object.find(key);
  if (!value) return "";
  if (value.is_real()) return std::to_string(value.as_int());
  return std::string(value.is_int() || value.is_big_int() ? value.raw() : value.as_string());
}

bool optional_flag(io::Json object, std::string_view key) {
  const io::Json value = object.find(key);
  return value && value.as_bool();
}

/// The oldest that can hold `form`, so that older releases read what they can.
std::int64_t version_for(const StoredForm& form) {
  const auto is_hintless = [](const StoredSymbol& symbol) { return symbol.is_hintless_input; };
  return std::any_of(form.symbols.begin(), form.symbols.end(), is_hintless) ? 2 : 1;
}

std::vector<StoredCondition> read_conditions(io::Json list) {
  std::vector<StoredCondition> conditions;
  for (const io::Json entry : list.items()) {
    conditions.push_back({std::string(entry.at("expr").as_string()), optional_text(entry, "origin"),
                          optional_flag(entry, "layout_only")});
  }
  return conditions;
}

/// Runs `read`, and reports whatever it finds wrong, but for a limit, as damage.
template <class Read>
auto undamaged(Read read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::limit) throw;
    throw damaged(error.what());
  }
}

}  // namespace

Error damaged(std::string_view why) {
  return {ErrorKind::invalid_file, fmt::format("the stored environment is damaged: {}", why)};
}

std::string cache_key(const StoredForm& form) {
  Digest digest;
  digest.add(std::to_string(form.symbols.size()));
  for (const StoredSymbol& symbol : form.symbols) {
    digest.add(symbol.name);
    digest.add(symbol.is_float ? "float" : "int");
    digest.add(symbol.min);
    digest.add(symbol.max);
    digest.add(symbol.hint.empty() && !symbol.is_hintless_input ? "unbacked" : "hinted");
    digest.add(symbol.source);
  }
  digest.add(std::to_string(form.bindings.size()));
  for (const StoredBinding& binding : form.bindings) {
    digest.add(binding.source);
    digest.add(binding.value);
  }
  for (const auto* list : {&form.guards, &form.asserts, &form.promises}) {
    digest.add(std::to_string(list->size()));
    for (const StoredCondition& condition : *list) digest.add(condition.text);
  }
  return digest.hex();
}

std::string write_form(const StoredForm& form) {
  std::string text =
      fmt::format("{{\n  \"format\": \"{}\",\n  \"version\": {},\n  \"hash\": \"{}\"", kFormat,
                  version_for(form), cache_key(form));
  write_list(text, "symbols", form.symbols);
  write_list(text, "bindings", form.bindings);
  write_list(text, "guards", form.guards);
  write_list(text, "asserts", form.asserts);
  write_list(text, "promises", form.promises);
  return text + "\n}\n";
}

StoredForm read_fields(io::Json root) {
  StoredForm form;
  for (const io::Json entry : root.at("symbols").items()) {
    const std::string_view type = entry.at("type").as_string();
    if (type != "int" && type != "float") entry.at("type").fail(R"(must be "int" or "float")");
    form.symbols.push_back({std::string(entry.at("name").as_string()), type == "float",
                            optional_text(entry, "min"), optional_text(entry, "max"),
                            optional_text(entry, "hint"), optional_text(entry, "source"),
                            optional_text(entry, "origin"), optional_flag(entry, "input")});
  }
  for (const io::Json entry : root.at("bindings").items()) {
    form.bindings.push_back(
        {std::string(entry.at("source").as_string()), std::string(entry.at("value").as_string())});
  }
  form.guards = read_conditions(root.at("guards"));
  form.asserts = read_conditions(root.at("asserts"));
  form.promises = read_conditions(root.at("promises"));
  return form;
}

StoredForm read_form(io::Input& input) {
  const std::string_view text = input.rest();
  io::JsonDocument document;
  const io::Json root = undamaged([&] { return document.parse_padded(text); });
  const io::Json format = root.is_object() ? root.find("format") : io::Json();
  if (!format.is_string() || format.as_string() != kFormat) {
    throw Error(ErrorKind::invalid_file,
                fmt::format("this is no stored environment: its `format` is not \"{}\"", kFormat));
  }
  const std::int64_t version = undamaged([&] { return root.at("version").as_int(); });
  if (version > kVersion) {
    throw Error(ErrorKind::invalid_file,
                fmt::format("the stored environment has version {}, and this symshape reads up to "
                            "version {}; upgrade symshape, or save it again",
                            version, kVersion));
  }
  if (version < 1) throw damaged("its version is below 1");
  StoredForm form = undamaged([&] { return read_fields(root); });
  if (undamaged([&] { return root.at("hash").as_string(); }) != cache_key(form)) {
    throw damaged("its content does not match its hash");
  }
  return form;
}

}  // namespace symshape::detail
