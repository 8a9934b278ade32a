#pragma once

#include "ops/term.hpp"

// The functions of `torch.fft` in terms of their three kernels, and the transposes of those.

namespace symshape::ops {

enum class FourierKind : std::uint8_t { fft, ifft, rfft, irfft, hfft, ihfft };

constexpr bool gives_real(FourierKind kind) {
  return kind == FourierKind::irfft || kind == FourierKind::hfft;
}
constexpr bool takes_real(FourierKind kind) {
  return kind == FourierKind::rfft || kind == FourierKind::ihfft;
}

/// What the kernels divide their sums by, in their own numbering.
enum FourierDivisor : std::uint8_t { kUndivided, kByRootOfLength, kByLength };

/// A call of one of the functions, with its defaults filled in.
struct FourierCall {
  FourierKind kind;
  /// That of the kernel's operand.
  DType dtype;
  Ints dims;
  /// Of the signal, along each of `dims`.
  Dims lengths;
  std::string_view norm;
};

Value fourier_calls(FormulaContext& c, const Tensor& self, const FourierCall& call);

void c2c_transpose(TransposeContext& c, In self, In dim, In divisor, bool forward);
void r2c_transpose(TransposeContext& c, In self, const Ints& dim, In divisor);
void c2r_transpose(TransposeContext& c, In self, const Ints& dim, In divisor, SymInt last_size);

}  // namespace symshape::ops
