#include <algorithm>
#include <cmath>

#include "env/access.hpp"
#include "env/env.hpp"
#include "expr/substitute.hpp"

namespace symshape::detail {
namespace {

/// Nothing for a missing or symbolic bound.
std::optional<Integer> constant_of(Env& env, const std::optional<SymInt>& bound) {
  if (!bound) return std::nullopt;
  if (bound->is_concrete()) return Integer(*bound->concrete());
  const Expr node = SymAccess::node(env, *bound);
  return node->is_constant() ? std::optional(node->value) : std::nullopt;
}

std::string label(std::string_view name, const Source& source) {
  if (!source) return name.empty() ? "a size" : "`" + std::string(name) + "`";
  return "`" + source.str() + "`";
}

template <class Number, class Show>
void require_consistent(const std::optional<Number>& min, const std::optional<Number>& max,
                        const std::optional<Number>& hint, std::string_view name,
                        const Source& source, Show show) {
  std::string fault;
  if (min && max && !(*min <= *max)) {
    fault = " has the minimum " + show(*min) + ", above its maximum " + show(*max);
  } else if (hint && min && !(*min <= *hint)) {
    fault = " is " + show(*hint) + ", below its minimum " + show(*min);
  } else if (hint && max && !(*hint <= *max)) {
    fault = " is " + show(*hint) + ", above its maximum " + show(*max);
  }
  if (!fault.empty()) throw Error(ErrorKind::contradiction, label(name, source) + fault);
}

Declaration integer_declaration(Env& env, std::string_view name, const SymbolSpec& spec) {
  Declaration declaration{.min = constant_of(env, spec.min), .max = constant_of(env, spec.max)};
  if (spec.hint) declaration.hint = *spec.hint;
  require_consistent(declaration.min, declaration.max, declaration.hint, name, spec.source,
                     [](const Integer& value) { return value.str(); });
  return declaration;
}

}  // namespace

Expr Env::declare(std::string_view wanted, const SymbolSpec& spec, SymbolRole role) {
  SymbolEntry entry{.role = role,
                    .info = {.name = symbols_.choose_name(wanted, role), .spec = spec},
                    .records_before = records_.size()};
  if (role == SymbolRole::unbacked) entry.info.spec.hint.reset();
  Declaration declaration = integer_declaration(*this, entry.info.name, entry.info.spec);
  declaration.is_input = role != SymbolRole::unbacked && role != SymbolRole::loop;
  const Expr symbol = entry.node = arena_.symbol(entry.info.name);
  entry.info.value = SymAccess::make_int(*this, symbol);
  entry.info.origin = origin();
  entry.info.node = node();
  solver_.declare(symbol, declaration);
  if (declaration.hint) hints_.assign(symbol, *declaration.hint);
  symbols_.add(std::move(entry));
  if ((spec.min && !declaration.min) || (spec.max && !declaration.max)) {
    add_symbolic_bounds(symbol, spec);
  }
  return symbol;
}

void Env::add_symbolic_bounds(Expr symbol, const SymbolSpec& spec) {
  const bool is_promised = depends_on_data(symbol);
  if (is_promised && spec.min && spec.max) {
    check_need(arena_.le(SymAccess::node(*this, *spec.min), SymAccess::node(*this, *spec.max)),
               [&] { return "declare " + label(symbol->name(), spec.source); });
  }
  const auto add = [&](Expr bound) { is_promised ? record_promise(bound) : check(bound); };
  if (spec.min) add(arena_.ge(symbol, SymAccess::node(*this, *spec.min)));
  if (spec.max) add(arena_.le(symbol, SymAccess::node(*this, *spec.max)));
}

Expr Env::declare_real(std::string_view wanted, const FloatSymbolSpec& spec) {
  const SymbolRole role = spec.hint ? SymbolRole::hinted : SymbolRole::unbacked;
  SymbolEntry entry{
      .role = role,
      .info = {.name = symbols_.choose_name(wanted, role), .is_float = true, .float_spec = spec},
      .records_before = records_.size()};
  if (std::isnan(spec.min.value_or(0)) || std::isnan(spec.max.value_or(0))) {
    throw Error(ErrorKind::invalid_argument,
                "a bound of " + label(entry.info.name, spec.source) + " is NaN");
  }
  require_consistent(spec.min, spec.max, spec.hint, entry.info.name, spec.source,
                     [](double value) { return SymFloat(value).str(); });
  const Expr symbol = entry.node = arena_.symbol(entry.info.name, Type::real);
  entry.info.float_value = SymAccess::make_float(*this, symbol);
  entry.info.origin = origin();
  entry.info.node = node();
  solver_.declare(symbol, {.real_min = spec.min, .real_max = spec.max, .real_hint = spec.hint});
  if (spec.hint) hints_.assign_real(symbol, *spec.hint);
  symbols_.add(std::move(entry));
  return symbol;
}

SymInt Env::new_size(SizePolicy policy, const SymbolSpec& spec) {
  const auto symbol_from = [&](std::int64_t least, SymbolRole role) {
    SymbolSpec size = spec;
    const std::optional<Integer> given = constant_of(*this, spec.min);
    if (!given || *given < least) size.min = least;
    const Expr symbol = declare("", size, role);
    if (spec.min && !given) promise(arena_.ge(symbol, SymAccess::node(*this, *spec.min)));
    return SymAccess::make_int(*this, symbol);
  };
  if (policy == SizePolicy::unbacked) return symbol_from(0, SymbolRole::unbacked);
  if (!spec.hint || *spec.hint < 0) {
    throw Error(ErrorKind::invalid_argument,
                label("", spec.source) + " needs a hint of at least 0");
  }
  integer_declaration(*this, "", spec);

  const std::int64_t least = options_.specialize_zero_one ? 2 : 0;
  Expr existing = policy == SizePolicy::duck ? symbols_.duck(*spec.hint) : nullptr;
  if (policy == SizePolicy::fixed || *spec.hint < least) existing = arena_.integer(*spec.hint);
  if (existing == nullptr) {
    return symbol_from(least, policy == SizePolicy::duck ? SymbolRole::duck : SymbolRole::hinted);
  }
  add_symbolic_bounds(existing, spec);
  const SymInt size = SymAccess::make_int(*this, existing);
  if (spec.source) bind(spec.source, size);
  return size;
}

void Env::bind(const Source& source, SymInt value) {
  if (!source) throw Error(ErrorKind::invalid_argument, "a binding needs a source");
  if (!value.is_concrete()) refuse_loop_variables(SymAccess::node(*this, value));
  const auto [place, is_new] = binding_places_.try_emplace(source, bindings_.size());
  if (is_new) {
    bindings_.push_back({source, value});
  } else if (const SymInt earlier = bindings_[place->second].value; !earlier.identical(value)) {
    check(arena_.eq(SymAccess::node(*this, earlier), SymAccess::node(*this, value)));
  }
}

void Env::add_alias(Expr symbol, Expr value) {
  aliased_.push_back(symbol);
  aliases_.emplace(symbol, value);
  final_lists_ = {};
}

/// Null if that leaves no value.
Expr Env::with_aliases_put_in(Expr expr) {
  return substitute(arena_, expr, [this](Expr node) -> Expr {
    if (node->kind != Kind::symbol) return nullptr;
    if (const auto found = flat_aliases_.find(node); found != flat_aliases_.end())
      return found->second;
    const auto found = aliases_.find(node);
    return found == aliases_.end() ? nullptr : found->second;
  });
}

// An alias mentions only symbols that got theirs later, so one pass from the last resolves all.
void Env::flatten_aliases() {
  for (auto symbol = aliased_.rbegin(); symbol != aliased_.rend(); ++symbol) {
    if (const Expr value = with_aliases_put_in(aliases_.at(*symbol)))
      flat_aliases_[*symbol] = value;
  }
}

Expr Env::resolve_aliases(Expr expr) {
  constexpr int kLongChain = 16;
  if (aliases_.empty()) return expr;
  // What a symbol stands for may be renamed in turn. There are no cycles, so this ends.
  for (int round = 1;; ++round) {
    if (round == kLongChain) flatten_aliases();
    const Expr next = with_aliases_put_in(expr);
    if (next == expr) return expr;
    if (next == nullptr) {
      throw Error(ErrorKind::arithmetic,
                  "`" + print(expr) + "` has no value once its symbols are replaced");
    }
    expr = next;
  }
}

void Env::rename(Expr from, Expr to) {
  if (from->kind != Kind::symbol || !depends_on_data(from)) {
    throw Error(ErrorKind::invalid_argument,
                "cannot rename `" + print(from) + "`: it is no unbacked symbol");
  }
  const Expr value = resolve_aliases(to);
  if (value == from) return;
  if (contains(value, from)) {
    throw Error(ErrorKind::invalid_argument,
                "cannot rename `" + print(from) + "` to `" + print(value) + "`, which contains it");
  }
  promise_same(from, value);
  if (!aliases_.contains(from)) add_alias(from, value);
}

Expr Env::ephemeral_meaning(std::size_t place) {
  const std::vector<SymbolEntry>& entries = symbols_.entries();
  const Expr symbol = entries[place].node;
  const Integer hint = *entries[place].info.spec.hint;
  const auto is_lasting = [&](Expr value) {
    std::vector<Expr> parts;
    collect_symbols(value, parts);
    return is_backed(value) && hints_.integer(value) == hint &&
           std::none_of(parts.begin(), parts.end(), [&](Expr part) {
             const SymbolEntry* entry = symbols_.find(part);
             return entry == nullptr || entry->role == SymbolRole::ephemeral;
           });
  };
  if (const Expr value = simplify(symbol); is_lasting(value)) return value;
  // An equality replaces the newer of two symbols, which may have been the one to keep.
  for (std::size_t i = place + 1; i < entries.size(); ++i) {
    const Expr later = entries[i].node;
    if (later->type == Type::integer && solver_.simplify(later) == symbol && is_lasting(later)) {
      return later;
    }
  }
  return arena_.integer(hint);
}

void Env::settle_ephemerals() {
  for (std::size_t place = 0; place < symbols_.entries().size(); ++place) {
    const SymbolEntry& entry = symbols_.entries()[place];
    if (entry.role != SymbolRole::ephemeral || aliases_.contains(entry.node)) continue;
    const Expr meaning = ephemeral_meaning(place);
    record_promise(arena_.eq(entry.node, meaning));
    add_alias(entry.node, meaning);
  }
}

}  // namespace symshape::detail
