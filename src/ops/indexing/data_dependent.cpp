// Operators with a result whose size depends on tensor data.

#include "ops/indexing/indexing.hpp"
#include "ops/mask_counts.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

Tensor nonzero(OpContext& op, const Tensor& self) {
  const SymInt count = detail::MaskCounts::count_of(op, self);
  return op.empty_strided(target_of(op).nonzero_layout(count, self.rank()), DType::int64);
}

Tensors nonzero_columns(OpContext& op, const Tensor& self) {
  const Tensor rows = nonzero(op, self.rank() == 0 ? op.empty({1}, self.dtype()) : self);
  const SymInt count = rows.size(0);
  Tensors columns;
  for (int64_t dim = 0; dim < rows.size(1).concrete(); ++dim) {
    columns.push_back(
        rows.view({.sizes = {count}, .strides = {rows.stride(0)}, .offset = rows.stride(1) * dim}));
  }
  return columns;
}

Tensor masked_select(OpContext& op, const Tensor& self, const Tensor& mask) {
  require_dtype(op, mask, "mask", DType::boolean);
  const SymInt most = product(broadcast_sizes(op, self.sizes(), mask.sizes()));
  const SymInt count = most.identical(mask.numel()) ? detail::MaskCounts::count_of(op, mask)
                                                    : count_in_data(op, 0, most);
  return op.empty({count}, self.dtype());
}

/// How many different values there can be among `count` of `dtype`.
SymInt most_distinct(SymInt count, DType dtype) {
  if (dtype == DType::boolean) return min(count, 2);
  return is_integer(dtype) && item_size(dtype) == 1 ? min(count, 256) : count;
}

/// The values, the inverse and the counts. A result that was not asked for is empty.
Tensors unique_elements(OpContext& op, const Tensor& self, SymInt most, bool inverse, bool counts) {
  const SymInt count = count_in_data(op, min(self.numel(), 1), most);
  return {op.empty({count}, self.dtype()), op.empty(inverse ? self.sizes() : Dims{0}, DType::int64),
          op.empty({counts ? count : 0}, DType::int64)};
}

Tensors unique_with_counts(OpContext& op, const Tensor& self, Unused, bool inverse, bool counts) {
  return unique_elements(op, self, most_distinct(self.numel(), self.dtype()), inverse, counts);
}

Tensors unique(OpContext& op, const Tensor& self, Unused sorted, bool inverse) {
  Tensors results = unique_with_counts(op, self, sorted, inverse, false);
  results.pop_back();
  return results;
}

/// Along a dimension eager returns the inverse and the counts whether or not it is asked to.
template <bool kConsecutive>
Tensors unique_slices(OpContext& op, const Tensor& self, int64_t dim) {
  op.require(self.rank() > 0, "a 0-d tensor has no dimension {}", dim);
  const int64_t axis = op.axis(dim, self.rank());
  Dims sizes = self.sizes();
  Ints order{axis};
  for (int64_t other = 0; other < self.rank(); ++other) {
    if (other == axis) continue;
    op.require(sizes[other] > 0, "{} may be empty in dimension {} alone", self, axis);
    order.push_back(other);
  }
  const SymInt slices = sizes[axis];
  const bool bounded_by_dtype = !kConsecutive && self.rank() == 1;
  sizes[axis] = count_in_data(op, min(slices, 1),
                              bounded_by_dtype ? most_distinct(slices, self.dtype()) : slices);
  return {op.empty_strided(dense_layout(sizes, order), self.dtype()),
          op.empty({slices}, DType::int64), op.empty({sizes[axis]}, DType::int64)};
}

Tensors unique_consecutive(OpContext& op, const Tensor& self, bool inverse, bool counts,
                           std::optional<int64_t> dim) {
  if (dim && (*dim != 0 || self.rank() != 1)) return unique_slices<true>(op, self, *dim);
  return unique_elements(op, self, self.numel(), inverse, counts);
}

