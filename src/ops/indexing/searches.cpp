// Finding where values belong, and where they are.

#include "ops/indexing/indexing.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

Tensor searchsorted(OpContext& op, const Tensor& sorted, const Tensor& self, bool out_int32,
                    bool right, std::optional<std::string_view> side, const Tensor& sorter) {
  if (side) require_choice(op, *side, {"left", "right"}, "side");
  op.require(!right || side != "left", "side is left, but right is True");
  op.require(sorted.rank() > 0, "sorted_sequence must not be 0-d");
  if (sorter.defined()) {
    require_dtype(op, sorter, "sorter", DType::int64);
    op.require(equal(sorter.sizes(), sorted.sizes()), "sorter {} must have the sizes of {}", sorter,
               sorted);
  }
  if (const int64_t batch = sorted.rank() - 1; batch > 0) {
    op.require(self.rank() == sorted.rank()
                   ? equal(self.sizes().slice(0, batch), sorted.sizes().slice(0, batch))
                   : false,
               "self {} and sorted_sequence {} may differ in their last size alone", self, sorted);
  }
  return op.empty(self.sizes(), out_int32 ? DType::int32 : DType::int64);
}

Tensor bucketize(OpContext& op, const Tensor& self, const Tensor& boundaries, bool out_int32) {
  op.require(boundaries.rank() == 1, "boundaries must be 1-d, but is {}", boundaries);
  return op.empty(self.sizes(), out_int32 ? DType::int32 : DType::int64);
}

Tensor histc(OpContext& op, const Tensor& self, SymInt bins, Scalar min, Scalar max) {
  const bool takes_integers = target_of(op).has_accelerator_options();
  require_domain(op, self.dtype(), takes_integers ? Domain::real : Domain::floating, "self");
  op.require(bins > 0, "bins must be positive, but is {}", bins);
  op.require(min.as_float() <= max.as_float(), "min {} must not exceed max {}", min, max);
  require_fits(op, min, self.dtype(), "min");
  require_fits(op, max, self.dtype(), "max");
  return op.empty({bins}, self.dtype());
}

Tensor nonzero_static(OpContext& op, const Tensor& self, SymInt size) {
  op.require(size >= 0, "size must not be negative, but is {}", size);
  return op.empty({size, self.rank()}, DType::int64);
}

Value batch_searchsorted(BatchContext& batch, const Tensor& sorted, const Tensor& self,
                         Unused narrow, Unused right, Unused side, const Tensor& sorter) {
  const bool is_shared =
      !batch.is_batched(sorted) && !(sorter.defined() && batch.is_batched(sorter));
  if (is_shared && sorted.rank() == 1) return batch_as_given(batch);
  Tensor values = self;
  if (const Value number = batch.value_of(self); number.is_number()) {
    values = aten::scalar_tensor(batch, number, result_type({sorted, self}), {}, batch.device());
  }
  values = stacked(batch, values);
  if (sorted.rank() == 1) values = reshaped(batch, values, {batch.batch_size(), self.numel()});
  const Tensor sequences = stacked(batch, sorted);
  return shaped_as_result(batch, aten::searchsorted(batch, sequences, values, narrow, right, side,
                                                    stacked(batch, sorter)));
}

Tensor bucketize_by_search(FormulaContext& c, const Value& self, const Tensor& boundaries,
                           Unused narrow, Unused right) {
  return self.is_number() ? aten::searchsorted_Scalar(c, boundaries, self, narrow, right)
                          : aten::searchsorted(c, boundaries, self, narrow, right);
}

Tensor histc_by_scattering(FormulaContext& c, const Tensor& self, SymInt bins, Scalar min,
                           Scalar max) {
  const Tensor values = flattened(c, self);
  const bool is_open =
      c.guard(min.as_float() == max.as_float()) && !guard_corner(c, values.size(0) == 0);
  Tensor low = is_open ? aten::amin(c, values) : as_operand(c, min, self);
  Tensor high = is_open ? aten::amax(c, values) : as_operand(c, max, self);
  const Tensor margin = in_dtype(c, aten::eq(c, low, high), self.dtype());
  low = aten::sub(c, low, margin);
  high = aten::add(c, high, margin);
  const Tensor above = aten::mul(c, aten::sub(c, values, low), bins);
  const Tensor bin = in_dtype(c, aten::div(c, above, aten::sub(c, high, low)), DType::int64);
  const Tensor not_below = aten::ge(c, values, low);
  const Tensor inside = aten::logical_and(c, not_below, aten::le(c, values, high));
  const Tensor places = aten::clamp(c, bin, 0, bins - 1);
  const Tensor counts = in_dtype(c, inside, self.dtype());
  return aten::scatter_add(c, blank(c, {bins}, self.dtype()), 0, places, counts);
}

/// The `n`th element that is not zero is the first at which the running count reaches `n`.
Tensor nonzero_by_search(FormulaContext& c, const Tensor& self, SymInt size, Scalar fill) {
  if (self.rank() == 0) return blank(c, {size, 0}, DType::int64);
  const Tensor counts = aten::cumsum(c, flattened(c, aten::ne_Scalar(c, self, 0)), 0);
  Tensor place = aten::searchsorted(c, counts, counting(c, size, 1), false, true);
  const Tensor is_missing = aten::eq_Scalar(c, place, self.numel());
  Tensors coordinates(self.rank());
  for (int64_t dim = self.rank() - 1; dim > 0; --dim) {
    coordinates[dim] = aten::remainder_Scalar(c, place, max(self.size(dim), 1));
    place = aten::floor_divide_Scalar(c, place, max(self.size(dim), 1));
  }
  coordinates[0] = place;
  return aten::masked_fill_Scalar(c, aten::cat(c, coordinates, 1), is_missing, fill);
}

}  // namespace

void register_search_rules(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0});
  for (const std::string type : {"Tensor", "Scalar"}) {
    family.def("searchsorted." + type, searchsorted).out_same_dtype().batch(batch_searchsorted);
    family.def("bucketize." + type, bucketize).out_same_dtype().decomposition(bucketize_by_search);
  }
  family.def("histc", histc).out_same_dtype().decomposition(histc_by_scattering);
  family.def("nonzero_static", nonzero_static)
      .overlap(kApart)
      .out_same_dtype()
      .decomposition(nonzero_by_search);
}

}  // namespace symshape::ops
