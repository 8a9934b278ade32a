// What the CPU's kernels choose.

#include "ops/target/cpu.hpp"

#include <algorithm>
#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/views.hpp"
#include "tensor/promises.hpp"

namespace symshape::ops {
namespace {

/// That NNPACK runs the convolution where oneDNN does not. Its results are contiguous.
SymBool suits_nnpack(const Tensor& input, const Tensor& weight, const Geometry& geometry) {
  constexpr int64_t kLeastBatch = 16;
  constexpr int64_t kLargestKernel = 16;
  if (to_real(input.dtype()) != DType::float32 || geometry.transposed || input.rank() > 4)
    return false;
  SymBool suits = input.size(0) >= kLeastBatch;
  for (int64_t i = 0; i < geometry.padding.ssize(); ++i) {
    const SymInt kernel = weight.size(i + 2);
    suits = suits && geometry.dilation[i] == 1 && kernel <= kLargestKernel &&
            floordiv(geometry.padding[i], 2) < kernel;
  }
  return suits;
}

/// That ARM's depthwise kernel may run it, whose results are contiguous too.
SymBool suits_winograd(const Tensor& input, const Tensor& weight) {
  if (to_real(input.dtype()) != DType::float32 || input.rank() != 4) return false;
  const SymBool depthwise = equal(take_last(weight.sizes(), 3), {1, 3, 3});
  return depthwise.is(false) ? depthwise : depthwise && is_contiguous(input.layout());
}

/// That eager reads the strides that `fuses_attention` does.
SymBool last_strides_are_exact(const Attention& given) {
  SymBool exact = true;
  for (const Tensor* operand : {&given.query, &given.key, &given.value}) {
    exact = exact && (operand->size(-1) != 1 || operand->layout().exact);
  }
  return exact;
}

MemoryFormat channels_last_of(const Tensor& input) {
  return input.rank() == 4 ? MemoryFormat::channels_last : MemoryFormat::channels_last_3d;
}

SymBool is_dense_in_a_format(const Tensor& tensor) {
  const SymBool plain = is_contiguous(tensor.layout());
  if (plain.is(true) || tensor.rank() < 4 || tensor.rank() > 5) return plain;
  return plain || is_contiguous(tensor.layout(), channels_last_of(tensor));
}

/// On the fast path, a dense input keeps its format even if its strides suggest another.
Layout normalised_layout(OpContext& op, const Tensor& input, SymBool fast_path) {
  if (input.rank() < 4 || input.rank() > 5) return dense_layout(input.sizes());
  const SymBool plain = is_contiguous(input.layout());
  if (fast_path.is(true) && plain.is(true)) return dense_layout(input.sizes());
  if (!op.env().guard_layout(fast_path && is_dense_in_a_format(input))) {
    return suggested_layout(op, input.sizes(), {input});
  }
  return layout_if(op, input.sizes(), !plain, channels_last_of(input));
}

/// That it sums with a vectorised kernel, which needs no map from indices to bags.
SymBool sums_directly(const Tensor& weight, const Tensor& scales, SymInt padding_index) {
  return weight.dtype() != DType::float64 && weight.stride(1) == 1 && padding_index < 0 &&
         (scales.defined() ? scales.stride(0) == 1 : true);
}

}  // namespace

SymBool fits_fused_kernel(const Attention& given) {
  const auto& [query, key, value, mask, grouped] = given;
  if (query.rank() != 4 || key.rank() != 4 || value.rank() != 4) return false;
  if (mask.defined() && mask.rank() != 2 && mask.rank() != 4) return false;
  return query.size(0) == key.size(0) && query.size(0) == value.size(0) &&
         key.size(1) == value.size(1) && (grouped || query.size(1) == key.size(1)) &&
         query.size(3) == value.size(3);
}

SymBool CpuTarget::uses_onednn(const Tensor& input, const Tensor& weight,
                               const Geometry& geometry) const {
  if (backend_ == CpuBackend::x86_native) return false;
  const SymBool supported = has_small_output_padding(geometry);
  if (is_half_precision(input.dtype())) return supported;
  if (to_real(input.dtype()) != DType::float32) return false;
  constexpr int64_t kSmallInput = 20480;
  const SymInt volume = product(input.sizes().slice(0, input.rank() == 3 ? 3 : 4));
  const SymBool large_kernel = input.rank() > 3 && weight.size(-1) > 3 && weight.size(-2) > 3;
  return supported &&
         (input.size(0) > 1 || geometry.groups > 1 || large_kernel || volume > kSmallInput);
}

Layout CpuTarget::image_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                               const Tensor& weight, const Geometry& geometry) const {
  Layout layout = suggested_layout(op, sizes, {weight, input});
  if (geometry.groups.is(1) || !input.defined() || !layout.strides[1].is(1) ||
      !uses_onednn(input, weight, geometry).is(false)) {
    return layout;
  }
  // Eager's own kernels take one group at a time, and a group of one element has no format.
  if (op.env().guard_layout(equal(take_last(input.sizes(), 3), {geometry.groups, 1, 1}))) {
    layout = suggested_layout(op, sizes, {contiguous(op, weight, MemoryFormat::channels_last)});
  }
  layout.exact = layout.exact && has_no_unit_size(op, sizes);
  return layout;
}

