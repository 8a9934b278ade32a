// Copies that reverse, repeat, mask or shuffle the elements.

#include <symshape/aten.hpp>

#include "ops/copy/copies.hpp"
#include "ops/folds.hpp"
#include "ops/layout_reliance.hpp"
#include "ops/parts/facts.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor flip(OpContext& op, const Tensor& self, const Ints& dims) {
  [[maybe_unused]] const AxisSet distinct(op, dims, self.rank());
  return clone(op, self);
}

Value fold_flip(ResultContext& op, const Tensor& self, const Ints& dims) {
  return picked_from(op, self, [&](Ints& position) {
    for (int64_t n = 0; n < dims.ssize() && self.rank() > 0; ++n) {
      int64_t& place = position[op.axis(dims[n], self.rank())];
      place = self.size(dims[n]).concrete().value() - 1 - place;
    }
    return true;
  });
}

template <int64_t kDim>
Tensor flip_along(FormulaContext& c, const Tensor& self) {
  c.require(self.rank() > kDim, "{} has no dimension {}", self, kDim);
  return aten::flip(c, self, {kDim});
}

Tensor rot90(OpContext& op, const Tensor& self, int64_t k, const Ints& dims) {
  op.require(dims.size() == 2 && self.rank() >= 2, "dims {} must name a plane of {}", dims, self);
  const Tensor flipped = flip(op, self, dims);
  if (k % 4 == 0) return op.empty(self.sizes(), self.dtype());
  if (k % 2 == 0) return flipped;
  return op.empty_strided(transpose(op, flipped, dims[0], dims[1]).layout(), self.dtype());
}

Tensor repeat(OpContext& op, const Tensor& self, const Dims& repeats) {
  const int64_t added = repeats.ssize() - self.rank();
  op.require(added >= 0, "repeats {} has fewer dimensions than {}", repeats, self);
  Dims sizes = repeats;
  for (int64_t dim = 0; dim < self.rank(); ++dim) sizes[added + dim] *= self.sizes()[dim];
  require_valid_sizes(op, sizes);
  return op.empty(sizes, self.dtype());
}

Tensor tile(OpContext& op, const Tensor& self, const Dims& dims) {
  Dims repeats = dims;
  while (repeats.ssize() < self.rank()) repeats.insert_at(0, 1);
  return repeat(op, self, repeats);
}

Tensor repeat_interleave(OpContext& op, const Tensor& self, SymInt repeats,
                         std::optional<int64_t> dim, std::optional<SymInt> output_size) {
  op.require(repeats >= 0, "repeats must not be negative, but is {}", repeats);
  Dims sizes = dim ? self.sizes() : Dims{self.numel()};
  op.require(!sizes.empty(), "a 0-d tensor has no dimension to repeat along");
  SymInt& repeated = sizes[op.axis(dim.value_or(0), sizes.ssize())];
  repeated *= repeats;
  op.require(repeated == output_size.value_or(repeated), "output_size must be {}", repeated);
  return op.empty(sizes, self.dtype());
}

Tensor triangle(OpContext& op, const Tensor& self) {
  op.require(self.rank() >= 2, "self must have at least 2 dimensions, but is {}", self);
  return op.empty(self.sizes(), self.dtype());
}

/// That the matrices follow each other without gaps, where the outermost stride may also be 0.
SymBool is_one_batch(const Layout& layout) {
  SymBool gapless = true;
  SymInt expected = layout.sizes[layout.rank() - 2] * layout.sizes.back();
  for (int64_t d = layout.rank() - 3; d >= 0; --d) {
    const SymBool unit = layout.sizes[d] == 1;
    const SymBool follows = layout.strides[d] == expected && (layout.exact || !unit);
    gapless = gapless && (d > 0 ? follows : follows || unit || layout.strides[d] == 0);
    expected *= layout.sizes[d];
  }
  return gapless;
}

/// Several batch dimensions that are not one run are written with `copy_`, which checks for
/// overlap.
Tensor triangle_in_place(OpContext& op, const Tensor& self) {
  triangle(op, self);
  if (self.rank() <= 3) return self;
  SymBool expanded = false;
  for (int64_t d = 0; d < self.rank(); ++d) {
    expanded = expanded || (detail::folded(op, self.stride(d) == 0) && self.size(d) > 1);
  }
  if (expanded.is(false)) return self;
  detail::require_of_layouts(op, !expanded || is_empty(self.sizes()) || is_one_batch(self.layout()),
                             "some elements of the written tensor lie at one place");
  return self;
}

Tensor diag_embed(OpContext& op, const Tensor& self, SymInt offset, int64_t dim1, int64_t dim2) {
  op.require(self.rank() > 0, "self must not be 0-d");
  const int64_t axis1 = op.axis(dim1, self.rank() + 1);
  const int64_t axis2 = op.axis(dim2, self.rank() + 1);
  op.require(axis1 != axis2, "dim1 and dim2 must differ, but are {} and {}", dim1, dim2);
  Dims sizes = self.sizes();
  const SymInt side = sizes.back() + abs(offset);
  sizes.pop_back();
  sizes.insert_at(axis1 < axis2 ? axis1 : axis2, side);
  sizes.insert_at(axis1 < axis2 ? axis2 : axis1, side);
  return op.empty(sizes, self.dtype());
}

Tensor diag(OpContext& op, const Tensor& self, int64_t offset) {
  op.require(self.rank() == 1 || self.rank() == 2, "self must be 1-d or 2-d, but is {}", self);
  if (self.rank() == 1) return diag_embed(op, self, offset, -2, -1);
  return op.empty(diagonal(op, self, offset, 0, 1).sizes(), self.dtype());
}

Tensor diagflat(OpContext& op, const Tensor& self, SymInt offset) {
  return op.empty(Dims(2, self.numel() + abs(offset)), self.dtype());
}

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

}  // namespace

void register_rearranging_rules(Registry& registry) {
  Family family(registry, "aten", kCopy);
  family.def("flip", flip).batching(Batching::along_dims).fold(fold_flip);
  family.def("flipud", flip_along<0>);
  family.def("fliplr", flip_along<1>);
  family.def("rot90", rot90);
  family.def("repeat", repeat);
  family.def("tile", tile);
  family.def("repeat_interleave.self_int", repeat_interleave);
  family.def("diag_embed", diag_embed);
  family.def("diag", diag);
  family.def("diagflat", diagflat);
  family.def("channel_shuffle", channel_shuffle);

  Family leading(registry, "aten", {.batching = Batching::leading, .saves = Saves::nothing});
  for (const std::string name : {"tril", "triu"}) {
    leading.def(name + "(Tensor self, SymInt diagonal=0) -> Tensor", triangle).out_same_dtype();
    leading.def(name + "_(Tensor(a!) self, SymInt diagonal=0) -> Tensor(a!)", triangle_in_place)
        .twin("aten." + name + ".default");
  }
  leading.def("pixel_shuffle", pixel_shuffle);
  leading.def("pixel_unshuffle", pixel_unshuffle);
}

}  // namespace symshape::ops
