// Recurrent layers and their cells.

#include "ops/recurrent/layers.hpp"

#include <algorithm>
#include <utility>

#include "ops/batching.hpp"
#include "ops/nn/layer_costs.hpp"
#include "ops/operand_checks.hpp"
#include "ops/recurrent/families.hpp"

namespace symshape::ops {
namespace {

void require_parameter(OpContext& op, const Tensor& parameter, std::string_view name,
                       const Dims& sizes, DType dtype) {
  require_sizes(op, parameter, name, sizes);
  require_dtype(op, parameter, name, dtype);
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

LayerStack checked_stack(OpContext& op, LayerStack stack, bool train) {
  if (!train || stack.layers < 2) stack.dropout = 0;
  op.require(stack.dropout >= 0 && stack.dropout <= 1, "dropout must be a probability, but is {}",
             stack.dropout);
  return stack;
}

/// The rule with an `OpContext`, and the decomposition with a `FormulaContext`.
template <Cell kCell, class Part>
Tensors over_sequences(Part& op, const Tensor& input, const Value& hx, const Tensors& params,
                       bool has_biases, int64_t layers, double dropout, bool train,
                       bool bidirectional, bool batch_first) {
  const LayerStack stack =
      checked_stack(op, {kCell, params, has_biases, layers, bidirectional, dropout}, train);
  if constexpr (std::is_same_v<Part, FormulaContext>) {
    return unrolled_stack(op, stack, input, states_of(hx), batch_first);
  } else {
    return stack_results(op, input, states_of(hx), stack, batch_first);
  }
}

/// Sequences that share their parameters join one batch, so that their length needs no guard.
Value sequences_batch(BatchContext& batch, const Tensor& input, const Value& hx,
                      const Tensors& params, Unused, Unused, Unused, Unused, Unused,
                      bool batch_first) {
  const auto is_batched = [&](const Tensor& param) { return batch.is_batched(param); };
  if (batch.shares_draws() || std::ranges::any_of(params, is_batched)) return {};
  const int64_t place = batch_first ? 0 : 1;
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  arguments[0] = folded(batch, input, place);
  arguments[1] = map_tensors(hx, [&](const Tensor& state) { return folded(batch, state, 1); });
  std::size_t index = 0;
  return map_tensors(batch.context().call(batch.called(), arguments), [&](const Tensor& result) {
    const std::size_t own = index++;
    return unfolded(batch, result, own == 0 ? place : 1, own);
  });
}

template <Cell kCell>
Tensors over_packed(OpContext& op, const Tensor& data, const Tensor& batch_sizes, const Value& hx,
                    const Tensors& params, bool has_biases, int64_t layers, double dropout,
                    bool train, bool bidirectional) {
  require_rank(op, data, "data", 2);
  const LayerStack stack =
      checked_stack(op, {kCell, params, has_biases, layers, bidirectional, dropout}, train);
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
  const SymInt features = stack_features(op, data, batch, states, stack);
  return with_final_states(op, new_inexact(op, {data.size(0), features}, data.dtype()), states);
}

template <Cell kCell>
Tensors packed_calls(FormulaContext& c, const Tensor& data, const Tensor& batch_sizes,
                     const Value& hx, const Tensors& params, bool has_biases, int64_t layers,
                     double dropout, bool train, bool bidirectional) {
  const LayerStack stack =
      checked_stack(c, {kCell, params, has_biases, layers, bidirectional, dropout}, train);
  return unrolled_packed_stack(c, stack, data, batch_sizes, states_of(hx));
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
  return cell_gates(op, gate_count(Cell::tanh), input, hx, w_ih, w_hh, b_ih, b_hh);
}

Tensor gru_cell(OpContext& op, const Tensor& input, const Tensor& hx, const Tensor& w_ih,
                const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  const Tensor candidate = cell_gates(op, gate_count(Cell::gru), input, hx, w_ih, w_hh, b_ih, b_hh);
  return elementwise(op, {hx, candidate}, input.dtype());
}

Tensors lstm_cell(OpContext& op, const Tensor& input, const Tensors& hx, const Tensor& w_ih,
                  const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh) {
  op.require(hx.size() == 2 && hx[0].defined() && hx[1].defined(),
             "hx must hold the hidden state and the cell state");
  const Tensor hidden =
      cell_gates(op, gate_count(Cell::lstm), input, hx[0], w_ih, w_hh, b_ih, b_hh);
  require_parameter(op, hx[1], "the cell state", hidden.sizes(), input.dtype());
  return {hidden, new_inexact(op, hidden.sizes(), input.dtype())};
}

template <Cell kCell>
Value cell_calls(FormulaContext& c, In input, const Value& hx, In w_ih, In w_hh, In b_ih, In b_hh) {
  const fn::Overload linear{"aten.linear"};
  const Tensors states = states_of(hx);
  const CellStep step = cell_step(kCell, linear(input, w_ih, b_ih), linear(states[0], w_hh, b_hh),
                                  states.back(), states.back().size(-1));
  return (kCell == Cell::lstm ? fn::listed(step.states) : step.states[0]).value(c);
}

/// `train` follows `dropout`.
template <std::size_t kDropout>
bool layer_draws(OpContext& op) {
  return may_be_set(op.arguments()[kDropout]) && may_be_set(op.arguments()[kDropout + 1]);
}

template <Cell kCell>
void define_layer(Family& family, const std::string& name, detail::TypedFunction<OpContext> cell) {
  family.def(name + ".input", over_sequences<kCell, OpContext>)
      .decomposition(over_sequences<kCell, FormulaContext>)
      .batch(sequences_batch)
      .cost(recurrent_cost)
      .random(layer_draws<5>);
  family.def(name + ".data", over_packed<kCell>)
      .decomposition(packed_calls<kCell>)
      .cost(packed_recurrent_cost)
      .random(layer_draws<6>);
  family.def(name + "_cell", cell).decomposition(cell_calls<kCell>).cost(cell_cost);
}

}  // namespace

SymInt stack_features(OpContext& op, const Tensor& input, SymInt batch, const Tensors& states,
                      const LayerStack& stack) {
  const DType dtype = input.dtype();
  require_inexact(op, input, "input");
  op.require(states.size() == (stack.cell == Cell::lstm ? 2U : 1U),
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

  const SymInt rows = gate_count(stack.cell) * cell;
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

Tensors stack_results(OpContext& op, const Tensor& input, const Tensors& states,
                      const LayerStack& stack, bool batch_first) {
  require_rank(op, input, "input", 3);
  const int64_t time = batch_first ? 1 : 0;
  op.require(input.size(time) > 0, "the sequences of input {} must not be empty", input);
  const SymInt features = stack_features(op, input, input.size(1 - time), states, stack);
  // The steps are stacked, whichever dimension holds them.
  Layout layout = dense_layout({input.size(0), input.size(1), features}, {time, 1 - time, 2});
  layout.exact = has_no_unit_size(op, layout.sizes);
  return with_final_states(op, op.empty_strided(std::move(layout), input.dtype()), states);
}

void register_recurrent_layers(Registry& registry) {
  Family family(registry, "aten");
  define_layer<Cell::tanh>(family, "rnn_tanh", rnn_cell);
  define_layer<Cell::relu>(family, "rnn_relu", rnn_cell);
  define_layer<Cell::gru>(family, "gru", gru_cell);
  define_layer<Cell::lstm>(family, "lstm", lstm_cell);
}

}  // namespace symshape::ops
