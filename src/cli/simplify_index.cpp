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

// Nothing unless `text` is plain arithmetic, without calls or comparisons.
std::optional<std::size_t> written_cost(std::string_view text) {
  constexpr std::size_t kDivisionCost = 4;
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  std::size_t cost = 0;
  bool follows_operand = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : ' ';
    const bool is_in_word =
        is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    if (c == '%' || (c == '/' && next == '/')) {
      cost += kDivisionCost;
    } else if (c == '+' || c == '*' || c == '-') {
      cost += c == '-' && !follows_operand && is_digit(next) ? 0 : 1;
    } else if (!is_in_word && c != ' ' && c != ')' && (c != '(' || follows_operand)) {
      return std::nullopt;
    }
    if ((c == '/' || c == '*') && next == c) ++i;
    if (c != ' ') follows_operand = is_in_word || c == ')';
  }
  return cost;
}

// Canonical form cannot hold every spelling, so the one that was given may be the cheaper.
std::string cheaper_text(const std::string& found, std::string_view given) {
  const std::optional<std::size_t> before = written_cost(given);
  return before && written_cost(found) > before ? std::string(given) : found;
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

  const io::Json given = record.at("expr");
  const SymInt index = read_index(nest, given);
  const std::string simple = cheaper_text(nest.simplify(index).str(), given.as_string());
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
