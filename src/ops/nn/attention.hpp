#pragma once

#include <cstddef>
#include <optional>
#include <symshape/operator_parts.hpp>

#include "ops/target/target.hpp"

// What the kernels of attention share: their sizes, and their formulas by matrix products.

namespace symshape::ops {

/// Checks that the query, the key and the mask fit together.
Dims attention_weight_sizes(OpContext& op, const Attention& given);
/// A new `[batch, heads, length, ...]` that holds the heads of one position together.
Tensor new_heads_inside(OpContext& op, const Dims& sizes, DType dtype);

/// A call of attention on operands of `[..., heads, length, width]`.
struct Scores {
  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask;  ///< It is added, unless it is undefined.
  /// If it is causal: how many keys past its own place a query sees.
  std::optional<SymInt> diagonal;
  Value scale;  ///< None for the usual one.
  /// Whether several heads of the query may share one of the key and the value.
  bool grouped = true;
};

inline std::optional<SymInt> causal_diagonal(bool is_causal, SymInt diagonal = 0) {
  return is_causal ? std::optional(diagonal) : std::nullopt;
}

/// The result, and the weights in the dtype of the computation. Dropout draws which to keep unless
/// `kept` says.
Tensors attend(FormulaContext& c, const Scores& given, double dropout_p, const Tensor& kept);
/// The tangent of the result, without dropout.
Tensor attention_tangent(JvpContext& c, const Scores& given);
/// The gradients of the query, the key and the value, and `with_mask` of the mask, without dropout.
/// The operands have rank 4 and one batch size.
Tensors attention_gradients(FormulaContext& c, const Scores& given, const Tensor& gradient,
                            bool with_mask);

/// Runs a kernel, forward or backward, with the examples as further samples. `query` and `mask` are
/// the places of those parameters.
Value attend_to_batch(BatchContext& c, std::size_t query, std::size_t mask);
inline constexpr std::size_t kNoMask = ~std::size_t{0};
template <std::size_t kQuery, std::size_t kMask = kNoMask>
Value batch_attention_kernel(BatchContext& c) {
  return attend_to_batch(c, kQuery, kMask);
}

}  // namespace symshape::ops
