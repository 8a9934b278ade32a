#include "analysis/storage_sizes.hpp"

#include "ops/onnx/containers.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape::analysis {
namespace {

/// Whether the dimensions lie without gaps in some order, so that the extent is a plain product.
bool is_plainly_dense(const Layout& layout) {
  Layout rest = layout;
  for (SymInt stride = 1; !rest.sizes.empty();) {
    std::int64_t dim = rest.rank() - 1;
    while (dim >= 0 && !rest.sizes[dim].is(1) && !rest.strides[dim].identical(stride)) --dim;
    if (dim < 0) return false;
    stride *= rest.sizes[dim];
    rest.erase(dim);
  }
  return layout.offset.is(0);
}

Amount elements_in(const onnx::Sequence& sequence) {
  Amount count = 0;
  if (sequence.items) {
    for (const Tensor& item : *sequence.items) {
      count = sum(count, item.kind() == TensorKind::unranked ? Amount() : item.numel());
    }
    return count;
  }
  if (!sequence.pattern) return 0;
  if (!sequence.pattern->ranked) return std::nullopt;
  count = sequence.chunks ? sequence.chunks->total : sequence.length;
  for (std::int64_t dim = 0; dim < std::ssize(sequence.pattern->sizes); ++dim) {
    if (sequence.chunks && sequence.chunks->axis == dim) continue;
    const std::optional<SymInt>& size = sequence.pattern->sizes[dim];
    if (!size) return std::nullopt;
    count = *count * *size;
  }
  return count;
}

}  // namespace

bool StorageSizes::Key::operator==(const Key& other) const {
  return identical(layout->sizes, other.layout->sizes) &&
         identical(layout->strides, other.layout->strides) &&
         layout->offset.identical(other.layout->offset);
}

std::size_t hash_of(const Dims& sizes) {
  std::size_t hash = 0;
  for (const SymInt size : sizes) hash = hash * 1'000'003 + size.hash();
  return hash;
}

SymInt StorageSizes::extent_of(const Layout& layout) {
  if (const auto found = extents_.find({&layout}); found != extents_.end()) return found->second;
  const bool is_dense = layout.strides.empty() || is_plainly_dense(layout);
  const SymInt extent = is_dense ? product(layout.sizes) : storage_extent(layout);
  extents_.emplace(Key{&layout}, extent);
  return extent;
}

Amount StorageSizes::bytes_of(const Tensor& tensor) {
  switch (tensor.kind()) {
    case TensorKind::strided: {
      if (!tensor.storage()) return std::nullopt;
      const detail::StorageImpl& storage = detail::impl(tensor.storage());
      const Layout* fitted = storage.unmeasured.get();
      return fitted != nullptr ? extent_of(*fitted) * storage.item_size : storage.bytes;
    }
    case TensorKind::sizes_only:
      return extent_of(detail::impl(tensor).layout) * item_size(tensor.dtype());
    case TensorKind::sequence: {
      const Amount count = elements_in(onnx::sequence_in(tensor));
      return count ? *count * item_size(tensor.dtype()) : count;
    }
    case TensorKind::optional: {
      const Tensor content = onnx::optional_in(tensor).content;
      return content.defined() ? bytes_of(content) : 0;
    }
    default:
      return std::nullopt;
  }
}

}  // namespace symshape::analysis
