#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/source.hpp>
#include <symshape/tensor.hpp>
#include <vector>

// Plain descriptions of a host's real tensors. They belong to no environment.

namespace symshape {

class ShapeEnv;

/// How many links such as `base` and `grad` may follow one another.
inline constexpr std::int64_t kMaxDescriptionDepth = 64;

/// A size or a stride: `value`, or `value` times a ragged size, which PyTorch writes as `8*j3`.
struct DescribedInt {
  DescribedInt(std::int64_t number = 0, std::optional<std::int32_t> ragged_id = std::nullopt)
      : value(number), ragged(ragged_id) {}
  bool operator==(const DescribedInt&) const = default;

  std::int64_t value;
  std::optional<std::int32_t> ragged;  ///< The 3 of `j3`.
};

struct DescribedWrapper {
  WrapperKind kind = WrapperKind::batched;
  /// 0 for a functional tensor that belongs to no transform.
  std::int64_t level = 0;
  std::int64_t batch_dim = 0;
};

/// A wrapper subclass. Both texts are the host's own, and are only carried along.
struct DescribedSubclass {
  std::string type;
  std::string context;
};

/// Makes a view again from the meta tensor of its base. It passes each number that may differ
/// between calls as `env.ephemeral(number)`.
using ViewReplay = std::function<Tensor(const Tensor& base, ShapeEnv& env)>;

/// What is known of one tensor without looking at its storage or at other tensors.
struct TensorMetadata {
  std::vector<DescribedInt> sizes;
  /// One for each size; none for a sparse tensor.
  std::vector<DescribedInt> strides;
  std::int64_t storage_offset = 0;
  DType dtype = DType::float32;
  Device device;
  TensorKind kind = TensorKind::strided;

  bool leaf = true;
  bool requires_grad = false;
  bool parameter = false;
  bool inference = false;
  bool conj = false;
  bool neg = false;
  bool coalesced = false;

  /// Set for a view.
  std::optional<ViewCreation> view;
  /// Optional, and no part of the JSON. Without it a view is its own layout on its base.
  ViewReplay replay;
  std::optional<DescribedWrapper> wrapper;
  std::optional<DescribedSubclass> subclass;
  std::int64_t sparse_dim = 0;
  std::int64_t dense_dim = 0;
  /// For the offsets or lengths of a jagged tensor, the id of the ragged size that they make.
  std::optional<std::int32_t> ragged_id;
  /// The dimensions that the user has marked as dynamic.
  std::vector<std::int64_t> dynamic_dims;
  /// For a quantized tensor, a name such as `qint8`. It can be described, but not converted.
  std::string quantized_dtype;
};

struct StorageDescription {
  std::int64_t id = 0;
  std::int64_t bytes = 0;
  /// A copy of the real data, if the describer was asked for one.
  std::shared_ptr<const std::vector<std::byte>> data;
};

/// What one tensor is to another.
enum class PartRole : std::uint8_t {
  base,
  grad,
  unwrapped,           ///< What a transform's wrapper holds.
  inner,               ///< A named tensor of a wrapper subclass.
  compressed_indices,  ///< `crow_indices` or `ccol_indices`.
  plain_indices,       ///< `col_indices` or `row_indices`.
  values,              ///< Of a compressed sparse tensor.
};

struct TensorDescription;
using SharedDescription = std::shared_ptr<const TensorDescription>;

struct DescribedPart {
  PartRole role = PartRole::base;
  SharedDescription tensor;
  std::string name;  ///< Of an inner tensor.
};

struct SYMSHAPE_API TensorDescription {
  /// Two descriptions of one describer have the same id just when they are of the same tensor.
  std::int64_t id = 0;
  TensorMetadata metadata;
  /// None for sparse and mkldnn tensors, and for the wrappers of transforms.
  std::optional<StorageDescription> storage;
  std::vector<DescribedPart> parts;

  /// The first part in that role, or null.
  const TensorDescription* part(PartRole role) const;
};

struct DescribedInput {
  Source source;
  SharedDescription tensor;
};

/// One line of JSON with the lists `storages`, `tensors` and `inputs`, whose entries have the shape
/// of PyTorch's `describe_storage`, `describe_tensor` and `describe_source`.
SYMSHAPE_API std::string to_json(const std::vector<DescribedInput>& inputs);
/// Reads such an object, or an array of the lines that one describer logged, and ignores other
/// keys. Throws `invalid_argument` for a missing id, a cycle or a malformed entry, and
/// `unsupported` for a tensor that cannot be described. Messages count lines from `first_line`.
SYMSHAPE_API std::vector<DescribedInput> parse_descriptions(std::string_view json,
                                                            std::size_t first_line = 1);

/// PyTorch's name: `DEFAULT`, `MULTI_OUTPUT_NODE`.
SYMSHAPE_API std::string_view name(ViewCreation creation);

}  // namespace symshape
