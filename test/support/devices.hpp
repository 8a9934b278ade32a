#pragma once

#include <string>

#include "support/ops.hpp"

namespace symshape::test {

inline constexpr Device kCuda{DeviceType::cuda, 0};

inline Tensor on(Device device, const Dims& sizes, DType dtype = DType::float32,
                 MemoryFormat format = MemoryFormat::contiguous) {
  return {dense_layout(sizes, format), dtype, device};
}

inline Tensor cuda(const Dims& sizes, DType dtype = DType::float32) {
  return on(kCuda, sizes, dtype);
}

inline Tensor cuda_channels_last(const Dims& sizes, DType dtype = DType::float32) {
  return on(kCuda, sizes, dtype, MemoryFormat::channels_last);
}

/// `layout_of`, with `likely` before strides that are not promised.
inline std::string promise_of(const Tensor& tensor) {
  return (tensor.layout().promised ? "" : "likely ") + layout_of(tensor);
}

/// `float32[2, 3] int64[] None`.
inline std::string types_of(const Value& results) {
  std::string text;
  for (const Value& result : flatten(results)) text += (text.empty() ? "" : " ") + result.str();
  return text;
}

}  // namespace symshape::test
