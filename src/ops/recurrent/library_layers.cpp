// The recurrent layers of oneDNN and cuDNN, and their backward passes.

#include <algorithm>
#include <symshape/aten.hpp>

#include "ops/layout_reliance.hpp"
#include "ops/nn/gradient_mask.hpp"
#include "ops/operand_checks.hpp"
#include "ops/recurrent/families.hpp"
#include "ops/recurrent/layers.hpp"

namespace symshape::ops {
namespace {

/// Memory whose size the library chooses at run time.
Tensor library_buffer(OpContext& op, DType dtype) {
  return op.empty({op.unbacked_size(0, std::nullopt)}, dtype);
}

/// The sizes of those buffers depend on no tensor's data.
Tensors no_deciding_tensors(OpContext&) { return {}; }

// It takes time first whatever `batch_first` says. Without biases it is handed two that it ignores.
Tensors onednn_layer(OpContext& op, const Tensor& input, const Tensor& w_ih, const Tensor& w_hh,
                     const Tensor& b_ih, const Tensor& b_hh, const Tensor& hx, const Tensor& cx,
                     Unused, const Ints& batch_sizes, int64_t mode, SymInt hidden_size, Unused,
                     bool has_biases) {
  op.require(mode == static_cast<int64_t>(Cell::lstm) && batch_sizes.empty(),
             "oneDNN runs only LSTMs, on sequences that are not packed");
  require_rank(op, input, "input", 3);
  require_filled(op, input, "input", 0);
  op.require(math_dtype(input.dtype()) == DType::float32,
             "input must have single or half precision, but is {}", input);
  const SymInt gates = gate_count(Cell::lstm) * hidden_size;
  require_sizes(op, w_ih, "weight0", {gates, input.size(2)});
  require_sizes(op, w_hh, "weight1", {gates, hidden_size});
  for (const Tensor& bias : has_biases ? Tensors{b_ih, b_hh} : Tensors()) {
    require_sizes(op, bias, "a bias", {gates});
  }
  for (const Tensor& state : {hx, cx}) {
    require_numel(op, state, "a state", input.size(1) * hidden_size);
  }
  for (const Tensor& given : {w_ih, w_hh, hx})
    require_dtype(op, given, "an operand", input.dtype());
  const bool trains = FormulaContext::dispatcher_of(op).modes().grad;
  return {op.empty({input.size(0), input.size(1), hidden_size}, input.dtype()),
          op.empty(hx.sizes(), hx.dtype()), op.empty(cx.sizes(), cx.dtype()),
          trains ? library_buffer(op, DType::uint8) : Tensor()};
}

// There is no workspace then, so the backward kernel cannot be handed a false one.
Tensors onednn_layer_calls(FormulaContext& c, const Tensor& input, const Tensor& w_ih,
                           const Tensor& w_hh, const Tensor& b_ih, const Tensor& b_hh,
                           const Tensor& hx, const Tensor& cx, bool reverse, Unused, Unused,
                           SymInt hidden_size, Unused, bool has_biases) {
  const Dims sizes{input.size(1), hidden_size};
  const Tensors states{fn::reshape(hx, sizes).tensor(c), fn::reshape(cx, sizes).tensor(c)};
  const Tensors results = unrolled_layer(c, Cell::lstm, input, states,
                                         Tensors{w_ih, w_hh, b_ih, b_hh}, has_biases, reverse);
  return {results[0], fn::reshape(results[1], hx.sizes()).tensor(c),
          fn::reshape(results[2], cx.sizes()).tensor(c), Tensor()};
}

Tensors onednn_layer_backward(OpContext& op, const Tensor& input, const Tensor& w_ih,
                              const Tensor& w_hh, Unused, Unused, const Tensor& hx,
                              const Tensor& cx, const Tensor& output, Unused, Unused,
                              const Tensor& grad_output, const Tensor& grad_hy,
                              const Tensor& grad_cy) {
  if (!grad_output.defined() && !grad_hy.defined() && !grad_cy.defined()) return Tensors(7);
  require_rank(op, input, "input", 3);
  require_rank(op, w_hh, "weight2", 2);
  require_sizes(op, w_ih, "weight1", {w_hh.size(0), input.size(2)});
  require_sizes(op, output, "output", {input.size(0), input.size(1), w_hh.size(1)});
  require_sizes(op, grad_output, "grad_output", output.sizes());
  for (const Tensor& state : {hx, cx, grad_hy, grad_cy}) {
    require_numel(op, state, "a state", input.size(1) * w_hh.size(1));
  }
  const Dims bias{w_hh.size(0)};
  Tensors gradients;
  for (const Dims& sizes :
       {input.sizes(), w_ih.sizes(), w_hh.sizes(), bias, bias, hx.sizes(), cx.sizes()}) {
    gradients.push_back(op.empty(sizes, DType::float32));
  }
  return gradients;
}

/// What the forward and the backward call of cuDNN have in common. `mode` is argument `first`, and
/// the other settings follow it.
struct CudnnCall {
  CudnnCall(OpContext& op, const Tensors& weights, int64_t per_layer, const Tensor& hx,
            const Tensor& cx, std::size_t first)
      : stack{Cell::relu, weights, per_layer >= 4, 0, false},
        states(cx.defined() ? Tensors{hx, cx} : Tensors{hx}) {
    const auto read = [&]<class T>(std::size_t offset, detail::As<T> type) {
      return unbox(op, op.arguments()[first + offset], type);
    };
    const int64_t mode = read(0, detail::As<int64_t>{});
    op.require(mode >= 0 && mode <= static_cast<int64_t>(Cell::gru),
               "mode must be from 0 to 3, but is {}", mode);
    stack.cell = static_cast<Cell>(mode);
    hidden_size = read(1, detail::As<SymInt>{});
    stack.layers = read(3, detail::As<int64_t>{});
    batch_first = read(4, detail::As<bool>{});
    train = read(6, detail::As<bool>{});
    stack.dropout = train ? read(5, detail::As<double>{}) : 0;
    stack.bidirectional = read(7, detail::As<bool>{});
    batch_sizes = read(8, detail::As<Dims>{});
  }

