#include "capi/handles.hpp"

namespace symshape::capi {

const Value& value_in(const symshape_env& env, const symshape_value* handle) {
  if (need(handle).env.get() != &env) {
    throw Error(ErrorKind::misuse,
                "the value " + handle->value.str() + " is of another environment");
  }
  return handle->value;
}

Values values_in(const symshape_env& env, symshape_value* const* handles, std::size_t count) {
  Values values;
  for (const symshape_value* handle : items_of(handles, count)) {
    values.push_back(value_in(env, handle));
  }
  return values;
}

symshape_value* new_value(symshape_env& env, Value value) {
  return new symshape_value{env.shared_from_this(), std::move(value)};
}

SymValue expression_of(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return value.as_bool();
  if (value.kind() == Value::Kind::floating) return value.as_float();
  return value.as_int();
}

SymInt integer_of(const Value& value) {
  if (value.kind() == Value::Kind::integer) return value.as_int();
  throw Error(ErrorKind::invalid_argument, value.str() + " is no integer");
}

std::vector<SymValue> expressions_in(const symshape_env& env, symshape_value* const* handles,
                                     std::size_t count) {
  std::vector<SymValue> expressions;
  for (const symshape_value* handle : items_of(handles, count)) {
    expressions.push_back(expression_of(value_in(env, handle)));
  }
  return expressions;
}

Value value_of(const SymValue& expression) {
  return std::visit([](auto held) { return Value(held); }, expression);
}

Value list_of(const std::vector<SymValue>& expressions) {
  Values items;
  items.reserve(expressions.size());
  for (const SymValue& expression : expressions) items.push_back(value_of(expression));
  return items;
}

Value call_back(symshape_env& env, symshape_callback callback, void* data, Values inputs) {
  const symshape_value list{env.shared_from_this(), std::move(inputs)};
  symshape_value* output = nullptr;
  const ScopeStack::Callback running(env.scopes);
  symshape_fail(SYMSHAPE_OK, "a callback failed");
  throw_status(callback(&env, &list, &output, data));
  if (output == &list) return list.value;
  const std::unique_ptr<symshape_value> owned(output);
  return value_in(env, output);
}

}  // namespace symshape::capi
