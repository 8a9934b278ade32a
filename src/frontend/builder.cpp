#include <array>

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

struct Row {
  HostKind kind;
  Build* build;
  bool keeps_identity = false;
};

constexpr bool kMutable = true;

constexpr auto kRows = std::to_array<Row>({
    {HostKind::none, build_literal},
    {HostKind::boolean, build_literal},
    {HostKind::integer, build_number},
    {HostKind::floating, build_number},
    {HostKind::scalar, build_literal},
    {HostKind::literal, build_literal},
    {HostKind::constant_like, build_literal},
    {HostKind::symbolic_number, build_number},
    {HostKind::tensor, build_tensor, kMutable},
    {HostKind::array, build_tensor, kMutable},
    {HostKind::list, build_sequence, kMutable},
    {HostKind::tuple, build_sequence},
    {HostKind::iterator, build_iterator, kMutable},
    {HostKind::slice, build_slice},
    {HostKind::range, build_slice},
    {HostKind::dict, build_mapping, kMutable},
    {HostKind::enum_member, build_named_object},
    {HostKind::builtin, build_named_constant},
    {HostKind::type, build_type},
    {HostKind::namespace_module, build_named_object},
    {HostKind::annotation, build_named_constant},
    {HostKind::function, build_function},
    {HostKind::method, build_method},
    {HostKind::static_method, build_object},
    {HostKind::class_method, build_object},
    {HostKind::property, build_object},
    {HostKind::cell, build_cell, kMutable},
    {HostKind::higher_order, build_higher_order},
    {HostKind::module, build_module, kMutable},
    {HostKind::optimizer, build_optimizer, kMutable},
    {HostKind::autograd_function, build_autograd_function},
    {HostKind::autograd_apply, build_autograd_apply},
    {HostKind::autograd_context, build_autograd_context, kMutable},
    {HostKind::array_function, build_array_function},
    {HostKind::debugging, build_debugging},
    {HostKind::logger, build_logger},
    {HostKind::object, build_object, kMutable},
    {HostKind::unknown, build_unknown},
});

BuildRule rule_for(const Options& options, HostKind kind) {
  for (const auto& [own, rule] : options.rules) {
    if (own == kind) return rule;
  }
  for (const Row& row : kRows) {
    if (row.kind == kind) return {row.build, row.keeps_identity};
  }
  return {build_unknown};
}

/// Wraps values that have no source. A container is copied, since each run must make its own.
class Copier {
 public:
  explicit Copier(Trace& trace) : trace_(trace) {}

  Var copy(const HostValue& value) {
    if (!value) throw Error(ErrorKind::misuse, "the host gave no value");
    const HostKind kind = value->kind();
    if (is_tensor(kind) || kind == HostKind::symbolic_number) refuse(value, " has no source");
    if (kind != HostKind::list && kind != HostKind::tuple && kind != HostKind::dict)
      return Var(&*trace_.wrap(state_of(trace_).constant_source(value)));
    if (const auto met = copies_.find(value->address()); met != copies_.end())
      return met->second.second;
    const Descent descent(trace_);
    const Var made = kind == HostKind::dict ? copy_dict(value) : copy_sequence(value);
    if (!is_of_type(made, value)) refuse(value, " cannot be made anew");
    copies_[value->address()] = {value, made};
    return made;
  }

 private:
  [[noreturn]] static void refuse(const HostValue& value, const char* why) {
    throw Break(BreakReason::unsupported_value, {}, show(value) + why);
  }

  static bool is_of_type(Var made, const HostValue& value) {
    const HostValue type = made->type();
    return !type || type->address() == value->type_address();
  }

  Var copy_sequence(const HostValue& value) {
    Vars items;
    for (std::int64_t i = 0; i < value->length(); ++i) items.push_back(copy(item_of(*value, i)));
    return value->kind() == HostKind::list ? trace_.list(std::move(items))
                                           : trace_.tuple(std::move(items), value->type());
  }

  Var copy_dict(const HostValue& value) {
    std::vector<std::pair<Var, Var>> items;
    for (const HostValue& key : value->keys())
      items.emplace_back(copy(key), copy(value->lookup(*key)));
    return trace_.dict(items);
  }

  Trace& trace_;
  std::unordered_map<const void*, std::pair<HostValue, Var>> copies_;
};

}  // namespace

void TraceState::guard_same_object(const Source& first, const Source& second) {
  if (is_constant_source(first) || is_constant_source(second)) {
    guard(ValueCheck::Kind::identity, first);
    guard(ValueCheck::Kind::identity, second);
  } else {
    guards.aliases.push_back({true, {first, second}});
  }
}

Var TraceState::build_part(const Source& source) {
  const HostValue value = peek(source);
  return rule_for(options(), value->kind()).build(trace, value, source);
}

Var TraceState::build(const Source& source) {
  const HostValue value = peek(source);
  if (!value) {
    exists(source);
    throw Break(BreakReason::raises, source, "there is no such value");
  }
  const BuildRule rule = rule_for(options(), value->kind());
  // A function that many classes inherit is guarded once. Nothing writes to it, so two that were
  // distinct may be one in a later call.
  const bool is_shared = value->kind() == HostKind::function && !is_constant_source(source) &&
                         source.source_class() != SourceClass::local;
  if (!rule.keeps_identity && !is_shared) return rule.build(trace, value, source);
  if (const auto met = by_identity.find(value->address()); met != by_identity.end()) {
    guard_same_object(met->second->source(), source);
    return met->second;
  }
  const Var variable = rule.build(trace, value, source);
  by_identity.emplace(value->address(), variable);
  if (rule.keeps_identity && !is_constant_source(source))
    (is_tensor(value->kind()) ? distinct_tensors : distinct_objects).push_back(source);
  return variable;
}

Var Trace::sourceless(const HostValue& value) { return Copier(*this).copy(value); }

}  // namespace symshape::frontend
