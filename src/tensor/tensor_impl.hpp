#pragma once

#include <memory>
#include <optional>
#include <string>
#include <symshape/tensor.hpp>
#include <vector>

namespace symshape::detail {

struct Contents;

/// Says that a storage is another one where a condition holds that no guard can ask.
struct PossibleAlias {
  Storage storage;
  SymBool condition;
};

struct StorageImpl {
  /// Few callers ask for the size, so a new tensor leaves its layout here to work it out from.
  std::optional<Layout> unmeasured;
  std::int64_t item_size = 1;
  SymInt bytes;
  std::int64_t version = 0;
  std::shared_ptr<const std::vector<std::byte>> data;
  std::shared_ptr<const Contents> contents;
  std::shared_ptr<const PossibleAlias> may_be;
};

/// What an interpreter keeps with a tensor that it has wrapped.
struct WrapperState {
  virtual ~WrapperState() = default;
};

/// What few tensors have.
struct TensorExtras {
  ~TensorExtras();

  Tensor grad;
  std::optional<Wrapper> wrapper;
  std::shared_ptr<WrapperState> wrapper_state;
  std::optional<SparseInfo> sparse;
  std::vector<InnerTensor> inner_tensors;
};

struct TensorImpl {
  TensorImpl(Storage storage, Layout&& layout, DType dtype, Device device)
      : layout(std::move(layout)), storage(std::move(storage)), device(device), dtype(dtype) {}

  static constexpr std::uint8_t bit(TensorFlag flag) { return 1U << static_cast<unsigned>(flag); }
  TensorExtras& extend() {
    if (!extras) extras = std::make_unique<TensorExtras>();
    return *extras;
  }

  Layout layout;
  Storage storage;
  Tensor base;
  std::unique_ptr<TensorExtras> extras;
  Device device;
  DType dtype;
  TensorKind kind = TensorKind::strided;
  ViewCreation view_creation = ViewCreation::normal;
  std::uint8_t flags = bit(TensorFlag::leaf);
};

[[noreturn]] void throw_undefined(const char* what);

struct TensorAccess {
  static TensorImpl& impl(const Tensor& tensor) {
    if (!tensor.impl_) throw_undefined("tensor");
    return *tensor.impl_;
  }
  static StorageImpl& impl(const Storage& storage) {
    if (!storage.impl_) throw_undefined("storage");
    return *storage.impl_;
  }
  static bool is_last_handle(const Tensor& tensor) { return tensor.impl_.use_count() == 1; }
  static Storage storage_for(const Layout& layout, DType dtype);
};

inline TensorImpl& impl(const Tensor& tensor) { return TensorAccess::impl(tensor); }
inline StorageImpl& impl(const Storage& storage) { return TensorAccess::impl(storage); }

/// The first of the storages that `storage` may be. It counts the writes to any of them.
inline StorageImpl& origin_of(const Storage& storage) {
  StorageImpl* origin = &impl(storage);
  while (origin->may_be) origin = &impl(origin->may_be->storage);
  return *origin;
}

}  // namespace symshape::detail
