// Short-time Fourier transforms.

#include <symshape/aten.hpp>

#include "ops/linalg/families.hpp"
#include "ops/linalg/fourier_formulas.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// How a signal is cut into frames.
struct Framing {
  SymInt length;
  SymInt hop;
  SymInt window_length;

  /// The zeros on both sides that centre a window in its frame.
  Dims margins() const {
    const SymInt before = floordiv(length - window_length, 2);
    return {before, length - window_length - before};
  }
};

Framing checked_framing(OpContext& op, SymInt n_fft, std::optional<SymInt> hop_length,
                        std::optional<SymInt> win_length, const Tensor& window) {
  const Framing framing{n_fft, hop_length.value_or(floordiv(n_fft, 4)), win_length.value_or(n_fft)};
  op.require(framing.hop > 0, "hop_length must be positive, but is {}", framing.hop);
  op.require(framing.window_length > 0 && framing.window_length <= n_fft,
             "win_length must be from 1 to the n_fft of {}, but is {}", n_fft,
             framing.window_length);
  require_sizes(op, window, "window", {framing.window_length});
  return framing;
}

Term frame_window(OpContext& op, const Framing& framing, const Tensor& window, DType dtype) {
  const Term own = window.defined() ? window : fn::filled({framing.window_length}, 1, dtype);
  if (op.proves(framing.window_length == framing.length)) return own;
  return {"aten.constant_pad_nd", {own, framing.margins()}};
}

Value centred_stft(FormulaContext& c, const Tensor& self, SymInt n_fft,
                   std::optional<SymInt> hop_length, std::optional<SymInt> win_length,
                   const Tensor& window, bool center, std::string_view pad_mode, bool normalized,
                   std::optional<bool> onesided, std::optional<bool> return_complex,
                   std::optional<bool> align_to_window) {
  require_inexact(c, self, "self");
  require_rank(c, self, "self", 1, 2);
  const bool has_complex =
      is_complex(self.dtype()) || (window.defined() && is_complex(window.dtype()));
  c.require(has_complex || return_complex.has_value(), "a real signal needs return_complex");
  c.require(!has_complex || onesided != true, "the spectrum of a complex signal is not one-sided");
  c.require(!center || !align_to_window, "align_to_window needs center to be false");
  const Framing framing = checked_framing(c, n_fft, hop_length, win_length, window);

  Tensor signal = self.rank() == 1 ? aten::unsqueeze(c, self, 0) : self;
  if (center) {
    signal = aten::pad(c, aten::unsqueeze(c, signal, 0), Dims(2, floordiv(n_fft, 2)), pad_mode);
    signal = aten::squeeze_dim(c, signal, 0);
  }
  c.require(n_fft <= signal.size(1), "self {} is shorter than the n_fft of {}", self, n_fft);
  if (align_to_window == true) {
    // Eager pads both ends by the shorter margin.
    const SymInt last_gap = (signal.size(1) - framing.window_length) % framing.hop;
    c.require((n_fft - framing.window_length) % 2 == 0 || last_gap > 0,
              "the last frame would end past the padded signal");
    signal = aten::constant_pad_nd(c, signal, framing.margins());
  }
  Term frames = aten::unfold(c, signal, 1, n_fft, framing.hop);
  if (window.defined() || !c.proves(framing.window_length == n_fft)) {
    frames = frames * frame_window(c, framing, window, self.dtype());
  }
  const int64_t divisor = normalized ? kByRootOfLength : kUndivided;
  Term spectra = mat::transposed(
      has_complex ? Term("aten._fft_c2c", {frames, Ints{2}, divisor, true})
                  : Term("aten._fft_r2c", {frames, Ints{2}, divisor, onesided.value_or(true)}));
  if (self.rank() == 1) spectra = fn::squeeze(spectra, Ints{0});
  return (return_complex.value_or(true) ? spectra : Term("aten.view_as_real", {spectra})).value(c);
}

Value stft(FormulaContext& c, const Tensor& self, SymInt n_fft, std::optional<SymInt> hop_length,
           std::optional<SymInt> win_length, const Tensor& window, bool normalized,
           std::optional<bool> onesided, std::optional<bool> return_complex,
           std::optional<bool> align_to_window) {
  return centred_stft(c, self, n_fft, hop_length, win_length, window, false, "constant", normalized,
                      onesided, return_complex, align_to_window);
}

Value istft(FormulaContext& c, const Tensor& self, SymInt n_fft, std::optional<SymInt> hop_length,
            std::optional<SymInt> win_length, const Tensor& window, bool center, bool normalized,
            std::optional<bool> onesided, std::optional<SymInt> length, bool return_complex) {
  c.require(is_complex(self.dtype()), "self must be complex, but is {}", self);
  require_rank(c, self, "self", 2, 3);
  require_filled(c, self, "self", 0);
  const Framing framing = checked_framing(c, n_fft, hop_length, win_length, window);
  c.require(framing.hop <= framing.window_length, "hop_length must not exceed win_length");
  const SymInt half = floordiv(n_fft, 2) + 1;
  const SymBool is_whole = self.size(-2) == n_fft && onesided != true;
  const SymBool is_half = self.size(-2) == half && onesided != false && !return_complex;
  c.require(is_whole || is_half, "self {} has not the frequencies of an n_fft of {}", self, n_fft);
  c.require(return_complex || !window.defined() || !is_complex(window.dtype()),
            "a complex window needs return_complex");

  const Term spectra = mat::transposed(self.rank() == 2 ? fn::unsqueeze(self, 0) : self);
  const int64_t divisor = normalized ? kByRootOfLength : kByLength;
  const Term frames =
      return_complex
          ? Term("aten._fft_c2c", {spectra, Ints{2}, divisor, false})
          : Term("aten._fft_c2r", {mat::first(spectra, -1, half), Ints{2}, divisor, n_fft});
  const Term weights = frame_window(c, framing, window, to_real(self.dtype()));

  const SymInt whole = n_fft + framing.hop * (self.size(-1) - 1);
  const SymInt start = center ? floordiv(n_fft, 2) : 0;
  const SymInt wanted = length.value_or(whole - 2 * start);
  c.require(wanted > 0, "the signal would have the length {}", wanted);
  const auto overlapped = [&](In parts, SymInt rows) {
    const Term sums("aten.unfold_backward", {parts, Dims{rows, whole}, 1, n_fft, framing.hop});
    return Term("aten.narrow", {sums, 1, start, min(wanted, whole - start)});
  };
  const Term envelope = overlapped(fn::expand(weights * weights, {1, self.size(-1), n_fft}), 1);
  const Term signal = overlapped(frames * weights, self.rank() == 2 ? 1 : self.size(0)) / envelope;
  return mat::resized(self.rank() == 2 ? fn::squeeze(signal, Ints{0}) : signal, {wanted}).value(c);
}

}  // namespace

void register_spectrograms(Registry& registry) {
  Family family(registry, "aten");
  family.def("stft", stft);
  family.def("stft.center", centred_stft);
  family.def("istft", istft);
}

}  // namespace symshape::ops
