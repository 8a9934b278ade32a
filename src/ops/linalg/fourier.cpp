// Discrete Fourier transforms.

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/linalg/families.hpp"
#include "ops/linalg/fourier_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/stride_order.hpp"
#include "ops/target/target.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

bool contains(const Ints& dims, int64_t dim) {
  return std::find(dims.begin(), dims.end(), dim) != dims.end();
}

Ints without_last(const Ints& dims) { return dims.slice(0, dims.size() - 1); }

/// An input of a kernel: its sizes, and numbers that compare as its strides do.
struct Signal {
  Dims sizes;
  Ints keys;
  DType dtype;
  const Target* target;
};

Signal signal_of(OpContext& op, const Tensor& self) {
  const DType part = to_real(self.dtype());
  op.require(part == DType::float32 || part == DType::float64 ||
                 (part == DType::float16 && target_of(op).has_accelerator_options()),
             "self must have single or double precision, but is {}", self);
  require_filled(op, self, "self", 0);
  return {self.sizes(), detail::stride_order(op, self.layout()).keys, self.dtype(), &target_of(op)};
}

/// Transforms along `dims`, to `sizes` and `dtype`.
Signal transformed(const Signal& input, const Ints& dims, int64_t pinned, Dims sizes, DType dtype) {
  Ints keys(input.keys.size());
  int64_t key = keys.ssize();
  for (const int64_t dim : input.target->fourier_order(input.keys, dims, pinned)) keys[dim] = key--;
  return {std::move(sizes), keys, dtype, input.target};
}

Signal complex_to_complex(const Signal& input, const Ints& dims) {
  return dims.empty() ? input : transformed(input, dims, 0, input.sizes, input.dtype);
}

Signal real_to_complex(const Signal& input, const Ints& dims, bool onesided) {
  Dims sizes = input.sizes;
  if (onesided) sizes[dims.back()] = floordiv(sizes[dims.back()], 2) + 1;
  return transformed(input, dims, 1, sizes, to_complex(input.dtype));
}

Signal complex_to_real(const Signal& input, const Ints& dims, SymInt last_size) {
  Dims sizes = input.sizes;
  sizes[dims.back()] = last_size;
  return transformed(complex_to_complex(input, without_last(dims)), {dims.back()}, 1, sizes,
                     to_real(input.dtype));
}

Tensor new_result(OpContext& op, const Signal& result) {
  Ints order(result.keys.size());
  for (int64_t dim = 0; dim < order.ssize(); ++dim) order[order.ssize() - result.keys[dim]] = dim;
  Layout layout = dense_layout(result.sizes, order);
  layout.exact = has_no_unit_size(op, result.sizes);
  return op.empty_strided(std::move(layout), result.dtype);
}

Ints checked_dims(OpContext& op, const Tensor& self, Ints dims) {
  for (int64_t i = 0; i < dims.ssize(); ++i) {
    require_rank(op, self, "self", 1, kAnyRank);
    dims[i] = op.axis(dims[i], self.rank());
    op.require(!contains(dims.slice(0, i), dims[i]), "dimension {} is named twice", dims[i]);
  }
  return dims;
}

Ints kernel_dims(OpContext& op, const Tensor& self, const Ints& dims) {
  op.require(!dims.empty(), "dim must name a dimension");
  for (const int64_t dim : dims) op.require(dim >= 0, "dim {} must count from the front", dims);
  return checked_dims(op, self, dims);
}

Tensor c2c_kernel(OpContext& op, const Tensor& self, const Ints& dim) {
  op.require(is_complex(self.dtype()), "self must be complex, but is {}", self);
  if (dim.empty()) return new_like(op, self);
  return new_result(op, complex_to_complex(signal_of(op, self), kernel_dims(op, self, dim)));
}

Tensor r2c_kernel(OpContext& op, const Tensor& self, const Ints& dim, Unused, bool onesided) {
  require_floating(op, self, "self");
  const Ints dims = kernel_dims(op, self, dim);
  return new_result(op, real_to_complex(signal_of(op, self), dims, onesided));
}

Tensor c2r_kernel(OpContext& op, const Tensor& self, const Ints& dim, Unused, SymInt last_size) {
  op.require(is_complex(self.dtype()), "self must be complex, but is {}", self);
  const Ints dims = kernel_dims(op, self, dim);
  // MKL takes the larger of the two for the signal's length, and the other for it or for its half.
  const SymInt given = self.size(dims.back());
  op.require(last_size > 0 && (given == last_size ||
                               min(given, last_size) == floordiv(max(given, last_size), 2) + 1),
             "self {} is no spectrum of a signal with a last_dim_size of {}", self, last_size);
  return new_result(op, complex_to_real(signal_of(op, self), dims, last_size));
}

/// `input` cut or padded to `lengths` along `dims`. Cutting keeps the strides; padding copies.
Signal resized_signal(OpContext& op, const Tensor& input, const Ints& dims, const Dims& lengths) {
  Layout cut = input.layout();
  Dims sizes = input.sizes();
  SymBool pads = false;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    pads = pads || lengths[i] > sizes[dims[i]];
    cut.sizes[dims[i]] = min(lengths[i], sizes[dims[i]]);
    sizes[dims[i]] = lengths[i];
  }
  if (is_standard(op, input)) return signal_of(op, op.empty(sizes, input.dtype()));
  if (op.env().guard_layout(pads))
    return signal_of(op, new_in_format_of(op, input.view(cut), sizes));
  Signal signal = signal_of(op, input);
  signal.sizes = sizes;
  return signal;
}

