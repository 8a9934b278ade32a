#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

Tensor window_function(OpContext& op, const Value& size, DType dtype) {
  return tensor_of({size_from(op, integer_of(op, size))}, dtype);
}

void require_real_or_complex(OpContext& op, Input signal) {
  op.require(signal.size(-1) == 1 || signal.size(-1) == 2, "the last size must be 1 or 2");
}

Tensor fourier(OpContext& op, Input input, const Value& given_length, const Value& given_axis,
               int64_t opset, int64_t inverse, int64_t one_sided) {
  require_real_or_complex(op, input);
  const bool gives_reals = inverse != 0 && one_sided != 0;
  const std::optional<SymInt> axis =
      given_axis.is_none() ? (opset < 20 ? 1 : -2) : integer_of(op, given_axis);
  Dims sizes = input.sizes();
  sizes.pop_back();
  if (axis && axis->is_concrete()) {
    const int64_t dim = axis_in(op, *axis->concrete(), input.rank());
    op.require(dim < sizes.ssize(), "the last axis holds the parts of a number");
    SymInt length = gives_reals ? 2 * (sizes[dim] - 1) : sizes[dim];
    if (!given_length.is_none()) length = size_from(op, integer_of(op, given_length));
    require_at_least(op, length, 1, "the length of the transform");
    sizes[dim] = one_sided != 0 && !gives_reals ? floordiv(length, 2) + 1 : length;
  } else if (one_sided != 0 || !given_length.is_none()) {
    sizes = unknown_sizes(op, sizes.ssize());
  }
  sizes.push_back(gives_reals ? 1 : 2);
  return tensor_of(sizes, input.dtype());
}

Tensor short_time_fourier(OpContext& op, Input signal, const Value& given_step, Input window,
                          const Value& given_length, int64_t one_sided) {
  // PyTorch leaves out the last axis of a real signal, and onnxruntime takes that.
  if (signal.rank() != 2) {
    sizes_of_rank(op, signal, 3);
    require_real_or_complex(op, signal);
  }
  std::optional<SymInt> length =
      given_length.is_none() ? std::nullopt : integer_of(op, given_length);
  if (window.present()) {
    const SymInt taps = sizes_of_rank(op, window, 1)[0];
    length = same_size(op, length.value_or(taps), taps, "frame_length and the window");
  }
  const SymInt frame = size_from(op, length);
  const SymInt step = size_from(op, integer_of(op, given_step));
  require_at_least(op, step, 1, "frame_step");
  op.require(frame <= signal.size(1), "a frame of {} is longer than the signal", frame);
  const SymInt frames = window_count(signal.size(1), {.kernel = frame, .stride = step});
  return tensor_of({signal.size(0), frames, one_sided != 0 ? floordiv(frame, 2) + 1 : frame, 2},
                   signal.dtype());
}

Tensor mel_weights(OpContext& op, const Value& bins, const Value& length, Unused, Unused, Unused,
                   DType dtype) {
  const SymInt rows = floordiv(size_from(op, integer_of(op, length)), 2) + 1;
  return tensor_of({rows, size_from(op, integer_of(op, bins))}, dtype);
}

}  // namespace

void define_signals(Catalog& catalog) {
  for (const std::string name : {"BlackmanWindow", "HammingWindow", "HannWindow"}) {
    catalog.def_typed(
        name + "(Tensor size, *, ScalarType output_datatype=float32, int periodic=1) -> Tensor",
        window_function);
  }
  catalog.def(
      "DFT(Tensor input, Tensor? dft_length=None, Any? axis=None, *, int opset=26, int inverse=0, "
      "int onesided=0) -> Tensor",
      fourier);
  catalog.def(
      "STFT(Tensor signal, Tensor frame_step, Tensor? window=None, Tensor? frame_length=None, *, "
      "int onesided=1) -> Tensor",
      short_time_fourier);
  catalog.def_typed(
      "MelWeightMatrix(Tensor num_mel_bins, Tensor dft_length, Tensor sample_rate, Tensor "
      "lower_edge_hertz, "
      "Tensor upper_edge_hertz, *, ScalarType output_datatype=float32) -> Tensor",
      mel_weights);
}

}  // namespace symshape::onnx
