// Interpolation to a new size, and its gradients.

#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

/// `int(size * scale)` in doubles, for dimension `dim` of `input`. It is a quotient of integers if
/// the scale is a multiple of 1/256 and the product has at most 53 bits.
SymInt scaled_size(OpContext& op, const Tensor& input, int64_t dim, SymFloat scale) {
  constexpr int64_t kDenominator = 256;
  constexpr int64_t kExact = int64_t{1} << 53;
  const SymInt size = input.size(dim);
  const double steps = scale.concrete().value_or(0) * kDenominator;
  if (size.is_concrete() || steps < 1 || steps > kDenominator * kDenominator ||
      steps != std::floor(steps)) {
    return trunc(to_float(size) * scale);
  }
  const auto numerator = static_cast<int64_t>(steps);
  const int twos = std::countr_zero(static_cast<std::uint64_t>(numerator));
  SymBool rounds = size > kExact / (numerator >> twos);
  // By eighths, a side that rounds has 2**50 elements, and no memory holds such a result. So only
  // an empty batch needs a guard, unless the example is that large.
  if (twos >= 5 && op.device().type != DeviceType::meta && !detail::holds_now(op, rounds)) {
    rounds = rounds && detail::folded(op, input.size(0) == 0);
  }
  if (guard_corner(op, rounds)) return trunc(to_float(size) * scale);
  return floordiv(size * numerator, kDenominator);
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
    sizes.push_back(scaled_size(op, input, 2 + sizes.ssize(), scale));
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

struct Resampler {
  std::string_view name;
  int64_t count;
  bool is_smooth;
  bool gradient_keeps_format;
};

constexpr std::array<Resampler, 13> kResamplers{{
    {"upsample_nearest2d", 2, false, true},
    {"upsample_bilinear2d", 2, true, true},
    {"upsample_bicubic2d", 2, true, false},
    // The rest are seldom used.
    {"upsample_nearest1d", 1, false, false},
    {"upsample_nearest3d", 3, false, false},
    {"upsample_linear1d", 1, true, false},
    {"upsample_trilinear3d", 3, true, true},
    {"_upsample_nearest_exact1d", 1, false, false},
    {"_upsample_nearest_exact2d", 2, false, true},
    {"_upsample_nearest_exact3d", 3, false, false},
    {"_upsample_bilinear2d_aa", 2, true, true},
    {"_upsample_bicubic2d_aa", 2, true, false},
    {"_upsample_lanczos2d_aa", 2, true, false},
}};
constexpr std::size_t kCommonResamplers = 3;

std::string kernel_of(const Resampler& resampler, std::string_view suffix = {}) {
  return std::string("aten.").append(resampler.name).append(suffix);
}

/// The kernel gets the scales too, since they place its samples.
Value upsample_by_kernel(FormulaContext& c, const Resampler& resampler) {
  Values arguments(c.arguments().begin(), c.arguments().end() - 1);
  const Value& scales = c.arguments().back();
  if (!scales.is_none()) {
    arguments[1] = target_size(c, arguments[0].as_tensor(), std::nullopt, scales, resampler.count);
    arguments.insert(arguments.end(), scales.as_list().begin(), scales.as_list().end());
  }
  return c.context().call(kernel_of(resampler), arguments);
}

template <std::size_t kNumber>
struct Resampling {
  static constexpr Resampler kOwn = kResamplers[kNumber];

  static Value by_kernel(FormulaContext& c) { return upsample_by_kernel(c, kResamplers[kNumber]); }

  static void transpose(TransposeContext& c, const Tensor& self, Unused output_size) {
    const std::string backward = kernel_of(kResamplers[kNumber], "_backward");
    c.give(self, call_sibling(c, backward, {c.cotangent(), output_size, self.sizes()}, 2));
  }

  static void transpose_backward(TransposeContext& c, const Tensor& grad, Unused output_size) {
    c.give(grad, call_sibling(c, kernel_of(kResamplers[kNumber]), {c.cotangent(), output_size}, 3));
  }

  static void define(Family& family) {
    const std::string name(kOwn.name);
    family.def(name, upsample<kOwn.count>)
        .out_same_dtype()
        .transpose(transpose)
        .batch(batch_by_folding);
    if constexpr (kOwn.is_smooth) {
      family.def(name + ".vec", upsample_smooth_vec<kOwn.count>).decomposition(by_kernel);
    } else {
      family.def(name + ".vec", upsample_nearest_vec<kOwn.count>).decomposition(by_kernel);
    }
  }

  static void define_gradient(Family& family) {
    family
        .def(std::string(kOwn.name) + "_backward",
             upsample_backward<kOwn.count, kOwn.gradient_keeps_format>)
        .out_same_dtype()
        .transpose(transpose_backward)
        .batch(batch_sized_samples<2>);
  }
};

}  // namespace

void register_upsampling(Registry& registry) {
  Family family(registry, "aten");
  [&]<std::size_t... kNumber>(std::index_sequence<kNumber...>) {
    (Resampling<kNumber>::define(family), ...);
  }(std::make_index_sequence<kCommonResamplers>());
}

void register_seldom_upsampling(Registry& registry) {
  Family family(registry, "aten");
  [&]<std::size_t... kNumber>(std::index_sequence<kNumber...>) {
    ((kNumber < kCommonResamplers ? void() : Resampling<kNumber>::define(family)), ...);
    (Resampling<kNumber>::define_gradient(family), ...);
  }(std::make_index_sequence<kResamplers.size()>());
}

}  // namespace symshape::ops
