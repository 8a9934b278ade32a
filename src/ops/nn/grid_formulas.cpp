// A sample is a weighted sum of *taps*: the 1, 2 or 4 nearest elements along each axis. The tensors
// here have the sizes [samples, channels or 1, points], and then a dimension for each axis's taps.

#include "ops/nn/grid_formulas.hpp"

#include "ops/nn/gradient_mask.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

class GridTaps {
 public:
  GridTaps(FormulaContext& c, const Tensor& input, const Tensor& grid, int64_t interpolation,
           int64_t padding, bool aligned, bool with_slopes)
      : c_(c),
        input_(input),
        axes_(input.rank() - 2),
        interpolation_(interpolation),
        padding_(padding),
        aligned_(aligned),
        with_slopes_(with_slopes && interpolation != kNearest) {
    const SymInt points = product(grid.sizes().slice(1, axes_ + 1));
    const int taps = interpolation == kNearest ? 1 : interpolation == kBicubic ? 4 : 2;
    sizes_ = joined({input.size(0), input.size(1), points}, Dims(axes_, taps));
    const Dims single = joined({input.size(0), 1, points}, Dims(axes_, 1));
    // The grid names the innermost axis first.
    for (int64_t axis = 0; axis < axes_; ++axis) {
      add_axis(reshaped(c, aten::select_int(c, grid, -1, axes_ - 1 - axis), single), axis);
    }
    const SymInt count = product(take_last(sizes_, axes_ + 1));
    places_ =
        aten::expand(c, reshaped(c, places_, {sizes_[0], 1, count}), {sizes_[0], sizes_[1], count});
  }

  Tensor values() const {
    return reshaped(c_, aten::gather(c_, reshaped(c_, input_, planes()), 2, places_), sizes_);
  }

  /// The transpose of `values`.
  Tensor scattered(const Tensor& values) const {
    const Tensor zeros = blank(c_, planes(), values.dtype());
    const Tensor sums =
        aten::scatter_add(c_, zeros, 2, places_, reshaped(c_, values, places_.sizes()));
    return reshaped(c_, sums, input_.sizes());
  }

  /// `values` times their weights, or times the derivatives of those by the coordinate `axis`.
  Tensor weighted(const Tensor& values, int64_t axis = -1) const {
    Tensor weight;
    for (int64_t other = 0; other < axes_; ++other) {
      const Tensor& factor = other == axis ? slopes_[other] : weights_[other];
      weight = other == 0 ? factor : aten::mul(c_, weight, factor);
    }
    return aten::mul(c_, values, weight);
  }

  Tensor sum_over_taps(const Tensor& values, Ints further = {}) const {
    for (int64_t axis = 0; axis < axes_; ++axis) further.push_back(3 + axis);
    return aten::sum_dim_IntList(c_, values, further);
  }

  /// A tensor of the result's sizes, to broadcast against the taps.
  Tensor per_point(const Tensor& samples) const {
    return reshaped(c_, samples, joined(sizes_.slice(0, 3), Dims(axes_, 1)));
  }

 private:
  Dims planes() const { return {sizes_[0], sizes_[1], product(take_last(input_.sizes(), axes_))}; }

  Tensor horner(const Tensor& x, std::initializer_list<double> coefficients) const {
    const double* next = coefficients.begin();
    Tensor sum = aten::mul(c_, x, *next++);
    while (next + 1 != coefficients.end()) sum = aten::mul(c_, aten::add(c_, sum, *next++), x);
    return aten::add(c_, sum, *next);
  }

  /// Brings `x` inside, as the padding says, and multiplies a defined `slope` by the derivative.
  void confine(Tensor& x, Tensor& slope, SymInt size) const {
    if (padding_ == kPadZeros) return;
    if (padding_ == kPadReflection) {
      const double edge = aligned_ ? 0 : -0.5;
      const SymInt span = aligned_ ? max(size - 1, 1) : size;
      const Tensor folded =
          aten::sub(c_, aten::remainder_Scalar(c_, aten::sub(c_, x, edge), 2 * span), span);
      x = aten::add(c_, aten::rsub_Scalar(c_, aten::abs(c_, folded), span), edge);
      if (slope.defined()) slope = aten::mul(c_, slope, aten::neg(c_, aten::sign(c_, folded)));
    }
    if (slope.defined()) {
      const Tensor is_past_start = aten::gt_Scalar(c_, x, 0);
      slope = aten::mul(c_, slope,
                        aten::logical_and(c_, is_past_start, aten::lt_Scalar(c_, x, size - 1)));
    }
    x = aten::clamp(c_, x, 0, size - 1);
  }

