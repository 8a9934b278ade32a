#pragma once

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

/// The attributes of a kernel that slides. As a rule's last parameter it takes all of `kSliding`.
struct Sliding {
  std::string_view auto_pad;
  std::span<const Value> kernel_shape;
  std::span<const Value> strides;
  std::span<const Value> pads;
  std::span<const Value> dilations;
};

inline constexpr const char* kSliding =
    "str auto_pad='NOTSET', int[] kernel_shape=[], int[] strides=[], int[] pads=[], "
    "int[] dilations=[]";

Sliding unbox(OpContext& op, const Value& first, detail::As<Sliding>);

/// The sizes of these results, with the channels first as in `input`.
Dims convolved_sizes(OpContext& op, Dims input, Input weight, Input bias, SymInt groups,
                     const Sliding& sliding);
Dims pooled_sizes(OpContext& op, Dims input, bool ceil_mode, const Sliding& sliding);
Dims globally_pooled_sizes(OpContext& op, Dims input);

/// The sizes of `input` with the channels first, if it has them last; and back.
Dims channels_first(OpContext& op, Input input, bool has_them_last);
Dims channels_restored(Dims sizes, bool has_them_last);

}  // namespace symshape::onnx
