#include <algorithm>
#include <symshape/inspect.hpp>
#include <symshape/named_parts.hpp>
#include <unordered_map>

#include "env/access.hpp"
#include "env/sym_value.hpp"
#include "expr/substitute.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Evaluator;
using detail::Expr;
using detail::SymAccess;
using detail::Type;

std::vector<Expr> symbols_of(std::initializer_list<Expr> parts) {
  std::vector<Expr> symbols;
  for (const Expr part : parts) {
    if (part != nullptr) collect_symbols(part, symbols);
  }
  return symbols;
}

std::vector<std::string> names_of(std::initializer_list<Expr> parts) {
  std::vector<std::string> names;
  for (const Expr symbol : symbols_of(parts)) names.emplace_back(symbol->name());
  return names;
}

using ValuesByName = std::unordered_map<std::string_view, Assignment::const_iterator>;

Assignment::const_iterator find_value(const Assignment& at, const ValuesByName& index,
                                      std::string_view name) {
  if (const auto found = index.find(name); found != index.end()) return found->second;
  return std::find_if(at.begin(), at.end(),
                      [&](const SymbolValue& value) { return value.name == name; });
}

Evaluator& evaluator_for(Env& env, std::initializer_list<Expr> parts, const Assignment& at) {
  constexpr std::size_t kFewSymbols = 32;
  const std::vector<Expr> symbols = symbols_of(parts);
  ValuesByName index;
  if (symbols.size() > kFewSymbols) {
    for (auto value = at.begin(); value != at.end(); ++value) index.emplace(value->name, value);
  }
  Evaluator& point = env.scratch();
  for (const Expr symbol : symbols) {
    const auto given = find_value(at, index, symbol->name());
    if (given == at.end()) {
      throw Error(ErrorKind::invalid_argument,
                  "no value is given for `" + std::string(symbol->name()) + "`");
    }
    if (symbol->type == Type::real) {
      point.assign_real(symbol,
                        std::visit([](auto v) { return static_cast<double>(v); }, given->value));
    } else if (const auto* integer = std::get_if<std::int64_t>(&given->value)) {
      point.assign(symbol, *integer);
    } else {
      throw Error(ErrorKind::invalid_argument,
                  "`" + given->name + "` is an integer, but is given a float");
    }
  }
  return point;
}

using ValuesOfSymbols = std::unordered_map<Expr, Expr>;

void add_replacement(Env& env, ValuesOfSymbols& values, Expr symbol, Expr value) {
  if (symbol->kind != detail::Kind::symbol) {
    throw Error(ErrorKind::invalid_argument,
                "cannot substitute for `" + env.print(symbol) + "`: it is no symbol");
  }
  if (symbol->type != value->type) {
    throw Error(ErrorKind::invalid_argument, "cannot substitute `" + env.print(value) + "` for `" +
                                                 env.print(symbol) + "`: their types differ");
  }
  values[symbol] = value;
}

/// Null if that leaves no value.
Expr replaced(Env& env, Expr expr, const ValuesOfSymbols& values) {
  return detail::substitute(env.arena(), expr, [&](Expr node) {
    const auto found = values.find(node);
    return found == values.end() ? nullptr : found->second;
  });
}

template <class Number>
Number replaced(Env& env, Number value, const ValuesOfSymbols& values) {
  const Expr result = replaced(env, SymAccess::node(env, value), values);
  if (result != nullptr) return std::get<Number>(make_value(env, result));
  throw Error(ErrorKind::arithmetic, "`" + value.str() + "` has no value after the substitution");
}

SymBool replaced(Env& env, SymBool condition, const ValuesOfSymbols& values) {
  detail::Arena& arena = env.arena();
  const Expr node = SymAccess::node(env, condition);
  // Substituting can cancel a division, so where it has a value is stated apart.
  Expr defined = definedness(arena, node);
  if (const Expr given = SymAccess::defined(condition)) defined = arena.logical_and(given, defined);
  const Expr value = replaced(env, node, values);
  defined = replaced(env, defined, values);
  if (value == nullptr || defined == nullptr) {
    return SymAccess::make_bool(env, arena.boolean(false), arena.boolean(false));
  }
  return SymAccess::make_bool(env, value, defined);
}

template <class Sym>
Sym substituted(Sym value, const std::vector<Replacement>& replacements) {
  if (value.is_concrete()) return value;
  Env& env = *SymAccess::env_of(value);
  ValuesOfSymbols values;
  for (const Replacement& replacement : replacements) {
    const Expr symbol = SymAccess::node(env, replacement.symbol);
    add_replacement(env, values, symbol, SymAccess::node(env, replacement.value));
  }
  return replaced(env, value, values);
}

