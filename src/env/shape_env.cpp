#include <symshape/counters.hpp>
#include <symshape/shape_env.hpp>
#include <utility>

#include "env/access.hpp"
#include "env/cancel.hpp"
#include "env/final_lists.hpp"
#include "solve/by_proof.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;
using detail::Integer;
using detail::SymAccess;
using detail::SymbolEntry;
using detail::SymbolRole;
using detail::Type;

/// Runs `ask` on the node of `condition`, after a check that it has a value.
template <class Ask>
bool ask_defined(Env& env, SymBool condition, Ask ask) {
  if (condition.is_concrete()) return condition.is(true);
  const Expr node = SymAccess::node(env, condition);
  const Expr defined = SymAccess::defined(condition);
  if (defined == nullptr) return ask(node);
  return env.atomically([&] {
    env.require_defined(defined, "a condition has no value");
    return ask(node);
  });
}

Expr parse_number(Env& env, std::string_view text, Type type) {
  const detail::Parsed parsed = env.parse(text, type);
  if (!parsed.defined->is_true()) {
    env.require_defined(parsed.defined, "`" + std::string(text) + "` has no value");
  }
  return parsed.value;
}

Expr simplest(Env& env, Expr expr) {
  return env.atomically([&] { return env.resolve_aliases(proved_form(env.solver(), expr)); });
}

std::int64_t narrow(const Integer& value) {
  if (value.is_small()) return value.small();
  throw Error(ErrorKind::arithmetic, value.str() + " does not fit 64 bits");
}

std::optional<std::int64_t> finite_end(detail::Wide end) {
  return detail::fits_int64(end) ? std::optional(static_cast<std::int64_t>(end)) : std::nullopt;
}

}  // namespace

ShapeEnv::ShapeEnv(const EnvOptions& options) : env_(std::make_unique<Env>(options)) {}

ShapeEnv::~ShapeEnv() = default;

SymInt ShapeEnv::symbol(std::string_view name, const SymbolSpec& spec) {
  const SymbolRole role = spec.hint ? SymbolRole::hinted : SymbolRole::unbacked;
  return SymAccess::make_int(*env_,
                             env_->atomically([&] { return env_->declare(name, spec, role); }));
}

SymInt ShapeEnv::input(std::string_view name, const SymbolSpec& spec) {
  const SymbolRole role = spec.hint ? SymbolRole::hinted : SymbolRole::hintless;
  return SymAccess::make_int(*env_,
                             env_->atomically([&] { return env_->declare(name, spec, role); }));
}

SymInt ShapeEnv::unbacked(std::string_view name, const SymbolSpec& spec) {
  return symbol(name, {.min = spec.min, .max = spec.max, .source = spec.source});
}

SymFloat ShapeEnv::float_symbol(std::string_view name, const FloatSymbolSpec& spec) {
  return SymAccess::make_float(*env_, env_->declare_real(name, spec));
}

SymInt ShapeEnv::new_size(SizePolicy policy, const SymbolSpec& spec) {
  return env_->atomically([&] { return env_->new_size(policy, spec); });
}

std::vector<SymbolInfo> ShapeEnv::symbols() const {
  std::vector<SymbolInfo> all;
  all.reserve(env_->symbols().entries().size());
  for (const SymbolEntry& entry : env_->symbols().entries()) {
    if (!entry.is_hidden()) all.push_back(entry.info);
  }
  return all;
}

std::optional<SymbolInfo> ShapeEnv::find_symbol(std::string_view name) const {
  const SymbolEntry* entry = env_->symbols().find(name);
  return entry != nullptr ? std::optional(entry->info) : std::nullopt;
}

SymInt ShapeEnv::ephemeral(std::int64_t hint) {
  return SymAccess::make_int(*env_, env_->declare("", {.hint = hint}, SymbolRole::ephemeral));
}

void ShapeEnv::settle_ephemerals() {
  env_->atomically([&] { env_->settle_ephemerals(); });
}

void ShapeEnv::bind(const Source& source, SymInt value) { env_->bind(source, value); }

std::vector<SourceBinding> ShapeEnv::bindings() const { return env_->bindings(); }

SymInt ShapeEnv::parse_int(std::string_view text) {
  return SymAccess::make_int(*env_, parse_number(*env_, text, Type::integer));
}

