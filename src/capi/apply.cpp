#include <symshape/arithmetic.hpp>

#include "capi/handles.hpp"

using namespace symshape;
using namespace symshape::capi;

symshape_status symshape_apply(symshape_env* env, const char* spelling,
                               symshape_value* const* operands, size_t count,
                               symshape_value** value) {
  return give_value(env, value, [&] { return apply(text_of(spelling), values_in(*env, operands, count)); });
}
