#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <symshape/description.hpp>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/storage_guard.hpp>
#include <symshape/tensor.hpp>
#include <vector>

namespace symshape {

/// What one size becomes. A real size outside the bounds is an error of kind `contradiction`.
struct DimPolicy {
  DimPolicy(SizePolicy what = SizePolicy::fixed, Bounds within = {})
      : policy(what), bounds(within) {}

  SizePolicy policy;
  Bounds bounds;
};

/// What the numbers of one tensor become.
struct TensorPolicy {
  /// One for each dimension, or none.
  std::vector<DimPolicy> sizes;
  /// Stands in for an empty `sizes`. A `fixed` or `duck` dimension in `dynamic_dims` is dynamic.
  SizePolicy every_size = SizePolicy::fixed;
  /// One for each dimension, or none. A stride without a policy is the product of a size and a
  /// smaller stride where one has its value, and else is treated like an offset without a policy.
  std::vector<std::optional<SizePolicy>> strides;
  /// Without a policy it is fixed if all sizes are, duck if some size is, and else dynamic. Given
  /// as `dynamic` it is a symbol even at 0 and 1, so that it is guarded only if it is used.
  std::optional<SizePolicy> offset;
};

/// Gives the policy of each tensor that a conversion reaches: the input, then `._base`, `.grad`,
/// `.unwrapped` and `.NAME` for an inner tensor. A transform's wrapper has none, since its numbers
/// are those of the tensor under it.
using PolicyChooser = std::function<TensorPolicy(const TensorDescription&, const Source&)>;

struct ConverterOptions {
  /// Whether storages keep the data of their descriptions; see `Storage::data`. A storage that was
  /// described without data is then an error of kind `invalid_argument`, but on the meta device.
  bool copy_data = false;
  /// Sees each new meta tensor after its parts. What it returns takes that tensor's place.
  std::function<Tensor(const Tensor&, const TensorDescription&, const Source&)> wrap;
};

/// Makes symbolic meta tensors from the descriptions of one describer, and binds each size, stride
/// and offset to its source, for `ShapeEnv::source_guards`. The environment must outlive it, and
/// must not be rolled back past a conversion while the converter is in use.
class SYMSHAPE_API Converter {
 public:
  explicit Converter(ShapeEnv& env, ConverterOptions options = {});
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter();

  /// The one meta tensor of this description's id. Only the first conversion of an id reads the
  /// source and the policies. Throws `unsupported` for a quantized tensor, and `invalid_argument`
  /// for a description that no tensor has; the converter and the environment are then as they were.
  Tensor convert(const TensorDescription& tensor, const Source& source,
                 const PolicyChooser& policies);
  /// `policy` is for `tensor` itself, or for what it wraps, where a batch dimension is fixed. Its
  /// other parts are fixed but for their `dynamic_dims`.
  Tensor convert(const TensorDescription& tensor, const Source& source,
                 const TensorPolicy& policy = {});

  /// What the calls so far depend on in the storages of the tensors that were converted with a
  /// source. Other inputs must pass this as well as the environment's guards.
  StorageGuard storage_guard() const;

  /// How often a tensor or a part was found in the memo, and how often it was made.
  std::int64_t hits() const;
  std::int64_t misses() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace symshape