// Eager runs a convolution in one dimension as one of height 1, on a contiguous input.
Layout CpuTarget::line_layout(OpContext& op, Dims sizes, const Tensor& input, const Tensor& weight,
                              const Geometry& geometry) const {
  // That input can look channels-last only through the stride of a dimension of size 1, and not
  // at all if it is a copy with lopsided padding.
  const bool votes = !detail::evident(op, input.size(1) != 1 && input.size(2) != 1) &&
                     !is_standard(op, input) && op.env().guard_layout(geometry.padding[0] % 2 == 0);
  const Tensor image =
      votes ? unsqueeze(op, contiguous(op, input, MemoryFormat::contiguous), 2) : Tensor();
  sizes.insert_at(2, 1);
  Layout layout = image_layout(op, sizes, image, unsqueeze(op, weight, 2), geometry);
  const bool channels_last = !is_plain(layout);
  layout.erase(2);
  if (channels_last) layout.exact = layout.exact && has_no_unit_size(op, layout.sizes);
  return layout;
}

// Only oneDNN has channels-last kernels in three dimensions.
Layout CpuTarget::volume_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                const Tensor& weight, const Geometry& geometry) const {
  const SymBool onednn = uses_onednn(input, weight, geometry);
  if (onednn.is(false)) return dense_layout(sizes);
  Layout suggested = suggested_layout(op, sizes, {weight, input});
  if (is_plain(suggested)) return suggested;
  Layout layout = layout_if(op, sizes, onednn, MemoryFormat::channels_last_3d);
  layout.exact = layout.exact && suggested.exact;
  return layout;
}

bool CpuTarget::agree_on_channels_last(OpContext& op, const Tensor& input, const Tensor& weight,
                                       const Geometry& geometry) const {
  if (backend_ == CpuBackend::x86 || backend_ == CpuBackend::x86_native) return true;
  // oneDNN takes half precision only on some processors.
  if (input.rank() == 5) return backend_ == CpuBackend::arm && !is_half_precision(input.dtype());
  if (!detail::evident(op, !suits_winograd(input, weight))) return false;
  if (backend_ == CpuBackend::arm) return true;
  return detail::evident(op, !suits_nnpack(input, weight, geometry)) &&
         (geometry.groups.is(1) || detail::evident(op, input.size(-1) != 1 || input.size(2) != 1));
}

Layout CpuTarget::convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                     const Tensor& weight, const Geometry& geometry) const {
  Layout layout = input.rank() == 3   ? line_layout(op, sizes, input, weight, geometry)
                  : input.rank() == 4 ? image_layout(op, sizes, input, weight, geometry)
                                      : volume_layout(op, sizes, input, weight, geometry);
  // Only a layout with the channels innermost is in question.
  if (!layout.strides[1].is(1) || is_plain(layout)) return layout;
  if (backend_ == CpuBackend::x86_native &&
      op.env().guard_layout(suits_nnpack(input, weight, geometry))) {
    return dense_layout(sizes);
  }
  layout.promised = agree_on_channels_last(op, input, weight, geometry);
  return layout;
}

SymBool CpuTarget::convolves_to_nothing(const Tensor& input, const Tensor& weight,
                                        const Geometry& geometry) const {
  return uses_onednn(input, weight, geometry);
}

SymBool CpuTarget::adds_weight_gradient(const Tensor& input, const Tensor& weight,
                                        const Geometry& geometry) const {
  if (backend_ == CpuBackend::any) detail::promise_no_strides();
  return uses_onednn(input, weight, geometry);
}

SymBool CpuTarget::fuses_attention(const Attention& given, double dropout_p) const {
  if (dropout_p != 0 || (given.mask.defined() && given.mask.requires_grad())) return false;
  return fits_fused_kernel(given) && given.query.stride(-1) == 1 && given.key.stride(-1) == 1 &&
         given.value.stride(-1) == 1;
}