SymFloat ShapeEnv::parse_float(std::string_view text) {
  return SymAccess::make_float(*env_, parse_number(*env_, text, Type::real));
}

SymBool ShapeEnv::parse_bool(std::string_view text) {
  const detail::Parsed parsed = env_->parse(text, Type::boolean);
  return SymAccess::make_bool(*env_, parsed.value, parsed.defined);
}

bool ShapeEnv::guard(SymBool condition) {
  return ask_defined(*env_, condition, [&](Expr node) { return env_->guard(node); });
}

std::int64_t ShapeEnv::guard(SymInt value) {
  if (value.is_concrete()) return *value.concrete();
  const Expr node = SymAccess::node(*env_, value);
  return env_->atomically([&] { return narrow(env_->guard_constant(node)->value); });
}

double ShapeEnv::guard(SymFloat value) {
  if (value.is_concrete()) return *value.concrete();
  return env_->guard_constant(SymAccess::node(*env_, value))->real;
}

bool ShapeEnv::guard_or(SymBool condition, bool fallback) {
  return ask_defined(*env_, condition,
                     [&](Expr node) { return env_->try_guard(node).value_or(fallback); });
}

bool ShapeEnv::guard_size_oblivious(SymBool condition) {
  return ask_defined(*env_, condition, [&](Expr node) { return env_->guard_size_oblivious(node); });
}

bool ShapeEnv::guard_layout(SymBool condition) {
  const LayoutOnly scope(*this);
  return guard(condition);
}

void ShapeEnv::require(LayoutGuards guards) {
  if (guards != LayoutGuards::none) env_->require(guards);
}

Truth ShapeEnv::known(SymBool condition, Effort effort) {
  if (condition.is_concrete()) return condition.is(true) ? Truth::yes : Truth::no;
  return env_->known(SymAccess::node(*env_, condition), effort);
}

void ShapeEnv::check(SymBool condition) {
  if (!condition.is(true)) env_->check(SymAccess::holds(*env_, condition));
}

bool ShapeEnv::try_check(SymBool condition) {
  if (condition.is_concrete()) return condition.is(true);
  return env_->try_check(SymAccess::holds(*env_, condition));
}

void ShapeEnv::promise(SymBool condition) {
  if (!condition.is(true)) env_->promise(SymAccess::holds(*env_, condition));
}

void ShapeEnv::rename(SymInt from, SymInt to) {
  const Expr symbol = SymAccess::node(*env_, from);
  env_->rename(symbol, SymAccess::node(*env_, to));
}

std::optional<bool> ShapeEnv::hint(SymBool condition) {
  if (condition.is_concrete()) return condition.is(true);
  const Expr defined = SymAccess::defined(condition);
  const Expr backed = env_->backed_form(SymAccess::node(*env_, condition));
  if (backed == nullptr || (defined != nullptr && env_->hints().truth(defined) != true)) {
    return std::nullopt;
  }
  return env_->hints().truth(backed);
}

std::optional<std::int64_t> ShapeEnv::hint(SymInt value) {
  if (value.is_concrete()) return value.concrete();
  const Expr backed = env_->backed_form(SymAccess::node(*env_, value));
  const std::optional<Integer> exact = backed ? env_->hints().integer(backed) : std::nullopt;
  return exact ? std::optional(narrow(*exact)) : std::nullopt;
}

std::optional<double> ShapeEnv::hint(SymFloat value) {
  if (value.is_concrete()) return value.concrete();
  const Expr backed = env_->backed_form(SymAccess::node(*env_, value));
  return backed ? env_->hints().real(backed) : std::nullopt;
}

Dependence ShapeEnv::dependence(SymInt value) {
  return value.is_concrete() ? Dependence::hinted : env_->dependence(SymAccess::node(*env_, value));
}

Dependence ShapeEnv::dependence(SymBool condition) {
  if (condition.is_concrete()) return Dependence::hinted;
  return env_->dependence(SymAccess::holds(*env_, condition));
}

Bounds ShapeEnv::bounds(SymInt value) {
  if (value.is_concrete()) return {value.concrete(), value.concrete()};
  const Expr node = SymAccess::node(*env_, value);
  const detail::Range range = env_->atomically([&] { return proved_range(env_->solver(), node); });
  return {finite_end(range.min), finite_end(range.max)};
}

