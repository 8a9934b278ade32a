#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/device.hpp>
#include <symshape/dtype.hpp>
#include <symshape/export.hpp>
#include <symshape/layout.hpp>
#include <vector>

namespace symshape {

namespace detail {
struct StorageImpl;
struct TensorImpl;
struct TensorAccess;
}  // namespace detail

/// What PyTorch calls a tensor's `layout`, and then the kinds that only ONNX's operators take.
enum class TensorKind : std::uint8_t {
  strided,
  sparse_coo,
  sparse_csr,
  sparse_csc,
  sparse_bsr,
  sparse_bsc,
  mkldnn,
  jagged,
  sizes_only,  ///< It has sizes and a dtype, but no strides and no storage.
  unranked,    ///< Only its dtype is known. Its sizes are empty.
  sequence,    ///< A list of tensors of its dtype. Its one size is its length.
  optional,    ///< A tensor or a sequence that may be absent. Its sizes are empty.
};

/// PyTorch's name: `strided`, `sparse_csr`, `_mkldnn`.
SYMSHAPE_API std::string_view name(TensorKind kind);
SYMSHAPE_API std::optional<TensorKind> parse_tensor_kind(std::string_view name);

/// How a view was made, which decides whether autograd lets it be written to.
enum class ViewCreation : std::uint8_t {
  normal,
  in_custom_function,
  multi_output,
  no_grad_mode,
  inference_mode,
};

enum class TensorFlag : std::uint8_t {
  requires_grad,
  leaf,
  parameter,
  inference,
  conj,
  neg,
  coalesced,
  wrapped_number,  ///< A Python number that stands for a tensor, and promotes as a number does.
};

enum class WrapperKind : std::uint8_t { batched, grad_tracking, functional };

struct Wrapper;
struct InnerTensor;

struct SparseInfo {
  std::int64_t sparse_dim = 0;
  std::int64_t dense_dim = 0;
  std::optional<DType> index_dtype;  ///< Of compressed kinds.
  Ints block_size;                   ///< Of blocked kinds.
};

/// A shared handle to memory that is only described. `==` compares identity.
class SYMSHAPE_API Storage {
 public:
  Storage() = default;
  explicit Storage(SymInt bytes);

  explicit operator bool() const { return impl_ != nullptr; }
  bool operator==(const Storage&) const = default;
  SymInt bytes() const;
  /// The real data, if the converter was asked to copy it.
  const std::vector<std::byte>* data() const;

 private:
  friend struct detail::TensorAccess;
  std::shared_ptr<detail::StorageImpl> impl_;
};

/// A shared handle to a meta tensor, valid as long as the environment of its sizes. A
/// default-constructed one is undefined, and reading it is an error of kind `misuse`. Like a
/// pointer, a const handle can change its tensor, and `==` compares identity.
class SYMSHAPE_API Tensor {
 public:
  Tensor() = default;
  /// A tensor on a new storage that is just long enough.
  Tensor(Layout layout, DType dtype, Device device = {});
  /// A tensor on `storage` that is no view.
  Tensor(Storage storage, Layout layout, DType dtype, Device device = {});

  /// A view: it shares the storage and the version counter, and knows its base.
  Tensor view(Layout layout) const;
  Tensor view(Layout layout, DType dtype) const;

  bool defined() const { return impl_ != nullptr; }
  bool operator==(const Tensor&) const = default;
  /// An address that identifies the tensor while it lives, for use as a key.
  const void* identity() const { return impl_.get(); }

  /// These references last while a handle does, and see later changes of the layout.
  const Layout& layout() const;
  const Dims& sizes() const;
  const Dims& strides() const { return layout().strides; }
  SymInt storage_offset() const { return layout().offset; }
  std::int64_t rank() const { return sizes().ssize(); }
  /// `dim` counts from the end if negative. Throws `invalid_argument` if it is out of range.
  SymInt size(std::int64_t dim) const;
  SymInt stride(std::int64_t dim) const;
  SymInt numel() const { return product(sizes()); }
  /// Changes the tensor in place, growing its storage if `grow_storage`. Throws `data_dependent`
  /// if it may be another tensor, as the result of `contiguous` on sizes without hints may.
  void set_layout(Layout layout, bool grow_storage = false) const;

  DType dtype() const;
  Device device() const;
  TensorKind kind() const;
  /// None for sparse, mkldnn and wrapper tensors.
  const Storage& storage() const;
  /// Throws `data_dependent` where the facts leave that open, as they may for the operand and the
  /// result of a `reshape` on sizes without hints.
  bool shares_storage(const Tensor& other) const;
  /// Like `shares_storage`, but true where that would throw.
  bool may_share_storage(const Tensor& other) const;

  /// The tensor that is no view and that this one views, or an undefined one.
  const Tensor& base() const;
  ViewCreation view_creation() const;
  /// How many in-place writes its storage has seen, or may have.
  std::int64_t version() const;

  bool has(TensorFlag flag) const;
  void set(TensorFlag flag, bool value = true) const;
  bool requires_grad() const { return has(TensorFlag::requires_grad); }
  Tensor grad() const;
  void set_grad(const Tensor& grad) const;

  /// These are null or empty for a tensor of another sort.
  const Wrapper* wrapper() const;
  const SparseInfo* sparse() const;
  const std::vector<InnerTensor>& inner_tensors() const;

  /// `float32[n, 3]`.
  std::string str() const;

 private:
  friend struct detail::TensorAccess;
  friend class WeakTensor;
  std::shared_ptr<detail::TensorImpl> impl_;
};

using Tensors = std::vector<Tensor>;

/// What a transform has put around a tensor.
struct Wrapper {
  WrapperKind kind = WrapperKind::batched;
  std::int64_t level = 0;
  Tensor inner;
  std::int64_t batch_dim = 0;  ///< The dimension of `inner` that a batched tensor hides.
};

/// A named part of a wrapper subclass.
struct InnerTensor {
  std::string name;
  Tensor tensor;
};

/// A handle that does not keep its tensor alive.
class SYMSHAPE_API WeakTensor {
 public:
  WeakTensor() = default;
  explicit WeakTensor(const Tensor& tensor) : impl_(tensor.impl_) {}
  /// The tensor, or an undefined one if it is gone.
  Tensor lock() const;

 private:
  std::weak_ptr<detail::TensorImpl> impl_;
};

}  // namespace symshape
