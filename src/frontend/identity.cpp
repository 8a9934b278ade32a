// Whether two variables are one object.

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {
namespace {

/// Whether the host has one object for each value that is like this one.
bool is_unique(Variable& value) {
  const HostKind kind = value.kind();
  if (kind == HostKind::none || kind == HostKind::boolean) return true;
  if (kind != HostKind::scalar || !value.is_constant()) return false;
  const Value::Kind sort = value.meta().kind();
  return sort == Value::Kind::dtype || sort == Value::Kind::memory_format ||
         sort == Value::Kind::tensor_kind;
}

bool is_known_by_identity(Variable& value) {
  return value.example() && value.kind() > HostKind::dict && value.is_constant();
}

[[noreturn]] void refuse_to_compare(const Variable& value) {
  throw Break(BreakReason::unsupported_use, value.source(),
              "only the host knows whether two equal values are one object");
}

bool is_outside(const Variable& value) {
  return value.source() && !is_constant_source(value.source());
}

bool compare_sources(TraceState& state, const Variable& a, const Variable& b) {
  const bool same = a.example()->address() == b.example()->address();
  state.guards.aliases.push_back({same, {a.source(), b.source()}});
  return same;
}

}  // namespace

bool Trace::is_same(Var first, Var second) {
  if (&TraceState::unbuilt(first) == &TraceState::unbuilt(second)) return true;
  Variable& a = *first;
  Variable& b = *second;
  if (&a == &b) return true;
  for (Variable* value : {&a, &b}) {
    if (value->kind() == HostKind::unknown && !value->example()) refuse_to_compare(*value);
  }
  if (a.kind() != b.kind()) return false;
  if (is_unique(a) || is_unique(b)) return Remembered(a.constant()).matches(*b.constant());
  if (is_known_by_identity(a) && is_known_by_identity(b))
    return a.example()->address() == b.example()->address();
  if (is_tensor(a.kind())) {
    // This throws if one may be the other, as after `contiguous` on strides that are not known.
    a.meta().as_tensor().shares_storage(b.meta().as_tensor());
    return a.meta().as_tensor() == b.meta().as_tensor();
  }
  if (is_outside(a) && is_outside(b)) return compare_sources(*state_, a, b);
  if (is_literal(a.kind())) {
    if (Remembered(a.constant()).matches(*b.constant())) refuse_to_compare(is_outside(a) ? a : b);
    return false;
  }
  if (a.example() && b.example()) {
    guard(a.source(), Check::identity);
    guard(b.source(), Check::identity);
    return a.example()->address() == b.example()->address();
  }
  // One is new, unless the host keeps a single object for each constant tuple.
  if (a.kind() == HostKind::tuple && a.length() == b.length() && a.is_constant() && b.is_constant())
    refuse_to_compare(a);
  return false;
}

}  // namespace symshape::frontend
