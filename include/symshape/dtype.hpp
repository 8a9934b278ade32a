#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <symshape/export.hpp>

namespace symshape {

enum class DType : std::uint8_t {
  boolean,
  uint8,
  int8,
  int16,
  int32,
  int64,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  float8_e4m3fn,
  float8_e4m3fnuz,
  float8_e5m2,
  float8_e5m2fnuz,
  float8_e8m0fnu,
  complex32,
  complex64,
  complex128,
  int4,  ///< This and the next four have an `item_size` of 1, as if they were not packed.
  uint4,
  int2,
  uint2,
  float4_e2m1fn,
  string,  ///< ONNX's text. It is no number, and counts as the lowest category.
};

/// The dtype of a floating result that no operand decides.
inline constexpr DType kDefaultFloat = DType::float32;

/// In order of promotion.
enum class DTypeCategory : std::uint8_t { boolean, integer, floating, complex };

/// PyTorch's name: `bool`, `float32`.
SYMSHAPE_API std::string_view name(DType dtype);
SYMSHAPE_API std::optional<DType> parse_dtype(std::string_view name);
/// In bytes.
SYMSHAPE_API std::int64_t item_size(DType dtype);
SYMSHAPE_API DTypeCategory category(DType dtype);

inline bool is_integer(DType dtype) { return category(dtype) == DTypeCategory::integer; }
inline bool is_floating(DType dtype) { return category(dtype) == DTypeCategory::floating; }
inline bool is_complex(DType dtype) { return category(dtype) == DTypeCategory::complex; }
/// Floating or complex: the dtypes that can have a gradient.
inline bool is_inexact(DType dtype) { return category(dtype) >= DTypeCategory::floating; }
/// Whether a result of dtype `from` may be written into a tensor of dtype `to`.
inline bool can_cast(DType from, DType to) { return category(from) <= category(to); }

/// The dtype of a complex number's parts; any other dtype is its own.
SYMSHAPE_API DType to_real(DType dtype);
/// The complex dtype whose parts hold `dtype`; `complex64` for integers and booleans.
SYMSHAPE_API DType to_complex(DType dtype);
/// The smallest dtype that holds both. Throws `invalid_argument` where PyTorch has none.
SYMSHAPE_API DType promote(DType a, DType b);

}  // namespace symshape
