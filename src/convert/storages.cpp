#include "convert/storages.hpp"

#include <algorithm>

#include "convert/symbolic_layout.hpp"
#include "convert/validate.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

/// A storage that has the described size at the hints, and grows as its tensor does.
Storage fitted_storage(const TensorDescription& tensor, std::int64_t bytes, const Layout& layout) {
  const TensorMetadata& metadata = tensor.metadata;
  if (metadata.kind != TensorKind::strided) return Storage(bytes);
  const std::int64_t item = item_size(metadata.dtype);
  const std::int64_t spare = spare_bytes(metadata, bytes);
  if (spare == 0) return TensorAccess::storage_for(layout, metadata.dtype);
  // A host may have freed the memory under a tensor.
  if (spare < 0) return Storage(bytes);
  return Storage(storage_extent(layout) * item + spare);
}

}  // namespace

std::int64_t spare_bytes(const TensorMetadata& metadata, std::int64_t bytes) {
  if (metadata.kind != TensorKind::strided) return 0;
  const SymInt used = storage_extent(concrete_layout(metadata)) * item_size(metadata.dtype);
  return (bytes - used).concrete().value_or(0);
}

Storage Storages::find_or_add(const TensorDescription& tensor, const Source& source,
                              const Layout& layout, const Tensor& base) {
  const StorageDescription& described = tensor.storage.value();
  const Data data = copy_data_ ? described.data : nullptr;
  // The storage of a wrapper or a subclass only stands in for those of its parts.
  const TensorMetadata& metadata = tensor.metadata;
  const bool has_data =
      metadata.device.type != DeviceType::meta && !metadata.wrapper && !metadata.subclass;
  if (copy_data_ && has_data && !data) {
    refuse(ErrorKind::invalid_argument, tensor, source,
           "was described without its data, which `copy_data` needs");
  }

  const auto found = storages_.find(described.id);
  if (found == storages_.end()) {
    Storage storage = fitted_storage(tensor, described.bytes, layout);
    impl(storage).data = data;
    undo_.push_back({described.id, true, 0, nullptr});
    storages_.emplace(described.id, storage);
    return storage;
  }
  const Storage& storage = found->second;
  if (base.defined() && base.storage() == storage) return storage;

  // Neither tensor is known to lie within the other, so the storage must hold both.
  const SymInt before = storage.bytes();
  const SymInt after = max(before, fitted_storage(tensor, described.bytes, layout).bytes());
  StorageImpl& shared = impl(storage);
  undo_.push_back({described.id, false, before, shared.data});
  shared.bytes = after;
  shared.unmeasured.reset();
  if (data && (!shared.data || data->size() > shared.data->size())) shared.data = data;
  return storage;
}

void Storages::note_input(const TensorMetadata& metadata, const StorageDescription& storage,
                          const Source& source) {
  if (!storages_.contains(storage.id)) return;
  inputs_.push_back({source, storage.id, spare_bytes(metadata, storage.bytes)});
}

StorageGuard Storages::guard() const {
  StorageGuard guard;
  std::unordered_map<std::int64_t, std::size_t> first_with;
  bool asks = false;
  for (const Input& input : inputs_) {
    const StorageImpl& storage = impl(storages_.at(input.storage));
    const StorageGuard::Input& added = guard.inputs.emplace_back(StorageGuard::Input{
        input.source, first_with.try_emplace(input.storage, guard.inputs.size()).first->second,
        storage.version > 0, storage.addressed ? std::max<std::int64_t>(input.spare_bytes, 0) : 0});
    asks = asks || (added.written && inputs_.size() > 1) || added.room > 0;
  }
  return asks ? guard : StorageGuard();
}

void Storages::roll_back(Mark mark) {
  inputs_.resize(mark.inputs);
  for (; undo_.size() > mark.changes; undo_.pop_back()) {
    const Undo& undo = undo_.back();
    if (undo.made) {
      storages_.erase(undo.id);
    } else {
      StorageImpl& shared = impl(storages_.at(undo.id));
      shared.bytes = undo.bytes;
      shared.data = undo.data;
    }
  }
}

}  // namespace symshape::detail