// The fused kernel lays its result out like the query, and two matrix products contiguously.
Layout CpuTarget::attention_layout(OpContext& op, const Dims& sizes, const Attention& given,
                                   SymBool fused, SymBool skipped) const {
  Layout plain = dense_layout(sizes);
  if (fused.is(false)) return plain;
  Layout like_query = like_layout(op, given.query.layout());
  const SymBool exact = last_strides_are_exact(given);
  const SymBool agree = is_contiguous(like_query);
  if (!op.proves(agree)) {
    if (!op.env().guard_layout(exact || agree)) {
      op.unsupported("the choice of kernel depends on an unknown stride of a size-1 dimension");
    }
    if (op.env().guard_layout((fused && !skipped) || agree)) {
      like_query.exact = like_query.exact && fused && exact && !skipped;
      return like_query;
    }
  }
  plain.exact = like_query.exact && equal(plain.strides, like_query.strides);
  return plain;
}

Layout CpuTarget::batch_norm_layout(OpContext& op, const Tensor& input,
                                    const Channelwise& given) const {
  SymBool packed = true;
  for (const Tensor* values :
       {&given.weight, &given.bias, &given.running_mean, &given.running_var}) {
    if (values->defined()) packed = packed && is_contiguous(values->layout());
  }
  for (const Tensor* values : {&given.weight, &given.bias}) {
    if (!values->defined() || values->rank() == 1) continue;
    detail::require_of_layouts(
        op, packed && is_dense_in_a_format(input),
        "weight and bias must have rank 1, unless all operands are contiguous");
  }
  return normalised_layout(op, input, packed);
}

// The fast path also wants `grad_out` dense and in the input's format. It picks another layout
// than the slow one only where the strides of dimensions of size 1 mislead.
Layout CpuTarget::batch_norm_gradient_layout(OpContext& op, const Tensor& grad_out,
                                             const Tensor& input) const {
  if (input.rank() < 4 || input.rank() > 5 || is_standard(op, input))
    return dense_layout(input.sizes());
  Layout layout = suggested_layout(op, input.sizes(), {input});
  if (identical(layout.strides, input.strides())) {
    layout.exact = layout.exact && !is_contiguous(input.layout());
    return layout;
  }
  const bool fast_path =
      op.env().guard_layout(is_dense_in_a_format(input) && is_dense_in_a_format(grad_out)) &&
      suggested_format(op, input.layout()) == suggested_format(op, grad_out.layout());
  return fast_path ? normalised_layout(op, input, true) : layout;
}

SymInt CpuTarget::batch_norm_statistics(OpContext&, const Tensor& input, bool training) const {
  return training ? input.size(1) : 0;
}

bool CpuTarget::may_call_library(const Tensor&, const Channelwise&) const { return false; }
bool CpuTarget::widens_statistics(OpContext&, DType) const { return false; }

Layout CpuTarget::group_norm_layout(OpContext& op, const Tensor& input) const {
  return suggested_layout(op, input.sizes(), {input});
}

bool CpuTarget::fuses_rms_norm() const { return false; }

void CpuTarget::check_gelu_gradient(OpContext& op, const Tensor& grad_output,
                                    const Tensor& self) const {
  if (math_dtype(self.dtype()) != DType::float32 || backend_ == CpuBackend::x86_native) return;
  // oneDNN takes a contiguous input of several elements, and broadcasts nothing.
  const bool narrow =
      math_dtype(grad_output.dtype()) == DType::float32 || grad_output.dtype() == DType::int8;
  const SymBool fits = narrow && equal(grad_output.sizes(), self.sizes());
  if (!fits.is(true)) {
    detail::require_of_layouts(op, fits || self.numel() <= 1 || !is_contiguous(self.layout()),
                               "grad_output {} must have the sizes and the precision of self {}",
                               grad_output, self);
  }
}

Dims CpuTarget::log_sigmoid_buffer(const Tensor& self) const { return self.sizes(); }

// pocketfft gives contiguous results.
Ints CpuTarget::fourier_order(const Ints& keys, Ints dims, int64_t pinned) const {
  Ints order = Target::fourier_order(keys, std::move(dims), pinned);
  if (backend_ == CpuBackend::arm) std::sort(order.begin(), order.end());
  if (backend_ == CpuBackend::any && !std::is_sorted(order.begin(), order.end())) {
    detail::promise_no_strides();
  }
  return order;
}

SymInt CpuTarget::summed_bag_map(OpContext& op, SymInt indices, const Tensor& weight,
                                 const Tensor& scales, SymInt padding_index) const {
  const SymBool direct = sums_directly(weight, scales, padding_index);
  detail::compute_from_layouts(op);
  // The kernel reads strides that address nothing.
  if (!direct.is(false) && !op.guard(weight.layout().exact || weight.size(1) != 1)) {
    op.unsupported("the stride of the single column of {} is not known", weight);
  }
  return select(direct, 0, indices);
}

bool CpuTarget::has_accelerator_options() const { return false; }

CastPolicy CpuTarget::autocast(const OpContext& op) const {
  return cpu_autocast(op.called().name());
}

}  // namespace symshape::ops
