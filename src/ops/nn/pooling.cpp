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

template <int64_t kCount>
Tensor max_pool_by_indices(FormulaContext& c) {
  return call_sibling(
      c, kCount == 2 ? "aten.max_pool2d_with_indices" : "aten.max_pool3d_with_indices", {}, 0);
}

Value max_pool_lines(FormulaContext& c) {
  return pool_as_images(c, "aten.max_pool2d_with_indices", {1, 1, 0, 1});
}

Value avg_pool_lines(FormulaContext& c) { return pool_as_images(c, "aten.avg_pool2d", {1, 1, 0}); }

template <int64_t kCount>
void max_pool_vjp(VjpContext& c, const Tensor& self, Unused kernel, Unused stride, Unused padding,
                  Unused dilation, Unused ceil_mode) {
  const auto backward =
      kCount == 2 ? aten::max_pool2d_with_indices_backward : aten::max_pool3d_with_indices_backward;
  c.give(self, backward(c, c.cotangent(), self, kernel, stride, padding, dilation, ceil_mode,
                        c.result(1)));
}

template <int64_t kCount>
void transpose_avg_pool(TransposeContext& c, const Tensor& self) {
  const char* backward = kCount == 2 ? "aten.avg_pool2d_backward" : "aten.avg_pool3d_backward";
  c.give(self, call_sibling(c, backward, {c.cotangent()}, 0));
}

template <int64_t kCount>
void transpose_avg_pool_backward(TransposeContext& c, const Tensor& grad_output) {
  const char* forward = kCount == 2 ? "aten.avg_pool2d" : "aten.avg_pool3d";
  c.give(grad_output, call_sibling(c, forward, {c.cotangent()}, 2));
}

template <int64_t kCount>
void define_max_pool(Family& family) {
  const std::string name = kCount == 2 ? "max_pool2d" : "max_pool3d";
  family.def(name, max_pool<kCount>).decomposition(max_pool_by_indices<kCount>);
  family.def(name + "_with_indices", max_pool_with_indices<kCount>)
      .out_same_dtype()
      .jvp(maxima_jvp<kCount>)
      .vjp(max_pool_vjp<kCount>)
      .batch(batch_samples<kCount + 2>);
}

template <int64_t kCount>
void define_pooling_gradients(Family& family) {
  const std::string pool = kCount == 2 ? "_pool2d" : "_pool3d";
  define_maxima_gradient<kCount>(
      family.def("max" + pool + "_with_indices_backward", max_pool_backward<kCount>));
  family.def("avg" + pool + "_backward", avg_pool_backward<kCount>)
      .out_same_dtype()
      .shape_only("self")
      .transpose(transpose_avg_pool_backward<kCount>)
      .batch(batch_samples<kCount + 2>);
}

template <int64_t kCount>
void transpose_unpool(TransposeContext& c, const Tensor& self, const Tensor& indices) {
  c.give(self, picked_in_planes(c, c.cotangent(), indices, kCount));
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

Tensor picked_in_planes(FormulaContext& c, const Tensor& planes, const Tensor& indices,
                        int64_t count) {
  const auto as_rows = [&](const Tensor& tensor) {
    const SymInt length = product(take_last(tensor.sizes(), count));
    return reshaped(c, tensor, joined(drop_last(tensor.sizes(), count), {length}));
  };
  const Tensor rows = as_rows(planes);
  return reshaped(c, aten::gather(c, rows, -1, as_rows(indices)), indices.sizes());
}

Value batch_maxima_gradient(BatchContext& batch, int64_t count) {
  Values arguments;
  for (const Value& argument : batch.arguments()) {
    arguments.push_back(map_tensors(argument, [&](const Tensor& example) {
      return example.rank() == count + 2 ? folded(batch, example) : stacked(batch, example);
    }));
  }
  // Some kernels read the indices as if they were contiguous.
  if (!batch.proves(is_contiguous(arguments.back().as_tensor().layout()))) {
    arguments.back() = aten::clone(batch, arguments.back(), MemoryFormat::contiguous);
  }
  return shaped_as_result(batch, batch.context().call(batch.called(), arguments).as_tensor());
}

Value pool_as_images(FormulaContext& c, std::string_view name, const Ints& heights) {
  Values arguments(c.arguments().begin(), c.arguments().end());
  arguments[0] = aten::unsqueeze(c, arguments[0], -2);
  for (std::size_t n = 0; n < heights.size(); ++n) {
    const Arguments given = arguments[n + 1].as_list();
    if (!given.empty()) arguments[n + 1] = list({heights[n], given[0]});
  }
  Values results = flatten(c.context().call(name, arguments));
  results.resize(c.called().results().size());
  for (Value& result : results) result = aten::squeeze_dim(c, result, -2);
  return results.size() == 1 ? results[0] : results;
}

void register_pooling(Registry& registry) {
  Family family(registry, "aten");
  family.def("max_pool1d", max_pool<1>).decomposition(max_pool_lines);
  define_max_pool<2>(family);
  family.def("avg_pool1d", avg_pool1d).decomposition(avg_pool_lines);
  family.def("avg_pool2d", avg_pool2d)
      .out_same_dtype()
      .transpose(transpose_avg_pool<2>)
      .batch(batch_samples<4>);
}

void register_seldom_pooling(Registry& registry) {
  Family family(registry, "aten");
  family.def("max_pool1d_with_indices", max_pool_with_indices<1>).decomposition(max_pool_lines);
  define_max_pool<3>(family);
  family.def("avg_pool3d", avg_pool3d)
      .out_same_dtype()
      .transpose(transpose_avg_pool<3>)
      .batch(batch_samples<5>);
  define_pooling_gradients<2>(family);
  define_pooling_gradients<3>(family);
  family.def("max_unpool2d", max_unpool2d).transpose(transpose_unpool<2>).batch(batch_samples<4>);
  family.def("max_unpool3d", max_unpool3d).transpose(transpose_unpool<3>).batch(batch_samples<5>);
}

}  // namespace symshape::ops
