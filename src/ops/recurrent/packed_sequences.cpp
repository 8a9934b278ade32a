// Sequences of different lengths, packed step by step without their padding.

#include <symshape/aten.hpp>
#include <utility>

#include "ops/batching.hpp"
#include "ops/operand_checks.hpp"
#include "ops/recurrent/families.hpp"
#include "ops/recurrent/steps.hpp"

namespace symshape::ops {
namespace {

void require_counts(OpContext& op, const Tensor& counts, std::string_view name) {
  require_rank(op, counts, name, 1);
  require_dtype(op, counts, name, DType::int64);
  op.require(counts.device().type == DeviceType::cpu, "{} must be on the CPU", name);
}

Tensor new_counts(SymInt length) { return {dense_layout({length}), DType::int64}; }

/// A padded sequence of `sizes`, in which time is outermost.
Tensor new_padded(OpContext& op, const Dims& sizes, DType dtype, bool batch_first) {
  Layout layout = dense_layout(sizes);
  if (batch_first) {
    std::swap(layout.sizes[0], layout.sizes[1]);
    std::swap(layout.strides[0], layout.strides[1]);
  }
  return op.empty_strided(std::move(layout), dtype);
}

Term time_first(In padded, bool batch_first) {
  return batch_first ? Term("aten.transpose.int", {padded, 0, 1}) : padded;
}

Tensors second_decides(OpContext&, Unused, const Tensor& counts) { return {counts}; }

Tensors pack_padded(OpContext& op, const Tensor& input, const Tensor& lengths, bool batch_first) {
  require_rank(op, input, "input", 2, kAnyRank);
  require_filled(op, input, "input", 0);
  require_counts(op, lengths, "lengths");
  const SymInt batch = input.size(batch_first ? 0 : 1);
  require_sizes(op, lengths, "lengths", {batch});
  Dims sizes = take_last(input.sizes(), input.rank() - 1);
  sizes[0] = op.unbacked_size(batch, input.size(0) * input.size(1));
  return {new_inexact(op, sizes, input.dtype()), new_counts(op.unbacked_size(1, std::nullopt))};
}

void pack_padded_vjp(VjpContext& c, In input, Unused, bool batch_first) {
  give(c, input,
       {"aten._pack_padded_sequence_backward",
        {cotangent(c), input->sizes(), outcome(c, 1), batch_first}});
}

Value pack_padded_jvp(JvpContext& c, const Tensor& input, Unused, bool batch_first) {
  const Term places = packed_places(c, c.result(1), c.result(0).size(0));
  return Term("aten.index.Tensor", {time_first(c.tangent(input), batch_first), places}).value(c);
}

/// The examples become the last of the features.
Value packing_batch(BatchContext& batch, const Tensor& first) {
  const Tensor features = move_dim(batch, batch.whole(first), 0, first.rank());
  const Value results = call_wholes_with(batch, 0, features);
  const Tensor& data = results.as_list()[0].as_tensor();
  const Tensor& counts = results.as_list()[1].as_tensor();
  return Tensors{move_dim(batch, data, data.rank() - 1, 0), stacked(batch, counts)};
}

Dims time_first_sizes(OpContext& op, Dims sizes, bool batch_first) {
  op.require(sizes.size() >= 2, "input_size {} must hold a length and a batch size", sizes);
  if (batch_first) std::swap(sizes[0], sizes[1]);
  return sizes;
}

Tensor pack_padded_backward(OpContext& op, const Tensor& grad, const Dims& input_size,
                            const Tensor& batch_sizes, bool batch_first) {
  const Dims sizes = time_first_sizes(op, input_size, batch_first);
  require_valid_sizes(op, sizes);
  require_counts(op, batch_sizes, "batch_sizes");
  require_rank(op, grad, "grad", sizes.ssize() - 1);
  require_sizes(op, grad, "grad", joined({grad.size(0)}, take_last(sizes, sizes.ssize() - 2)));
  op.require(batch_sizes.size(0) <= sizes[0], "batch_sizes {} has more steps than input_size {}",
             batch_sizes, input_size);
  return new_padded(op, sizes, grad.dtype(), batch_first);
}

Value pack_padded_backward_calls(FormulaContext& c, In grad, const Dims& input_size,
                                 const Tensor& batch_sizes, bool batch_first) {
  const Term blank = fn::filled(time_first_sizes(c, input_size, batch_first), 0, grad->dtype());
  const Term places = packed_places(c, batch_sizes, grad->size(0));
  return time_first({"aten.index_put", {blank, places, grad}}, batch_first).value(c);
}

Tensors pad_packed(OpContext& op, const Tensor& data, const Tensor& batch_sizes, bool batch_first,
                   Scalar padding_value, SymInt total_length) {
  require_rank(op, data, "data", 1, kAnyRank);
  require_counts(op, batch_sizes, "batch_sizes");
  require_filled(op, batch_sizes, "batch_sizes", 0);
  require_fits(op, padding_value, data.dtype(), "padding_value");
  const SymInt steps = batch_sizes.size(0);
  op.require(total_length <= 0 || total_length >= steps,
             "total_length {} is less than the {} steps", total_length, steps);
  const SymInt batch = op.unbacked_size(0, std::nullopt);
  const Dims sizes =
      joined({max(steps, total_length), batch}, take_last(data.sizes(), data.rank() - 1));
  return {new_padded(op, sizes, data.dtype(), batch_first), new_counts(batch)};
}

void pad_packed_vjp(VjpContext& c, In data, const Tensor& batch_sizes, bool batch_first) {
  const Term places = packed_places(c, batch_sizes, data->size(0));
  give(c, data, {"aten.index.Tensor", {time_first(cotangent(c), batch_first), places}});
}

}  // namespace

void register_packed_sequences(Registry& registry) {
  Family family(registry, "aten");
  family.def("_pack_padded_sequence", pack_padded)
      .jvp(pack_padded_jvp)
      .vjp(pack_padded_vjp)
      .batch(packing_batch)
      .data_dependent(second_decides);
  family.def("_pack_padded_sequence_backward", pack_padded_backward)
      .decomposition(pack_padded_backward_calls);
  family.def("_pad_packed_sequence", pad_packed)
      .vjp(pad_packed_vjp)
      .batch(packing_batch)
      .data_dependent(second_decides);
}

}  // namespace symshape::ops