Tensor fourier_transform(OpContext& op, const Tensor& self, const FourierCall& call) {
  const auto& [kind, dtype, dims, signal_lengths, norm] = call;
  const Tensor input = to_dtype(op, self, dtype);
  require_choice(op, norm, {"backward", "forward", "ortho"}, "norm");
  if (dims.empty()) {
    op.require(!gives_real(kind) && !takes_real(kind), "dim must name a dimension");
    return new_like(op, input);
  }
  op.require(!takes_real(kind) || !is_complex(dtype), "self must be real, but is {}", input);
  Dims lengths = signal_lengths;
  require_at_least(op, lengths, "the length of each signal", 1);
  for (const SymInt& length : to_real(dtype) == DType::float16 ? lengths : Dims()) {
    op.require((length & (length - 1)) == 0, "in half precision, {} must be a power of 2", length);
  }
  if (gives_real(kind)) lengths.back() = floordiv(lengths.back(), 2) + 1;
  const Signal signal = resized_signal(op, input, dims, lengths);
  if (gives_real(kind)) return new_result(op, complex_to_real(signal, dims, signal_lengths.back()));
  if (is_complex(dtype)) return new_result(op, complex_to_complex(signal, dims));
  if (kind == FourierKind::ihfft) {
    const Signal last = real_to_complex(signal, {dims.back()}, true);
    return new_result(op, complex_to_complex(last, without_last(dims)));
  }
  return new_result(op, real_to_complex(signal, dims, kind == FourierKind::rfft));
}

/// The length of the signal along `dim` if the call names none.
SymInt natural_length(const Tensor& self, int64_t dim, bool is_half_spectrum) {
  return is_half_spectrum ? 2 * (self.size(dim) - 1) : self.size(dim);
}

/// The functions along one dimension have the parameters `self`, `n`, `dim` and `norm`. The others
/// have lists in the middle.
FourierCall read_fourier_call(OpContext& op, FourierKind kind, bool along_one) {
  const Arguments given = op.arguments();
  const Tensor self = unbox(op, given[0], detail::As<Tensor>{});
  const bool widens = along_one ? gives_real(kind) : !takes_real(kind);
  const DType dtype = to_inexact(self.dtype());
  FourierCall call{kind, widens ? to_complex(dtype) : dtype};
  call.norm = given[3].is_none() ? "backward" : given[3].as_string();
  const Values lengths = given[1].is_none() ? Values() : flatten(given[1]);
  if (given[2].is_none()) {
    call.dims.resize(given[1].is_none() ? self.sizes().size() : lengths.size());
    std::iota(call.dims.begin(), call.dims.end(), self.rank() - call.dims.ssize());
  } else {
    call.dims = checked_dims(op, self, unbox(op, flatten(given[2]), detail::As<Ints>{}));
  }
  const std::size_t count = call.dims.size();
  op.require(call.dims.ssize() <= self.rank() && (given[1].is_none() || lengths.size() == count),
             "s must have one length for each transformed dimension of self {}", self);
  for (std::size_t n = 0; n < count; ++n) {
    const bool natural = lengths.empty() || (!along_one && op.guard(lengths[n].as_int() == -1));
    call.lengths.push_back(
        natural ? natural_length(self, call.dims[n], gives_real(kind) && n + 1 == count)
                : lengths[n].as_int());
  }
  return call;
}

template <FourierKind kKind, bool kAlongOne>
Tensor fourier_rule(OpContext& op, const Tensor& self) {
  const FourierCall call = read_fourier_call(op, kKind, kAlongOne);
  if (kKind == FourierKind::ihfft && call.dims.size() == 1 && given_out(op).defined()) {
    if (!kAlongOne) op.unsupported("along one dimension eager leaves `out` unwritten");
    require_writable(op, given_out(op));
  }
  Tensor result = fourier_transform(op, self, call);
  // The inverse of a real signal is the forward transform, lazily conjugated.
  const bool inverts = kKind == FourierKind::ifft || kKind == FourierKind::ihfft;
  if (kAlongOne && inverts && !is_complex(call.dtype)) result.set(TensorFlag::conj);
  return result;
}

template <FourierKind kKind, bool kAlongOne>
Value fourier_decomposition(FormulaContext& c, const Tensor& self) {
  return fourier_calls(c, self, read_fourier_call(c, kKind, kAlongOne));
}

template <FourierKind kKind>
void define_fourier(Family& family, const std::string& name) {
  family.def(name, fourier_rule<kKind, true>).decomposition(fourier_decomposition<kKind, true>);
  for (const char* ending : {"2", "n"}) {
    family.def(name + ending, fourier_rule<kKind, false>)
        .decomposition(fourier_decomposition<kKind, false>);
  }
}

}  // namespace

void register_fourier_transforms(Registry& registry) {
  Family kernels(registry, "aten", {.batching = Batching::along_dims});
  kernels.def("_fft_c2c", c2c_kernel).transpose(c2c_transpose);
  kernels.def("_fft_r2c", r2c_kernel).transpose(r2c_transpose);
  kernels.def("_fft_c2r", c2r_kernel).transpose(c2r_transpose);

  Family family(registry, "aten");
  define_fourier<FourierKind::fft>(family, "fft_fft");
  define_fourier<FourierKind::ifft>(family, "fft_ifft");
  define_fourier<FourierKind::rfft>(family, "fft_rfft");
  define_fourier<FourierKind::irfft>(family, "fft_irfft");
  define_fourier<FourierKind::hfft>(family, "fft_hfft");
  define_fourier<FourierKind::ihfft>(family, "fft_ihfft");
}

}  // namespace symshape::ops
