#include "ops/onnx/recurrent.hpp"

#include "ops/onnx/costs.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Recurrence weighted(OpContext& op, Input x, Input w, Input r, Input bias, int64_t gates,
                    std::optional<SymInt> hidden, std::string_view direction, int64_t layout) {
  const Recurrence layer(op, x, hidden ? *hidden : r.size(-1), direction, layout != 0);
  const SymInt rows = gates * layer.hidden;
  require_sizes(op, w, {layer.directions, rows, layer.features}, "W");
  require_sizes(op, r, {layer.directions, rows, layer.hidden}, "R");
  require_sizes(op, bias, {layer.directions, 2 * rows}, "B");
  return layer;
}

template <int64_t kGates>
Value one_state(OpContext& op, Input x, Input w, Input r, Input bias, Input lengths,
                Input initial_h, int64_t outputs, std::optional<SymInt> hidden,
                std::string_view direction, int64_t layout) {
  op.require(outputs <= 2, "it has 2 outputs");
  return weighted(op, x, w, r, bias, kGates, hidden, direction, layout)
      .run(op, lengths, initial_h, Tensor(), outputs);
}

Value lstm(OpContext& op, Input x, Input w, Input r, Input bias, Input lengths, Input initial_h,
           Input initial_c, Input peepholes, int64_t outputs, std::optional<SymInt> hidden,
           std::string_view direction, int64_t layout) {
  const Recurrence layer = weighted(op, x, w, r, bias, 4, hidden, direction, layout);
  require_sizes(op, peepholes, {layer.directions, 3 * layer.hidden}, "P");
  return layer.run(op, lengths, initial_h, initial_c, outputs);
}

}  // namespace

Recurrence::Recurrence(OpContext& op, Input x, SymInt hidden, std::string_view direction,
                       bool batch_first)
    : directions(direction == "bidirectional" ? 2 : 1),
      hidden(size_from(op, hidden)),
      batch_first(batch_first),
      dtype(x.dtype()) {
  const Dims sizes = sizes_of_rank(op, x, 3);
  steps = sizes[batch_first ? 1 : 0];
  batch = sizes[batch_first ? 0 : 1];
  features = sizes[2];
}

Values Recurrence::run(OpContext& op, Input lengths, Input initial_h, Input initial_c,
                       int64_t outputs) const {
  const Dims state =
      batch_first ? Dims{batch, directions, hidden} : Dims{directions, batch, hidden};
  require_sizes(op, lengths, {batch}, "sequence_lens");
  require_sizes(op, initial_h, state, "initial_h");
  require_sizes(op, initial_c, state, "initial_c");
  Dims history = state;
  history.insert_at(batch_first ? 1 : 0, steps);
  const Tensor last = tensor_of(state, dtype);
  return first_results(op, outputs, {tensor_of(history, dtype), last, last});
}

void define_recurrent(Catalog& catalog) {
  const std::string inputs =
      "(Tensor X, Tensor W, Tensor R, Tensor? B=None, Tensor? sequence_lens=None, Tensor? "
      "initial_h=None, ";
  const std::string attributes =
      std::string(
          "*, int outputs=1, int? hidden_size=None, str direction='forward', int layout=0, ") +
      kActivations;
  catalog.def("RNN" + inputs + attributes + ") -> Tensor[]", one_state<1>).cost(recurrent_cost);
  catalog
      .def("GRU" + inputs + attributes + ", int linear_before_reset=0) -> Tensor[]", one_state<3>)
      .cost(recurrent_cost);
  catalog
      .def("LSTM" + inputs + "Tensor? initial_c=None, Tensor? P=None, " + attributes +
               ", int input_forget=0) -> Tensor[]",
           lstm)
      .cost(recurrent_cost);
}

}  // namespace symshape::onnx
