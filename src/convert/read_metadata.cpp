#include "convert/read_metadata.hpp"

#include <algorithm>
#include <charconv>
#include <symshape/error.hpp>

#include "convert/torch_names.hpp"

namespace symshape::detail {
namespace {

[[noreturn]] void refuse_entry(const std::string& what) {
  throw Error(ErrorKind::unsupported, what + " is not modelled");
}

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

template <class Int>
std::optional<Int> whole_number(std::string_view text) {
  Int number = 0;
  const char* end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, number);
  return read.ec == std::errc() && read.ptr == end ? std::optional(number) : std::nullopt;
}

bool flag(io::Json entry, std::string_view key) {
  const io::Json value = entry.find(key);
  return value && value.as_bool();
}

/// PyTorch writes some integers in quotes.
std::int64_t integer(io::Json value) {
  if (!value) return 0;
  if (!value.is_string()) return value.as_int();
  const auto number = whole_number<std::int64_t>(value.as_string());
  if (!number) value.expected("an integer");
  return *number;
}

std::string text_or_empty(io::Json value) { return value ? std::string(value.as_string()) : ""; }

DescribedInt read_number(io::Json value) {
  if (!value.is_string()) return value.as_int();
  const std::string_view text = value.as_string();
  if (const auto number = whole_number<std::int64_t>(text)) return *number;
  const std::size_t star = text.find('*');
  const bool has_factor = star != std::string_view::npos;
  const std::string_view ragged = has_factor ? text.substr(star + 1) : text;
  const auto factor = whole_number<std::int64_t>(has_factor ? text.substr(0, star) : "1");
  const auto id = whole_number<std::int32_t>(without_prefix(ragged, "j"));
  if (!factor || !id || !ragged.starts_with('j')) {
    refuse_entry("a tensor that is already symbolic, with `" + std::string(text) +
                 "` for a number,");
  }
  return {*factor, id};
}

std::vector<DescribedInt> read_numbers(io::Json list) {
  std::vector<DescribedInt> numbers;
  numbers.reserve(list.items().size());
  for (const io::Json item : list.items()) numbers.push_back(read_number(item));
  return numbers;
}

/// Reads `device(type='cuda', index=0)` or `cuda:0`.
Device read_device(io::Json value) {
  if (!value) return {};
  const std::string_view text = value.as_string();
  if (const std::optional<Device> device = parse_device(text)) return *device;
  const std::string_view rest = without_prefix(text, "device(type='");
  const std::size_t quote = rest.find('\'');
  if (rest == text || quote == std::string_view::npos || !rest.ends_with(')')) {
    value.fail("names no device");
  }
  Device device = parse_device(rest.substr(0, quote)).value_or(Device{DeviceType::other, -1});
  const std::string_view tail = rest.substr(quote + 1, rest.size() - quote - 2);
  if (tail.empty()) return device;
  const auto index = whole_number<std::int16_t>(without_prefix(tail, ", index="));
  if (!index) value.fail("names no device");
  device.index = *index;
  return device;
}

void read_dtype(io::Json value, TensorMetadata& metadata) {
  const std::string_view text = without_prefix(value.as_string(), "torch.");
  if (const std::optional<DType> dtype = parse_dtype(text)) {
    metadata.dtype = *dtype;
  } else if (text.starts_with("qint") || text.starts_with("quint")) {
    metadata.quantized_dtype = text;
  } else {
    refuse_entry("the dtype `" + std::string(text) + "`");
  }
}

TensorKind read_kind(io::Json entry) {
  if (flag(entry, "is_legacy_batchedtensor")) refuse_entry("a legacy batched tensor");
  TensorKind kind = TensorKind::strided;
  if (const io::Json layout = entry.find("layout")) {
    const auto named = parse_tensor_kind(without_prefix(layout.as_string(), "torch."));
    if (!named) refuse_entry("the layout `" + std::string(layout.as_string()) + "`");
    kind = *named;
  }
  if (flag(entry, "is_nested") && kind != TensorKind::jagged)
    refuse_entry("a strided nested tensor");
  if (flag(entry, "is_sparse") && kind != TensorKind::sparse_coo) {
    entry.fail("says `is_sparse`, but its layout is not torch.sparse_coo");
  }
  if (flag(entry, "is_mkldnn") && kind != TensorKind::mkldnn) {
    entry.fail("says `is_mkldnn`, but its layout is not torch._mkldnn");
  }
  return kind;
}

ViewCreation read_creation(io::Json value) {
  if (!value) return ViewCreation::normal;
  const std::string_view word = without_prefix(value.as_string(), "CreationMeta.");
  const auto* found = std::find(kViewCreationNames.begin(), kViewCreationNames.end(), word);
  if (found == kViewCreationNames.end()) value.fail("names no way of making a view");
  return static_cast<ViewCreation>(found - kViewCreationNames.begin());
}

std::optional<DescribedWrapper> read_wrapper(io::Json entry) {
  std::optional<DescribedWrapper> wrapper;
  for (std::size_t kind = 0; kind < kWrapperKeys.size(); ++kind) {
    if (!flag(entry, kWrapperKeys.at(kind))) continue;
    if (wrapper) entry.fail("is a wrapper of two kinds");
    const io::Json level = entry.find("level");
    wrapper = {static_cast<WrapperKind>(kind), integer(level ? level : entry.find("current_level")),
               integer(entry.find("bdim"))};
  }
  return wrapper;
}

}  // namespace

TensorMetadata read_metadata(io::Json entry) {
  TensorMetadata metadata;
  metadata.kind = read_kind(entry);
  metadata.sizes = read_numbers(entry.at("size"));
  const io::Json rank = entry.find("ndim");
  if (integer(rank) != static_cast<std::int64_t>(metadata.sizes.size())) {
    entry.fail("has " + std::to_string(metadata.sizes.size()) + " sizes, but its `ndim` is " +
               (rank ? std::to_string(integer(rank)) : "missing"));
  }
  metadata.strides = read_numbers(entry.find("stride"));
  if (const io::Json offset = entry.find("storage_offset")) {
    const DescribedInt number = read_number(offset);
    if (number.ragged) refuse_entry("a ragged offset");
    metadata.storage_offset = number.value;
  }
  read_dtype(entry.at("dtype"), metadata);
  metadata.device = read_device(entry.find("device"));
  for (const FlagKey& key : kFlagKeys) metadata.*key.member = flag(entry, key.key);
  if (flag(entry, "is_view")) metadata.view = read_creation(entry.find("creation_meta"));
  metadata.wrapper = read_wrapper(entry);
  if (flag(entry, "is_traceable_wrapper_subclass")) {
    metadata.subclass = {text_or_empty(entry.find("type")), text_or_empty(entry.find("ctx"))};
  }
  metadata.sparse_dim = integer(entry.find("sparse_dim"));
  metadata.dense_dim = integer(entry.find("dense_dim"));
  if (const io::Json id = entry.find("nested_int")) {
    metadata.ragged_id = whole_number<std::int32_t>(std::to_string(integer(id)));
    if (!metadata.ragged_id) id.fail("must fit 32 bits");
  }
  for (const io::Json dim : entry.find("dynamo_dynamic_indices").items()) {
    metadata.dynamic_dims.push_back(dim.as_int());
  }
  return metadata;
}

}  // namespace symshape::detail
