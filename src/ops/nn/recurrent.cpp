// Recurrent layers and their cells.

#include <utility>

#include "ops/nn/families.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

constexpr int64_t kPlainGates = 1;
constexpr int64_t kGruGates = 3;
constexpr int64_t kLstmGates = 4;

struct Stack {
  int64_t gates;
  const Tensors& params;
  bool has_biases;
  int64_t layers;
  bool bidirectional;
};

void require_parameter(OpContext& op, const Tensor& parameter, std::string_view name,
                       const Dims& sizes, DType dtype) {
  require_sizes(op, parameter, name, sizes);
  require_dtype(op, parameter, name, dtype);
}

/// Checks `states` and the parameters of each layer, and gives the features of the output. An LSTM
/// whose cell state is wider than its hidden state has a projection after each layer.
SymInt output_features(OpContext& op, const Tensor& input, SymInt batch, const Tensors& states,
                       const Stack& stack) {
  const DType dtype = input.dtype();
  require_inexact(op, input, "input");
  op.require(states.size() == (stack.gates == kLstmGates ? 2U : 1U),
             "hx must hold the hidden state, and for an LSTM the cell state");
  op.require(stack.layers > 0 && stack.layers <= std::ssize(stack.params),
             "num_layers must be positive and have its params, but is {}", stack.layers);
  const int64_t directions = stack.bidirectional ? 2 : 1;
  for (const Tensor& state : states) {
    op.require(state.defined(), "hx must not hold None");
    require_rank(op, state, "hx", 3);
    require_parameter(op, state, "hx", {stack.layers * directions, batch, state.size(2)}, dtype);
  }
  const SymInt hidden = states.front().size(2);
  const SymInt cell = states.back().size(2);
  const bool projects = op.guard(hidden != cell);
  const int64_t per_layer = (stack.has_biases ? 4 : 2) + (projects ? 1 : 0);
  op.require(std::ssize(stack.params) == stack.layers * directions * per_layer,
             "params must hold {} tensors for each layer and direction, but holds {} in all",
             per_layer, stack.params.size());

  const SymInt rows = stack.gates * cell;
  for (int64_t i = 0; i < stack.layers * directions; ++i) {
    const Tensor* layer = &stack.params[i * per_layer];
    const SymInt features = i < directions ? input.size(-1) : directions * hidden;
    require_parameter(op, layer[0], "an input weight", {rows, features}, dtype);
    require_parameter(op, layer[1], "a hidden weight", {rows, hidden}, dtype);
    for (int64_t bias = 2; stack.has_biases && bias < 4; ++bias) {
      require_parameter(op, layer[bias], "a bias", {rows}, dtype);
    }
    if (projects)
      require_parameter(op, layer[per_layer - 1], "a projection", {hidden, cell}, dtype);
  }
  return directions * hidden;
}

Tensors with_final_states(OpContext& op, const Tensor& output, const Tensors& states) {
  Tensors results{output};
  for (const Tensor& state : states) {
    results.push_back(new_inexact(op, state.sizes(), state.dtype()));
  }
  return results;
}

/// The hidden state of an LSTM is a list, and that of the others a tensor.
Tensors states_of(const Value& hx) {
  if (!hx.is_list()) return {hx.as_tensor()};
  Tensors states;
  for (const Value& state : hx.as_list()) states.push_back(state.as_tensor());
  return states;
}

void require_probability(OpContext& op, double dropout, bool train, int64_t layers) {
  op.require(!train || layers < 2 || (dropout >= 0 && dropout <= 1),
             "dropout must be a probability, but is {}", dropout);
}

template <int64_t kGates>
Tensors over_sequences(OpContext& op, const Tensor& input, const Value& hx, const Tensors& params,
                       bool has_biases, int64_t layers, double dropout, bool train,
                       bool bidirectional, bool batch_first) {
  require_rank(op, input, "input", 3);
  require_probability(op, dropout, train, layers);
  const int64_t time = batch_first ? 1 : 0;
  op.require(input.size(time) > 0, "the sequences of input {} must not be empty", input);
  const Tensors states = states_of(hx);
  const SymInt features = output_features(op, input, input.size(1 - time), states,
                                          {kGates, params, has_biases, layers, bidirectional});
  // The steps are stacked, whichever dimension holds them.
  Layout layout = dense_layout({input.size(0), input.size(1), features}, {time, 1 - time, 2});
  layout.exact = has_no_unit_size(op, layout.sizes);
  return with_final_states(op, op.empty_strided(std::move(layout), input.dtype()), states);
}