  /// The output and the last states.
  Tensors results(OpContext& op, const Tensor& input) const {
    for (const Tensor& state : states) {
      detail::require_of_layouts(op, is_contiguous(state.layout()), "a state must be contiguous");
    }
    op.require(states.back().size(-1) == hidden_size, "the state {} must have {} features",
               states.back(), hidden_size);
    if (batch_sizes.empty()) return stack_results(op, input, states, stack, batch_first);
    require_rank(op, input, "a packed input", 2);
    const SymInt features = stack_features(op, input, batch_sizes[0], states, stack);
    Tensors made{op.empty({input.size(0), features}, input.dtype())};
    for (const Tensor& state : states) made.push_back(op.empty(state.sizes(), state.dtype()));
    return made;
  }

  LayerStack stack;
  Tensors states;
  SymInt hidden_size;
  bool batch_first;
  bool train;
  /// Empty unless the sequences are packed.
  Dims batch_sizes;
};

constexpr std::size_t kForwardMode = 6;
constexpr std::size_t kBackwardMode = 10;

Tensors cudnn_layers(OpContext& op, const Tensor& input, const Tensors& weights, int64_t per_layer,
                     const Tensor& weight_buf, const Tensor& hx, const Tensor& cx) {
  const CudnnCall call(op, weights, per_layer, hx, cx, kForwardMode);
  Tensors results = call.results(op, input);
  if (!cx.defined()) results.push_back(op.empty({0}, input.dtype()));
  results.push_back(call.train ? library_buffer(op, DType::uint8) : op.empty({0}, DType::uint8));
  results.push_back(weight_buf.defined() ? weight_buf : library_buffer(op, input.dtype()));
  return results;
}

Value cudnn_layers_calls(FormulaContext& c, const Tensor& input, const Tensors& weights,
                         int64_t per_layer, const Tensor& weight_buf, const Tensor& hx,
                         const Tensor& cx) {
  const CudnnCall call(c, weights, per_layer, hx, cx, kForwardMode);
  if (!call.batch_sizes.empty()) c.unsupported("packed sequences have only a backward pass");
  Tensors results = unrolled_stack(c, call.stack, input, call.states, call.batch_first);
  if (!cx.defined()) results.push_back(fn::filled({0}, 0, input.dtype()).tensor(c));
  results.insert(results.end(), {Tensor(), weight_buf});
  return results;
}

void cudnn_layers_vjp(VjpContext& c, const Tensor& input, const Tensors& weights, Unused per_layer,
                      Unused, const Tensor& hx, const Tensor& cx) {
  const auto incoming = [&](std::size_t n) {
    return c.has_cotangent(n) ? c.cotangent(n) : Tensor();
  };
  const bool of_weights = std::ranges::any_of(weights, [&](auto& w) { return c.wants(w); });
  Values arguments{input, weights, per_layer, c.result(4), hx, cx, c.result(0)};
  arguments.insert(arguments.end(), {incoming(0), incoming(1), cx.defined() ? incoming(2) : cx});
  arguments.insert(arguments.end(), c.arguments().begin() + kForwardMode, c.arguments().end());
  // The kernel overwrites its reserve.
  arguments.emplace_back(aten::clone(c, c.result(3)));
  arguments.push_back(list({c.wants(input), c.wants(hx), c.wants(cx), of_weights}));
  const Values gradients = flatten(call_in_order(c, "aten._cudnn_rnn_backward", arguments));
  Tensors operands{input, hx, cx};
  operands.insert(operands.end(), weights.begin(), weights.end());
  for (std::size_t n = 0; n < gradients.size(); ++n) c.give(operands[n], gradients[n].as_tensor());
}

Value cudnn_layers_backward(OpContext& op, const Tensor& input, const Tensors& weights,
                            int64_t per_layer, Unused, const Tensor& hx, const Tensor& cx,
                            const Tensor& output, const Tensor& grad_output, const Tensor& grad_hy,
                            const Tensor& grad_cy) {
  if (!grad_output.defined() && !grad_hy.defined() && !grad_cy.defined()) {
    return list({{}, {}, {}, Tensors(weights.size())});
  }
  const CudnnCall call(op, weights, per_layer, hx, cx, kBackwardMode);
  op.require(call.train, "cuDNN has a backward pass only in training");
  const Tensors forward = call.results(op, input);
  require_sizes(op, output, "output", forward[0].sizes());
  require_sizes(op, grad_output, "grad_output", output.sizes());
  require_sizes(op, grad_hy, "grad_hy", hx.sizes());
  // Time is outermost, and the weights' gradients are pieces of one buffer.
  const bool swaps = call.batch_first && call.batch_sizes.empty();
  Layout layout = swaps ? dense_layout(input.sizes(), {1, 0, 2}) : dense_layout(input.sizes());
  Tensors of_weights;
  for (const Tensor& weight : GradientMask(op, op.arguments().back(), 4)[3] ? weights : Tensors()) {
    Layout piece = dense_layout(weight.sizes());
    piece.promised = false;
    of_weights.push_back(op.empty_strided(std::move(piece), weight.dtype()));
  }
  return list({op.empty_strided(std::move(layout), input.dtype()), forward[1],
               cx.defined() ? forward[2] : Tensor(), of_weights});
}

bool cudnn_draws(OpContext& op) {
  const Arguments settings = op.arguments().subspan(kForwardMode);
  return may_be_set(settings[5]) && may_be_set(settings[6]);
}

}  // namespace

void register_library_layers(Registry& registry) {
  Family family(registry, "aten");
  family.def("mkldnn_rnn_layer", onednn_layer)
      .decomposition(onednn_layer_calls)
      .data_dependent(no_deciding_tensors);
  family.def("mkldnn_rnn_layer_backward", onednn_layer_backward);
  family.def("_cudnn_rnn", cudnn_layers)
      .vjp(cudnn_layers_vjp)
      .decomposition(cudnn_layers_calls)
      .differentiable(0b111)
      .random(cudnn_draws)
      .data_dependent(no_deciding_tensors);
  family.def("_cudnn_rnn_backward", cudnn_layers_backward);
}

}  // namespace symshape::ops
