#include "convert/validate.hpp"

#include <algorithm>
#include <set>

#include "convert/torch_names.hpp"

namespace symshape::detail {
namespace {

std::int64_t rank_of(const TensorDescription& tensor) {
  return static_cast<std::int64_t>(tensor.metadata.sizes.size());
}

/// The dimensions of a compressed tensor that come before its two sparse ones.
std::int64_t batch_rank(const TensorDescription& tensor) {
  return rank_of(tensor) - tensor.metadata.sparse_dim - tensor.metadata.dense_dim;
}

class Validator {
 public:
  Validator(const TensorDescription& tensor, const Source& source)
      : tensor_(tensor), metadata_(tensor.metadata), source_(source), rank_(rank_of(tensor)) {}

  void run() const {
    if (!metadata_.quantized_dtype.empty()) {
      refuse(ErrorKind::unsupported, tensor_, source_,
             "is quantized (" + metadata_.quantized_dtype + "), which is not modelled");
    }
    if (rank_ > kMaxRank) {
      refuse(ErrorKind::limit, tensor_, source_,
             "has more than " + std::to_string(kMaxRank) + " dimensions");
    }
    numbers();
    parts();
    if (metadata_.wrapper) {
      wrapper(*metadata_.wrapper);
    } else if (is_sparse(metadata_.kind)) {
      sparse();
    }
  }

 private:
  [[noreturn]] void fail(const std::string& complaint) const {
    refuse(ErrorKind::invalid_argument, tensor_, source_, complaint);
  }

  void numbers() const {
    const std::size_t strides = is_sparse(metadata_.kind) ? 0 : metadata_.sizes.size();
    if (metadata_.strides.size() != strides) {
      fail("has " + std::to_string(metadata_.strides.size()) + " strides, but needs " +
           std::to_string(strides));
    }
    for (const DescribedInt& size : metadata_.sizes) {
      if (size.value < 0) fail("has the negative size " + std::to_string(size.value));
      if (size.ragged && (size.value != 1 || *size.ragged < 0)) fail("has a malformed ragged size");
    }
    for (const DescribedInt& stride : metadata_.strides) {
      if (stride.value < 0) fail("has the negative stride " + std::to_string(stride.value));
      const DescribedInt unit(1, stride.ragged);
      if (stride.ragged && std::count(metadata_.sizes.begin(), metadata_.sizes.end(), unit) == 0) {
        fail("has a stride in terms of j" + std::to_string(*stride.ragged) + ", but no such size");
      }
    }
    if (metadata_.storage_offset < 0) fail("has a negative offset");
    if (tensor_.storage && tensor_.storage->bytes < 0) fail("has a storage of negative size");
    const bool needs_storage = metadata_.kind == TensorKind::strided && !metadata_.wrapper;
    if (needs_storage && !tensor_.storage) fail("is strided, but has no storage");
    if (is_sparse(metadata_.kind) && tensor_.storage) fail("is sparse, but has a storage");
    for (const std::int64_t dim : metadata_.dynamic_dims) {
      if (dim < -rank_ || dim >= rank_) {
        fail("marks dimension " + std::to_string(dim) + " as dynamic, but has no such dimension");
      }
    }
  }

  void parts() const {
    std::set<std::pair<PartRole, std::string_view>> seen;
    for (const DescribedPart& part : tensor_.parts) {
      const std::string key(part_key(part.role, metadata_.kind));
      const bool inner = part.role == PartRole::inner;
      if (!part.tensor) fail("has no description for its `" + key + "`");
      if (!seen.emplace(part.role, inner ? std::string_view(part.name) : "").second) {
        fail("has two parts `" + (inner ? part.name : key) + "`");
      }
      if (!may_have(part.role)) fail("has `" + key + "`, but is not the kind of tensor that does");
    }
  }