/// The sum of `count` numbers that are not negative.
SymInt total_repeats(OpContext& op, SymInt count, std::optional<SymInt> stated) {
  if (stated) {
    op.require(*stated >= 0 || count == 0, "output_size must not be negative, but is {}", *stated);
    return select(count == 0, 0, *stated);
  }
  if (count.is(0)) return 0;
  const SymInt total = op.unbacked_size(0, std::nullopt);
  op.env().promise(count > 0 || total == 0);
  return total;
}

Tensor repeated_indices(OpContext& op, const Tensor& repeats, std::optional<SymInt> output_size) {
  op.require(repeats.rank() == 1, "repeats must be 1-d, but is {}", repeats);
  require_index_dtype(op, repeats, "repeats");
  return op.empty({total_repeats(op, repeats.size(0), output_size)}, repeats.dtype());
}

Tensor repeat_by_tensor(OpContext& op, const Tensor& self, const Tensor& repeats,
                        std::optional<int64_t> dim, std::optional<SymInt> output_size) {
  Dims sizes = dim ? self.sizes() : Dims{self.numel()};
  op.require(!sizes.empty(), "a 0-d tensor has no dimension to repeat along");
  SymInt& repeated = sizes[op.axis(dim.value_or(0), sizes.ssize())];
  require_index_dtype(op, repeats, "repeats");
  op.require(repeats.rank() <= 1 && (repeats.numel() == 1 || repeats.numel() == repeated),
             "repeats must be one number or {} of them, but is {}", repeated, repeats);
  repeated = total_repeats(op, repeated, output_size);
  return op.empty(sizes, self.dtype());
}

Tensor bincount(OpContext& op, const Tensor& self, const Tensor& weights, SymInt min_length) {
  op.require(self.rank() == 1, "self must be 1-d, but is {}", self);
  require_domain(op, self.dtype(), Domain::integer, "self");
  op.require(min_length >= 0, "minlength must not be negative, but is {}", min_length);
  const SymInt count = self.size(0);
  // Without items the kernel returns int64 zeros before it looks at the weights.
  if (weights.defined() ? guard_corner(op, count == 0) : count.is(0)) {
    return op.empty({min_length}, DType::int64);
  }
  DType dtype = DType::int64;
  if (weights.defined()) {
    op.require(equal(weights.sizes(), self.sizes()), "weights {} must have the sizes of {}",
               weights, self);
    dtype = weights.dtype() == DType::float32 ? DType::float32 : DType::float64;
  }
  const SymInt bins = op.unbacked_size(max(min_length, min(count, 1)), std::nullopt);
  return op.empty({bins}, dtype);
}

Tensor one_hot(OpContext& op, const Tensor& self, SymInt classes) {
  require_dtype(op, self, "self", DType::int64);
  Dims sizes = self.sizes();
  if (guard_corner(op, classes == -1)) {
    op.require(!is_empty(sizes), "num_classes cannot be inferred from the empty {}", self);
    sizes.push_back(op.unbacked_size(1, std::nullopt));
  } else {
    op.require(classes > 0, "num_classes must be positive or -1, but is {}", classes);
    sizes.push_back(classes);
  }
  return op.empty(sizes, DType::int64);
}

Tensor decided_by_mask(OpContext&, Unused, const Tensor& mask) { return mask; }

Tensor decided_by_repeats(OpContext&, const Tensor& repeats, Unused output_size) {
  return output_size.is_none() ? repeats : Tensor();
}

Tensor decided_by_repeats_of(OpContext& op, Unused, const Tensor& repeats, Unused,
                             Unused output_size) {
  return decided_by_repeats(op, repeats, output_size);
}

Tensor decided_by_labels(OpContext&, const Tensor& self, SymInt classes) {
  return classes.is(-1) ? self : Tensor();
}

