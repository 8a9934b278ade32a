#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/tensor.hpp>
#include <vector>

namespace symshape {
enum class LayoutGuards : std::uint64_t;
}

namespace symshape::detail {

struct Contents;

/// A tensor has this among its `layout_guards` just if its layout is not promised.
inline constexpr LayoutGuards kUnpromised{std::uint64_t{1} << 63};

/// See possible_aliases.hpp.
struct PossibleAlias {
  ~PossibleAlias();

  Storage storage;
  SymBool condition;
  bool of_inference_tensor = false;
};

struct PossibleSelf {
  WeakTensor tensor;
  SymBool condition;
};

/// The layout that a storage was made to fit. Its tensor lends it for as long as it can.
class FittedLayout {
 public:
  FittedLayout() = default;
  FittedLayout(const FittedLayout&) = delete;
  FittedLayout& operator=(const FittedLayout& other) {
    other.layout_ != nullptr ? keep(*other.layout_) : reset();
    return *this;
  }

  /// Null for none.
  const Layout* get() const { return layout_; }
  void borrow(const Layout& layout) { layout_ = &layout; }
  void keep(const Layout& layout) {
    kept_ = std::make_unique<Layout>(layout);
    layout_ = kept_.get();
  }
  void reset() { layout_ = nullptr; }

 private:
  const Layout* layout_ = nullptr;
  std::unique_ptr<const Layout> kept_;
};

struct StorageImpl {
  /// Few callers ask for the size, so it is worked out from this on demand.
  FittedLayout unmeasured;
  std::int64_t item_size = 1;
  SymInt bytes;
  std::int64_t version = 0;
  std::shared_ptr<const std::vector<std::byte>> data;
  std::shared_ptr<const Contents> contents;
  /// An earlier storage that this one may be, and the later ones that may be this one.
  std::shared_ptr<PossibleAlias> may_be;
  std::vector<std::weak_ptr<PossibleAlias>> possible_aliases;
  /// The layout guards without which its tensors could have other aliases, or overlap themselves.
  LayoutGuards aliasing_guards{};
  /// Whether a rule has relied on its size.
  bool addressed = false;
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
  std::vector<PossibleSelf> possible_selves;
};

struct TensorImpl {
  TensorImpl(Storage storage, Layout&& layout, DType dtype, Device device)
      : layout(std::move(layout)),
        storage(std::move(storage)),
        layout_guards(this->layout.promised ? LayoutGuards() : kUnpromised),
        device(device),
        dtype(dtype) {}
  TensorImpl(const TensorImpl&) = delete;
  TensorImpl& operator=(const TensorImpl&) = delete;
  ~TensorImpl();

  static constexpr std::uint8_t bit(TensorFlag flag) { return 1U << static_cast<unsigned>(flag); }
  TensorExtras& extend() {
    if (!extras) extras = std::make_unique<TensorExtras>();
    return *extras;
  }

  /// Whether the storage has borrowed `layout`.
  bool lends_layout() const;
  void replace_layout(Layout next);

  /// Changed only by `replace_layout`.
  Layout layout;
  Tensor base;  // Before `storage`, so that a view lets go of that first.
  Storage storage;
  std::unique_ptr<TensorExtras> extras;
  /// Those under which `layout` was chosen.
  LayoutGuards layout_guards{};
  Device device;
  DType dtype;
  TensorKind kind = TensorKind::strided;
  ViewCreation view_creation = ViewCreation::normal;
  std::uint8_t flags = bit(TensorFlag::leaf);
  /// Whether a rule chose strides that need not be eager's where the tensor is empty.
  bool loose_when_empty = false;
  /// Whether it is contiguous even where its layout guards fail.
  bool always_contiguous = false;
  /// See `symshape::may_fail`.
  bool may_fail = false;
};

/// The `layout_guards` of the tensors whose layouts this thread has read. The dispatcher resets it.
LayoutGuards& read_layout_guards();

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
  static bool is_last_handle(const Storage& storage) { return storage.impl_.use_count() == 1; }
  static Storage storage_for(const Layout& layout, DType dtype);
};

inline TensorImpl& impl(const Tensor& tensor) { return TensorAccess::impl(tensor); }
inline StorageImpl& impl(const Storage& storage) { return TensorAccess::impl(storage); }

/// The size of `storage`, for a rule that relies on it.
inline SymInt addressable_bytes(const Storage& storage) {
  impl(storage).addressed = true;
  return storage.bytes();
}

/// The first of the storages that `storage` may be. It counts the writes to any of them.
inline StorageImpl& origin_of(const Storage& storage) {
  StorageImpl* origin = &impl(storage);
  while (origin->may_be) origin = &impl(origin->may_be->storage);
  return *origin;
}

}  // namespace symshape::detail
