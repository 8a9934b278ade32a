#include "import/torch/schema.hpp"

#include <array>
#include <limits>
#include <string>
#include <symshape/error.hpp>

namespace symshape::torch_export {
namespace {

[[noreturn]] void unknown(std::string_view what, std::string_view text) {
  throw NotModelled("the " + std::string(what) + " `" + std::string(text) + "`");
}

template <class T, std::size_t N>
std::optional<T> look_up(const std::array<T, N>& table, std::int64_t first, std::int64_t code) {
  if (code < first || code - first >= static_cast<std::int64_t>(N)) return std::nullopt;
  return table[static_cast<std::size_t>(code - first)];
}

MemoryFormat decode_memory_format(io::Json code) {
  using enum MemoryFormat;
  static constexpr std::array kFormats = {contiguous, channels_last, channels_last_3d, preserve};
  if (const auto format = look_up(kFormats, 1, code.as_int())) return *format;
  unknown("memory format", code.raw());
}

/// A number, a boolean or a string, or lists of them to any depth.
Value decode_plain(io::Json value, bool floats) {
  if (value.is_array()) {
    Values items;
    items.reserve(value.items().size());
    for (const io::Json item : value.items()) items.push_back(decode_plain(item, floats));
    return items;
  }
  if (floats) return value.as_double();
  if (value.is_bool()) return value.as_bool();
  if (value.is_string()) return value.as_string();
  if (value.is_big_int()) unknown("integer past 64 bits", value.raw());
  return value.as_int();
}

}  // namespace

io::Json alternative(io::Json value) {
  const io::Json::Children members = value.members();
  if (members.size() != 1) value.fail("must have just one key, such as `as_int`");
  return *members.begin();
}

DType decode_dtype(io::Json code) {
  using enum DType;
  static constexpr std::array kFrom1 = {uint8,      int8,    int16,   int32,     int64,
                                        float16,    float32, float64, complex32, complex64,
                                        complex128, boolean, bfloat16};
  static constexpr std::array kFrom28 = {uint16,          float8_e4m3fn,   float8_e5m2,
                                         float8_e4m3fnuz, float8_e5m2fnuz, float8_e8m0fnu,
                                         uint32,          uint64};
  if (const auto dtype = look_up(kFrom1, 1, code.as_int())) return *dtype;
  if (const auto dtype = look_up(kFrom28, 28, code.as_int())) return *dtype;
  unknown("dtype", code.raw());
}

TensorKind decode_tensor_kind(io::Json code) {
  using enum TensorKind;
  static constexpr std::array kKinds = {sparse_coo, sparse_csr, sparse_csc, sparse_bsr,
                                        sparse_bsc, mkldnn,     strided};
  if (const auto kind = look_up(kKinds, 1, code.as_int())) return *kind;
  unknown("layout", code.raw());
}

Device decode_device(io::Json device) {
  const std::string_view type = device.at("type").as_string();
  Device result =
      type == "cpu" ? Device{} : parse_device(type).value_or(Device{.type = DeviceType::other});
  if (const io::Json index = device.find("index")) {
    if (index.as_int() < -1 || index.as_int() > std::numeric_limits<std::int16_t>::max()) {
      index.fail("is no index of a device");
    }
    result.index = static_cast<std::int16_t>(index.as_int());
  }
  return result;
}

Value decode_constant(io::Json alternative) {
  const std::string_view key = alternative.key();
  if (key == "as_int" || key == "as_ints" || key == "as_bool" || key == "as_bools" ||
      key == "as_string" || key == "as_strings" || key == "as_int_lists") {
    return decode_plain(alternative, false);
  }
  if (key == "as_float" || key == "as_floats" || key == "as_float_lists") {
    return decode_plain(alternative, true);
  }
  if (key == "as_none") return {};
  if (key == "as_scalar_type") return decode_dtype(alternative);
  if (key == "as_device") return decode_device(alternative);
  if (key == "as_layout") return decode_tensor_kind(alternative);
  if (key == "as_memory_format") return decode_memory_format(alternative);
  if (key == "as_complex") {
    return Complex{alternative.at("real").as_double(), alternative.at("imag").as_double()};
  }
  unknown("kind of argument", key);
}

}  // namespace symshape::torch_export
