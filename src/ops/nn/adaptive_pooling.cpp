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

/// Pooling to one element is a `mean`, which takes more ranks and dtypes than the kernel does. An
/// `out` always gets the kernel.
template <int64_t kCount>
Tensor adaptive_avg_pool(OpContext& op, const Tensor& self, const Dims& output_size) {
  const Dims sizes = adapted_sizes(op, self, output_size, kCount);
  const SymBool is_mean = equal(output_size, Dims(kCount, 1)) && !given_out(op).defined();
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

template <int64_t kCount>
Tensor fractional_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                           const Dims& kernel_size, const Dims& output_size,
                           const Tensor& indices) {
  require_rank(op, self, "self", kCount + 1, kCount + 2);
  require_floating(op, self, "self");
  op.require(kernel_size.ssize() == kCount, "kernel_size must have {} items, but is {}", kCount,
             kernel_size);
  const Dims sizes = adapted_sizes(op, self, output_size, kCount);
  require_sizes(op, grad_output, "grad_output", sizes);
  require_dtype(op, grad_output, "grad_output", self.dtype());
  require_sizes(op, indices, "indices", sizes);
  require_dtype(op, indices, "indices", DType::int64);
  op.require(is_empty(sizes) || !is_empty(self.sizes()), "indices pick from the empty self {}",
             self);
  return op.empty(self.sizes(), self.dtype());
}

Tensor adaptive_avg_backward_into(FormulaContext& c, const Tensor& grad_output, const Tensor& self,
                                  const Tensor& grad_input) {
  require_dtype(c, grad_input, "grad_input", self.dtype());
  const Tensor gradient = aten::_adaptive_avg_pool3d_backward(c, grad_output, self);
  return aten::copy_(c, aten::resize_(c, grad_input, self.sizes()), gradient);
}

template <int64_t kCount>
Tensor adaptive_avg_by_kernel(FormulaContext& c, const Tensor& self, const Dims& output_size) {
  const bool fits_kernel =
      !is_complex(self.dtype()) && self.rank() > kCount && self.rank() <= kCount + 2;
  if (fits_kernel && !c.proves(equal(output_size, Dims(kCount, 1)))) {
    return (kCount == 2 ? aten::_adaptive_avg_pool2d : aten::_adaptive_avg_pool3d)(c, self,
                                                                                   output_size);
  }
  return aten::mean_dim(c, self, kCount == 2 ? Ints{-1, -2} : Ints{-1, -2, -3}, true);
}

template <int64_t kCount>
void define_adaptive_average(Family& family) {
  const std::string name = kCount == 2 ? "adaptive_avg_pool2d" : "adaptive_avg_pool3d";
  family.def(name, adaptive_avg_pool<kCount>).decomposition(adaptive_avg_by_kernel<kCount>);
  family.def("_" + name, adaptive_avg_kernel<kCount>)
      .batch(batch_samples<kCount + 2>)
      .transpose(+[](TransposeContext& c, const Tensor& self) {
        const auto backward =
            kCount == 2 ? aten::_adaptive_avg_pool2d_backward : aten::_adaptive_avg_pool3d_backward;
        c.give(self, backward(c, c.cotangent(), self));
      });
}

template <int64_t kCount>
void transpose_adaptive_avg_backward(TransposeContext& c, const Tensor& grad_output) {
  const auto forward = kCount == 2 ? aten::_adaptive_avg_pool2d : aten::_adaptive_avg_pool3d;
  c.give(grad_output, forward(c, c.cotangent(), take_last(grad_output.sizes(), kCount)));
}

template <int64_t kCount>
void adaptive_max_vjp(VjpContext& c, const Tensor& self) {
  const auto backward =
      kCount == 2 ? aten::adaptive_max_pool2d_backward : aten::adaptive_max_pool3d_backward;
  c.give(self, backward(c, c.cotangent(), self, c.result(1)));
}

template <int64_t kCount>
void fractional_vjp(VjpContext& c, const Tensor& self, Unused kernel_size, Unused output_size) {
  const auto backward =
      kCount == 2 ? aten::fractional_max_pool2d_backward : aten::fractional_max_pool3d_backward;
  if (c.wants(self))
    c.give(self, backward(c, c.cotangent(), self, kernel_size, output_size, c.result(1)));
}

/// An example may have more random samples than it needs.
template <int64_t kCount>
Value batch_fractional(BatchContext& batch, const Tensor& self, Unused kernel_size,
                       Unused output_size, const Tensor& random_samples) {
  const bool has_samples = self.rank() == kCount + 2;
  const SymInt samples = has_samples ? self.size(0) : 1;
  const Tensor needed = aten::narrow(batch, stacked(batch, random_samples), 1, 0, samples);
  const Values arguments{
      has_samples ? folded(batch, self) : stacked(batch, self), kernel_size, output_size,
      reshaped(batch, needed, {batch.batch_size() * samples, needed.size(2), kCount})};
  return map_tensors(batch.context().call(batch.called(), arguments),
                     [&](const Tensor& all) { return shaped_as_result(batch, all); });
}

template <int64_t kCount>
void define_seldom_adaptive_pooling(Family& family) {
  const std::string pool = kCount == 2 ? "_pool2d" : "_pool3d";
  family.def("_adaptive_avg" + pool + "_backward", adaptive_avg_backward<kCount>)
      .shape_only("self")
      .transpose(transpose_adaptive_avg_backward<kCount>)
      .batch(batch_samples<kCount + 2>);
  family.def("adaptive_max" + pool, adaptive_max_pool<kCount>)
      .out_same_dtype()
      .jvp(maxima_jvp<kCount>)
      .vjp(adaptive_max_vjp<kCount>)
      .batch(batch_samples<kCount + 2>);
  define_maxima_gradient<kCount>(
      family.def("adaptive_max" + pool + "_backward", adaptive_max_backward<kCount>));
  family.def("fractional_max" + pool, fractional_max_pool<kCount>)
      .out_same_dtype()
      .jvp(maxima_jvp<kCount>)
      .vjp(fractional_vjp<kCount>)
      .batch(batch_fractional<kCount>);
  define_maxima_gradient<kCount>(
      family.def("fractional_max" + pool + "_backward", fractional_backward<kCount>));
}

}  // namespace

void register_adaptive_pooling(Registry& registry) {
  Family family(registry, "aten");
  family.def("adaptive_avg_pool1d", adaptive_avg_pool<1>).decomposition(+[](FormulaContext& c) {
    return pool_as_images(c, "aten.adaptive_avg_pool2d", {1});
  });
  define_adaptive_average<2>(family);
}

void register_seldom_adaptive_pooling(Registry& registry) {
  Family family(registry, "aten");
  define_adaptive_average<3>(family);
  family.def("adaptive_avg_pool3d_backward.grad_input", adaptive_avg_backward_into);
  family.def("adaptive_max_pool1d", adaptive_max_pool<1>).decomposition(+[](FormulaContext& c) {
    return pool_as_images(c, "aten.adaptive_max_pool2d", {1});
  });
  define_seldom_adaptive_pooling<2>(family);
  define_seldom_adaptive_pooling<3>(family);
}

}  // namespace symshape::ops