  void add_axis(const Tensor& coordinate, int64_t axis) {
    const SymInt size = input_.size(2 + axis);
    const SymInt extent = aligned_ ? size - 1 : size;
    const DType dtype = coordinate.dtype();
    Tensor x = aten::mul(c_, aten::add(c_, aten::mul(c_, coordinate, extent), size - 1), 0.5);
    Tensor slope;
    if (with_slopes_) {
      slope = aten::mul(c_, aten::scalar_tensor(c_, extent, dtype, {}, c_.device()), 0.5);
    }
    const bool cubic = interpolation_ == kBicubic;
    if (!cubic) confine(x, slope, size);

    Tensor place;
    Tensor weight;
    if (interpolation_ == kNearest) {
      place = aten::round(c_, x);
    } else {
      const Tensor offsets =
          aten::sub(c_, counting(c_, sizes_.back(), axes_ - 1 - axis, dtype), cubic ? 1 : 0);
      place = aten::add(c_, aten::floor(c_, x), offsets);
      // Unlike `abs`, a fixed side gives a whole coordinate the kernel's one-sided derivative.
      const Tensor centred = aten::rsub_Scalar(c_, offsets, 0.5);
      const Tensor side = aten::sign(c_, centred);
      const Tensor distance = aten::mul(c_, aten::sub(c_, x, place), side);
      if (with_slopes_) slope = aten::mul(c_, slope, cubic ? side : aten::neg(c_, side));
      weight = cubic ? cubic_weight(distance, centred, slope) : aten::rsub_Scalar(c_, distance, 1);
    }
    if (Tensor constant; cubic) confine(place, constant, size);

    const Tensor inside = aten::clamp(c_, place, 0, size - 1);
    const Tensor counts = aten::eq(c_, inside, place);
    weights_.push_back(weight.defined() ? aten::mul(c_, weight, counts) : counts);
    if (with_slopes_) slopes_.push_back(aten::mul(c_, slope, counts));
    const Tensor index = aten::_to_copy(c_, inside, DType::int64);
    places_ = axis == 0 ? index : aten::add(c_, index, places_, size);
  }

  /// The cubic convolution kernel, with its parameter at -0.75.
  Tensor cubic_weight(const Tensor& distance, const Tensor& centred, Tensor& slope) const {
    const Tensor is_outer = aten::gt_Scalar(c_, aten::abs(c_, centred), 1);
    if (slope.defined()) {
      const Tensor outer = horner(distance, {-2.25, 7.5, -6});
      const Tensor inner = horner(distance, {3.75, -4.5, 0});
      slope = aten::mul(c_, slope, aten::where_self(c_, is_outer, outer, inner));
    }
    const Tensor outer = horner(distance, {-0.75, 3.75, -6, 3});
    return aten::where_self(c_, is_outer, outer, horner(distance, {1.25, -2.25, 0, 1}));
  }

  FormulaContext& c_;
  const Tensor& input_;
  int64_t axes_;
  int64_t interpolation_;
  int64_t padding_;
  bool aligned_;
  bool with_slopes_;
  Dims sizes_;
  /// Where each tap lies in its plane of the input.
  Tensor places_;
  Tensors weights_;
  Tensors slopes_;
};

}  // namespace

Tensor sample_by_gathering(FormulaContext& c, const Tensor& input, const Tensor& grid,
                           int64_t interpolation, int64_t padding, bool align_corners) {
  const Dims sizes = joined(input.sizes().slice(0, 2), grid.sizes().slice(1, grid.rank() - 1));
  const GridTaps taps(c, input, grid, interpolation, padding, align_corners, false);
  return reshaped(c, taps.sum_over_taps(taps.weighted(taps.values())), sizes);
}

Tensors sample_gradients_by_scattering(FormulaContext& c, const Tensor& grad_output,
                                       const Tensor& input, const Tensor& grid,
                                       int64_t interpolation, int64_t padding, bool align_corners,
                                       const Value& output_mask) {
  const GridTaps taps(c, input, grid, interpolation, padding, align_corners, true);
  const Tensor gradient = taps.per_point(grad_output);
  Tensors gradients(2);
  if (GradientMask(c, output_mask, 2)[0]) gradients[0] = taps.scattered(taps.weighted(gradient));
  if (interpolation == kNearest) {
    gradients[1] = zeros_for(c, grid);
    return gradients;
  }
  const Tensor products = aten::mul(c, taps.values(), gradient);
  Tensors coordinates;
  for (int64_t axis = input.rank() - 3; axis >= 0; --axis) {
    coordinates.push_back(taps.sum_over_taps(taps.weighted(products, axis), {1}));
  }
  gradients[1] = reshaped(c, aten::stack(c, coordinates, -1), grid.sizes());
  return gradients;
}

}  // namespace symshape::ops
