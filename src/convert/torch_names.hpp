#pragma once

#include <array>
#include <string_view>
#include <symshape/description.hpp>

// The words of PyTorch's descriptions, for the reader, the writer and messages.

namespace symshape::detail {

/// In the order of `ViewCreation`.
inline constexpr std::array<std::string_view, 5> kViewCreationNames = {
    "DEFAULT", "IN_CUSTOM_FUNCTION", "MULTI_OUTPUT_NODE", "NO_GRAD_MODE", "INFERENCE_MODE"};

struct FlagKey {
  std::string_view key;
  bool TensorMetadata::*member;
  TensorFlag flag;
};

inline constexpr FlagKey kFlagKeys[] = {
    {"is_inference", &TensorMetadata::inference, TensorFlag::inference},
    {"is_leaf", &TensorMetadata::leaf, TensorFlag::leaf},
    {"requires_grad", &TensorMetadata::requires_grad, TensorFlag::requires_grad},
    {"is_conj", &TensorMetadata::conj, TensorFlag::conj},
    {"is_neg", &TensorMetadata::neg, TensorFlag::neg},
    {"is_parameter", &TensorMetadata::parameter, TensorFlag::parameter},
    {"is_coalesced", &TensorMetadata::coalesced, TensorFlag::coalesced},
};

/// In the order of `WrapperKind`.
inline constexpr std::array<std::string_view, 3> kWrapperKeys = {
    "is_batchedtensor", "is_gradtrackingtensor", "is_functional"};

/// The roles that a tensor has at most one part in.
inline constexpr PartRole kSingleRoles[] = {
    PartRole::compressed_indices, PartRole::plain_indices, PartRole::values,
    PartRole::unwrapped,          PartRole::base,          PartRole::grad};

constexpr bool is_blocked(TensorKind kind) {
  return kind == TensorKind::sparse_bsr || kind == TensorKind::sparse_bsc;
}

constexpr bool is_compressed(TensorKind kind) {
  return kind == TensorKind::sparse_csr || kind == TensorKind::sparse_csc || is_blocked(kind);
}

constexpr bool is_sparse(TensorKind kind) {
  return kind == TensorKind::sparse_coo || is_compressed(kind);
}

/// Whether the part is one of the arrays of a compressed tensor, which get no meta tensors.
constexpr bool is_sparse_array(PartRole role) { return role >= PartRole::compressed_indices; }

constexpr std::string_view part_key(PartRole role, TensorKind owner) {
  const bool by_rows = owner == TensorKind::sparse_csr || owner == TensorKind::sparse_bsr;
  switch (role) {
    case PartRole::base:
      return "base";
    case PartRole::grad:
      return "grad";
    case PartRole::unwrapped:
      return "unwrapped";
    case PartRole::inner:
      return "attrs";
    case PartRole::compressed_indices:
      return by_rows ? "crow_indices" : "ccol_indices";
    case PartRole::plain_indices:
      return by_rows ? "col_indices" : "row_indices";
    case PartRole::values:
      return "values";
  }
  return {};
}

}  // namespace symshape::detail
