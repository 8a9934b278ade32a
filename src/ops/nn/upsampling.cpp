// Interpolation to a new size, and its gradients.

#include <cmath>

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// `int(size * scale)`, in doubles.
SymInt scaled(SymInt size, SymFloat scale) {
  // A multiple of 1/256 up to 256 has 16 bits, so its product with a size below 2**37 is exact.
  constexpr int64_t kDenominator = 256;
  if (const std::optional<double> factor = scale.concrete(); factor && !size.is_concrete()) {
    const double numerator = *factor * kDenominator;
    if (*factor >= 0 && *factor <= kDenominator && numerator == std::floor(numerator)) {
      return floordiv(size * static_cast<int64_t>(numerator), kDenominator);
    }
  }
  return trunc(to_float(size) * scale);
}

/// The sizes of the result for an input of `sizes`.
Dims resampled_sizes(OpContext& op, const Dims& sizes, const Dims& output_size, int64_t count) {
  op.require(sizes.ssize() == count + 2, "the input must have rank {}, but has sizes {}", count + 2,
             sizes);
  op.require(output_size.ssize() == count, "output_size must have {} items, but is {}", count,
             output_size);
  require_at_least(op, take_last(sizes, count), "each spatial size of the input", 1);
  require_at_least(op, output_size, "the output size", 1);
  return joined(sizes.slice(0, 2), output_size);
}

template <int64_t kCount>
Tensor upsample(OpContext& op, const Tensor& self, const Dims& output_size) {
  const Dims sizes = resampled_sizes(op, self.sizes(), output_size, kCount);
  op.require(self.size(1) > 0, "the input {} must have channels", self);
  op.require(is_floating(self.dtype()) || self.dtype() == DType::uint8,
             "the input must be floating or uint8, but is {}", self);
  return kCount == 1 ? op.empty(sizes, self.dtype()) : new_in_format_of(op, self, sizes);
}

Dims target_size(OpContext& op, const Tensor& input, const std::optional<Dims>& output_size,
                 const Value& scale_factors, int64_t count) {
  require_rank(op, input, "input", count + 2);
  op.require(output_size.has_value() == scale_factors.is_none(),
             "exactly one of output_size and scale_factors must be given");
  if (output_size) return *output_size;
  op.require(std::ssize(scale_factors.as_list()) == count,
             "scale_factors must have {} items, but is {}", count, scale_factors);
  Dims sizes;
  for (const Value& factor : scale_factors.as_list()) {
    const SymFloat scale = factor.as_float();
    op.require(scale > 0.0 && scale < 0x1p63,
               "scale_factors must be positive and finite, but is {}", scale_factors);
    sizes.push_back(scaled(input.size(2 + sizes.ssize()), scale));
  }
  return sizes;
}

template <int64_t kCount>
Tensor upsample_nearest_vec(OpContext& op, const Tensor& input,
                            const std::optional<Dims>& output_size, const Value& scale_factors) {
  return upsample<kCount>(op, input, target_size(op, input, output_size, scale_factors, kCount));
}

template <int64_t kCount>
Tensor upsample_smooth_vec(OpContext& op, const Tensor& input,
                           const std::optional<Dims>& output_size, Unused,
                           const Value& scale_factors) {
  return upsample_nearest_vec<kCount>(op, input, output_size, scale_factors);
}

template <int64_t kCount, bool kKeepsFormat>
Tensor upsample_backward(OpContext& op, const Tensor& grad_output, const Dims& output_size,
                         const Dims& input_size) {
  require_floating(op, grad_output, "grad_output");
  require_sizes(op, grad_output, "grad_output",
                resampled_sizes(op, input_size, output_size, kCount));
  return kKeepsFormat ? new_in_format_of(op, grad_output, input_size)
                      : op.empty(input_size, grad_output.dtype());
}

enum class Mode : std::uint8_t { nearest, smooth };

/// Defines `name`, with its `vec` and `out` overloads, and its gradient.
template <int64_t kCount, bool kGradientKeepsFormat = false>
void define(Family& family, const std::string& name, Mode mode) {
  constexpr const char* kScales[] = {
      "float? scales=None", "float? scales_h=None, float? scales_w=None",
      "float? scales_d=None, float? scales_h=None, float? scales_w=None"};
  const std::string size = "SymInt[" + std::to_string(kCount) + "] output_size, ";
  const std::string corners = mode == Mode::smooth ? "bool align_corners, " : "";
  const std::string rest = corners + kScales[kCount - 1] + ") -> Tensor";

  family.def(name + "(Tensor self, " + size + rest, upsample<kCount>).out_same_dtype();
  const std::string vec = name + ".vec(Tensor input, SymInt[]? output_size, " + corners +
                          "float[]? scale_factors) -> Tensor";
  if (mode == Mode::smooth) {
    family.def(vec, upsample_smooth_vec<kCount>);
  } else {
    family.def(vec, upsample_nearest_vec<kCount>);
  }
  family
      .def(name + "_backward(Tensor grad_output, " + size + "SymInt[" + std::to_string(kCount + 2) +
               "] input_size, " + rest,
           upsample_backward<kCount, kGradientKeepsFormat>)
      .out_same_dtype();
}

}  // namespace

void register_upsampling(Registry& registry) {
  Family family(registry, "aten", {.saves = Saves::nothing});
  define<1>(family, "upsample_nearest1d", Mode::nearest);
  define<2, true>(family, "upsample_nearest2d", Mode::nearest);
  define<3>(family, "upsample_nearest3d", Mode::nearest);
  define<1>(family, "_upsample_nearest_exact1d", Mode::nearest);
  define<2, true>(family, "_upsample_nearest_exact2d", Mode::nearest);
  define<3>(family, "_upsample_nearest_exact3d", Mode::nearest);
  define<1>(family, "upsample_linear1d", Mode::smooth);
  define<2, true>(family, "upsample_bilinear2d", Mode::smooth);
  define<2>(family, "upsample_bicubic2d", Mode::smooth);
  define<3, true>(family, "upsample_trilinear3d", Mode::smooth);
  define<2, true>(family, "_upsample_bilinear2d_aa", Mode::smooth);
  define<2>(family, "_upsample_bicubic2d_aa", Mode::smooth);
  define<2>(family, "_upsample_lanczos2d_aa", Mode::smooth);
}

}  // namespace symshape::ops
