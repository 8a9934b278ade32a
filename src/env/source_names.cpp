#include "env/source_names.hpp"

#include <algorithm>
#include <symshape/source_text.hpp>

#include "base/python_text.hpp"
#include "env/access.hpp"
#include "expr/abbreviate.hpp"

namespace symshape {
namespace detail {
namespace {

// `x.shape[0]` is another spelling of `x.size(0)`.
Source with_shape_as_size(const Source& source) {
  if (source.step() != Source::Step::index) return source;
  const Source list = source.parent();
  const bool is_shape = list.step() == Source::Step::attribute && list.name() == "shape";
  return is_shape ? list.parent().size(source.number()) : source;
}

Expr value_from(Env& env, const Source& source) {
  for (const SymbolEntry& entry : env.symbols().entries()) {
    if (entry.source() == source) return entry.node;
  }
  for (const SourceBinding& binding : env.bindings()) {
    if (binding.source == source) return SymAccess::node(env, binding.value);
  }
  return nullptr;
}

// A misspelt function or constant, as in `math.flor(n)` or `np.pi`, must not become a symbol.
bool is_surely_a_source(std::string_view text) {
  if (text.find_first_of("([") == std::string_view::npos) return false;
  if (Source::parse(text).step() != Source::Step::named) return true;
  // Dynamo reaches some inputs through functions of its own.
  return text.starts_with("len(") || text.starts_with("___") ||
         (text.ends_with(']') && (text.find(").size()[") != std::string_view::npos ||
                                  text.find("].size()[") != std::string_view::npos ||
                                  text.find(".stride()[") != std::string_view::npos)) ||
         text.ends_with(".storage_offset()") || text.ends_with("].item()");
}

// `L['x'].size(0)` gives `L_x_size_0_`, which later text is not likely to mean otherwise.
std::string name_for_source(const ShapeEnv& env, const Source& source) {
  std::string name;
  for (const char c : source.str() + "_") {
    if (is_name_character(c) && c != '_') {
      name += c;
    } else if (!name.ends_with('_')) {
      name += '_';
    }
  }
  while (env.find_symbol(name)) name += '_';
  return name;
}

}  // namespace

Expr value_named(Env& env, std::string_view text) {
  if (const SymbolEntry* entry = env.symbols().find(text)) return entry->node;
  const Source source = Source::parse(text);
  if (const Expr value = value_from(env, source)) return value;
  const Source respelt = with_shape_as_size(source);
  return respelt == source ? nullptr : value_from(env, respelt);
}

}  // namespace detail

SymBool parse_declaring(ShapeEnv& shape_env, std::string_view text, const SymbolSpec& spec) {
  using namespace detail;
  Env& env = SymAccess::env(shape_env);
  const auto known = [&](std::string_view name) { return value_named(env, name); };
  const auto declared = [&](std::string_view name) -> Expr {
    if (name.find_first_of(".([") == std::string_view::npos) {
      return SymAccess::node(env, shape_env.symbol(name, spec));
    }
    if (!is_surely_a_source(name)) return nullptr;
    SymbolSpec sourced = spec;
    sourced.source = with_shape_as_size(Source::parse(name));
    return SymAccess::node(env,
                           shape_env.symbol(name_for_source(shape_env, sourced.source), sourced));
  };
  return env.atomically([&] {
    const Parsed parsed = parse(env.arena(), text, known, Type::boolean, declared);
    return SymAccess::make_bool(env, parsed.value, parsed.defined);
  });
}

std::string str_by_source(SymBool condition) {
  using namespace detail;
  Env* const env = SymAccess::env_of(condition);
  if (env == nullptr) return condition.str();
  return print_at_any_length(env->arena(), SymAccess::node(*env, condition), [&](Expr symbol) {
    const SymbolEntry* const entry = env->symbols().find(symbol);
    if (entry == nullptr || !entry->source()) return std::string(symbol->name());
    // One of no known form goes back as the log had it.
    const Source& source = entry->source();
    const bool is_verbatim =
        source.step() == Source::Step::named && is_surely_a_source(source.name());
    return is_verbatim ? std::string(source.name()) : source.str();
  });
}

}  // namespace symshape
