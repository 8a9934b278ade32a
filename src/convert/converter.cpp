#include <symshape/converter.hpp>
#include <symshape/metadata_difference.hpp>
#include <unordered_map>
#include <utility>

#include "convert/storages.hpp"
#include "convert/symbolic_layout.hpp"
#include "convert/torch_names.hpp"
#include "convert/validate.hpp"
#include "tensor/tensor_impl.hpp"

namespace symshape {
namespace {

using detail::refuse;

#ifdef NDEBUG
constexpr bool kChecksItself = false;
#else
constexpr bool kChecksItself = true;
#endif

/// Tells a tensor from another that claims its id, as one of a second describer may.
std::uint64_t fingerprint(const TensorDescription& tensor) {
  std::uint64_t state = 0;
  const auto mix = [&state](auto word) {
    state = (state ^ static_cast<std::uint64_t>(word)) * 0x9e3779b97f4a7c15ULL + 1;
    state ^= state >> 29U;
  };
  const TensorMetadata& metadata = tensor.metadata;
  for (const DescribedInt& size : metadata.sizes) mix(size.value);
  for (const DescribedInt& stride : metadata.strides) mix(stride.value);
  mix(metadata.storage_offset);
  mix(metadata.dtype);
  mix(metadata.kind);
  mix(metadata.device.type);
  mix(metadata.device.index);
  mix(tensor.storage ? tensor.storage->id : -1);
  return state;
}

/// A tensor with all that needs no other tensor.
Tensor bare_tensor(const TensorMetadata& metadata, Storage storage, Layout layout) {
  Tensor tensor(std::move(storage), std::move(layout), metadata.dtype, metadata.device);
  detail::TensorImpl& state = detail::impl(tensor);
  state.kind = metadata.kind;
  state.view_creation = metadata.view.value_or(ViewCreation::normal);
  state.flags = 0;
  for (const detail::FlagKey& key : detail::kFlagKeys) {
    if (metadata.*key.member) state.flags |= detail::TensorImpl::bit(key.flag);
  }
  return tensor;
}

SparseInfo sparse_info(const TensorDescription& tensor) {
  SparseInfo info{tensor.metadata.sparse_dim, tensor.metadata.dense_dim, std::nullopt,
                  detail::block_size(tensor)};
  if (const TensorDescription* indices = tensor.part(PartRole::compressed_indices)) {
    info.index_dtype = indices->metadata.dtype;
  }
  return info;
}

/// `policy` for the tensor under `wrapper`.
void pass_through(const DescribedWrapper& wrapper, std::size_t rank, TensorPolicy& policy) {
  const auto dim = static_cast<std::size_t>(wrapper.batch_dim);
  if (wrapper.kind != WrapperKind::batched || dim > rank) return;
  if (policy.sizes.empty() && policy.every_size != SizePolicy::fixed) {
    policy.sizes.assign(rank, policy.every_size);
  }
  if (policy.sizes.size() == rank && rank > 0) {
    policy.sizes.insert(policy.sizes.begin() + wrapper.batch_dim, SizePolicy::fixed);
  }
  if (policy.strides.size() == rank && rank > 0) {
    policy.strides.insert(policy.strides.begin() + wrapper.batch_dim, std::nullopt);
  }
}

}  // namespace

class Converter::Impl {
 public:
  Impl(ShapeEnv& env, ConverterOptions options)
      : env_(env), wrap_(std::move(options.wrap)), storages_(options.copy_data) {}

  /// A host's callback may convert too, so calls nest, and only the outermost one commits.
  Tensor convert_or_undo(const TensorDescription& tensor, const Source& source,
                         const PolicyChooser& policies) {
    ShapeEnv::Transaction transaction(env_);
    const ShapeEnv::Origin origin(env_, "convert");
    const std::size_t made_mark = made_.size();
    const detail::Storages::Mark storage_mark = storages_.mark();
    const std::int64_t hits_before = hits;
    const std::int64_t depth = depth_;
    try {
      Tensor result = convert(tensor, source, policies);
      note_inputs(tensor, source);
      transaction.commit();
      if (depth == 0) {
        made_.clear();
        storages_.commit();
      }
      return result;
    } catch (...) {
      for (; made_.size() > made_mark; made_.pop_back()) memo.erase(made_.back());
      storages_.roll_back(storage_mark);
      hits = hits_before;
      depth_ = depth;
      throw;
    }
  }

