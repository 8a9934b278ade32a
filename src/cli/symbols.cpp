#include "cli/symbols.hpp"

#include <string>
#include <symshape/inspect.hpp>
#include <symshape/onnx.hpp>

#include "tensor/tensor_json.hpp"

namespace symshape::cli {
namespace {

std::optional<double> read_float(io::Json number) {
  return number ? std::optional(number.as_double()) : std::nullopt;
}

void write_bound(io::JsonWriter& out, std::string_view key, const std::optional<SymInt>& bound,
                 bool as_expression) {
  out.key(key);
  if (bound && free_symbols(*bound).empty()) {
    out.raw(bound->str());
  } else if (bound && as_expression) {
    out.value(bound->str());
  } else {
    out.null();
  }
}

}  // namespace

std::optional<SymInt> read_bound(ShapeEnv& env, io::Json bound) {
  if (!bound || bound.raw() == (bound.key() == "min" ? "-Infinity" : "Infinity"))
    return std::nullopt;
  if (bound.is_string()) bound.expected("an integer");
  return detail::read_integer(env, bound);
}

void declare_symbol(ShapeEnv& env, std::string_view name, io::Json symbol) {
  if (name.empty()) symbol.fail("is a symbol without a name");
  const io::Json type = symbol.find("type");
  const io::Json min = symbol.find("min");
  const io::Json max = symbol.find("max");
  const io::Json hint = symbol.find("hint");
  const io::Json path = symbol.find("source");
  const Source source = path ? Source::parse(path.as_string()) : Source();
  if (!type || type.as_string() == "int") {
    env.symbol(name, {.min = read_bound(env, min),
                      .max = read_bound(env, max),
                      .hint = hint ? std::optional(hint.as_int()) : std::nullopt,
                      .source = source});
  } else if (type.as_string() == "float") {
    env.float_symbol(name, {read_float(min), read_float(max), read_float(hint), source});
  } else {
    type.fail(R"(must be "int" or "float")");
  }
}

void declare_symbols(ShapeEnv& env, io::Json symbols) {
  for (const io::Json symbol : symbols.members()) declare_symbol(env, symbol.key(), symbol);
}

Error located(const Error& error, io::Json text, const std::string& member) {
  return {error.kind(),
          "line " + std::to_string(text.line()) + ": `" + member + "`: " + error.what()};
}

SymBool read_listed_condition(ShapeEnv& env, io::Json text, const char* list, std::size_t place) {
  const std::string_view source = text.as_string();
  try {
    return env.parse_bool(source);
  } catch (const Error& error) {
    throw located(error, text, std::string(list) + "[" + std::to_string(place) + "]");
  }
}

void write_symbols(io::JsonWriter& out, const ShapeEnv& env, const SymbolListing& listing) {
  out.key("symbols").begin_object();
  const std::vector<SymbolInfo> symbols = env.symbols();
  for (std::size_t i = listing.skipped; i < symbols.size(); ++i) {
    const SymbolInfo& symbol = symbols[i];
    out.key(symbol.name).begin_object();
    if (symbol.is_float) {
      const FloatSymbolSpec& spec = symbol.float_spec;
      out.field("type", "float").field("min", spec.min).field("max", spec.max);
      out.field("hint", spec.hint);
    } else {
      write_bound(out, "min", symbol.spec.min, listing.symbolic_bounds);
      write_bound(out, "max", symbol.spec.max, listing.symbolic_bounds);
      out.field("hint", symbol.spec.hint);
    }
    const Source& source = symbol.is_float ? symbol.float_spec.source : symbol.spec.source;
    if (source) out.field("source", listing.plain_sources ? plainly_spelt(source) : source.str());
    out.end_object();
  }
  out.end_object();
}

}  // namespace symshape::cli