template <int64_t kGates>
Tensors over_packed(OpContext& op, const Tensor& data, const Tensor& batch_sizes, const Value& hx,
                    const Tensors& params, bool has_biases, int64_t layers, double dropout,
                    bool train, bool bidirectional) {
  require_rank(op, data, "data", 2);
  require_probability(op, dropout, train, layers);
  require_rank(op, batch_sizes, "batch_sizes", 1);
  require_filled(op, batch_sizes, "batch_sizes", 0);
  require_dtype(op, batch_sizes, "batch_sizes", DType::int64);
  const Tensors states = states_of(hx);
  op.require(!states.empty() && states[0].defined(), "hx must hold the hidden state");
  require_rank(op, states[0], "hx", 3);
  // The first step has the whole batch, and each later one from one sequence up to all.
  const SymInt steps = batch_sizes.size(0);
  const SymInt batch = states[0].size(1);
  op.require(data.size(0) >= steps + batch - 1 && data.size(0) <= steps * batch,
             "data {} cannot hold {} sequences of up to {} steps", data, batch, steps);
  const SymInt features =
      output_features(op, data, batch, states, {kGates, params, has_biases, layers, bidirectional});
  return with_final_states(op, new_inexact(op, {data.size(0), features}, data.dtype()), states);
}

/// The gates of one step, summed.
Tensor cell_gates(OpContext& op, int64_t gates, const Tensor& input, const Tensor& hx,
                  const Tensor& w_ih, const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  const DType dtype = input.dtype();
  require_inexact(op, input, "input");
  require_rank(op, input, "input", 2);
  require_rank(op, hx, "hx", 2);
  const SymInt hidden = hx.size(1);
  require_parameter(op, hx, "hx", {input.size(0), hidden}, dtype);
  require_parameter(op, w_ih, "w_ih", {gates * hidden, input.size(1)}, dtype);
  require_parameter(op, w_hh, "w_hh", {gates * hidden, hidden}, dtype);
  require_parameter(op, b_ih, "b_ih", {gates * hidden}, dtype);
  require_parameter(op, b_hh, "b_hh", {gates * hidden}, dtype);
  return new_inexact(op, hx.sizes(), dtype);
}

Tensor rnn_cell(OpContext& op, const Tensor& input, const Tensor& hx, const Tensor& w_ih,
                const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  return cell_gates(op, kPlainGates, input, hx, w_ih, w_hh, b_ih, b_hh);
}

Tensor gru_cell(OpContext& op, const Tensor& input, const Tensor& hx, const Tensor& w_ih,
                const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  const Tensor candidate = cell_gates(op, kGruGates, input, hx, w_ih, w_hh, b_ih, b_hh);
  return elementwise(op, {hx, candidate}, input.dtype());
}

Tensors lstm_cell(OpContext& op, const Tensor& input, const Tensors& hx, const Tensor& w_ih,
                  const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  op.require(hx.size() == 2 && hx[0].defined() && hx[1].defined(),
             "hx must hold the hidden state and the cell state");
  const Tensor hidden = cell_gates(op, kLstmGates, input, hx[0], w_ih, w_hh, b_ih, b_hh);
  require_parameter(op, hx[1], "the cell state", hidden.sizes(), input.dtype());
  return {hidden, new_inexact(op, hidden.sizes(), input.dtype())};
}

/// `train` follows `dropout`.
template <std::size_t kDropout>
bool layer_draws(OpContext& op) {
  return may_be_set(op.arguments()[kDropout]) && may_be_set(op.arguments()[kDropout + 1]);
}

template <int64_t kGates>
void define_layer(Family& family, const std::string& name) {
  const bool lstm = kGates == kLstmGates;
  const std::string shared = std::string(lstm ? "Tensor[]" : "Tensor") +
                             " hx, Tensor[] params, bool has_biases, int num_layers, "
                             "float dropout, bool train, bool bidirectional";
  const char* results = lstm ? ") -> (Tensor, Tensor, Tensor)" : ") -> (Tensor, Tensor)";
  family
      .def(name + ".input(Tensor input, " + shared + ", bool batch_first" + results,
           over_sequences<kGates>)
      .cost(recurrent_cost)
      .random(layer_draws<5>)
      .saved_results(lstm ? 0b1 : 0b0);
  family
      .def(name + ".data(Tensor data, Tensor batch_sizes, " + shared + results, over_packed<kGates>)
      .cost(packed_recurrent_cost)
      .random(layer_draws<6>)
      .saved_results(lstm ? 0b1 : 0b0);
}

}  // namespace

void register_recurrent_layers(Registry& registry) {
  Family layers(registry, "aten");
  define_layer<kPlainGates>(layers, "rnn_tanh");
  define_layer<kPlainGates>(layers, "rnn_relu");
  define_layer<kGruGates>(layers, "gru");
  define_layer<kLstmGates>(layers, "lstm");

  Family cells(registry, "aten");
  const std::string weights =
      ", Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None) -> ";
  cells.def("rnn_tanh_cell(Tensor input, Tensor hx" + weights + "Tensor", rnn_cell)
      .cost(cell_cost)
      .saves(Saves::inputs_and_outputs);
  cells.def("rnn_relu_cell(Tensor input, Tensor hx" + weights + "Tensor", rnn_cell)
      .cost(cell_cost)
      .saves(Saves::inputs_and_outputs);
  cells.def("gru_cell(Tensor input, Tensor hx" + weights + "Tensor", gru_cell).cost(cell_cost);
  cells.def("lstm_cell(Tensor input, Tensor[] hx" + weights + "(Tensor, Tensor)", lstm_cell)
      .cost(cell_cost);
}

}  // namespace symshape::ops