  StorageGuard storage_guard() const { return storages_.guard(); }

  struct Made {
    Tensor tensor;
    std::uint64_t fingerprint;
  };
  std::unordered_map<std::int64_t, Made> memo;
  std::int64_t hits = 0;

 private:
  /// The meta tensors that a tensor is made from.
  struct Parts {
    Tensor base;
    Tensor unwrapped;
    std::vector<InnerTensor> inner;
  };

  Tensor convert(const TensorDescription& described, const Source& source,
                 const PolicyChooser& policies) {
    const std::uint64_t print = fingerprint(described);
    if (const auto found = memo.find(described.id); found != memo.end()) {
      if (found->second.fingerprint != print) {
        refuse(ErrorKind::invalid_argument, described, source,
               "has changed since it was converted, or is of another describer");
      }
      ++hits;
      return found->second.tensor;
    }
    if (depth_++ > kMaxDescriptionDepth) {
      refuse(ErrorKind::limit, described, {},
             "ends a chain of more than " + std::to_string(kMaxDescriptionDepth) + " links");
    }
    detail::validate(described, source);
    Tensor tensor = make(described, source, policies, convert_parts(described, source, policies));
    if (const TensorDescription* grad = described.part(PartRole::grad)) {
      detail::impl(tensor).extend().grad = convert(*grad, source.attribute("grad"), policies);
    }
    if (kChecksItself) check_at_hints(tensor, described, source);
    if (wrap_) tensor = wrap_(tensor, described, source);
    if (!tensor.defined()) refuse(ErrorKind::misuse, described, source, "was wrapped as nothing");
    if (!memo.emplace(described.id, Made{tensor, print}).second) {
      refuse(ErrorKind::invalid_argument, described, source, "has the id of one of its parts");
    }
    made_.push_back(described.id);
    --depth_;
    return tensor;
  }

  /// A base and what a wrapper holds lie in the tensor's own storage, so they need no guard.
  void note_inputs(const TensorDescription& described, const Source& source) {
    if (!source) return;
    const TensorDescription* real = &described;
    while (const TensorDescription* inner = real->part(PartRole::unwrapped)) real = inner;
    if (real->storage && !described.metadata.subclass) {
      storages_.note_input(described.metadata, *real->storage, source);
    }
    for (const DescribedPart& part : described.parts) {
      if (part.role == PartRole::inner) note_inputs(*part.tensor, source.attribute(part.name));
      if (part.role == PartRole::grad) note_inputs(*part.tensor, source.attribute("grad"));
    }
  }

  Parts convert_parts(const TensorDescription& described, const Source& source,
                      const PolicyChooser& policies) {
    Parts parts;
    for (const DescribedPart& part : described.parts) {
      if (part.role == PartRole::base) {
        parts.base = convert(*part.tensor, source.attribute("_base"), policies);
      } else if (part.role == PartRole::unwrapped) {
        parts.unwrapped = convert(*part.tensor, source.attribute("unwrapped"), policies);
      } else if (part.role == PartRole::inner) {
        parts.inner.push_back(
            {part.name, convert(*part.tensor, source.attribute(part.name), policies)});
      }
    }
    return parts;
  }

