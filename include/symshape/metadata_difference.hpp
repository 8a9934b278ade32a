#pragma once

#include <optional>
#include <string>
#include <symshape/export.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/tensor.hpp>

namespace symshape {

struct SYMSHAPE_API MetadataDifference {
  /// `dtype`, `size(1)`, or for a part `grad.stride(0)`.
  std::string what;
  std::string left;
  std::string right;

  /// `size(1) is 4 and 5`.
  std::string str() const;
};

/// Rank, sizes, dtype, device, kind, `requires_grad` and the conj and neg bits are always compared.
struct MetadataChecks {
  /// Not those of dimensions of size 1, nor of empty tensors.
  bool strides = true;
  /// Where both have a storage, and are not empty.
  bool offset = true;
  /// The other flags, sparse dimensions, wrappers, how views were made, and all parts in turn.
  bool structure = true;
  /// Whether numbers are compared at the hints, passing over those that have none. Otherwise they
  /// differ unless the facts prove them equal.
  bool at_hints = false;
};

/// The first difference between the metadata of two tensors, if any. Records nothing.
SYMSHAPE_API std::optional<MetadataDifference> first_difference(ShapeEnv& env, const Tensor& left,
                                                                const Tensor& right,
                                                                const MetadataChecks& checks = {});

}  // namespace symshape
