#include <charconv>
#include <symshape/stored.hpp>

#include "env/access.hpp"
#include "env/final_lists.hpp"
#include "expr/literal.hpp"
#include "guards/stored_form.hpp"
#include "io/atomic_file.hpp"
#include "io/input.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;
using detail::Integer;
using detail::StoredCondition;
using detail::StoredForm;
using detail::StoredSymbol;
using detail::SymAccess;

std::string text_of(const std::optional<Integer>& integer, const std::optional<double>& real) {
  if (integer) return integer->str();
  if (!real) return "";
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), *real).ptr};
}

std::vector<StoredCondition> stored(const std::vector<Guard>& guards) {
  std::vector<StoredCondition> conditions;
  conditions.reserve(guards.size());
  for (const Guard& guard : guards)
    conditions.push_back({guard.text, guard.origin, guard.layout_only});
  return conditions;
}

StoredForm form_of(Env& env, const std::vector<Guard>& extra_guards) {
  StoredForm form;
  for (const detail::SymbolEntry& entry : env.symbols().entries()) {
    if (entry.is_hidden()) continue;
    const detail::Declaration& declared = env.solver().declaration(entry.node);
    form.symbols.push_back({.name = entry.info.name,
                            .is_float = entry.info.is_float,
                            .min = text_of(declared.min, declared.real_min),
                            .max = text_of(declared.max, declared.real_max),
                            .hint = text_of(declared.hint, declared.real_hint),
                            .source = entry.source() ? entry.source().str() : "",
                            .origin = entry.info.origin,
                            .is_hintless_input = entry.role == detail::SymbolRole::hintless});
  }
  for (const auto& [source, value] : final_bindings(env))
    form.bindings.push_back({source.str(), env.print(value)});
  form.guards = stored(final_guards_with(env, extra_guards));
  form.asserts = stored(final_asserts(env));
  const auto& loaded = env.final_lists().loaded_promises;
  form.promises = stored(loaded ? *loaded : recorded(env, detail::List::promises));
  return form;
}

template <class Number>
std::optional<Number> number(const std::string& text, std::optional<Number> read) {
  if (text.empty() || read) return read;
  throw Error(ErrorKind::invalid_file, "`" + text + "` is not the number that it must be");
}

void declare(ShapeEnv& env, const StoredSymbol& symbol) {
  const ShapeEnv::Origin origin(env, symbol.origin);
  const Source source = symbol.source.empty() ? Source() : Source::parse(symbol.source);
  if (symbol.is_float) {
    const auto real = [](const std::string& text) { return number(text, detail::read_real(text)); };
    env.float_symbol(symbol.name, {real(symbol.min), real(symbol.max), real(symbol.hint), source});
    return;
  }
  const auto bound = [&](const std::string& text) {
    return number(text, Integer::parse(text)) ? std::optional(env.parse_int(text)) : std::nullopt;
  };
  const std::optional<Integer> hint = Integer::parse(symbol.hint);
  const SymbolSpec spec{bound(symbol.min), bound(symbol.max),
                        number(symbol.hint, hint ? hint->to_int64() : std::nullopt), source};
  symbol.is_hintless_input ? env.input(symbol.name, spec) : env.symbol(symbol.name, spec);
}

std::vector<Guard> adopt(Env& env, const std::vector<StoredCondition>& conditions,
                         detail::Reason reason) {
  std::vector<Guard> guards;
  for (const auto& [text, origin, layout_only] : conditions) {
    const detail::Parsed parsed = env.parse(text, detail::Type::boolean);
    const Expr holds = env.arena().logical_and(parsed.defined, parsed.value);
    env.adopt({holds, layout_only ? detail::Reason::layout : reason, origin});
    guards.push_back(
        {SymAccess::make_bool(env, parsed.value, parsed.defined), text, origin, layout_only});
  }
  return guards;
}

std::unique_ptr<ShapeEnv> env_of(const StoredForm& form) {
  auto shape_env = std::make_unique<ShapeEnv>();
  Env& env = SymAccess::env(*shape_env);
  for (const StoredSymbol& symbol : form.symbols) declare(*shape_env, symbol);
  for (const auto& [source, value] : form.bindings) {
    env.bind(Source::parse(source),
             SymAccess::make_int(env, env.parse(value, detail::Type::integer).value));
  }
  std::vector<Guard> guards = adopt(env, form.guards, detail::Reason::branch);
  std::vector<Guard> promises = adopt(env, form.promises, detail::Reason::promise);
  std::vector<Guard> asserts = adopt(env, form.asserts, detail::Reason::check);
  // They are minimal already, and keeping their text keeps the hash.
  env.final_lists() = {std::move(guards), std::move(asserts), std::move(promises)};
  return shape_env;
}

std::unique_ptr<ShapeEnv> read_env(io::Input& input) {
  const StoredForm form = detail::read_form(input);
  try {
    return env_of(form);
  } catch (const Error& error) {
    throw detail::damaged(error.what());
  }
}

}  // namespace

std::string to_stored(ShapeEnv& env, const std::vector<Guard>& extra_guards) {
  return write_form(form_of(SymAccess::env(env), extra_guards));
}

void save(ShapeEnv& env, const std::string& path, const std::vector<Guard>& extra_guards) {
  io::write_file_atomically(path, to_stored(env, extra_guards));
}

std::string stable_hash(ShapeEnv& env, const std::vector<Guard>& extra_guards) {
  return cache_key(form_of(SymAccess::env(env), extra_guards));
}

std::unique_ptr<ShapeEnv> from_stored(std::string_view text) {
  io::Input input(io::open_memory(text));
  return read_env(input);
}

std::unique_ptr<ShapeEnv> load(const std::string& path) {
  io::Input input(path);
  try {
    return read_env(input);
  } catch (const Error& error) {
    throw Error(error.kind(), path + ": " + error.what());
  }
}

}  // namespace symshape
