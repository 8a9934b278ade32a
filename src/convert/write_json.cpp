#include "convert/write_json.hpp"

#include <algorithm>
#include <map>
#include <symshape/error.hpp>
#include <utility>

#include "convert/torch_names.hpp"

namespace symshape {
namespace {

void write_numbers(io::JsonWriter& out, std::string_view key,
                   const std::vector<DescribedInt>& numbers) {
  out.key(key).begin_array();
  for (const DescribedInt& number : numbers) {
    if (number.ragged) {
      const std::string factor = number.value == 1 ? "" : std::to_string(number.value) + "*";
      out.value(factor + "j" + std::to_string(*number.ragged));
    } else {
      out.value(number.value);
    }
  }
  out.end_array();
}

std::string device_text(Device device) {
  const std::string index = device.index < 0 ? "" : ", index=" + std::to_string(device.index);
  return "device(type='" + name(Device{device.type, -1}) + "'" + index + ")";
}

void write_kind(io::JsonWriter& out, const TensorMetadata& metadata) {
  const TensorKind kind = metadata.kind;
  if (kind != TensorKind::strided) out.field("layout", "torch." + std::string(name(kind)));
  if (kind == TensorKind::sparse_coo) out.field("is_sparse", true);
  if (kind == TensorKind::mkldnn) out.field("is_mkldnn", true);
  if (kind == TensorKind::jagged) out.field("is_nested", true);
  if (detail::is_sparse(kind)) {
    out.field("sparse_dim", metadata.sparse_dim).field("dense_dim", metadata.dense_dim);
  } else {
    write_numbers(out, "stride", metadata.strides);
  }
  if (metadata.ragged_id) out.field("nested_int", std::to_string(*metadata.ragged_id));
}

void write_wrapper(io::JsonWriter& out, const DescribedWrapper& wrapper) {
  out.field(detail::kWrapperKeys.at(static_cast<std::size_t>(wrapper.kind)), true);
  const bool functional = wrapper.kind == WrapperKind::functional;
  if (functional && wrapper.level == 0) return;
  out.field("is_functorch_wrapped", true);
  out.field(functional ? "current_level" : "level", std::to_string(wrapper.level));
  if (wrapper.kind == WrapperKind::batched) out.field("bdim", wrapper.batch_dim);
}

void write_parts(io::JsonWriter& out, const TensorDescription& tensor) {
  for (const PartRole role : detail::kSingleRoles) {
    if (const TensorDescription* part = tensor.part(role)) {
      out.field(detail::part_key(role, tensor.metadata.kind), part->id);
    }
  }
  const std::optional<DescribedSubclass>& subclass = tensor.metadata.subclass;
  if (subclass) out.field("is_traceable_wrapper_subclass", true);
  if (subclass || tensor.part(PartRole::inner) != nullptr) {
    out.key("attrs").begin_object();
    for (const DescribedPart& part : tensor.parts) {
      if (part.role == PartRole::inner) out.field(part.name, part.tensor->id);
    }
    out.end_object();
  }
  if (!subclass) return;
  if (!subclass->context.empty()) out.field("ctx", subclass->context);
  if (!subclass->type.empty()) out.field("type", subclass->type);
}

/// All that the inputs reach, each after its parts.
class Listing {
 public:
  void add(const SharedDescription& tensor, std::int64_t depth) {
    if (!tensor) throw Error(ErrorKind::invalid_argument, "an input or a part has no description");
    if (depth > kMaxDescriptionDepth) throw Error(ErrorKind::limit, "tensors nest too deeply");
    // The arrays of a sparse tensor are described without parts, so a fuller description wins.
    const auto [place, is_new] = listed_.emplace(tensor->id, tensor.get());
    if (!is_new && place->second->parts.size() >= tensor->parts.size()) return;
    if (!is_new) std::erase(tensors_, std::exchange(place->second, tensor.get()));
    for (const DescribedPart& part : tensor->parts) add(part.tensor, depth + 1);
    tensors_.push_back(tensor.get());
  }
  const std::vector<const TensorDescription*>& tensors() const { return tensors_; }

 private:
  std::map<std::int64_t, const TensorDescription*> listed_;
  std::vector<const TensorDescription*> tensors_;
};

}  // namespace

namespace detail {

void write_entry(io::JsonWriter& out, const StorageDescription& storage, std::int64_t describer) {
  out.begin_object().field("id", storage.id).field("describer_id", describer);
  out.field("size", storage.bytes).end_object();
}

void write_entry(io::JsonWriter& out, const TensorDescription& tensor, std::int64_t describer) {
  const TensorMetadata& metadata = tensor.metadata;
  const std::string& quantized = metadata.quantized_dtype;
  out.begin_object().field("id", tensor.id).field("ndim", metadata.sizes.size());
  out.field("dtype",
            "torch." + (quantized.empty() ? std::string(name(metadata.dtype)) : quantized));
  out.field("device", device_text(metadata.device));
  write_numbers(out, "size", metadata.sizes);
  if (!metadata.dynamic_dims.empty())
    out.key("dynamo_dynamic_indices").array(metadata.dynamic_dims);
  for (const FlagKey& flag : kFlagKeys) {
    if (metadata.*flag.member) out.field(flag.key, true);
  }
  write_kind(out, metadata);
  if (metadata.storage_offset != 0) out.field("storage_offset", metadata.storage_offset);
  if (tensor.storage) out.field("storage", tensor.storage->id);
  if (metadata.view) {
    out.field("is_view", true);
    out.field("creation_meta", "CreationMeta." + std::string(name(*metadata.view)));
  }
  if (metadata.wrapper) write_wrapper(out, *metadata.wrapper);
  write_parts(out, tensor);
  out.field("describer_id", describer).end_object();
}

void write_entry(io::JsonWriter& out, const DescribedInput& input, std::int64_t describer) {
  out.begin_object().field("describer_id", describer).field("id", input.tensor->id);
  out.field("source", input.source.str()).end_object();
}

}  // namespace detail

std::string to_json(const std::vector<DescribedInput>& inputs) {
  Listing listing;
  for (const DescribedInput& input : inputs) listing.add(input.tensor, 0);
  std::string text;
  io::JsonWriter out(text);
  out.begin_object().key("storages").begin_array();
  // DLPack tensors each tell their own size of a storage, so the largest stands.
  std::map<std::int64_t, std::int64_t> storage_bytes;
  for (const TensorDescription* tensor : listing.tensors()) {
    if (!tensor->storage) continue;
    std::int64_t& bytes = storage_bytes[tensor->storage->id];
    bytes = std::max(bytes, tensor->storage->bytes);
  }
  for (const auto& [id, bytes] : storage_bytes) {
    detail::write_entry(out, StorageDescription{id, bytes, nullptr}, 0);
  }
  out.end_array().key("tensors").begin_array();
  for (const TensorDescription* tensor : listing.tensors()) detail::write_entry(out, *tensor, 0);
  out.end_array().key("inputs").begin_array();
  for (const DescribedInput& input : inputs) detail::write_entry(out, input, 0);
  out.end_array().end_object();
  return text;
}

}  // namespace symshape
