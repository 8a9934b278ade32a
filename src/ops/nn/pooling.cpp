// Pooling over sliding windows, its gradients and its inverse.

#include "ops/nn/pooling.hpp"

#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/memory_format.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// The arguments of a pooling in `count` dimensions, as they were given.
struct Pooling {
  int64_t count;
  const Dims& kernel_size;
  const Dims& stride;
  const Dims& padding;
  const Dims& dilation;
  bool ceil_mode;
};

Dims pooled_sizes(OpContext& op, const Tensor& self, const Pooling& pooling) {
  const int64_t count = pooling.count;
  const Dims kernel = per_dimension(op, pooling.kernel_size, "kernel_size", count);
  const Dims stride =
      pooling.stride.empty() ? kernel : per_dimension(op, pooling.stride, "stride", count);
  const Dims padding = per_dimension(op, pooling.padding, "padding", count);
  const Dims dilation = per_dimension(op, pooling.dilation, "dilation", count);
  require_at_least(op, kernel, "kernel_size", 1);
  require_at_least(op, stride, "stride", 1);
  require_at_least(op, padding, "padding", 0);
  require_at_least(op, dilation, "dilation", 1);
  require_rank(op, self, "self", count + 1, count + 2);
  require_filled(op, self, "self", self.rank() - count - 1);

  Dims sizes = drop_last(self.sizes(), count);
  for (int64_t i = 0; i < count; ++i) {
    op.require(2 * padding[i] <= kernel[i], "padding {} must be at most half of kernel_size {}",
               padding, kernel);
    const SymInt windows = window_count(
        self.size(i - count), {kernel[i], stride[i], padding[i], dilation[i], pooling.ceil_mode});
    op.require(windows > 0, "no window of kernel_size {} fits in self {}", kernel, self);
    sizes.push_back(windows);
  }
  return sizes;
}

void require_unlike_images(OpContext& op, const Tensor& volume) {
  detail::require_of_layouts(op, !detail::looks_channels_last(op, volume.layout()),
                             "the volume {} must not be laid out as channels-last images", volume);
}

/// Whether a single volume is held with its channels last. The kernel keeps that layout, but
/// refuses one that looks like a batch of channels-last images.
bool is_channels_last_volume(OpContext& op, const Tensor& volume) {
  const SymBool last =
      is_contiguous(unsqueeze(op, volume, 0).layout(), MemoryFormat::channels_last_3d);
  detail::rely_on_layouts(op.env());
  if (op.guard(last && !is_contiguous(volume.layout()))) return true;
  require_unlike_images(op, volume);
  return false;
}

Tensor new_channels_last_volume(OpContext& op, const Dims& sizes, DType dtype) {
  return op.empty_strided(dense_layout(sizes, {1, 2, 3, 0}), dtype);
}

Tensor maxima(OpContext& op, const Tensor& self, const Pooling& pooling) {
  require_domain(op, self.dtype(), Domain::real, "self");
  const Dims sizes = pooled_sizes(op, self, pooling);
  if (pooling.count == 3 && self.rank() == 4 && is_channels_last_volume(op, self)) {
    return new_channels_last_volume(op, sizes, self.dtype());
  }
  return new_pooled(op, self, sizes, pooling.count);
}

template <int64_t kCount>
Tensor max_pool(OpContext& op, const Tensor& self, const Dims& kernel_size, const Dims& stride,
                const Dims& padding, const Dims& dilation, bool ceil_mode) {
  const Pooling pooling{kCount, kernel_size, stride, padding, dilation, ceil_mode};
  // One dimension has a kernel of its own, for when no indices are needed for a gradient.
  if (kCount == 1 && !self.requires_grad()) {
    require_floating(op, self, "self");
    return op.empty(pooled_sizes(op, self, pooling), self.dtype());
  }
  return maxima(op, self, pooling);
}

template <int64_t kCount>
Tensors max_pool_with_indices(OpContext& op, const Tensor& self, const Dims& kernel_size,
                              const Dims& stride, const Dims& padding, const Dims& dilation,
                              bool ceil_mode) {
  const Tensor values =
      maxima(op, self, {kCount, kernel_size, stride, padding, dilation, ceil_mode});
  return {values, op.empty_strided(values.layout(), DType::int64)};
}

template <int64_t kCount>
Tensor max_pool_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                         const Dims& kernel_size, const Dims& stride, const Dims& padding,
                         const Dims& dilation, bool ceil_mode, const Tensor& indices) {
  const Dims sizes =
      pooled_sizes(op, self, {kCount, kernel_size, stride, padding, dilation, ceil_mode});
  require_floating(op, self, "self");
  require_sizes(op, grad_output, "grad_output", sizes);
  require_dtype(op, grad_output, "grad_output", self.dtype());
  require_sizes(op, indices, "indices", sizes);
  require_dtype(op, indices, "indices", DType::int64);
  if (kCount == 3 && self.rank() == 4) {
    require_unlike_images(op, self);
    if (is_channels_last_volume(op, grad_output)) {
      return new_channels_last_volume(op, self.sizes(), self.dtype());
    }
  }
  return new_pooled(op, self, self.sizes(), kCount);
}

