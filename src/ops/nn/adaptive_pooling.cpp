// Pooling to a given output size.

#include "ops/nn/families.hpp"
#include "ops/nn/pooling.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// The kernels for volumes have no channels-last form.
Tensor new_adapted(OpContext& op, const Tensor& self, const Dims& sizes, int64_t count) {
  return count == 3 ? op.empty(sizes, self.dtype()) : new_pooled(op, self, sizes, count);
}

Dims adapted_sizes(OpContext& op, const Tensor& self, const Dims& output_size, int64_t count) {
  op.require(output_size.ssize() == count, "output_size must have {} items, but is {}", count,
             output_size);
  require_at_least(op, output_size, "output_size", 0);
  require_rank(op, self, "self", count, kAnyRank);
  return joined(drop_last(self.sizes(), count), output_size);
}

/// What the averaging kernels ask of `self`, unless `skipped`.
void require_averageable(OpContext& op, const Tensor& self, int64_t count, SymBool skipped) {
  op.require(skipped || self.rank() == count + 1 || self.rank() == count + 2,
             "self must have rank {} or {}, but is {}", count + 1, count + 2, self);
  const int64_t filled = count == 3 ? self.rank() - 1 : count;
  op.require(skipped || !is_empty(take_last(self.sizes(), filled)),
             "the last {} dimensions of self {} must not be empty", filled, self);
}

template <int64_t kCount>
Tensor adaptive_avg_kernel(OpContext& op, const Tensor& self, const Dims& output_size) {
  const Dims sizes = adapted_sizes(op, self, output_size, kCount);
  require_averageable(op, self, kCount, false);
  op.require(is_floating(self.dtype()) || is_empty(sizes), "self must be floating, but is {}",
             self);
  return new_adapted(op, self, sizes, kCount);
}

/// Pooling to one element is a `mean`, which takes more ranks and dtypes than the kernel does.
template <int64_t kCount>
Tensor adaptive_avg_pool(OpContext& op, const Tensor& self, const Dims& output_size) {
  const Dims sizes = adapted_sizes(op, self, output_size, kCount);
  const SymBool is_mean = equal(output_size, Dims(kCount, 1));
  if (kCount == 1) require_rank(op, self, "self", 2, 3);
  require_averageable(op, self, kCount, is_mean);
  op.require(is_floating(self.dtype()) || is_empty(sizes) || (is_mean && is_complex(self.dtype())),
             "self must be floating, but is {}", self);
  if (kCount < 3 || is_mean.is(true)) return new_pooled(op, self, sizes, kCount);
  Layout layout = dense_layout(sizes);
  layout.exact = !is_mean;
  return op.empty_strided(layout, self.dtype());
}

template <int64_t kCount>
Tensor adaptive_avg_backward(OpContext& op, const Tensor& grad_output, const Tensor& self) {
  require_rank(op, self, "self", kCount + 1, kCount + 2);
  require_floating(op, self, "self");
  require_rank(op, grad_output, "grad_output", self.rank());
  require_filled(op, grad_output, "grad_output", 1);
  require_dtype(op, grad_output, "grad_output", self.dtype());
  op.require(equal(drop_last(grad_output.sizes(), kCount), drop_last(self.sizes(), kCount)),
             "grad_output {} must have the batch and the channels of self {}", grad_output, self);
  return new_adapted(op, self, self.sizes(), kCount);
}

void require_maximisable(OpContext& op, const Tensor& self, int64_t count) {
  require_rank(op, self, "self", count + 1, count + 2);
  require_filled(op, self, "self", 1);
  require_floating(op, self, "self");
}

template <int64_t kCount>
Tensors adaptive_max_pool(OpContext& op, const Tensor& self, const Dims& output_size) {
  require_maximisable(op, self, kCount);
  const Dims sizes = adapted_sizes(op, self, output_size, kCount);
  const Tensor values = new_adapted(op, self, sizes, kCount);
  return {values, op.empty_strided(values.layout(), DType::int64)};
}

template <int64_t kCount>
Tensor adaptive_max_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                             const Tensor& indices) {
  require_sizes(op, indices, "indices", grad_output.sizes());
  require_dtype(op, indices, "indices", DType::int64);
  return adaptive_avg_backward<kCount>(op, grad_output, self);
}

template <int64_t kCount>
Tensors fractional_max_pool(OpContext& op, const Tensor& self, const Dims& kernel_size,
                            const Dims& output_size, const Tensor& random_samples) {
  require_maximisable(op, self, kCount);
  const Dims sizes = adapted_sizes(op, self, output_size, kCount);
  op.require(kernel_size.ssize() == kCount, "kernel_size must have {} items, but is {}", kCount,
             kernel_size);
  require_at_least(op, kernel_size, "kernel_size", 1);
  for (int64_t i = 0; i < kCount; ++i) {
    // The kernel for three dimensions wants one element to spare.
    op.require(output_size[i] + kernel_size[i] - (kCount == 2 ? 1 : 0) <= self.size(i - kCount),
               "{} windows of kernel_size {} do not fit in self {}", output_size, kernel_size,
               self);
  }
  require_rank(op, random_samples, "random_samples", 3);
  require_dtype(op, random_samples, "random_samples", self.dtype());
  const SymInt batch = self.rank() == kCount + 2 ? self.size(0) : 1;
  op.require(random_samples.size(0) >= batch && random_samples.size(1) == self.size(-kCount - 1) &&
                 random_samples.size(2) == kCount,
             "random_samples {} must have {} numbers for each plane of self {}", random_samples,
             kCount, self);
  return {op.empty(sizes, self.dtype()), op.empty(sizes, DType::int64)};
}

}  // namespace

void register_adaptive_pooling(Registry& registry) {
  Family family(registry, "aten", {.saved_results = kLaterResults});
  family.def("adaptive_avg_pool1d", adaptive_avg_pool<1>);
  family.def("adaptive_avg_pool2d", adaptive_avg_pool<2>);
  family.def("adaptive_avg_pool3d", adaptive_avg_pool<3>).autocast(Autocast::float32);
  family.def("_adaptive_avg_pool2d", adaptive_avg_kernel<2>);
  family.def("_adaptive_avg_pool3d", adaptive_avg_kernel<3>);
  family.def("_adaptive_avg_pool2d_backward", adaptive_avg_backward<2>);
  family.def("_adaptive_avg_pool3d_backward", adaptive_avg_backward<3>);

  family.def("adaptive_max_pool1d", adaptive_max_pool<1>);
  family.def("adaptive_max_pool2d", adaptive_max_pool<2>).out_same_dtype();
  family.def("adaptive_max_pool3d", adaptive_max_pool<3>)
      .autocast(Autocast::float32)
      .out_same_dtype();
  family.def("adaptive_max_pool2d_backward", adaptive_max_backward<2>).out_same_dtype();
  family.def("adaptive_max_pool3d_backward", adaptive_max_backward<3>).out_same_dtype();

  Family fractional(registry, "aten",
                    {.autocast = Autocast::float32, .saved_results = kLaterResults});
  fractional.def("fractional_max_pool2d", fractional_max_pool<2>)
      .out_same_dtype()
      .saved_for("random_samples", "");
  fractional.def("fractional_max_pool3d", fractional_max_pool<3>)
      .out_same_dtype()
      .saved_for("random_samples", "");
}

}  // namespace symshape::ops
