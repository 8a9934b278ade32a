// Fake quantisation whose scale and zero point have gradients.

#include "ops/operand_checks.hpp"
#include "ops/quantisation/fake_quantisation.hpp"
#include "ops/quantisation/families.hpp"
#include "ops/quantisation/grids.hpp"

namespace symshape::ops {
namespace {

/// A grid whose scale and zero point are trained. Its arguments start at `self`, and lack an `axis`
/// if there is one grid for the whole tensor.
class LearnedGrid {
 public:
  LearnedGrid(OpContext& op, std::size_t first, bool has_axis) {
    const auto tensor_at = [&](std::size_t n) {
      return unbox(op, op.arguments()[first + n], detail::As<Tensor>{});
    };
    self = tensor_at(0);
    scale = tensor_at(1);
    zero_point = tensor_at(2);
    if (has_axis) axis = unbox(op, op.arguments()[first + 3], detail::As<int64_t>{});
    const Arguments numbers = op.arguments().last(3);
    min = numbers[0].as_int();
    max = numbers[1].as_int();
    factor = numbers[2];
    if (has_axis) require_channel_grids(op, self, scale, zero_point, *axis);
    for (const Tensor& given : has_axis ? Tensors() : Tensors{scale, zero_point}) {
      op.require(given.rank() > 0 && given.size(0) > 0 && given.numel() == given.size(0),
                 "scale and zero_point must start with one number, unlike {}", given);
    }
  }

  /// The scale or the zero point, such that it broadcasts against `self`.
  Term spread(In given) const {
    if (axis) return along_channels(given, *axis, self.rank());
    return fn::reshape(fn::select(given, 0, 0), {});
  }

  QuantisationGrid grid() const {
    const Term rounded("aten.round", {fn::cast(spread(zero_point), DType::float32)});
    return {spread(scale), fn::clamp(rounded, min, max), min, max};
  }

  /// The derivatives by `self`, by the scale and by the zero point.
  Term slopes() const {
    QuantisationGrid own = grid();
    if (!axis) {
      // Eager's backward kernel rounds so, which differs for a negative zero point.
      const Term raised = fn::cast(spread(zero_point), DType::float32) + 0.5;
      own.zero_point = Term("aten.trunc", {fn::clamp(raised, min, max)});
    }
    const Term level = nearest_level(self, own);
    const Term inside = is_on_grid(level, own);
    const Term steps = fn::clamp(level, min, max) - own.zero_point;
    return fn::listed({inside, (steps - fn::where(inside, self / own.scale, 0)) * factor,
                       fn::where(inside, 0, -own.scale) * factor});
  }

  Tensor self, scale, zero_point;
  std::optional<int64_t> axis;
  SymInt min, max;
  Value factor;
};

template <bool kHasAxis>
Tensor learned(OpContext& op) {
  const LearnedGrid call(op, 0, kHasAxis);
  require_filled(op, call.zero_point, "zero_point", 0);
  return rounded_with_mask(op, call.self, call.min, call.max)[0];
}

template <bool kHasAxis>
Value learned_calls(FormulaContext& c) {
  const LearnedGrid call(c, 0, kHasAxis);
  const Term slopes = call.slopes();
  const Term result = snapped(call.self, call.grid(), slopes[0]) +
                      derivative_only(call.spread(call.scale), slopes[1]) +
                      derivative_only(call.spread(call.zero_point), slopes[2]);
  return fn::cast(result, call.self.dtype()).value(c);
}

/// The dimensions that the gradients of the scale and the zero point are summed over.
Ints dims_sharing_a_grid(const LearnedGrid& call) {
  Ints dims;
  for (int64_t dim = 0; dim < call.self.rank(); ++dim) {
    if (dim != call.axis) dims.push_back(dim);
  }
  return dims;
}

/// With nothing else to sum over, eager sums the channels.
Dims grid_gradient_sizes(const LearnedGrid& call) {
  if (!call.axis) return {1};
  return call.self.rank() == 1 ? Dims() : call.scale.sizes();
}

template <bool kHasAxis>
Tensors learned_backward(OpContext& op, const Tensor& grad) {
  const LearnedGrid call(op, 1, kHasAxis);
  op.require(call.min <= 0 && call.max >= 0, "the range from {} to {} must hold 0", call.min,
             call.max);
  require_filled(op, call.zero_point, "zero_point", 0);
  require_sizes(op, grad, "grad", call.self.sizes());
  for (const Tensor& given : {grad, call.self, call.scale, call.zero_point}) {
    op.require(given.dtype() == DType::float32 || given.dtype() == DType::bfloat16,
               "the operands must be float32 or bfloat16, unlike {}", given);
  }
  if (guard_corner(op, is_empty(grad.sizes()))) return {call.self, call.scale, call.zero_point};
  const Dims sizes = grid_gradient_sizes(call);
  return {op.empty_strided(like_layout(op, call.self.layout()), DType::float32),
          op.empty(sizes, DType::float32), op.empty(sizes, DType::float32)};
}

template <bool kHasAxis>
Value learned_backward_calls(FormulaContext& c, In given) {
  const LearnedGrid call(c, 1, kHasAxis);
  const Term slopes = call.slopes();
  const Term grad = fn::cast(given, DType::float32);
  const auto summed = [&](In slope) {
    return fn::reshape(fn::sum(grad * slope, dims_sharing_a_grid(call)), grid_gradient_sizes(call));
  };
  return fn::listed({grad * slopes[0], summed(slopes[1]), summed(slopes[2])}).value(c);
}

}  // namespace

void register_learned_grids(Registry& registry) {
  Family family(registry, "aten");
  // The backward kernels have no derivative, and treat empty operands and vectors in their own way.
  // So the decompositions give the derivatives.
  family.def("_fake_quantize_learnable_per_tensor_affine", learned<false>)
      .decomposition(learned_calls<false>);
  family.def("_fake_quantize_learnable_per_channel_affine", learned<true>)
      .decomposition(learned_calls<true>);
  family.def("_fake_quantize_learnable_per_tensor_affine_backward", learned_backward<false>)
      .decomposition(learned_backward_calls<false>);
  family.def("_fake_quantize_learnable_per_channel_affine_backward", learned_backward<true>)
      .decomposition(learned_backward_calls<true>);
}

}  // namespace symshape::ops
