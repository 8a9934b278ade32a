#include "cli/simplify_index.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <symshape/inspect.hpp>
#include <symshape/loops.hpp>
#include <unordered_set>

#include "cli/symbols.hpp"

namespace symshape::cli {
namespace {

using LoopNames = std::unordered_set<std::string_view>;

void add_loop(ShapeEnv& env, LoopNest& nest, io::Json symbols, io::Json name) {
  const io::Json symbol = symbols ? symbols.find(name.as_string()) : symbols;
  if (!symbol || name.as_string().empty()) name.fail("names nothing in `symbols`");
  if (const io::Json type = symbol.find("type"); type && type.as_string() != "int") {
    type.fail(R"(must be "int" for a loop variable)");
  }
  const SymInt variable = nest.loop(name.as_string(), read_bound(env, symbol.find("min")), {});
  if (const auto max = read_bound(env, symbol.find("max"))) nest.assume(variable <= *max);
}

void add_assumptions(ShapeEnv& env, LoopNest& nest, const LoopNames& loops, io::Json texts) {
  std::size_t place = 0;
  for (const io::Json text : texts.items()) {
    const SymBool condition = read_listed_condition(env, text, "assume", place);
    const auto is_loop = [&](const std::string& name) { return loops.contains(name); };
    try {
      std::ranges::any_of(free_symbols(condition), is_loop) ? nest.assume(condition)
                                                            : env.promise(condition);
    } catch (const Error& error) {
      const Error refusal(error.kind(), "it contradicts the bounds or the assumptions before it");
      throw located(error.kind() == ErrorKind::contradiction ? refusal : error, text,
                    "assume[" + std::to_string(place) + "]");
    }
    ++place;
  }
}

SymInt read_index(const LoopNest& nest, io::Json text) {
  const std::string_view source = text.as_string();
  try {
    return nest.parse_int(source);
  } catch (const Error& error) {
    throw located(error, text, "expr");
  }
}

std::optional<std::string> text_of(const std::optional<SymInt>& bound) {
  return bound ? std::optional(bound->str()) : std::nullopt;
}

}  // namespace

void simplify_index(io::Json record, Reply& reply) {
  if (const io::Json guards = record.find("guards")) guards.fail("cannot stand beside `expr`");
  ShapeEnv env;
  LoopNest nest(env);
  const io::Json symbols = record.find("symbols");
  LoopNames loops;
  for (const io::Json name : record.find("loops").items()) loops.insert(name.as_string());
  for (const io::Json symbol : symbols.members()) {
    if (!loops.contains(symbol.key())) declare_symbol(env, symbol.key(), symbol);
  }
  for (const io::Json name : record.find("loops").items()) add_loop(env, nest, symbols, name);
  add_assumptions(env, nest, loops, record.find("assume"));

  const SymInt index = read_index(nest, record.at("expr"));
  const std::string simple = nest.simplify(index).str();
  const IndexBounds bounds = nest.bounds(index);
  const std::optional<std::string> min = text_of(bounds.min);
  const std::optional<std::string> max = text_of(bounds.max);
  if (reply.as_json) {
    reply.json.field("expr", simple).field("min", min).field("max", max);
    return;
  }
  reply.text += simple + "\n";
  if (min) reply.text += "at least " + *min + "\n";
  if (max) reply.text += "at most " + *max + "\n";
}

}  // namespace symshape::cli