SymInt ShapeEnv::simplify(SymInt value) {
  if (value.is_concrete()) return value;
  return SymAccess::make_int(*env_, simplest(*env_, SymAccess::node(*env_, value)));
}

SymFloat ShapeEnv::simplify(SymFloat value) {
  if (value.is_concrete()) return value;
  return SymAccess::make_float(*env_, simplest(*env_, SymAccess::node(*env_, value)));
}

SymBool ShapeEnv::simplify(SymBool condition) {
  if (condition.is_concrete()) return condition;
  const Expr value = simplest(*env_, SymAccess::node(*env_, condition));
  const Expr defined = SymAccess::defined(condition);
  return SymAccess::make_bool(*env_, value, defined ? env_->simplify(defined) : nullptr);
}

std::vector<Guard> ShapeEnv::guards() { return final_guards(*env_); }

std::vector<Guard> ShapeEnv::size_guards() { return final_size_guards(*env_); }

std::vector<Guard> ShapeEnv::asserts() { return final_asserts(*env_); }

std::vector<std::string> ShapeEnv::source_guards() { return detail::source_guards(*env_); }

std::vector<Guard> ShapeEnv::recorded_guards() { return recorded(*env_, detail::List::guards); }

std::vector<Guard> ShapeEnv::recorded_asserts() { return recorded(*env_, detail::List::asserts); }

std::vector<Guard> ShapeEnv::minimize(const std::vector<Guard>& conditions) {
  return minimised(*env_, conditions);
}

void ShapeEnv::freeze() { env_->freeze(); }

void ShapeEnv::cancel() noexcept { env_->cancel(); }

void detail::throw_if_cancelled(ShapeEnv& env) {
  Env& inner = SymAccess::env(env);
  if (inner.is_cancelled()) inner.atomically([] {});
}

Counters ShapeEnv::counters() const { return env_->counters(); }

std::string ShapeEnv::str(SymInt value, Naming naming) {
  return value.is_concrete() ? value.str() : env_->print(SymAccess::node(*env_, value), naming);
}

std::string ShapeEnv::str(SymFloat value, Naming naming) {
  return env_->print(SymAccess::node(*env_, value), naming);
}

std::string ShapeEnv::str(SymBool condition, Naming naming) {
  return env_->print(SymAccess::holds(*env_, condition), naming);
}

ShapeEnv::Transaction::Transaction(ShapeEnv& env)
    : env_(env.env_.get()), mark_(env_->begin_transaction()) {}

ShapeEnv::Transaction::~Transaction() {
  env_->end_transaction(mark_, committed_);
  if (!committed_) env_->collect_if_due();
}

void ShapeEnv::Transaction::roll_back() {
  env_->roll_back_transaction(mark_);
  env_->collect_if_due();
}

ShapeEnv::Assume::Assume(ShapeEnv& env, SymBool condition) : env_(env.env_.get()) {
  env_->begin_assumption(SymAccess::holds(*env_, condition));
}

ShapeEnv::Assume::~Assume() {
  env_->end_assumption();
  env_->collect_if_due();
}

ShapeEnv::SuppressGuards::SuppressGuards(ShapeEnv& env) : env_(env.env_.get()) {
  env_->begin_suppression();
}

ShapeEnv::SuppressGuards::~SuppressGuards() { env_->end_suppression(); }

ShapeEnv::LayoutOnly::LayoutOnly(ShapeEnv& env) : env_(env.env_.get()) {
  env_->begin_layout_scope();
}

ShapeEnv::LayoutOnly::~LayoutOnly() { env_->end_layout_scope(); }

ShapeEnv::LayoutWatch::LayoutWatch(ShapeEnv& env)
    : asked_(env.env_->asked_layouts()), outer_(std::exchange(asked_, LayoutGuards::none)) {}

ShapeEnv::Origin::Origin(ShapeEnv& env, std::string_view what, NodeId node) : env_(env.env_.get()) {
  env_->begin_origin(what, node);
}

ShapeEnv::Origin::~Origin() { env_->end_origin(); }

}  // namespace symshape
