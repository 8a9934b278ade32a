#pragma once

#include <symshape/context.hpp>

#include "io/json.hpp"

namespace symshape::cli {

/// The operator call that a record of `symshape op` describes.
struct CallRecord {
  const Operator* op = nullptr;
  Values positional;
  std::vector<NamedValue> named;
  /// The tensors, as they appear in `args` and then `kwargs`.
  Tensors inputs;

  /// Runs the call with `tensors` in the places of `inputs`, and gives its flat results.
  Values run(Context& context, const Values& tensors) const;
};

/// One argument, in any of the forms that a record may give.
Value read_argument(ShapeEnv& env, io::Json argument);
CallRecord read_call(ShapeEnv& env, const Registry& registry, io::Json record);

}  // namespace symshape::cli
