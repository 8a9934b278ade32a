// Copies that reverse or repeat the elements.

#include <symshape/aten.hpp>

#include "ops/copy/copies.hpp"
#include "ops/folds.hpp"
#include "ops/view/formula_calls.hpp"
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

Tensor tile(FormulaContext& c, const Tensor& self, Dims repeats) {
  while (repeats.ssize() < self.rank()) repeats.insert_at(0, 1);
  return aten::repeat(c, self, repeats);
}

/// The copies get dimensions of their own, to be summed over.
void transpose_repeat(TransposeContext& c, const Tensor& self, const Dims& repeats) {
  const int64_t added = repeats.ssize() - self.rank();
  Dims sizes;
  Ints copies;
  for (int64_t dim = 0; dim < repeats.ssize(); ++dim) {
    if (!repeats[dim].is(1)) {
      copies.push_back(sizes.ssize());
      sizes.push_back(repeats[dim]);
    }
    if (dim >= added) sizes.push_back(self.size(dim - added));
  }
  const Tensor apart = reshaped(c, c.cotangent(), sizes);
  c.give(self, copies.empty() ? apart : aten::sum_dim_IntList(c, apart, copies));
}

Value batch_repeat(BatchContext& batch, const Tensor& self, Dims repeats) {
  const Tensor whole = aligned(batch, self, repeats.ssize());
  repeats.insert_at(0, 1);
  return aten::repeat(batch, whole, repeats);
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

Tensor interleave_by_expanding(FormulaContext& c, const Tensor& self, SymInt repeats,
                               std::optional<int64_t> dim) {
  const int64_t place = dim ? c.axis(*dim, self.rank()) + 1 : self.rank();
  Dims sizes = self.sizes();
  sizes.insert_at(place, repeats);
  const Tensor copies = aten::expand(c, aten::unsqueeze(c, self, place), sizes);
  return aten::view(c, aten::clone(c, copies, MemoryFormat::contiguous),
                    repeat_interleave(c, self, repeats, dim, std::nullopt).sizes());
}

Value batch_flip(BatchContext& batch, Unused, const Ints& dims) {
  return dims.empty() ? batch_as_given(batch) : Value();
}

void transpose_rot90(TransposeContext& c, const Tensor& self, int64_t k, const Value& dims) {
  c.give(self, aten::rot90(c, c.cotangent(), -(k % 4), dims));
}

}  // namespace

void register_rearranging_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("flip", flip)
      .fold(fold_flip)
      .transpose(own_transpose)
      .batching(Batching::along_dims)
      .batch(batch_flip);
  family.def("flipud", flip_along<0>);
  family.def("fliplr", flip_along<1>);
  family.def("rot90", rot90).transpose(transpose_rot90).batching(Batching::along_dims);
  family.def("repeat", repeat).transpose(transpose_repeat).batch(batch_repeat);
  family.def("tile", tile);
  family.def("repeat_interleave.self_int", repeat_interleave)
      .decomposition(interleave_by_expanding);
}

}  // namespace symshape::ops
