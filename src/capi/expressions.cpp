#include <array>
#include <symshape/build.hpp>
#include <symshape/inspect.hpp>
#include <symshape/named_parts.hpp>
#include <symshape/walk.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_walk {
  std::shared_ptr<symshape_env> env;
  Walk walk;
};

namespace {

static_assert(SYMSHAPE_OP_SELECT == static_cast<int>(SymKind::select));
static_assert(SYMSHAPE_OP_LOGICAL_OR == static_cast<int>(SymKind::logical_or));
static_assert(SYMSHAPE_OP_LOG2 == static_cast<int>(SymKind::log2));

// From `SYMSHAPE_OP_GT` on.
constexpr std::array kBuiltOnly = {"gt", "ge", "ceildiv", "truncdiv", "truncmod", "shift_left"};
static_assert(SYMSHAPE_OP_GT + kBuiltOnly.size() == SYMSHAPE_OP_SHIFT_LEFT + 1);

bool is_kind(symshape_op op) { return static_cast<unsigned>(op) <= SYMSHAPE_OP_LOG2; }

SymValue expression_at(const symshape_value* handle) { return expression_of(need(handle).value); }

template <class Number, class Read>
symshape_status give_constant(bool* is_constant, Number* content, Read read) {
  return give(is_constant, [&] {
    Number& place = need(content);
    const std::optional<Number> constant = read();
    if (constant) place = *constant;
    return constant.has_value();
  });
}

}  // namespace

const char* symshape_op_name(symshape_op op) {
  if (is_kind(op)) return name(static_cast<SymKind>(op)).data();
  const unsigned place = static_cast<unsigned>(op) - SYMSHAPE_OP_GT;
  return place < kBuiltOnly.size() ? kBuiltOnly[place] : nullptr;
}

symshape_status symshape_build(symshape_env* env, symshape_op op, symshape_value* const* operands,
                               size_t count, symshape_value** value) {
  return give_value(env, value, [&] {
    const std::vector<SymValue> given = expressions_in(*env, operands, count);
    if (is_kind(op)) return value_of(build(*env->shapes, static_cast<SymKind>(op), given));
    if (const char* operation = symshape_op_name(op)) {
      return value_of(build(*env->shapes, operation, given));
    }
    throw Error(ErrorKind::invalid_argument, std::to_string(op) + " is no operation");
  });
}

symshape_status symshape_value_op(const symshape_value* value, symshape_op* op) {
  return give(op, [&] {
    return std::visit([](auto held) { return static_cast<symshape_op>(held.kind()); },
                      expression_at(value));
  });
}

symshape_status symshape_value_operands(const symshape_value* value, symshape_value** list) {
  return give_value(env_of(value), list, [&] {
    return std::visit([](auto held) { return list_of(held.operands()); }, expression_at(value));
  });
}

symshape_status symshape_value_symbols(const symshape_value* value, symshape_value** list) {
  return give_value(env_of(value), list, [&] { return list_of(symbols_in(expression_at(value))); });
}

symshape_status symshape_value_int(const symshape_value* value, bool* is_constant,
                                   int64_t* content) {
  return give_constant(is_constant, content, [&]() -> std::optional<int64_t> {
    const Value& held = need(value).value;
    if (held.kind() != Value::Kind::boolean) return held.as_int().concrete();
    if (!held.as_bool().is_concrete()) return std::nullopt;
    return held.as_bool().is(true) ? 1 : 0;
  });
}

symshape_status symshape_value_float(const symshape_value* value, bool* is_constant,
                                     double* content) {
  return give_constant(is_constant, content, [&] {
    const Value& held = need(value).value;
    // Converting a symbolic integer could record that it does not overflow.
    if (held.kind() == Value::Kind::floating) return held.as_float().concrete();
    throw Error(ErrorKind::invalid_argument, held.str() + " is no float");
  });
}

symshape_status symshape_values_identical(const symshape_value* a, const symshape_value* b,
                                          bool* answer) {
  return give(answer, [&] { return identical(expression_at(a), expression_at(b)); });
}

symshape_status symshape_value_hash(const symshape_value* value, size_t* hash) {
  return give(hash, [&] { return std::hash<SymValue>()(expression_at(value)); });
}

symshape_status symshape_substitute(const symshape_value* value, symshape_value* const* symbols,
                                    symshape_value* const* replacements, size_t count,
                                    symshape_value** result) {
  return give_value(env_of(value), result, [&] {
    const std::vector<SymValue> from = expressions_in(*value->env, symbols, count);
    const std::vector<SymValue> to = expressions_in(*value->env, replacements, count);
    std::vector<std::pair<SymValue, SymValue>> pairs;
    pairs.reserve(count);
    for (size_t i = 0; i < count; ++i) pairs.emplace_back(from[i], to[i]);
    return value_of(replace_symbols(expression_at(value), pairs));
  });
}

symshape_status symshape_text_with_parts(symshape_env* env, symshape_value* const* values,
                                         size_t count, size_t longest, char** text) {
  return give(text, [&] {
    const std::vector<SymValue> given = expressions_in(need(env), values, count);
    return new_text(str_with_parts(*env->shapes, given, {.longest = longest}));
  });
}

symshape_status symshape_parse_all(symshape_env* env, const char* text, symshape_value** list) {
  return give_value(env, list, [&] { return list_of(parse_all(*env->shapes, text_of(text))); });
}

symshape_status symshape_walk_new(symshape_env* env, symshape_value* const* roots, size_t count,
                                  symshape_walk** walk) {
  return give(walk, [&] {
    const std::vector<SymValue> given = expressions_in(need(env), roots, count);
    return new symshape_walk{env->shared_from_this(), symshape::walk(given)};
  });
}

symshape_status symshape_walk_size(const symshape_walk* walk, size_t* count) {
  return give(count, [&] { return need(walk).walk.parts.size(); });
}

symshape_status symshape_walk_part(const symshape_walk* walk, size_t place, symshape_op* op,
                                   const size_t** operands, size_t* count) {
  return give(op, [&] {
    const Part& part = item_at(need(walk).walk.parts, place);
    size_t& operand_count = need(count);
    need(operands) = part.operands.data();
    operand_count = part.operands.size();
    return static_cast<symshape_op>(part.kind);
  });
}

symshape_status symshape_walk_value(const symshape_walk* walk, size_t place,
                                    symshape_value** value) {
  return give_value(env_of(walk), value,
                    [&] { return value_of(item_at(walk->walk.parts, place).value); });
}

symshape_status symshape_walk_root(const symshape_walk* walk, size_t root, size_t* place) {
  return give(place, [&] { return item_at(need(walk).walk.roots, root); });
}

void symshape_walk_free(symshape_walk* walk) { delete walk; }
