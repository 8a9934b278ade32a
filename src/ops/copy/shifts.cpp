// A tensor moved along a dimension: rolled around, or subtracted from itself.

#include "ops/copy/copies.hpp"
#include "ops/parts/stride_order.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// `self` with `size` elements along `axis`. The offset is of no concern to its callers.
Tensor part_of(const Tensor& self, int64_t axis, SymInt size) {
  Layout layout = self.layout();
  layout.sizes[axis] = size;
  return self.view(std::move(layout));
}

/// Each shift concatenates two parts, which decides the memory format.
Tensor roll(OpContext& op, const Tensor& self, const Dims& shifts, const Ints& dims) {
  op.require(!shifts.empty(), "shifts must not be empty");
  if (dims.empty() && shifts.size() == 1) return op.empty(self.sizes(), self.dtype());
  op.require(shifts.size() == dims.size(), "shifts {} and dims {} differ in length", shifts, dims);
  for (const int64_t dim : dims) {
    if (dim >= -self.rank() && dim < self.rank()) continue;
    op.require(is_empty(self.sizes()), "dimension {} is out of range for {}", dim, self);
    return op.empty(self.sizes(), self.dtype());
  }
  if (!has_formats(self.rank()) || op.proves(is_contiguous(self.layout()))) {
    return op.empty(self.sizes(), self.dtype());
  }
  Tensor rolled = self;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const int64_t axis = op.axis(dims[i], self.rank());
    const SymInt size = self.sizes()[axis];
    const SymInt start = -shifts[i] % max(size, 1);
    const Layout layout = suggested_layout(
        op, self.sizes(), {part_of(rolled, axis, size - start), part_of(rolled, axis, start)},
        Vote::all);
    rolled = op.empty_strided(layout, self.dtype());
  }
  return rolled;
}

/// Moves the middle of each of `dim` to its start, or with `kBack` undoes that.
template <bool kBack>
Tensor fft_shift(FormulaContext& c, const Tensor& self, const std::optional<Ints>& dim) {
  Ints dims = dim.value_or(Ints());
  for (int64_t axis = 0; !dim && axis < self.rank(); ++axis) dims.push_back(axis);
  Dims shifts;
  for (const int64_t axis : dims) shifts.push_back(floordiv(self.size(axis) + (kBack ? 1 : 0), 2));
  return aten::roll(c, self, shifts, dims);
}

void transpose_roll(TransposeContext& c, const Tensor& self, Dims shifts, const Value& dims) {
  for (SymInt& shift : shifts) shift = -shift;
  c.give(self, aten::roll(c, c.cotangent(), shifts, dims));
}

Value batch_roll(BatchContext& batch, const Tensor& self, const Dims& shifts, const Value& dims) {
  const Value shifted = shifted_dims(dims, self.rank());
  if (!shifted.is_none()) return call_wholes_with(batch, 2, shifted);
  const Tensor rows = reshaped(batch, batch.whole(self), {batch.batch_size(), self.numel()});
  return shaped_as_result(batch, aten::roll(batch, rows, {shifts[0]}, {1}));
}

Tensor diff(OpContext& op, const Tensor& self, int64_t n, int64_t dim, const Tensor& prepend,
            const Tensor& append) {
  op.require(self.rank() > 0, "self must not be 0-d");
  op.require(n >= 0, "n must not be negative, but is {}", n);
  const int64_t axis = op.axis(dim, self.rank());
  Tensors parts;
  for (const Tensor& part : {prepend, self, append}) {
    if (!part.defined()) continue;
    op.require(part.rank() == self.rank(), "prepend and append must have the rank of {}, unlike {}",
               self, part);
    parts.push_back(part);
  }
  const Tensor joined = parts.size() == 1 ? self : cat(op, parts, axis);
  if (n == 0) return clone(op, self);
  const SymInt size = joined.sizes()[axis];
  op.require(size > 0 || !given_out(op).defined(), "with an `out`, dimension {} must not be empty",
             axis);
  if (joined == self && guard_corner(op, size == 0)) return self;
  if (joined.layout().exact.is(true) &&
      detail::has_standard_strides(op, joined.layout(), MemoryFormat::contiguous)) {
    return op.empty(part_of(joined, axis, max(size - n, 0)).sizes(), joined.dtype());
  }
  const Tensor first = part_of(joined, axis, max(size - 1, 0));
  const Tensor once = elementwise(op, {first}, joined.dtype());
  if (n == 1) return once;
  return elementwise(op, {part_of(once, axis, max(size - n, 0))}, joined.dtype());
}

Tensor diff_by_subtracting(FormulaContext& c, const Tensor& self, int64_t n, int64_t dim,
                           const Tensor& prepend, const Tensor& append) {
  constexpr int64_t kMostSteps = 4096;
  if (n == 0) return aten::clone(c, self);
  Tensors parts{prepend, self, append};
  std::erase(parts, Tensor());
  Tensor rest = parts.size() == 1 ? self : aten::cat(c, parts, dim);
  for (int64_t step = 0; step < n && !rest.size(dim).is(0); ++step) {
    if (step == kMostSteps) c.unsupported("a transform of it takes an n of at most {}", kMostSteps);
    const Tensor later = aten::slice(c, rest, dim, 1);
    const Tensor earlier = aten::narrow(c, rest, dim, 0, later.size(dim));
    rest = rest.dtype() == DType::boolean ? aten::logical_xor(c, later, earlier)
                                          : aten::sub(c, later, earlier);
  }
  return rest;
}

}  // namespace

void register_shift_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("roll", roll).transpose(transpose_roll).batch(batch_roll);
  family.def("fft_fftshift", fft_shift<false>);
  family.def("fft_ifftshift", fft_shift<true>);
  family.def("diff", diff).decomposition(diff_by_subtracting);
}

}  // namespace symshape::ops
