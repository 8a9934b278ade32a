// The kernels that finish one step of an LSTM or a GRU from its products, and their backward
// passes.

#include "ops/operand_checks.hpp"
#include "ops/recurrent/families.hpp"
#include "ops/recurrent/steps.hpp"

namespace symshape::ops {
namespace {

constexpr fn::Overload kSigmoidBackward{"aten.sigmoid_backward"},
    kTanhBackward{"aten.tanh_backward"};
/// A GRU keeps its three gates, its state, and the hidden part of its candidate.
constexpr int64_t kKeptByGru = 5;

/// Requires `count` values for each element of `state`.
void require_gates(OpContext& op, const Tensor& gates, std::string_view name, int64_t count,
                   const Tensor& state) {
  require_rank(op, state, "the state", 2);
  require_floating(op, state, "the state");
  require_sizes(op, gates, name, {state.size(0), count * state.size(1)});
  require_dtype(op, gates, name, state.dtype());
}

template <Cell kCell>
Tensors fused_cell(OpContext& op, const Tensor& input_gates, const Tensor& hidden_gates,
                   const Tensor& state, const Tensor& input_bias, const Tensor& hidden_bias) {
  require_gates(op, input_gates, "input_gates", gate_count(kCell), state);
  require_gates(op, hidden_gates, "hidden_gates", gate_count(kCell), state);
  op.require(input_bias.defined() == hidden_bias.defined(), "there must be both biases or none");
  for (const Tensor& bias : {input_bias, hidden_bias}) {
    require_sizes(op, bias, "a bias", {input_gates.size(1)});
    require_dtype(op, bias, "a bias", state.dtype());
  }
  Tensors results{op.empty(state.sizes(), state.dtype())};
  if (kCell == Cell::lstm) results.push_back(op.empty(state.sizes(), state.dtype()));
  const int64_t kept = kCell == Cell::lstm ? gate_count(kCell) : kKeptByGru;
  results.push_back(op.empty({state.size(0), kept * state.size(1)}, state.dtype()));
  return results;
}

template <Cell kCell>
Value fused_cell_calls(FormulaContext& c, In input_gates, In hidden_gates, In state, In input_bias,
                       In hidden_bias) {
  CellStep step = cell_step(kCell, biased(input_gates, input_bias),
                            biased(hidden_gates, hidden_bias), state, state->size(1));
  step.states.push_back(joined_gates(step.kept));
  return fn::listed(step.states).value(c);
}

Term bias_gradient_if(bool wanted, In gates) { return wanted ? fn::sum(gates, 0) : Term(); }

/// The gradients of the gates and of the cell state. `kept` are the gates after their activations.
std::pair<Term, Term> lstm_gradients(In grad_hy, In grad_cy, In cx, In cy, In kept) {
  const Term shown = fn::tanh(cy);
  const Term of_hidden = grad_hy.is_none() ? fn::filled(cx->sizes(), 0, cx->dtype()) : grad_hy;
  const Term of_memory = biased(kTanhBackward(of_hidden * kept[3], shown), grad_cy);
  return {joined_gates({kSigmoidBackward(of_memory * kept[2], kept[0]),
                        kSigmoidBackward(of_memory * cx, kept[1]),
                        kTanhBackward(of_memory * kept[0], kept[2]),
                        kSigmoidBackward(of_hidden * shown, kept[3])}),
          of_memory * kept[1]};
}

Tensors lstm_backward_kernel(OpContext& op, const Tensor& grad_hy, const Tensor& grad_cy,
                             const Tensor& cx, const Tensor& cy, const Tensor& workspace,
                             bool has_bias) {
  if (!grad_hy.defined() && !grad_cy.defined()) return Tensors(3);
  for (const Tensor& given : {grad_hy, grad_cy, cy}) require_gates(op, given, "a state", 1, cx);
  require_gates(op, workspace, "workspace", gate_count(Cell::lstm), cx);
  return {op.empty(workspace.sizes(), cx.dtype()), op.empty(cx.sizes(), cx.dtype()),
          has_bias ? op.empty({workspace.size(1)}, cx.dtype()) : Tensor()};
}

Value lstm_backward_kernel_calls(FormulaContext& c, In grad_hy, In grad_cy, In cx, In cy,
                                 In workspace, bool has_bias) {
  if (grad_hy.is_none() && grad_cy.is_none()) return Tensors(3);
  const Term kept = gate_pieces(workspace, gate_count(Cell::lstm), cx->size(1));
  const auto [gates, state] = lstm_gradients(grad_hy, grad_cy, cx, cy, kept);
  return fn::listed({gates, state, bias_gradient_if(has_bias, gates)}).value(c);
}

/// The input and the hidden state share the gradients of their gates and of their biases.
Value lstm_backward(FormulaContext& c) {
  const Term found = call_in_order(c, "aten._thnn_fused_lstm_cell_backward_impl", c.arguments());
  return fn::listed({found[0], found[0], found[1], found[2], found[2]}).value(c);
}

Value lstm_backward_from_gates(FormulaContext& c, In grad_hy, In grad_cy, In input_gates,
                               In hidden_gates, In input_bias, In hidden_bias, In cx, In cy) {
  if (grad_hy.is_none() && grad_cy.is_none()) return Tensors(5);
  require_gates(c, input_gates.operand(), "input_gates", gate_count(Cell::lstm), cx.operand());
  const CellStep step = cell_step(Cell::lstm, biased(input_gates, input_bias),
                                  biased(hidden_gates, hidden_bias), cx, cx->size(1));
  const auto [gates, state] = lstm_gradients(grad_hy, grad_cy, cx, cy, fn::listed(step.kept));
  const Term bias = bias_gradient_if(!input_bias.is_none(), gates);
  return fn::listed({gates, gates, state, bias, bias}).value(c);
}

Term gru_gradients(In grad_hy, In kept, bool has_bias) {
  const Term of_update = kSigmoidBackward(grad_hy * (kept[3] - kept[2]), kept[1]);
  const Term of_candidate = kTanhBackward(grad_hy * (1 - kept[1]), kept[2]);
  const Term of_reset = kSigmoidBackward(of_candidate * kept[4], kept[0]);
  const Term input = joined_gates({of_reset, of_update, of_candidate});
  const Term hidden = joined_gates({of_reset, of_update, of_candidate * kept[0]});
  return fn::listed({input, hidden, grad_hy * kept[1], bias_gradient_if(has_bias, input),
                     bias_gradient_if(has_bias, hidden)});
}

Tensors gru_backward(OpContext& op, const Tensor& grad_hy, const Tensor& workspace, bool has_bias) {
  require_gates(op, workspace, "workspace", kKeptByGru, grad_hy);
  const Dims gates{grad_hy.size(0), gate_count(Cell::gru) * grad_hy.size(1)};
  const DType dtype = grad_hy.dtype();
  const auto bias = [&] { return has_bias ? op.empty({gates[1]}, dtype) : Tensor(); };
  return {op.empty(gates, dtype), op.empty(gates, dtype), op.empty(grad_hy.sizes(), dtype), bias(),
          bias()};
}

Value gru_backward_calls(FormulaContext& c, In grad_hy, In workspace, bool has_bias) {
  const Term kept = gate_pieces(workspace, kKeptByGru, grad_hy->size(1));
  return gru_gradients(grad_hy, kept, has_bias).value(c);
}

Value gru_backward_from_gates(FormulaContext& c, In grad_hy, In input_gates, In hidden_gates, In hx,
                              In input_bias, In hidden_bias) {
  require_gates(c, input_gates.operand(), "input_gates", gate_count(Cell::gru), hx.operand());
  const CellStep step = cell_step(Cell::gru, biased(input_gates, input_bias),
                                  biased(hidden_gates, hidden_bias), hx, hx->size(1));
  return gru_gradients(grad_hy, fn::listed(step.kept), !input_bias.is_none()).value(c);
}

}  // namespace

void register_fused_cells(Registry& registry) {
  Family family(registry, "aten");
  family.def("_thnn_fused_lstm_cell", fused_cell<Cell::lstm>)
      .decomposition(fused_cell_calls<Cell::lstm>)
      .differentiable(0b11);
  family.def("_thnn_fused_gru_cell", fused_cell<Cell::gru>)
      .decomposition(fused_cell_calls<Cell::gru>);
  family.def("_thnn_fused_lstm_cell_backward_impl", lstm_backward_kernel)
      .decomposition(lstm_backward_kernel_calls);
  family.def("_thnn_fused_lstm_cell_backward", lstm_backward);
  family.def("_thnn_differentiable_lstm_cell_backward", lstm_backward_from_gates);
  family.def("_thnn_fused_gru_cell_backward", gru_backward).decomposition(gru_backward_calls);
  family.def("_thnn_differentiable_gru_cell_backward", gru_backward_from_gates);
}

}  // namespace symshape::ops
