#pragma once

#include "ops/term.hpp"

// Recurrent layers in terms of products and activations, one step at a time.

namespace symshape::ops {

/// In the order of the `mode` of cuDNN's and oneDNN's layers.
enum class Cell : std::uint8_t { relu, tanh, lstm, gru };

constexpr int64_t gate_count(Cell cell) {
  return cell == Cell::lstm ? 4 : cell == Cell::gru ? 3 : 1;
}

/// `count` pieces of `width` along the last dimension.
Term gate_pieces(In gates, int64_t count, SymInt width);
Term joined_gates(std::vector<Term> pieces);
/// `x` plus an optional `bias`.
Term biased(In x, In bias);

struct CellStep {
  /// The hidden state, and for an LSTM the cell state.
  std::vector<Term> states;
  /// What the fused kernels keep for their backward pass.
  std::vector<Term> kept;
};

/// One step, from the products of the input and of the hidden state with their weights, and from
/// the last of the states, which has `width` features.
CellStep cell_step(Cell cell, In input_gates, In hidden_gates, In state, SymInt width);

/// Layers, with the parameters of each layer and direction one after another.
struct LayerStack {
  Cell cell;
  const Tensors& params;
  bool has_biases;
  int64_t layers;
  bool bidirectional;
  /// The probability between layers, or 0 outside training.
  double dropout = 0;
};

/// The output and the last states of one layer and direction. `input` has time first, and its
/// length is guarded. `running` is optional, and says which sequences have not ended at each step.
Tensors unrolled_layer(FormulaContext& c, Cell cell, const Tensor& input, Tensors states,
                       std::span<const Tensor> params, bool has_biases, bool reverse,
                       const Tensor& running = {});
Tensors unrolled_stack(FormulaContext& c, const LayerStack& stack, Tensor input,
                       const Tensors& states, bool batch_first, const Tensor& running = {});
Tensors unrolled_packed_stack(FormulaContext& c, const LayerStack& stack, const Tensor& data,
                              const Tensor& batch_sizes, const Tensors& states);

/// For each of the `count` rows of a packed sequence, its step and its place in the batch, as the
/// indices of the padded sequence.
Term packed_places(const OpContext& op, const Tensor& batch_sizes, SymInt count);

}  // namespace symshape::ops
