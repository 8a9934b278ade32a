#include <algorithm>
#include <symshape/arithmetic.hpp>
#include <symshape/inspect.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

namespace {

static_assert(SYMSHAPE_TENSOR == static_cast<int>(Value::Kind::tensor));
static_assert(SYMSHAPE_LIST == static_cast<int>(Value::Kind::list));

constexpr int kMaxListDepth = 32;

int depth_of(const Value& value) {
  if (!value.is_list()) return 0;
  int deepest = 0;
  for (const Value& item : value.as_list()) deepest = std::max(deepest, depth_of(item));
  return deepest + 1;
}

}  // namespace

symshape_status symshape_symbol(symshape_env* env, const char* name, const int64_t* min,
                                const int64_t* max, const int64_t* hint, const char* source,
                                symshape_value** value) {
  return give_value(env, value, [&] {
    return env->shapes->symbol(name != nullptr ? name : "",
                               {maybe(min), maybe(max), maybe(hint), source_of(source)});
  });
}

symshape_status symshape_input(symshape_env* env, const char* name, const int64_t* min,
                               const int64_t* max, const int64_t* hint, const char* source,
                               symshape_value** value) {
  return give_value(env, value, [&] {
    return env->shapes->input(name != nullptr ? name : "",
                              {maybe(min), maybe(max), maybe(hint), source_of(source)});
  });
}

symshape_status symshape_float_symbol(symshape_env* env, const char* name, const double* min,
                                      const double* max, const double* hint, const char* source,
                                      symshape_value** value) {
  return give_value(env, value, [&] {
    return env->shapes->float_symbol(name != nullptr ? name : "",
                                     {maybe(min), maybe(max), maybe(hint), source_of(source)});
  });
}

symshape_status symshape_parse(symshape_env* env, const char* text, symshape_value** value) {
  return give_value(env, value, [&] { return value_of(parse(*env->shapes, text_of(text))); });
}

symshape_status symshape_none(symshape_env* env, symshape_value** value) {
  return give_value(env, value, [] { return Value(); });
}

symshape_status symshape_bool(symshape_env* env, bool content, symshape_value** value) {
  return give_value(env, value, [&] { return content; });
}

symshape_status symshape_int(symshape_env* env, int64_t content, symshape_value** value) {
  return give_value(env, value, [&] { return content; });
}

symshape_status symshape_float(symshape_env* env, double content, symshape_value** value) {
  return give_value(env, value, [&] { return content; });
}

symshape_status symshape_complex(symshape_env* env, double real, double imag,
                                 symshape_value** value) {
  return give_value(env, value, [&] { return Complex{real, imag}; });
}

symshape_status symshape_named(symshape_env* env, symshape_kind kind, const char* name,
                               symshape_value** value) {
  return give_value(env, value, [&]() -> Value {
    switch (kind) {
      case SYMSHAPE_STRING:
        return text_of(name);
      case SYMSHAPE_DTYPE:
        return parse_name(parse_dtype, name, "dtype");
      case SYMSHAPE_DEVICE:
        return parse_name(parse_device, name, "device");
      case SYMSHAPE_MEMORY_FORMAT:
        return parse_name(parse_memory_format, name, "memory format");
      case SYMSHAPE_LAYOUT:
        return parse_name(parse_tensor_kind, name, "layout");
      default:
        throw Error(ErrorKind::invalid_argument, "values of this kind have no names");
    }
  });
}

symshape_status symshape_list(symshape_env* env, symshape_value* const* items, size_t count,
                              symshape_value** value) {
  return give_value(env, value, [&] {
    Value list = values_in(*env, items, count);
    if (depth_of(list) > kMaxListDepth) {
      throw Error(ErrorKind::limit,
                  "lists nest at most " + std::to_string(kMaxListDepth) + " deep");
    }
    return list;
  });
}

symshape_status symshape_value_copy(const symshape_value* value, symshape_value** copy) {
  return give(copy, [&] { return new symshape_value(need(value)); });
}

symshape_status symshape_carry(symshape_env* env, const symshape_value* foreign,
                               symshape_value** value) {
  return give_value(env, value, [&] {
    return std::visit([&](auto held) { return Value(env->shapes->carry(held)); },
                      expression_of(need(foreign).value));
  });
}

void symshape_value_free(symshape_value* value) { delete value; }

symshape_status symshape_compute(symshape_env* env, const char* operation,
                                 symshape_value* const* operands, size_t count,
                                 symshape_value** value) {
  return give_value(env, value, [&] {
    return compute(*env->shapes, parse_name(parse_arithmetic, operation, "operation"),
                   values_in(*env, operands, count));
  });
}

symshape_status symshape_value_kind(const symshape_value* value, symshape_kind* kind) {
  return give(kind, [&] { return static_cast<symshape_kind>(need(value).value.kind()); });
}

symshape_status symshape_value_text(const symshape_value* value, char** text) {
  return give(text, [&] { return new_text(need(value).value.str()); });
}

symshape_status symshape_list_size(const symshape_value* list, size_t* count) {
  return give(count, [&] { return need(list).value.as_list().size(); });
}

symshape_status symshape_list_item(const symshape_value* list, size_t index,
                                   symshape_value** item) {
  return give_value(env_of(list), item, [&] { return item_at(list->value.as_list(), index); });
}

symshape_status symshape_evaluate(const symshape_value* value, const char* const* names,
                                  const int64_t* numbers, size_t count, int64_t* result) {
  return give(result, [&]() -> int64_t {
    Assignment at;
    for (size_t i = 0; i < count; ++i) {
      at.push_back({&need(items_of(names, count)[i]), items_of(numbers, count)[i]});
    }
    const Value& content = need(value).value;
    if (content.kind() == Value::Kind::boolean) return accepts(content.as_bool(), at) ? 1 : 0;
    if (const auto number = evaluate(content.as_int(), at)) return *number;
    throw Error(ErrorKind::arithmetic, content.str() + " has no value at " + str(at));
  });
}
