// Copies that trade an image's channels for its pixels, or for each other.

#include "ops/copy/copies.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

/// The sizes of `self`, which must end in channels, height and width.
Dims image_sizes(OpContext& op, const Tensor& self, int64_t factor) {
  op.require(self.rank() >= 3, "self must have at least 3 dimensions, but is {}", self);
  op.require(factor > 0, "the factor must be positive, but is {}", factor);
  if (self.rank() == 5) {
    detail::require_of_layouts(op, suggested_format(op, self.layout()) == MemoryFormat::contiguous,
                               "self must not be channels_last_3d");
  }
  return self.sizes();
}

Tensor pixel_shuffle(OpContext& op, const Tensor& self, int64_t factor) {
  Dims sizes = image_sizes(op, self, factor);
  const SymInt block = SymInt(factor) * factor;
  SymInt* image = sizes.end() - 3;
  op.require(image[0] % block == 0, "the channels of {} must be a multiple of {}", self, block);
  image[0] = floordiv(image[0], block);
  image[1] *= factor;
  image[2] *= factor;
  return op.empty_strided(suggested_layout(op, sizes, {self}), self.dtype());
}

Tensor pixel_unshuffle(OpContext& op, const Tensor& self, int64_t factor) {
  Dims sizes = image_sizes(op, self, factor);
  SymInt* image = sizes.end() - 3;
  op.require(image[1] % factor == 0 && image[2] % factor == 0,
             "the height and width of {} must be multiples of {}", self, factor);
  // Eager returns an empty tensor with its sizes unchanged.
  if (factor > 1 && guard_corner(op, is_empty(sizes))) return clone(op, self);

  image[0] *= SymInt(factor) * factor;
  image[1] = floordiv(image[1], factor);
  image[2] = floordiv(image[2], factor);
  return op.empty_strided(suggested_layout(op, sizes, {self}), self.dtype());
}

Tensor channel_shuffle(OpContext& op, const Tensor& self, SymInt groups) {
  op.require(self.rank() >= 3, "self must have at least 3 dimensions, but is {}", self);
  op.require(groups > 0, "groups must be positive, but is {}", groups);
  op.require(self.size(1) % groups == 0, "the channels of {} must be a multiple of {}", self,
             groups);
  if (guard_corner(op, is_empty(self.sizes()))) return self.view(self.layout());
  return op.empty_strided(suggested_layout(op, self.sizes(), {self}), self.dtype());
}

void transpose_pixel_shuffle(TransposeContext& c, const Tensor& self, const Value& factor) {
  c.give(self, reshaped(c, aten::pixel_unshuffle(c, c.cotangent(), factor), self.sizes()));
}

void transpose_pixel_unshuffle(TransposeContext& c, const Tensor& self, const Value& factor) {
  if (!is_empty(self.sizes()).is(true)) c.give(self, aten::pixel_shuffle(c, c.cotangent(), factor));
}

/// It needs no guard against an empty tensor, which the kernel returns with its sizes unchanged.
Value batch_pixel_unshuffle(BatchContext& batch, const Tensor& self, int64_t factor) {
  const Dims& sizes = batch.example_result().sizes();
  if (identical(sizes, self.sizes())) return aten::clone(batch, batch.whole(self));
  const SymInt planes = batch.batch_size() * product(self.sizes().slice(0, self.rank() - 2));
  const Dims blocks{planes, sizes[self.rank() - 2], factor, sizes.back(), factor};
  const Tensor moved =
      aten::permute(batch, reshaped(batch, batch.whole(self), blocks), {0, 2, 4, 1, 3});
  return shaped_as_result(batch, moved);
}

Tensor shuffle_by_transposing(FormulaContext& c, const Tensor& self, SymInt groups) {
  const Tensor grouped = aten::unflatten_int(c, self, 1, {groups, floordiv(self.size(1), groups)});
  const Tensor moved = aten::transpose_int(c, grouped, 1, 2);
  return aten::view(c, aten::clone(c, moved, MemoryFormat::contiguous), self.sizes());
}

}  // namespace

void register_shuffle_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("pixel_shuffle", pixel_shuffle)
      .transpose(transpose_pixel_shuffle)
      .batch(batch_samples<4>);
  family.def("pixel_unshuffle", pixel_unshuffle)
      .transpose(transpose_pixel_unshuffle)
      .batch(batch_pixel_unshuffle);
  for (const char* name : {"channel_shuffle", "native_channel_shuffle"}) {
    family.def(name, channel_shuffle).decomposition(shuffle_by_transposing);
  }
}

}  // namespace symshape::ops