  Tensor make(const TensorDescription& described, const Source& source,
              const PolicyChooser& policies, Parts parts) {
    const TensorMetadata& metadata = described.metadata;
    Layout layout = metadata.wrapper ? parts.unwrapped.layout()
                                     : detail::symbolic_layout(env_, described, source,
                                                               policies(described, source));
    if (metadata.wrapper && metadata.wrapper->kind == WrapperKind::batched) {
      layout.erase(metadata.wrapper->batch_dim);
    }
    if (metadata.replay && parts.base.defined()) replay(described, source, parts.base, layout);
    Storage storage;
    if (described.storage) storage = storages_.find_or_add(described, source, layout, parts.base);

    Tensor tensor = bare_tensor(metadata, std::move(storage), std::move(layout));
    detail::TensorImpl& state = detail::impl(tensor);
    state.base = std::move(parts.base);
    if (!parts.inner.empty()) state.extend().inner_tensors = std::move(parts.inner);
    if (const std::optional<DescribedWrapper>& wrapper = metadata.wrapper) {
      if (const SparseInfo* sparse = parts.unwrapped.sparse()) state.extend().sparse = *sparse;
      state.extend().wrapper = {wrapper->kind, wrapper->level, parts.unwrapped, wrapper->batch_dim};
    } else if (detail::is_sparse(metadata.kind)) {
      state.extend().sparse = sparse_info(described);
    }
    return tensor;
  }

  /// Ties the view's own numbers to those that its operators make of the base's.
  void replay(const TensorDescription& described, const Source& source, const Tensor& base,
              const Layout& own) {
    const Tensor view = described.metadata.replay(base, env_);
    const Layout& made = view.layout();
    bool agrees = made.rank() == own.rank();
    for (std::int64_t dim = 0; agrees && dim < own.rank(); ++dim) {
      agrees = env_.try_check(made.sizes[dim] == own.sizes[dim]);
    }
    const SymBool empty = is_empty(own.sizes);
    for (std::int64_t dim = 0; agrees && dim < own.rank(); ++dim) {
      agrees =
          env_.try_check(empty || own.sizes[dim] == 1 || made.strides[dim] == own.strides[dim]);
    }
    if (!agrees || !env_.try_check(empty || made.offset == own.offset)) {
      refuse(ErrorKind::mismatch, described, source,
             "is replayed with the sizes " + str(made.sizes) + ", strides " + str(made.strides) +
                 " and offset " + made.offset.str() + ", which are not its own");
    }
    env_.settle_ephemerals();
  }

  void check_at_hints(const Tensor& tensor, const TensorDescription& described,
                      const Source& source) {
    const Tensor real = bare_tensor(described.metadata, tensor.storage(),
                                    detail::concrete_layout(described.metadata));
    if (const auto difference =
            first_difference(env_, tensor, real, {.structure = false, .at_hints = true})) {
      refuse(ErrorKind::internal, described, source, "was converted wrongly: " + difference->str());
    }
  }

  ShapeEnv& env_;
  decltype(ConverterOptions::wrap) wrap_;
  detail::Storages storages_;
  std::vector<std::int64_t> made_;  // The ids that the running call has added to the memo.
  std::int64_t depth_ = 0;
};

Converter::Converter(ShapeEnv& env, ConverterOptions options)
    : impl_(std::make_unique<Impl>(env, std::move(options))) {}

Converter::~Converter() = default;

Tensor Converter::convert(const TensorDescription& tensor, const Source& source,
                          const PolicyChooser& policies) {
  if (!policies) return convert(tensor, source);
  return impl_->convert_or_undo(tensor, source, policies);
}

Tensor Converter::convert(const TensorDescription& tensor, const Source& source,
                          const TensorPolicy& policy) {
  const auto choose = [&tensor, &policy](const TensorDescription& asked, const Source&) {
    TensorPolicy passed = policy;
    const TensorDescription* outer = &tensor;
    for (std::int64_t depth = 0; outer != nullptr && depth <= kMaxDescriptionDepth; ++depth) {
      if (outer->id == asked.id) return passed;
      if (!outer->metadata.wrapper) break;
      pass_through(*outer->metadata.wrapper, outer->metadata.sizes.size(), passed);
      outer = outer->part(PartRole::unwrapped);
    }
    return TensorPolicy();
  };
  return impl_->convert_or_undo(tensor, source, choose);
}

StorageGuard Converter::storage_guard() const { return impl_->storage_guard(); }

std::int64_t Converter::hits() const { return impl_->hits; }

std::int64_t Converter::misses() const { return static_cast<std::int64_t>(impl_->memo.size()); }

}  // namespace symshape
