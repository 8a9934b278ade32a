#pragma once

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

/// The sizes of a recurrent layer.
struct Recurrence {
  SymInt steps;
  SymInt batch;
  SymInt features;
  SymInt directions;
  SymInt hidden;
  bool batch_first;
  DType dtype;

  Recurrence(OpContext& op, Input x, SymInt hidden, std::string_view direction, bool batch_first);
  /// Requires that the inputs fit, and gives the first `outputs` of `Y`, `Y_h` and `Y_c`.
  Values run(OpContext& op, Input lengths, Input initial_h, Input initial_c, int64_t outputs) const;
};

/// The attributes that every recurrent layer has and no rule reads.
inline constexpr const char* kActivations =
    "str[]? activations=None, float[]? activation_alpha=None, float[]? activation_beta=None, "
    "float? clip=None";

}  // namespace symshape::onnx