Dims averaged_sizes(OpContext& op, const Tensor& self, const Pooling& pooling,
                    std::optional<SymInt> divisor) {
  op.require(is_floating(self.dtype()) || self.dtype() == DType::int64,
             "self must be floating or int64, but is {}", self);
  if (divisor) op.require(*divisor != 0, "divisor_override must not be 0");
  Dims sizes = pooled_sizes(op, self, pooling);
  if (pooling.count < 3) return sizes;
  const Dims kernel = per_dimension(op, pooling.kernel_size, "kernel_size", 3);
  for (int64_t i = 0; i < 3; ++i) {
    op.require(self.size(i - 3) >= kernel[i], "kernel_size {} must fit in the unpadded self {}",
               kernel, self);
  }
  return sizes;
}

Tensor avg_pool1d(OpContext& op, const Tensor& self, const Dims& kernel_size, const Dims& stride,
                  const Dims& padding, bool ceil_mode) {
  const Dims sizes =
      averaged_sizes(op, self, {1, kernel_size, stride, padding, {1}, ceil_mode}, std::nullopt);
  return new_pooled(op, self, sizes, 1);
}

Tensor avg_pool2d(OpContext& op, const Tensor& self, const Dims& kernel_size, const Dims& stride,
                  const Dims& padding, bool ceil_mode, Unused, std::optional<SymInt> divisor) {
  const Dims sizes =
      averaged_sizes(op, self, {2, kernel_size, stride, padding, {1}, ceil_mode}, divisor);
  return new_pooled(op, self, sizes, 2);
}

Tensor avg_pool3d(OpContext& op, const Tensor& self, const Dims& kernel_size, const Dims& stride,
                  const Dims& padding, bool ceil_mode, Unused, std::optional<SymInt> divisor) {
  const Dims sizes =
      averaged_sizes(op, self, {3, kernel_size, stride, padding, {1}, ceil_mode}, divisor);

  return op.empty(sizes, self.dtype());
}

template <int64_t kCount>
Tensor avg_pool_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                         const Dims& kernel_size, const Dims& stride, const Dims& padding,
                         bool ceil_mode, Unused, std::optional<SymInt> divisor) {
  const Dims sizes =
      averaged_sizes(op, self, {kCount, kernel_size, stride, padding, {1}, ceil_mode}, divisor);
  require_sizes(op, grad_output, "grad_output", sizes);
  require_dtype(op, grad_output, "grad_output", self.dtype());
  return kCount == 2 ? new_pooled(op, self, self.sizes(), 2) : op.empty(self.sizes(), self.dtype());
}

Dims unpooled_sizes(OpContext& op, const Tensor& self, const Tensor& indices,
                    const Dims& output_size, int64_t count) {
  require_floating(op, self, "self");
  require_rank(op, self, "self", count + 1, count + 2);
  require_filled(op, self, "self", 1);
  require_sizes(op, indices, "indices", self.sizes());
  require_dtype(op, indices, "indices", DType::int64);
  op.require(output_size.ssize() == count, "output_size must have {} items, but is {}", count,
             output_size);
  require_at_least(op, output_size, "output_size", 0);
  return joined(drop_last(self.sizes(), count), output_size);
}

Tensor max_unpool2d(OpContext& op, const Tensor& self, const Tensor& indices,
                    const Dims& output_size) {
  return new_pooled(op, self, unpooled_sizes(op, self, indices, output_size, 2), 2);
}

Tensor max_unpool3d(OpContext& op, const Tensor& self, const Tensor& indices,
                    const Dims& output_size, const Dims& stride, const Dims& padding) {
  op.require(stride.size() == 3 && padding.size() == 3,
             "stride {} and padding {} must have 3 items each", stride, padding);
  require_at_least(op, stride, "stride", 1);
  return op.empty(unpooled_sizes(op, self, indices, output_size, 3), self.dtype());
}

}  // namespace

Tensor new_pooled(OpContext& op, const Tensor& self, const Dims& sizes, int64_t count) {
  if (self.rank() != count + 2) return op.empty(sizes, self.dtype());
  if (count > 1) return new_in_format_of(op, self, sizes);
  // Eager pools a line as an image of height 1.
  Layout layout = suggested_layout(op, {sizes[0], sizes[1], 1, sizes[2]}, {unsqueeze(op, self, 2)});
  layout.erase(2);
  return op.empty_strided(std::move(layout), self.dtype());
}

void register_pooling(Registry& registry) {
  Family family(registry, "aten", {.saved_results = kLaterResults});
  family.def("max_pool1d", max_pool<1>);
  family.def("max_pool2d", max_pool<2>);
  family.def("max_pool3d", max_pool<3>).autocast(Autocast::float32);
  family.def("max_pool1d_with_indices", max_pool_with_indices<1>);
  family.def("max_pool2d_with_indices", max_pool_with_indices<2>).out_same_dtype();
  family.def("max_pool3d_with_indices", max_pool_with_indices<3>).out_same_dtype();
  family.def("max_pool2d_with_indices_backward", max_pool_backward<2>).out_same_dtype();
  family.def("max_pool3d_with_indices_backward", max_pool_backward<3>).out_same_dtype();

  family.def("avg_pool1d", avg_pool1d);
  family.def("avg_pool2d", avg_pool2d).out_same_dtype();
  family.def("avg_pool3d", avg_pool3d).autocast(Autocast::float32).out_same_dtype();
  family.def("avg_pool2d_backward", avg_pool_backward<2>).out_same_dtype();
  family.def("avg_pool3d_backward", avg_pool_backward<3>).out_same_dtype();

  Family unpooling(registry, "aten", {.saves = Saves::other_inputs, .autocast = Autocast::float32});
  unpooling.def("max_unpool2d", max_unpool2d);
  unpooling.def("max_unpool3d", max_unpool3d);
}

}  // namespace symshape::ops
