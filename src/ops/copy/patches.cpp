// Between an image and the columns of its sliding patches: `unfold` and `fold` in torch.nn.

#include "ops/copy/copies.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

struct Patches {
  const Dims& kernel;
  const Dims& dilation;
  const Dims& padding;
  const Dims& stride;
};

/// How many patches an `image` of this height and width has.
SymInt count_patches(OpContext& op, const Dims& image, const Patches& patches) {
  for (const Dims* pair :
       {&image, &patches.kernel, &patches.dilation, &patches.padding, &patches.stride}) {
    op.require(pair->size() == 2, "{} must be a height and a width", *pair);
  }
  SymInt count = 1;
  for (std::size_t dim = 0; dim < 2; ++dim) {
    const Window window{.kernel = patches.kernel[dim],
                        .stride = patches.stride[dim],
                        .padding = patches.padding[dim],
                        .dilation = patches.dilation[dim]};
    op.require(
        window.kernel > 0 && window.stride > 0 && window.dilation > 0 && window.padding >= 0,
        "kernel_size {}, stride {} and dilation {} must be positive, and padding {} not negative",
        patches.kernel, patches.stride, patches.dilation, patches.padding);
    const SymInt places = window_count(image[dim], window);
    op.require(places > 0, "kernel_size {} with dilation {} does not fit in {} with padding {}",
               patches.kernel, patches.dilation, image, patches.padding);
    count *= places;
  }
  return count;
}

/// The batch dimension of `self`, if it has one before its last `rank`, which must not be empty.
Dims batch_of(OpContext& op, const Tensor& self, int64_t rank) {
  const int64_t batched = self.rank() - rank;
  op.require(batched == 0 || batched == 1, "self must have {} or {} dimensions, but is {}", rank,
             rank + 1, self);
  op.require(!is_empty(self.sizes().slice(batched, self.rank())),
             "only the batch of {} may be empty", self);
  return self.sizes().slice(0, batched);
}

Tensor im2col(OpContext& op, const Tensor& self, const Dims& kernel, const Dims& dilation,
              const Dims& padding, const Dims& stride) {
  Dims sizes = batch_of(op, self, 3);
  const SymInt count =
      count_patches(op, {self.size(-2), self.size(-1)}, {kernel, dilation, padding, stride});
  sizes.append({self.size(-3) * product(kernel), count});
  return op.empty(sizes, self.dtype());
}

Tensor col2im(OpContext& op, const Tensor& self, const Dims& image, const Dims& kernel,
              const Dims& dilation, const Dims& padding, const Dims& stride) {
  Dims sizes = batch_of(op, self, 2);
  const SymInt count = count_patches(op, image, {kernel, dilation, padding, stride});
  op.require(self.size(-1) == count, "output_size {} has {} patches, unlike {}", image, count,
             self);
  op.require(self.size(-2) % product(kernel) == 0,
             "the columns of {} must be a multiple of kernel_size {} long", self, kernel);
  op.require(image[0] > 0 && image[1] > 0, "output_size must be positive, but is {}", image);
  sizes.push_back(floordiv(self.size(-2), product(kernel)));
  sizes.append(image);
  return op.empty(sizes, self.dtype());
}

void transpose_im2col(TransposeContext& c, const Tensor& self) {
  const Dims image{self.size(-2), self.size(-1)};
  c.give(self, call_sibling(c, "aten.col2im", {c.cotangent(), image}, 1));
}

void transpose_col2im(TransposeContext& c, const Tensor& self) {
  c.give(self, call_sibling(c, "aten.im2col", {c.cotangent()}, 2));
}

}  // namespace

void register_patch_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("im2col", im2col).transpose(transpose_im2col).batch(batch_samples<4>);
  family.def("col2im", col2im).transpose(transpose_col2im).batch(batch_samples<3>);
}

}  // namespace symshape::ops
