#pragma once

#include <cstdint>
#include <string_view>

namespace symshape::ops {

/// What autocast does to a call.
enum class CastPolicy : std::uint8_t {
  none,
  lower_precision,
  float32,
  widest,
  float32_result,  ///< Its `dtype` is float32 unless it is given.
  like_first,      ///< It runs in float32, and the result gets the dtype of the first operand.
  like_state,      ///< The result gets the dtype of the recurrent state `hx`.
  only_float16,    ///< `lower_precision`, for a library of which that alone is known.
  unchanged,       ///< Nothing is cast, in its decomposition either.
  unknown,
  refused,
};

CastPolicy cpu_autocast(std::string_view overload);
CastPolicy cuda_autocast(std::string_view overload);

}  // namespace symshape::ops