  bool may_have(PartRole role) const {
    if (role == PartRole::base) return metadata_.view.has_value();
    if (role == PartRole::unwrapped) return metadata_.wrapper.has_value();
    if (role == PartRole::inner) return metadata_.subclass.has_value();
    return role == PartRole::grad || is_compressed(metadata_.kind);
  }

  void wrapper(const DescribedWrapper& wrapper) const {
    const TensorDescription* inner = tensor_.part(PartRole::unwrapped);
    if (inner == nullptr) fail("is a wrapper, but has no `unwrapped`");
    const bool batched = wrapper.kind == WrapperKind::batched;
    if (batched && (wrapper.batch_dim < 0 || wrapper.batch_dim >= rank_of(*inner))) {
      fail("has the `bdim` " + std::to_string(wrapper.batch_dim) + ", but wraps " +
           std::to_string(rank_of(*inner)) + " dimensions");
    }
    const auto shown = [&](std::vector<DescribedInt> numbers) {
      if (batched && wrapper.batch_dim < static_cast<std::int64_t>(numbers.size())) {
        numbers.erase(numbers.begin() + wrapper.batch_dim);
      }
      return numbers;
    };
    const TensorDescription* stored = inner;
    for (std::int64_t depth = 0; depth < kMaxDescriptionDepth; ++depth) {
      if (stored->storage || stored->part(PartRole::unwrapped) == nullptr) break;
      stored = stored->part(PartRole::unwrapped);
    }
    if (shown(inner->metadata.sizes) != metadata_.sizes ||
        shown(inner->metadata.strides) != metadata_.strides ||
        (tensor_.storage && stored->storage &&
         stored->metadata.storage_offset != metadata_.storage_offset)) {
      fail("has other sizes, strides or offset than tensor " + std::to_string(inner->id) +
           ", which it wraps");
    }
  }

  void sparse() const {
    const std::int64_t sparse_dim = metadata_.sparse_dim;
    const std::int64_t dense_dim = metadata_.dense_dim;
    const bool compressed = is_compressed(metadata_.kind);
    if (sparse_dim < 0 || sparse_dim > rank_ || dense_dim < 0 || dense_dim > rank_ - sparse_dim ||
        (compressed ? sparse_dim != 2 : batch_rank(tensor_) != 0)) {
      fail("cannot have " + std::to_string(sparse_dim) + " sparse and " +
           std::to_string(dense_dim) + " dense dimensions among " + std::to_string(rank_));
    }
    if (!compressed) return;
    for (const PartRole role : {PartRole::compressed_indices, PartRole::values}) {
      if (tensor_.part(role) == nullptr) {
        fail("is compressed, but has no `" + std::string(part_key(role, metadata_.kind)) + "`");
      }
    }
    const std::int64_t needed = rank_ + (is_blocked(metadata_.kind) ? 1 : -1);
    if (rank_of(*tensor_.part(PartRole::values)) != needed) {
      fail("needs `values` of " + std::to_string(needed) + " dimensions");
    }
    for (const std::int64_t size : block_size(tensor_)) {
      if (size < 0) fail("has a negative block size");
    }
  }

  const TensorDescription& tensor_;
  const TensorMetadata& metadata_;
  const Source& source_;
  std::int64_t rank_;
};

}  // namespace

void refuse(ErrorKind kind, const TensorDescription& tensor, const Source& source,
            const std::string& complaint) {
  const std::string place = source ? " at " + source.str() : "";
  throw Error(kind, "tensor " + std::to_string(tensor.id) + place + " " + complaint);
}

void validate(const TensorDescription& tensor, const Source& source) {
  Validator(tensor, source).run();
}

Ints block_size(const TensorDescription& tensor) {
  if (!is_blocked(tensor.metadata.kind)) return {};
  // The values are laid out as batch dimensions, blocks, block rows, block columns, dense ones.
  const std::vector<DescribedInt>& sizes = tensor.part(PartRole::values)->metadata.sizes;
  return {sizes[batch_rank(tensor) + 1].value, sizes[batch_rank(tensor) + 2].value};
}

}  // namespace symshape::detail
