#include "ops/linalg/fourier_formulas.hpp"

#include "ops/linalg/matrix_terms.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

constexpr fn::Overload kC2c{"aten._fft_c2c"}, kR2c{"aten._fft_r2c"}, kC2r{"aten._fft_c2r"};

/// `x` with the sizes of `like` from `dim` on.
Term resized_from(In x, const Tensor& like, int64_t dim) {
  return mat::resized(x, take_last(like.sizes(), like.rank() - dim));
}

}  // namespace

Value fourier_calls(FormulaContext& c, const Tensor& self, const FourierCall& call) {
  using enum FourierKind;
  const Term typed = fn::cast(self, call.dtype);
  if (call.dims.empty()) return fn::clone(typed).value(c);
  Dims sizes = self.sizes();
  for (std::size_t n = 0; n < call.dims.size(); ++n) sizes[call.dims[n]] = call.lengths[n];
  if (gives_real(call.kind)) sizes[call.dims.back()] = floordiv(call.lengths.back(), 2) + 1;
  const Term signal = mat::resized(typed, sizes);

  const bool forward = call.kind == fft || call.kind == rfft || call.kind == hfft;
  const int64_t divisor = call.norm == "ortho"                  ? kByRootOfLength
                          : forward == (call.norm == "forward") ? kByLength
                                                                : kUndivided;
  // The kernel for real signals only runs forward, and that for real results only backward.
  if (gives_real(call.kind)) {
    const Term spectrum = forward ? fn::conj(signal) : signal;
    return kC2r(spectrum, call.dims, divisor, call.lengths.back()).value(c);
  }
  if (is_complex(call.dtype)) return kC2c(signal, call.dims, divisor, forward).value(c);
  const Term spectrum = kR2c(signal, call.dims, divisor, takes_real(call.kind));
  return (forward ? spectrum : fn::conj(spectrum)).value(c);
}

void c2c_transpose(TransposeContext& c, In self, In dim, In divisor, bool forward) {
  give(c, self, kC2c(cotangent(c), dim, divisor, !forward));
}

void r2c_transpose(TransposeContext& c, In self, const Ints& dim, In divisor) {
  give(c, self, kC2c(resized_from(cotangent(c), self.operand(), dim.back()), dim, divisor, false));
}

// Each frequency but the first and the middle one also stands for its mirror image.
void c2r_transpose(TransposeContext& c, In self, const Ints& dim, In divisor, SymInt last_size) {
  const Term frequency = fn::positions(floordiv(last_size, 2) + 1, dim.back(), self->rank());
  const Term copies = (frequency > 0 && frequency * 2 < last_size) + 1;
  const Term gradient = kR2c(cotangent(c), dim, divisor, true) * copies;
  give(c, self, resized_from(gradient, self.operand(), dim.back()));
}

}  // namespace symshape::ops
