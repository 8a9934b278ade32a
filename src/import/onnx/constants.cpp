#include "import/onnx/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <fstream>
#include <symshape/contents.hpp>

#include "import/onnx/message.hpp"

namespace symshape::onnx {
namespace {

/// Floats become sizes only as scalars and scales. A longer list of them is a weight.
constexpr std::int64_t kMaxFloats = 8;

/// How many elements to read; 0 if they cannot matter.
std::int64_t wanted_elements(DType dtype, const Ints& dims) {
  using enum DType;
  const bool is_float = dtype == float32 || dtype == float64;
  if (!is_float && dtype != int64 && dtype != int32 && dtype != boolean) return 0;
  const std::int64_t most = is_float ? kMaxFloats : kMaxContents;
  std::int64_t count = 1;
  for (const std::int64_t size : dims) count = std::min(count * std::min(size, most + 1), most + 1);
  return count <= most ? count : 0;
}

Formula formula_of(double value) {
  if (!std::isfinite(value)) return Formula::unknown();
  return fmt::format("{:#}", value);
}

Formulas from_raw(std::string_view raw, DType dtype) {
  const auto width = static_cast<std::size_t>(item_size(dtype));
  Formulas elements;
  for (; raw.size() >= width; raw.remove_prefix(width)) {
    std::uint64_t bits = 0;
    for (std::size_t byte = width; byte-- > 0;)
      bits = bits << 8 | static_cast<unsigned char>(raw[byte]);
    if (dtype == DType::float64) {
      elements.push_back(formula_of(std::bit_cast<double>(bits)));
    } else if (dtype == DType::float32) {
      elements.push_back(formula_of(std::bit_cast<float>(static_cast<std::uint32_t>(bits))));
    } else {
      elements.emplace_back(dtype == DType::int32 ? static_cast<std::int32_t>(bits)
                                                  : static_cast<std::int64_t>(bits));
    }
  }
  return elements;
}

struct ExternalData {
  std::string_view location;
  std::int64_t offset = 0;

  void add(std::string_view entry) {
    std::string_view key;
    std::string_view value;
    for (Message message(entry); message.next();) {
      if (message.number() == field::entry::key)
        key = message.bytes();
      else if (message.number() == field::entry::value)
        value = message.bytes();
    }
    if (key == "location") location = value;
    if (key == "offset" &&
        std::from_chars(value.data(), value.data() + value.size(), offset).ec != std::errc()) {
      offset = -1;
    }
  }

  /// Empty if the file is missing or too short, or if it or a link leads out of `folder`.
  std::string read(const std::filesystem::path& folder, std::int64_t size) const {
    const std::filesystem::path relative(location);
    if (folder.empty() || offset < 0 || relative.has_root_path() ||
        std::find(relative.begin(), relative.end(), "..") != relative.end()) {
      return {};
    }
    std::error_code failure;
    const std::filesystem::path path = canonical(folder / relative, failure);
    const bool is_inside =
        std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
    if (failure || !is_inside || !is_regular_file(path, failure)) return {};
    std::string bytes(size, '\0');
    std::ifstream file(path, std::ios::binary);
    return file.seekg(offset).read(bytes.data(), size) ? bytes : std::string();
  }
};

Formulas elements_of(std::string_view bytes, DType dtype, std::int64_t count,
                     const std::filesystem::path& folder) {
  namespace is = field::tensor;
  Formulas elements;
  ExternalData external;
  const auto add_float = [&](double value) { elements.push_back(formula_of(value)); };
  for (Message message(bytes); message.next() && std::ssize(elements) <= count;) {
    const field::Number number = message.number();
    if (number == is::raw_data) {
      elements = from_raw(message.bytes(), dtype);
    } else if (number == is::external_data) {
      external.add(message.bytes());
    } else if (number == is::float_data && dtype == DType::float32) {
      message.floats(add_float);
    } else if (number == is::double_data && dtype == DType::float64) {
      message.doubles(add_float);
    } else if (!is_floating(dtype) &&
               number == (dtype == DType::int64 ? is::int64_data : is::int32_data)) {
      message.integers([&](std::int64_t value) {
        elements.emplace_back(dtype == DType::int64 ? value : static_cast<std::int32_t>(value));
      });
    }
  }
  if (!external.location.empty())
    elements = from_raw(external.read(folder, count * item_size(dtype)), dtype);
  return std::ssize(elements) == count ? elements : Formulas();
}

}  // namespace

ValueType type_of_tensor(const TensorProto& tensor, const std::filesystem::path& folder) {
  const std::optional<DType> dtype = dtype_of(tensor.data_type);
  if (!dtype) refuse_file("the tensor `" + std::string(tensor.name) + "` has no data type");
  ValueType type{.dtype = *dtype,
                 .sizes = Formulas(tensor.dims.begin(), tensor.dims.end()),
                 .kind = TensorKind::sizes_only};
  if (const std::int64_t count = wanted_elements(*dtype, tensor.dims); count > 0) {
    type.contents = decoding([&] { return elements_of(tensor.bytes, *dtype, count, folder); });
  }
  return type;
}

ValueType type_of_plain(const Value& plain, DType dtype) {
  const Values items = flatten(plain);
  ValueType type{.dtype = dtype, .kind = TensorKind::sizes_only};
  if (plain.is_list()) type.sizes.emplace_back(items.size());
  if (wanted_elements(dtype, {std::ssize(items)}) == 0) return type;
  for (const Value& item : items) {
    type.contents.push_back(is_floating(dtype) ? formula_of(*item.as_float().concrete())
                                               : *item.as_int().concrete());
  }
  return type;
}

}  // namespace symshape::onnx
