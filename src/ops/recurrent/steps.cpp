#include "ops/recurrent/steps.hpp"

#include <algorithm>
#include <symshape/aten.hpp>
#include <utility>

namespace symshape::ops {
namespace {

/// The sizes of a packed sequence lie on the CPU, wherever its data does.
Term on_own_device(const OpContext& op, const Tensor& batch_sizes) {
  if (batch_sizes.device() == op.device()) return batch_sizes;
  return {"aten._to_copy", {batch_sizes, {}, {}, op.device()}};
}

}  // namespace

Term gate_pieces(In gates, int64_t count, SymInt width) {
  return {"aten.split_with_sizes", {gates, Dims(count, width), -1}};
}

Term joined_gates(std::vector<Term> pieces) { return fn::cat(fn::listed(std::move(pieces)), -1); }

Term biased(In x, In bias) { return bias.is_none() ? x : x + bias; }

CellStep cell_step(Cell cell, In input_gates, In hidden_gates, In state, SymInt width) {
  if (cell == Cell::gru) {
    const Term x = gate_pieces(input_gates, 3, width);
    const Term h = gate_pieces(hidden_gates, 3, width);
    const Term reset = fn::sigmoid(x[0] + h[0]);
    const Term update = fn::sigmoid(x[1] + h[1]);
    const Term candidate = fn::tanh(x[2] + reset * h[2]);
    return {{(state - candidate) * update + candidate}, {reset, update, candidate, state, h[2]}};
  }
  const Term sums = hidden_gates + input_gates;
  if (cell != Cell::lstm) return {{cell == Cell::relu ? fn::relu(sums) : fn::tanh(sums)}, {}};
  const Term gates = gate_pieces(sums, 4, width);
  const Term input = fn::sigmoid(gates[0]);
  const Term forget = fn::sigmoid(gates[1]);
  const Term candidate = fn::tanh(gates[2]);
  const Term output = fn::sigmoid(gates[3]);
  const Term memory = forget * state + input * candidate;
  return {{output * fn::tanh(memory), memory}, {input, forget, candidate, output}};
}

Tensors unrolled_layer(FormulaContext& c, Cell cell, const Tensor& input, Tensors states,
                       std::span<const Tensor> params, bool has_biases, bool reverse,
                       const Tensor& running) {
  const bool projects = params.size() % 2 == 1;
  const Tensor all_gates = aten::linear(c, input, params[0], has_biases ? params[2] : Tensor());
  // Each step's input gives way to its output.
  Tensors steps = aten::unbind_int(c, all_gates);
  for (std::size_t n = 0; n < steps.size(); ++n) {
    const std::size_t time = reverse ? steps.size() - 1 - n : n;
    const Tensor hidden = aten::linear(c, states[0], params[1], has_biases ? params[3] : Tensor());
    std::vector<Term> next =
        cell_step(cell, steps[time], hidden, states.back(), states.back().size(-1)).states;
    if (projects) next[0] = Term("aten.linear", {next[0], params.back()});
    const Term runs = fn::select(running, 0, time);
    for (std::size_t k = 0; k < states.size(); ++k) {
      states[k] = (running.defined() ? fn::where(runs, next[k], states[k]) : next[k]).tensor(c);
    }
    steps[time] = states[0];
  }
  states.insert(states.begin(), aten::stack(c, steps));
  return states;
}

Tensors unrolled_stack(FormulaContext& c, const LayerStack& stack, Tensor input,
                       const Tensors& states, bool batch_first, const Tensor& running) {
  const int64_t directions = stack.bidirectional ? 2 : 1;
  const std::size_t each = stack.params.size() / (stack.layers * directions);
  if (batch_first) input = aten::transpose_int(c, input, 0, 1);
  std::vector<Tensors> finals(states.size());
  for (int64_t layer = 0; layer < stack.layers; ++layer) {
    if (layer > 0 && stack.dropout > 0) input = aten::dropout(c, input, stack.dropout, true);
    Tensors outputs;
    for (int64_t index = layer * directions; index < (layer + 1) * directions; ++index) {
      Tensors firsts;
      for (const Tensor& state : states) firsts.push_back(aten::select_int(c, state, 0, index));
      const Tensors results = unrolled_layer(c, stack.cell, input, std::move(firsts),
                                             std::span(stack.params).subspan(index * each, each),
                                             stack.has_biases, index % directions == 1, running);
      outputs.push_back(results[0]);
      for (std::size_t k = 0; k < states.size(); ++k) finals[k].push_back(results[k + 1]);
    }
    input = directions == 1 ? outputs[0] : aten::cat(c, outputs, -1);
  }
  Tensors results{batch_first ? aten::transpose_int(c, input, 0, 1) : input};
  for (const Tensors& layers : finals) results.push_back(aten::stack(c, layers));
  return results;
}

// The sequences are padded, and one that has ended keeps its state.
Tensors unrolled_packed_stack(FormulaContext& c, const LayerStack& stack, const Tensor& data,
                              const Tensor& batch_sizes, const Tensors& states) {
  const SymInt steps = batch_sizes.size(0);
  const SymInt batch = states[0].size(1);
  const Term places = packed_places(c, batch_sizes, data.size(0));
  const Term blank = fn::filled({steps, batch, data.size(1)}, 0, data.dtype());
  const Tensor padded = Term("aten.index_put", {blank, places, data}).tensor(c);
  const Term counts = fn::reshape(on_own_device(c, batch_sizes), {steps, 1, 1});
  const Tensor running = (fn::positions(batch, 1, 3) < counts).tensor(c);
  Tensors results = unrolled_stack(c, stack, padded, states, false, running);
  results[0] = Term("aten.index.Tensor", {results[0], places}).tensor(c);
  return results;
}

Term packed_places(const OpContext& op, const Tensor& batch_sizes, SymInt count) {
  const Term sizes = on_own_device(op, batch_sizes);
  const Term ends = fn::cumsum(sizes, 0);
  const Term rows = fn::positions(count);
  const Term step = fn::searchsorted(ends, rows, false, true);
  return fn::listed({step, rows - fn::gather(ends - sizes, 0, step)});
}

}  // namespace symshape::ops