template <class Sym>
Expr node_of(Sym symbolic) {
  return SymAccess::node(*SymAccess::env_of(symbolic), symbolic);
}

SymValue checked_value(Env& env, const detail::Parsed& parsed, std::string_view text) {
  if (parsed.value->type == Type::boolean) {
    return SymAccess::make_bool(env, parsed.value, parsed.defined);
  }
  if (!parsed.defined->is_true()) {
    env.require_defined(parsed.defined, "`" + std::string(text) + "` has no value");
  }
  return make_value(env, parsed.value);
}

}  // namespace

std::string str(const Assignment& assignment) {
  std::string text;
  for (const SymbolValue& entry : assignment) {
    const auto* integer = std::get_if<std::int64_t>(&entry.value);
    text.append(text.empty() ? "" : ", ").append(entry.name).append(" = ");
    text += integer ? std::to_string(*integer) : SymFloat(std::get<double>(entry.value)).str();
  }
  return text;
}

std::optional<std::int64_t> evaluate(SymInt value, const Assignment& at) {
  if (value.is_concrete()) return value.concrete();
  Evaluator& point = evaluator_for(*SymAccess::env_of(value), {node_of(value)}, at);
  const std::optional<detail::Integer> exact = point.integer(node_of(value));
  if (exact ? !exact->is_small() : point.failure() == Evaluator::Failure::too_large) {
    throw Error(ErrorKind::arithmetic, "`" + value.str() + "` does not fit 64 bits at " + str(at));
  }
  return exact ? exact->to_int64() : std::nullopt;
}

std::optional<double> evaluate(SymFloat value, const Assignment& at) {
  if (value.is_concrete()) return value.concrete();
  return evaluator_for(*SymAccess::env_of(value), {node_of(value)}, at).real(node_of(value));
}

bool accepts(SymBool condition, const Assignment& at) {
  if (condition.is_concrete()) return condition.is(true);
  const Expr defined = SymAccess::defined(condition);
  Evaluator& point =
      evaluator_for(*SymAccess::env_of(condition), {defined, node_of(condition)}, at);
  return (defined == nullptr || point.truth(defined) == true) &&
         point.truth(node_of(condition)) == true;
}

SymInt substitute(SymInt value, const std::vector<Replacement>& replacements) {
  return substituted(value, replacements);
}

SymFloat substitute(SymFloat value, const std::vector<Replacement>& replacements) {
  return substituted(value, replacements);
}

SymBool substitute(SymBool condition, const std::vector<Replacement>& replacements) {
  return substituted(condition, replacements);
}

SymValue replace_symbols(const SymValue& value,
                         const std::vector<std::pair<SymValue, SymValue>>& pairs) {
  Env* const env = detail::env_of_value(value);
  if (env == nullptr) return value;
  ValuesOfSymbols values;
  for (const auto& [symbol, replacement] : pairs) {
    const Expr node = node_of_value(*env, symbol);
    add_replacement(*env, values, node, node_of_value(*env, replacement));
  }
  return std::visit([&](auto sym) -> SymValue { return replaced(*env, sym, values); }, value);
}

std::vector<std::string> free_symbols(SymInt value) {
  return names_of({value.is_concrete() ? nullptr : node_of(value)});
}

std::vector<std::string> free_symbols(SymFloat value) {
  return names_of({value.is_concrete() ? nullptr : node_of(value)});
}

std::vector<std::string> free_symbols(SymBool condition) {
  return names_of(
      {SymAccess::defined(condition), condition.is_concrete() ? nullptr : node_of(condition)});
}

std::vector<SymValue> symbols_in(const SymValue& value) {
  Env* const env = detail::env_of_value(value);
  if (env == nullptr) return {};
  const auto* condition = std::get_if<SymBool>(&value);
  const std::vector<Expr> nodes =
      condition != nullptr ? symbols_of({SymAccess::defined(*condition), node_of(*condition)})
                           : symbols_of({node_of_value(*env, value)});
  std::vector<SymValue> symbols;
  symbols.reserve(nodes.size());
  for (const Expr symbol : nodes) symbols.push_back(make_value(*env, symbol));
  return symbols;
}

SymValue parse(ShapeEnv& shape_env, std::string_view text) {
  Env& env = SymAccess::env(shape_env);
  return checked_value(env, env.parse(text, std::nullopt), text);
}

std::vector<SymValue> parse_all(ShapeEnv& shape_env, std::string_view text) {
  Env& env = SymAccess::env(shape_env);
  return env.atomically([&] {
    std::vector<SymValue> values;
    for (const detail::Parsed& parsed : detail::parse_all(env.arena(), text, env.name_lookup())) {
      values.push_back(checked_value(env, parsed, text));
    }
    return values;
  });
}

}  // namespace symshape
