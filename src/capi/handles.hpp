#pragma once

#include <memory>
#include <optional>
#include <symshape/context.hpp>
#include <vector>

#include "capi/scope_stack.hpp"
#include "capi/status.hpp"

// Each handle keeps its environment alive, so the caller may free them in any order.

struct symshape_env : std::enable_shared_from_this<symshape_env> {
  explicit symshape_env(std::unique_ptr<symshape::ShapeEnv> made)
      : shapes(std::move(made)), context(*shapes) {}

  std::unique_ptr<symshape::ShapeEnv> shapes;
  symshape::Context context;
  symshape::capi::ScopeStack scopes;
  /// The caller's own reference, which `symshape_env_free` drops.
  std::shared_ptr<symshape_env> held;
};

struct symshape_value {
  std::shared_ptr<symshape_env> env;
  symshape::Value value;
};

struct symshape_guards {
  std::vector<symshape::Guard> list;
  std::shared_ptr<symshape_env> env;
};

namespace symshape::capi {

/// The content of a handle that must belong to `env`.
const Value& value_in(const symshape_env& env, const symshape_value* handle);
Values values_in(const symshape_env& env, symshape_value* const* handles, std::size_t count);
symshape_value* new_value(symshape_env& env, Value value);

/// Throws `invalid_argument` unless it is a number or a condition.
SymValue expression_of(const Value& value);
/// Unlike `as_int` it refuses a condition, whose conversion may record that it has a value.
SymInt integer_of(const Value& value);
std::vector<SymValue> expressions_in(const symshape_env& env, symshape_value* const* handles,
                                     std::size_t count);
Value value_of(const SymValue& expression);
Value list_of(const std::vector<SymValue>& expressions);

template <class T>
std::optional<T> maybe(const T* pointer) {
  return pointer != nullptr ? std::optional(*pointer) : std::nullopt;
}

inline Source source_of(const char* text) {
  return text != nullptr ? Source::parse(text) : Source();
}

/// Runs a host's callback on `inputs`.
Value call_back(symshape_env& env, symshape_callback callback, void* data, Values inputs);

/// The whole of an entry point that gives the caller what `make` returns.
template <class Out, class Make>
symshape_status give(Out* out, Make make) noexcept {
  return guarded([&] {
    Out& place = need(out);
    place = make();
  });
}

/// The same for a value of `env`. A callback may free the caller's reference meanwhile.
template <class Make>
symshape_status give_value(symshape_env* env, symshape_value** out, Make make) noexcept {
  return give(out, [&] {
    const std::shared_ptr<symshape_env> alive = need(env).shared_from_this();
    return new_value(*alive, make());
  });
}

/// The environment of a handle, or null for a null one.
template <class Handle>
symshape_env* env_of(const Handle* handle) {
  return handle != nullptr ? handle->env.get() : nullptr;
}

template <class List>
const auto& item_at(const List& list, std::size_t index) {
  if (index >= list.size()) {
    throw Error(ErrorKind::invalid_argument, "a list of " + std::to_string(list.size()) +
                                                 " has no item " + std::to_string(index));
  }
  return list[index];
}

/// What `parse` makes of `name`, which must be the name of a `what`.
template <class Parse>
auto parse_name(Parse parse, const char* name, const char* what) {
  const auto parsed = parse(text_of(name));
  if (!parsed) throw Error(ErrorKind::invalid_argument, std::string(name) + " is no " + what);
  return *parsed;
}

}  // namespace symshape::capi
