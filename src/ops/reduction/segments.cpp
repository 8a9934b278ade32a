// Reductions of consecutive runs along a dimension, whose lengths or offsets are data.

#include "ops/batching.hpp"
#include "ops/operand_checks.hpp"
#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Dims segment_sizes(OpContext& op, const Tensor& data, std::string_view reduction,
                   const Tensor& lengths, const Tensor& offsets, int64_t dim) {
  require_choice(op, reduction, {"sum", "mean", "prod", "max", "amax", "min", "amin"}, "reduce");
  require_floating(op, data, "data");
  op.require(lengths.defined() || offsets.defined(), "lengths or offsets must be given");
  const Tensor& runs = offsets.defined() ? offsets : lengths;
  require_index_dtype(op, runs, "lengths or offsets");
  require_rank(op, data, "data", 1, kAnyRank);
  const int64_t axis = op.axis(dim, data.rank());
  require_rank(op, runs, "lengths or offsets", axis + 1);
  op.require(equal(drop_last(runs.sizes(), 1), data.sizes().slice(0, axis)),
             "the leading sizes of {} must be those of data {}", runs, data);
  Dims sizes = data.sizes();
  sizes[axis] = runs.size(axis) - (offsets.defined() ? 1 : 0);
  require_valid_sizes(op, sizes);
  return sizes;
}

Tensor segment_reduce(OpContext& op, const Tensor& data, std::string_view reduction,
                      const Tensor& lengths, const Tensor& indices, const Tensor& offsets,
                      int64_t axis, bool unsafe) {
  op.require(!indices.defined(), "indices must be None");
  const Dims sizes = segment_sizes(op, data, reduction, lengths, offsets, axis);
  // The check of their values takes a minimum.
  if (!unsafe && !offsets.defined()) require_filled(op, lengths, "lengths", 0);
  return op.empty(sizes, data.dtype());
}

Tensor segment_backward(OpContext& op, const Tensor& grad, const Tensor& output, const Tensor& data,
                        std::string_view reduction, const Tensor& lengths, const Tensor& offsets,
                        int64_t axis) {
  const Dims sizes = segment_sizes(op, data, reduction, lengths, offsets, axis);
  for (const Tensor* reduced : {&grad, &output}) {
    require_sizes(op, *reduced, "grad and output", sizes);
    require_dtype(op, *reduced, "grad and output", data.dtype());
  }
  return op.empty(data.sizes(), data.dtype());
}

Value batch_segments(BatchContext& batch, const Tensor& first) {
  Values arguments;
  for (const Value& argument : batch.arguments()) {
    arguments.push_back(
        map_tensors(argument, [&](const Tensor& example) { return stacked(batch, example); }));
  }
  Value& axis = arguments[batch.called().parameter_index("axis").value_or(0)];
  axis = shifted_dims(axis, first.rank());
  return batch.context().call(batch.called(), arguments);
}

void segment_vjp(VjpContext& c, In data, In reduction, In lengths, In, In offsets, int64_t dim, In,
                 In initial) {
  give(c, data,
       {"aten._segment_reduce_backward",
        {cotangent(c), outcome(c), data, reduction, lengths, offsets, c.axis(dim, data->rank()),
         initial}});
}

/// It spreads a gradient over its run with weights, of which only those of a product vary.
void segment_backward_vjp(VjpContext& c, In g, In output, In data, std::string_view reduction,
                          In lengths, In offsets, In axis) {
  if (reduction == "prod") {
    withhold(c, output, "output");
    withhold(c, data, "data");
  }
  const Term weighted = cotangent(c) * again(c, fn::filled(g->sizes(), 1, g->dtype()));
  give(c, g, {"aten.segment_reduce", {weighted, "sum", lengths, Value(), offsets, axis, true}});
}

}  // namespace

void register_segment_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("segment_reduce", segment_reduce).batch(batch_segments).vjp(segment_vjp);
  family.def("_segment_reduce_backward", segment_backward)
      .batch(batch_segments)
      .vjp(segment_backward_vjp);
}

}  // namespace symshape::ops
