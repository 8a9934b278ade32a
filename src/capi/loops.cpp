#include <symshape/loops.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

struct symshape_nest {
  std::shared_ptr<symshape_env> env;
  LoopNest loops;
};

namespace {

SymInt integer_in(const symshape_nest* nest, const symshape_value* handle) {
  return integer_of(value_in(*need(nest).env, handle));
}

std::optional<SymInt> end_in(const symshape_nest* nest, const symshape_value* handle) {
  return handle != nullptr ? std::optional(integer_in(nest, handle)) : std::nullopt;
}

std::unique_ptr<symshape_value> value_or_null(const symshape_nest* nest,
                                              const std::optional<SymInt>& value) {
  return std::unique_ptr<symshape_value>(value ? new_value(*nest->env, *value) : nullptr);
}

}  // namespace

symshape_status symshape_nest_new(symshape_env* env, symshape_nest** nest) {
  return give(nest, [&] {
    return new symshape_nest{need(env).shared_from_this(), LoopNest(*env->shapes)};
  });
}

symshape_status symshape_nest_copy(const symshape_nest* nest, symshape_nest** copy) {
  return give(copy, [&] { return new symshape_nest(need(nest)); });
}

symshape_status symshape_nest_loop(symshape_nest* nest, const char* name,
                                   const symshape_value* begin, const symshape_value* end,
                                   symshape_value** variable) {
  return give_value(env_of(nest), variable, [&] {
    return nest->loops.loop(name != nullptr ? name : "", end_in(nest, begin), end_in(nest, end));
  });
}

symshape_status symshape_nest_assume(symshape_nest* nest, const symshape_value* condition) {
  return guarded([&] { need(nest).loops.assume(value_in(*nest->env, condition).as_bool()); });
}

symshape_status symshape_nest_parse(const symshape_nest* nest, const char* text,
                                    symshape_value** index) {
  return give_value(env_of(nest), index, [&] { return nest->loops.parse_int(text_of(text)); });
}

symshape_status symshape_nest_known(const symshape_nest* nest, const symshape_value* condition,
                                    symshape_truth* truth) {
  return give(truth, [&] {
    return static_cast<symshape_truth>(
        need(nest).loops.known(value_in(*nest->env, condition).as_bool()));
  });
}

symshape_status symshape_nest_simplify(const symshape_nest* nest, const symshape_value* index,
                                       symshape_value** result) {
  return give_value(env_of(nest), result,
                    [&] { return nest->loops.simplify(integer_in(nest, index)); });
}

symshape_status symshape_nest_bounds(const symshape_nest* nest, const symshape_value* index,
                                     symshape_value* const* over, size_t count,
                                     symshape_value** min, symshape_value** max) {
  return give(min, [&] {
    symshape_value*& upper = need(max);
    const SymInt subject = integer_in(nest, index);
    std::vector<SymInt> variables;
    for (const symshape_value* one : items_of(over, count)) {
      variables.push_back(integer_in(nest, one));
    }
    const IndexBounds found =
        over != nullptr ? nest->loops.bounds(subject, variables) : nest->loops.bounds(subject);
    std::unique_ptr<symshape_value> lower = value_or_null(nest, found.min);
    upper = value_or_null(nest, found.max).release();
    return lower.release();
  });
}

symshape_status symshape_nest_stride(const symshape_nest* nest, const symshape_value* index,
                                     const symshape_value* variable, symshape_value** stride) {
  return give(stride, [&] {
    const std::optional<SymInt> step =
        need(nest).loops.stride(integer_in(nest, index), integer_in(nest, variable));
    return value_or_null(nest, step).release();
  });
}

symshape_status symshape_nest_fits(const symshape_nest* nest, const symshape_value* index, int bits,
                                   symshape_value** condition) {
  return give_value(env_of(nest), condition,
                    [&] { return nest->loops.fits(integer_in(nest, index), bits); });
}

void symshape_nest_free(symshape_nest* nest) { delete nest; }
