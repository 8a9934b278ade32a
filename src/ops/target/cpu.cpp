// What the CPU's kernels choose.

#include "ops/target/cpu.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// That eager runs oneDNN rather than its own kernels.
SymBool uses_onednn(const Tensor& input, const Tensor& weight, const Geometry& geometry) {
  SymBool supported = true;
  for (int64_t i = 0; geometry.transposed && i < geometry.stride.ssize(); ++i) {
    supported = supported && geometry.output_padding[i] < geometry.stride[i];
  }
  if (is_half_precision(input.dtype())) return supported;
  if (to_real(input.dtype()) != DType::float32) return false;
  constexpr int64_t kSmallInput = 20480;
  const SymInt volume = product(input.sizes().slice(0, input.rank() == 3 ? 3 : 4));
  const SymBool large_kernel = input.rank() > 3 && weight.size(-1) > 3 && weight.size(-2) > 3;
  return supported &&
         (input.size(0) > 1 || geometry.groups > 1 || large_kernel || volume > kSmallInput);
}

Layout image_layout(OpContext& op, const Dims& sizes, const Tensor& input, const Tensor& weight,
                    const Geometry& geometry) {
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

/// Eager runs a convolution in one dimension as one of height 1, on a contiguous input.
Layout line_layout(OpContext& op, Dims sizes, const Tensor& input, const Tensor& weight,
                   const Geometry& geometry) {
  // That input can look channels-last only through the stride of a dimension of size 1, and not
  // at all if it is a copy with lopsided padding.
  const bool votes = !detail::evident(op, input.size(1) != 1 && input.size(2) != 1) &&
                     !is_standard(op, input) && op.env().guard_layout(geometry.padding[0] % 2 == 0);
  const Tensor image =
      votes ? unsqueeze(op, contiguous(op, input, MemoryFormat::contiguous), 2) : Tensor();
  sizes.insert_at(2, 1);
  Layout layout = image_layout(op, sizes, image, unsqueeze(op, weight, 2), geometry);
  const bool channels_last = !identical(layout.strides, dense_layout(sizes).strides);
  layout.erase(2);
  if (channels_last) layout.exact = layout.exact && has_no_unit_size(op, layout.sizes);
  return layout;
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

Layout CpuTarget::convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                     const Tensor& weight, const Geometry& geometry) const {
  if (input.rank() == 3) return line_layout(op, sizes, input, weight, geometry);
  if (input.rank() == 4) return image_layout(op, sizes, input, weight, geometry);
  // Only oneDNN has channels-last kernels in three dimensions.
  const SymBool onednn = uses_onednn(input, weight, geometry);
  if (onednn.is(false)) return dense_layout(sizes);
  const Layout suggested = suggested_layout(op, sizes, {weight, input});
  if (identical(suggested.strides, dense_layout(sizes).strides)) return suggested;
  Layout layout = layout_if(op, sizes, onednn, MemoryFormat::channels_last_3d);
  layout.exact = layout.exact && suggested.exact;
  return layout;
}

SymBool CpuTarget::convolves_to_nothing(const Tensor& input, const Tensor& weight,
                                        const Geometry& geometry) const {
  return uses_onednn(input, weight, geometry);
}

SymBool CpuTarget::adds_weight_gradient(const Tensor& input, const Tensor& weight,
                                        const Geometry& geometry) const {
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

SymInt CpuTarget::batch_norm_statistics(const Tensor& input, bool training) const {
  return training ? input.size(1) : 0;
}

SymInt CpuTarget::batch_norm_workspace() const { return 0; }

// There is no kernel for it: the input is multiplied by its inverse root and by the weight.
Tensor CpuTarget::rms_normalised(OpContext& op, const Tensor& input, const Tensor& inverse_root,
                                 const Tensor& weight) const {
  // The product is made contiguous, unless the input looks channels-last.
  if (is_standard(op, input) && (!weight.defined() || weight.rank() == 1)) {
    return op.empty(input.sizes(), input.dtype());
  }
  if (op.proves(is_contiguous(input.layout())) ||
      suggested_format(op, input.layout()) == MemoryFormat::contiguous) {
    return new_inexact(op, input.sizes(), input.dtype());
  }
  const Tensor wide = to_dtype(op, input, inverse_root.dtype());
  Tensor result = elementwise(op, {wide, inverse_root}, wide.dtype());
  if (weight.defined()) result = elementwise(op, {result, weight}, result_type({result, weight}));
  return op.empty_strided(result.layout(), input.dtype());
}

void CpuTarget::check_gelu_gradient(OpContext& op, const Tensor& grad_output,
                                    const Tensor& self) const {
  if (math_dtype(self.dtype()) != DType::float32) return;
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

// LAPACK works column by column.
Layout CpuTarget::factor_layout(const Dims& sizes) const {
  Ints order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[order.size() - 2], order.back());
  return dense_layout(sizes, order);
}

// MKL's kernels move the transformed dimensions innermost, and keep both groups of dimensions in
// the order of the input's strides.
Ints CpuTarget::fourier_order(const Ints& keys, Ints dims, int64_t pinned) const {
  const auto is_outer = [&](int64_t a, int64_t b) { return keys[a] > keys[b]; };
  Ints order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  // Dimensions with equal strides stay as eager's partition, which swaps from both ends, left them.
  int64_t batch_rank = order.ssize();
  for (int64_t i = 0; i < batch_rank; ++i) {
    while (i < batch_rank && std::ranges::count(dims, order[i]) > 0) order[i] = order[--batch_rank];
  }
  order.resize(batch_rank);
  std::stable_sort(order.begin(), order.end(), is_outer);
  std::stable_sort(dims.begin(), dims.end() - pinned, is_outer);
  order.append(dims);
  return order;
}

// Each coordinate's column lies in one piece.
Layout CpuTarget::nonzero_layout(SymInt count, int64_t rank) const {
  return {.sizes = {count, rank}, .strides = {1, count}};
}

SymInt CpuTarget::summed_bag_map(OpContext& op, SymInt indices, const Tensor& weight,
                                 const Tensor& scales, SymInt padding_index) const {
  const SymBool direct = sums_directly(weight, scales, padding_index);
  detail::rely_on_layouts(op.env());
  // The kernel reads strides that address nothing.
  if (!direct.is(false) && !op.guard(weight.layout().exact || weight.size(1) != 1)) {
    op.unsupported("the stride of the single column of {} is not known", weight);
  }
  return select(direct, 0, indices);
}

bool CpuTarget::has_accelerator_options() const { return false; }

}  // namespace symshape::ops
