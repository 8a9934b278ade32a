// Discrete Fourier transforms.

#include <algorithm>
#include <numeric>
#include <utility>

#include "ops/linalg/families.hpp"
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
  op.require(part == DType::float32 || part == DType::float64,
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

/// The functions of `torch.fft`.
enum class Kind : std::uint8_t { fft, ifft, rfft, irfft, hfft, ihfft };

constexpr bool gives_real(Kind kind) { return kind == Kind::irfft || kind == Kind::hfft; }
constexpr bool takes_real(Kind kind) { return kind == Kind::rfft || kind == Kind::ihfft; }

Tensor promoted(OpContext& op, const Tensor& self, bool to_complex_input) {
  const DType dtype = to_inexact(self.dtype());
  return to_dtype(op, self, to_complex_input ? to_complex(dtype) : dtype);
}

/// `input` cut or padded to `lengths` along `dims`. Cutting keeps the strides; padding copies.
Signal resized(OpContext& op, const Tensor& input, const Ints& dims, const Dims& lengths) {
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

/// `lengths` has one item for each of `dims`.
Tensor transform(OpContext& op, Kind kind, const Tensor& input, const Ints& dims, Dims lengths,
                 std::optional<std::string_view> norm) {
  if (norm) require_choice(op, *norm, {"backward", "forward", "ortho"}, "norm");
  if (dims.empty()) {
    op.require(!gives_real(kind) && !takes_real(kind), "dim must name a dimension");
    return new_like(op, input);
  }
  op.require(!takes_real(kind) || !is_complex(input.dtype()), "self must be real, but is {}",
             input);
  require_at_least(op, lengths, "the length of each signal", 1);
  const SymInt last_size = lengths.back();
  if (gives_real(kind)) lengths.back() = floordiv(last_size, 2) + 1;
  const Signal signal = resized(op, input, dims, lengths);
  if (gives_real(kind)) return new_result(op, complex_to_real(signal, dims, last_size));
  if (is_complex(input.dtype())) return new_result(op, complex_to_complex(signal, dims));
  if (kind == Kind::ihfft) {
    const Signal last = real_to_complex(signal, {dims.back()}, true);
    return new_result(op, complex_to_complex(last, without_last(dims)));
  }
  return new_result(op, real_to_complex(signal, dims, kind == Kind::rfft));
}

/// The length of the signal along `dim` if the call names none.
SymInt natural_length(const Tensor& self, int64_t dim, bool is_half_spectrum) {
  return is_half_spectrum ? 2 * (self.size(dim) - 1) : self.size(dim);
}

template <Kind kKind>
Tensor along_one(OpContext& op, const Tensor& self, std::optional<SymInt> n, int64_t dim,
                 std::optional<std::string_view> norm) {
  const Ints dims = checked_dims(op, self, {dim});
  const Tensor input = promoted(op, self, gives_real(kKind));
  Tensor result = transform(op, kKind, input, dims,
                            {n.value_or(natural_length(self, dim, gives_real(kKind)))}, norm);
  // The inverse of a real signal is the forward transform, lazily conjugated.
  if ((kKind == Kind::ifft || kKind == Kind::ihfft) && !is_complex(input.dtype())) {
    result.set(TensorFlag::conj);
  }
  return result;
}

Tensor transform_many(OpContext& op, Kind kind, const Tensor& self, const std::optional<Dims>& s,
                      const std::optional<Ints>& dim, std::optional<std::string_view> norm) {
  Ints dims = dim ? checked_dims(op, self, *dim) : Ints(s ? s->size() : self.rank());
  op.require(dims.ssize() <= self.rank() && (!s || s->size() == dims.size()),
             "s must have one length for each transformed dimension of self {}", self);
  if (!dim) std::iota(dims.begin(), dims.end(), self.rank() - dims.ssize());
  Dims lengths;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const bool natural = !s || op.guard((*s)[i] == -1);
    const bool halved = gives_real(kind) && i + 1 == dims.size();
    lengths.push_back(natural ? natural_length(self, dims[i], halved) : (*s)[i]);
  }
  return transform(op, kind, promoted(op, self, !takes_real(kind)), dims, lengths, norm);
}

template <Kind kKind>
Tensor along_many(OpContext& op, const Tensor& self, const std::optional<Dims>& s,
                  const std::optional<Ints>& dim, std::optional<std::string_view> norm) {
  return transform_many(op, kKind, self, s, dim, norm);
}

template <Kind kKind>
void define(Family& family, const std::string& name) {
  // Only the kernel for a real input saves it, and the many-dimensional `fft`s make theirs complex.
  const Saves one = gives_real(kKind) ? Saves::nothing : Saves::real_inputs;
  const Saves many = takes_real(kKind) ? Saves::real_inputs : Saves::nothing;
  const std::string rest = ", str? norm=None) -> Tensor";
  family.def(name + "(Tensor self, SymInt? n=None, int dim=-1" + rest, along_one<kKind>).saves(one);
  family
      .def(name + "2(Tensor self, SymInt[1]? s=None, int[1] dim=[-2, -1]" + rest, along_many<kKind>)
      .saves(many);
  family.def(name + "n(Tensor self, SymInt[1]? s=None, int[1]? dim=None" + rest, along_many<kKind>)
      .saves(many);
}

}  // namespace

void register_fourier_transforms(Registry& registry) {
  Family kernels(registry, "aten", {.saves = Saves::nothing});
  kernels.def("_fft_c2c", c2c_kernel);
  kernels.def("_fft_r2c", r2c_kernel).saves(Saves::inputs);
  kernels.def("_fft_c2r", c2r_kernel);

  Family family(registry, "aten", {.autocast = Autocast::float32});
  define<Kind::fft>(family, "fft_fft");
  define<Kind::ifft>(family, "fft_ifft");
  define<Kind::rfft>(family, "fft_rfft");
  define<Kind::irfft>(family, "fft_irfft");
  define<Kind::hfft>(family, "fft_hfft");
  define<Kind::ihfft>(family, "fft_ihfft");
}

}  // namespace symshape::ops
