#pragma once

#include <string>
#include <symshape/inspect.hpp>
#include <symshape/value.hpp>

namespace symshape::test {

/// How the `symbolic` values, read at `point`, differ from the `concrete` ones: in sizes, strides,
/// dtypes, flags or in which of them alias. Empty if they agree. Unbacked numbers are passed over.
std::string disagreement(ShapeEnv& env, const Values& symbolic, const Assignment& point,
                         const Values& concrete);

/// What no real tensor among `concrete` could have, such as a negative size. Empty if nothing.
std::string impossibility(const Values& concrete);

/// `value`, with strides and offsets.
std::string with_layouts(const Value& value);

}  // namespace symshape::test
