#pragma once

#include "ops/argument_checks.hpp"
#include "ops/derivatives.hpp"
#include "ops/folds.hpp"
#include "ops/term.hpp"

// What the reducing families share. On the CPU their results are contiguous whatever the input.

namespace symshape::ops {

/// The dimensions that `dims` names, or all of them if it is empty.
AxisSet reduced_axes(OpContext& op, const Tensor& self, const Ints& dims);
/// The result of reducing `self` over `axes`.
Tensor reduce(OpContext& op, const Tensor& self, AxisSet axes, bool keepdim, DType dtype);
/// Requires an element along each of `axes`, for a reduction that has no identity.
void require_elements(OpContext& op, const Tensor& self, AxisSet axes);
/// The dtype in which sums and products of `self` are returned.
DType accumulated_dtype(OpContext& op, const Tensor& self, std::optional<DType> given);

/// The dimensions that a call reduces, for the formulas of its derivative.
class Reduced {
 public:
  /// `dims` is one dimension or a list. None and an empty list mean all.
  Reduced(OpContext& op, const Tensor& self, const Value& dims = {}, bool keepdim = false);

  /// In ascending order.
  const Ints& axes() const { return axes_; }
  /// How many elements go into each result.
  SymInt count() const;
  /// A term with the result's sizes, such that it broadcasts against the operand.
  Term restored(In result) const;
  /// The sums of a term with the operand's sizes, likewise.
  Term totals(In elements) const { return fn::sum(elements, axes_, true); }
  /// `gradient`, divided among the elements where `chosen` holds.
  Term shared(In gradient, In chosen) const;

 private:
  Dims sizes_;
  Ints axes_;
  bool keepdim_;
};

/// `elements` in the opposite order along `dim`.
inline Term reversed(In elements, int64_t dim) { return fn::flip(elements, Ints{dim}); }

/// At each place of `factors`, which has `sizes`, the product of the earlier ones along `axis`.
Term products_before(In factors, const Dims& sizes, int64_t axis);

/// The batch rule of a reduction for which no `dim`, or an empty list, means all.
Value batch_all_dims(BatchContext& batch, const Tensor& self);
/// The examples of `self` as the rows of a matrix.
Tensor examples_as_rows(BatchContext& batch, const Tensor& self);

inline constexpr Traits kAlongDims{.batching = Batching::along_dims};

void register_total_rules(Registry& registry);
void register_running_total_rules(Registry& registry);
void register_statistic_rules(Registry& registry);
void register_norm_rules(Registry& registry);
void register_order_rules(Registry& registry);

void register_sample_statistic_rules(Registry& registry);
void register_histogram_rules(Registry& registry);
void register_calculus_rules(Registry& registry);
void register_segment_rules(Registry& registry);

}  // namespace symshape::ops
