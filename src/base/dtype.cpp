#include <algorithm>
#include <array>
#include <string>
#include <symshape/dtype.hpp>
#include <symshape/error.hpp>

namespace symshape {
namespace {

struct DTypeInfo {
  std::string_view name;
  std::int64_t size;
  DTypeCategory category;
  /// False for the dtypes that PyTorch stores but hardly computes with.
  bool promotes = true;
};

constexpr std::array<DTypeInfo, 27> kDTypes = {{
    {"bool", 1, DTypeCategory::boolean},
    {"uint8", 1, DTypeCategory::integer},
    {"int8", 1, DTypeCategory::integer},
    {"int16", 2, DTypeCategory::integer},
    {"int32", 4, DTypeCategory::integer},
    {"int64", 8, DTypeCategory::integer},
    {"uint16", 2, DTypeCategory::integer, false},
    {"uint32", 4, DTypeCategory::integer, false},
    {"uint64", 8, DTypeCategory::integer, false},
    {"float16", 2, DTypeCategory::floating},
    {"bfloat16", 2, DTypeCategory::floating},
    {"float32", 4, DTypeCategory::floating},
    {"float64", 8, DTypeCategory::floating},
    {"float8_e4m3fn", 1, DTypeCategory::floating, false},
    {"float8_e4m3fnuz", 1, DTypeCategory::floating, false},
    {"float8_e5m2", 1, DTypeCategory::floating, false},
    {"float8_e5m2fnuz", 1, DTypeCategory::floating, false},
    {"float8_e8m0fnu", 1, DTypeCategory::floating, false},
    {"complex32", 4, DTypeCategory::complex},
    {"complex64", 8, DTypeCategory::complex},
    {"complex128", 16, DTypeCategory::complex},
    {"int4", 1, DTypeCategory::integer, false},
    {"uint4", 1, DTypeCategory::integer, false},
    {"int2", 1, DTypeCategory::integer, false},
    {"uint2", 1, DTypeCategory::integer, false},
    {"float4_e2m1fn", 1, DTypeCategory::floating, false},
    {"string", 1, DTypeCategory::boolean, false},
}};

const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<std::size_t>(dtype)]; }

}  // namespace

std::string_view name(DType dtype) { return info(dtype).name; }
std::int64_t item_size(DType dtype) { return info(dtype).size; }
DTypeCategory category(DType dtype) { return info(dtype).category; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (std::size_t i = 0; i < kDTypes.size(); ++i) {
    if (kDTypes[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

DType to_real(DType dtype) {
  if (dtype == DType::complex32) return DType::float16;
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

DType to_complex(DType dtype) {
  if (to_real(dtype) == DType::float16) return DType::complex32;
  return to_real(dtype) == DType::float64 ? DType::complex128 : DType::complex64;
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  const DType low = std::min(a, b);
  const DType high = std::max(a, b);
  const bool wide_unsigned_with_float = is_integer(low) && is_floating(high) && info(high).promotes;
  if (!(info(a).promotes && info(b).promotes) && !wide_unsigned_with_float) {
    throw Error(ErrorKind::invalid_argument,
                std::string(name(a)) + " and " + std::string(name(b)) + " have no common dtype");
  }
  if (low == DType::uint8 && high == DType::int8) return DType::int16;
  if (low == DType::float16 && high == DType::bfloat16) return DType::float32;
  if (is_floating(low) && is_complex(high)) return to_complex(promote(low, to_real(high)));
  return high;
}

}  // namespace symshape