Tensor select_by_index(FormulaContext& c, const Tensor& self, const Tensor& mask) {
  Dims sizes = broadcast_sizes(c, self.sizes(), mask.sizes());
  if (sizes.empty()) sizes.push_back(1);
  const Tensor chosen = stretched_to(c, mask, sizes);
  return aten::index(c, stretched_to(c, self, sizes), {chosen});
}

void transpose_masked_select(TransposeContext& c, const Tensor& self, const Tensor& mask) {
  c.give(self, aten::masked_scatter(c, zeros_for(c, self), mask, c.cotangent()));
}

/// Place `n` holds the first index at which the running total exceeds `n`.
Value batch_repeated_indices(BatchContext& batch, const Tensor& repeats) {
  const Dims sizes = batched_sizes(batch, batch.example_result().sizes());
  const Tensor ends = aten::cumsum(batch, batch.whole(repeats), 1);
  const Tensor places = aten::expand(batch, counting(batch, sizes[1]), sizes);
  return aten::searchsorted(batch, ends, places, repeats.dtype() == DType::int32, true);
}

Tensor repeat_by_index(FormulaContext& c, const Tensor& self, const Tensor& repeats,
                       std::optional<int64_t> dim, Unused output_size) {
  const Tensor source = dim ? self : flattened(c, self);
  const Tensor counts = stretched_to(c, repeats, {source.size(dim.value_or(0))});
  return aten::index_select(c, source, dim.value_or(0),
                            aten::repeat_interleave(c, counts, output_size));
}

Value batch_bincount(BatchContext& batch, const Tensor& self, const Tensor& weights, Unused least) {
  const Tensor counts = aten::bincount(batch, self, {}, least);
  const Dims sizes = batched_sizes(batch, counts.sizes());
  if (guard_corner(batch, self.size(0) == 0)) return aten::expand(batch, counts, sizes);
  const DType dtype = weights.dtype() == DType::float32 ? DType::float32 : DType::float64;
  const Tensor bins = in_dtype(batch, self, DType::int64);
  const Tensor addends = in_dtype(batch, batch.whole(weights), dtype);
  return aten::index_add(batch, blank(batch, sizes, dtype), 1, bins, addends);
}

Tensor decided_by_self(OpContext&, const Tensor& self) { return self; }

constexpr Traits kCounting{.differentiable = 0, .data_dependent = true};

}  // namespace

void register_data_dependent_rules(Registry& registry) {
  Family family(registry, "aten", kCounting);
  family.def("nonzero", nonzero).overlap(kPicked).out_same_dtype();
  family.def("nonzero_numpy", nonzero_columns);
  family.def("where", nonzero_columns);
  family.def("masked_select", masked_select)
      .overlap(kPicked)
      .out_same_dtype()
      .differentiable(1)
      .data_dependent(decided_by_mask)
      .transpose(transpose_masked_select)
      .decomposition(select_by_index);
  family.def("repeat_interleave.Tensor", repeated_indices)
      .data_dependent(decided_by_repeats)
      .batch(batch_repeated_indices);
  family.def("repeat_interleave.self_Tensor", repeat_by_tensor)
      .differentiable(1)
      .data_dependent(decided_by_repeats_of)
      .decomposition(repeat_by_index);
  family.def("one_hot", one_hot).data_dependent(decided_by_labels).batch(batch_as_given);
}

void register_seldom_data_dependent_rules(Registry& registry) {
  Family family(registry, "aten", kCounting);
  family.def("argwhere", nonzero);
  family.def("bincount", bincount).data_dependent(decided_by_self).batch(batch_bincount);

  // As in PyTorch, the values count as differentiable, but asking for their derivative is an error.
  Family distinct(registry, "aten", {.differentiable = 1, .data_dependent = true});
  distinct.def("_unique", unique);
  distinct.def("_unique2", unique_with_counts);
  distinct.def("unique_dim", unique_slices<false>);
  distinct.def("unique_consecutive", unique_consecutive);
  distinct.def("unique_dim_consecutive", unique_slices<true>);
}

}  // namespace symshape::ops
