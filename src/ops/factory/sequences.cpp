// Tensors whose elements follow a formula.

#include <cmath>

#include "ops/batching.hpp"
#include "ops/factory/factories.hpp"
#include "ops/folds.hpp"

namespace symshape::ops {
namespace {

bool is_whole(Scalar number) { return !is_inexact(dtype_of_number(number)); }

SymInt count_steps(OpContext& op, SymInt start, SymInt end, SymInt step) {
  op.require(step != 0, "step must not be 0");
  op.require((step > 0 && start <= end) || (step < 0 && start >= end),
             "step {} does not lead from {} to {}", step, start, end);
  return ceildiv(end - start, step);
}

SymInt count_steps(OpContext& op, SymFloat start, SymFloat end, SymFloat step, DType dtype) {
  for (const SymFloat& bound : {start, end}) {
    op.require(std::isfinite(bound.concrete().value_or(0)), "the bounds must be finite, not {}",
               bound);
  }
  op.require((step > 0.0 && start <= end) || (step < 0.0 && start >= end),
             "step {} does not lead from {} to {}", step, start, end);
  // Only for int64 does the kernel count with truncated bounds.
  if (dtype == DType::int64) return count_steps(op, trunc(start), trunc(end), trunc(step));
  const SymFloat steps = (end - start) / step;
  op.require(steps.concrete().value_or(0) < 0x1p63, "{} elements are too many", steps);
  return ceil(steps);
}

Tensor arange_by(OpContext& op, Scalar start, Scalar end, Scalar step, OptionalDType given,
                 OptionalKind kind) {
  const bool whole = is_whole(start) && is_whole(end) && is_whole(step);
  const DType dtype = given.value_or(whole ? DType::int64 : kDefaultFloat);
  require_domain(op, dtype, Domain::real, "the result");
  require_strided(op, kind);
  const SymInt count =
      whole ? count_steps(op, start.as_int(), end.as_int(), step.as_int())
            : count_steps(op, start.as_float(), end.as_float(), step.as_float(), dtype);
  return op.empty({count}, dtype);
}

Tensor arange_from(OpContext& op, Scalar start, Scalar end, OptionalDType dtype,
                   OptionalKind kind) {
  return arange_by(op, start, end, 1, dtype, kind);
}

Tensor arange(OpContext& op, Scalar end, OptionalDType dtype, OptionalKind kind) {
  return arange_by(op, 0, end, 1, dtype, kind);
}

Value fold_arange_by(ResultContext& op, Scalar start, Unused, Scalar step) {
  if (!is_integer(op.result().dtype()) || !is_whole(start) || !is_whole(step)) return {};
  Values elements(contents_capacity(op.result()).value_or(0));
  for (std::size_t n = 0; n < elements.size(); ++n)
    elements[n] = start.as_int() + step.as_int() * n;
  return elements;
}

Value fold_arange_from(ResultContext& op, Scalar start) { return fold_arange_by(op, start, {}, 1); }
Value fold_arange(ResultContext& op) { return fold_arange_from(op, 0); }

Tensor linspace(OpContext& op, const Tensor& start, const Tensor& end, SymInt steps,
                OptionalDType dtype, OptionalKind kind) {
  op.require(start.rank() == 0 && end.rank() == 0, "start and end must be 0-d, but are {} and {}",
             start, end);
  op.require(steps >= 0, "steps must not be negative, but is {}", steps);
  const bool complex = is_complex(start.dtype()) || is_complex(end.dtype());
  const DType result = dtype.value_or(complex ? to_complex(kDefaultFloat) : kDefaultFloat);
  op.require(!complex || is_complex(result), "complex bounds need a complex dtype, not {}", result);
  require_fits(op, op.arguments()[0], result, "start", steps <= 1);
  require_fits(op, op.arguments()[1], result, "end", steps <= 1);
  return make_tensor(op, {steps}, result, kind);
}

Tensor logspace(OpContext& op, const Tensor& start, const Tensor& end, SymInt steps, Unused,
                OptionalDType dtype, OptionalKind kind) {
  return linspace(op, start, end, steps, dtype, kind);
}

Tensor eye(OpContext& op, SymInt rows, SymInt columns, OptionalDType dtype, OptionalKind kind) {
  return make_tensor(op, {rows, columns}, dtype.value_or(kDefaultFloat), kind);
}

Tensor square_eye(OpContext& op, SymInt n, OptionalDType dtype, OptionalKind kind) {
  return eye(op, n, n, dtype, kind);
}

/// How many elements of a matrix lie on or below the diagonal `offset`.
SymInt count_lower_triangle(SymInt rows, SymInt columns, SymInt offset) {
  // The sum of min(j, columns) for j in 1 .. last, and row i holds the term j = i + offset + 1.
  const auto sum_up_to = [&](SymInt last) {
    const SymInt rising = min(max(last, 0), columns);
    return floordiv(rising * (rising + 1), 2) + max(last - columns, 0) * columns;
  };
  return sum_up_to(rows + offset) - sum_up_to(offset);
}

template <bool kLower>
Tensor triangle_indices(OpContext& op, SymInt rows, SymInt columns, SymInt offset,
                        OptionalDType dtype, OptionalKind kind) {
  require_strided(op, kind);
  require_valid_sizes(op, {rows, columns});
  const SymInt count = kLower ? count_lower_triangle(rows, columns, offset)
                              : rows * columns - count_lower_triangle(rows, columns, offset - 1);
  return op.empty({2, count}, dtype.value_or(DType::int64));
}

Tensor window(OpContext& op, SymInt length, OptionalDType dtype, OptionalKind kind) {
  require_domain(op, dtype.value_or(kDefaultFloat), Domain::inexact, "the window");
  return make_tensor(op, {length}, dtype.value_or(kDefaultFloat), kind);
}

/// The window whose options are the `kOptions` arguments after its length.
template <std::size_t kOptions>
Tensor window_with(OpContext& op, SymInt length) {
  const Value& dtype = op.arguments()[kOptions + 1];
  const Value& kind = op.arguments()[kOptions + 2];
  return window(op, length, dtype.is_none() ? OptionalDType() : dtype.as_dtype(),
                kind.is_none() ? OptionalKind() : kind.as_tensor_kind());
}

/// The frequencies of a Fourier transform of `n` numbers, or only those of its one-sided half.
template <bool kOneSided>
Tensor fourier_frequencies(OpContext& op, SymInt n, Unused, OptionalDType dtype,
                           OptionalKind kind) {
  require_domain(op, dtype.value_or(kDefaultFloat), Domain::inexact, "the frequencies");
  op.require(n >= 0, "n must not be negative, but is {}", n);
  return make_tensor(op, {kOneSided ? floordiv(n, 2) + 1 : n}, dtype.value_or(kDefaultFloat), kind);
}

/// Unlike `arange`, it includes the end.
Tensor range_by(OpContext& op, Scalar start, Scalar end, Scalar step, OptionalDType given,
                OptionalKind kind) {
  const DType dtype = given.value_or(kDefaultFloat);
  require_domain(op, dtype, Domain::real, "the result");
  require_strided(op, kind);
  if (is_integer(dtype) || (is_whole(start) && is_whole(end) && is_whole(step))) {
    const auto whole = [](Scalar x) { return is_whole(x) ? x.as_int() : trunc(x.as_float()); };
    count_steps(op, whole(start), whole(end), whole(step));
    return op.empty({floordiv(whole(end) - whole(start), whole(step)) + 1}, dtype);
  }
  count_steps(op, start.as_float(), end.as_float(), step.as_float(), dtype);
  return op.empty({trunc((end.as_float() - start.as_float()) / step.as_float() + 1.0)}, dtype);
}

Tensor range_from(OpContext& op, Scalar start, Scalar end, OptionalDType dtype, OptionalKind kind) {
  return range_by(op, start, end, 1, dtype, kind);
}

Tensor dim_arange(FormulaContext& c, const Tensor& like, int64_t dim) {
  return fn::positions(like.size(dim)).tensor(c);
}

Tensor from_file(OpContext& op, Unused, Unused, std::optional<SymInt> size, OptionalDType dtype,
                 OptionalKind kind) {
  return make_tensor(op, {size.value_or(0)}, dtype.value_or(kDefaultFloat), kind);
}

/// Evenly spaced points between bounds of which some are batched.
Term batched_points(BatchContext& batch, In start, In end, SymInt steps) {
  const DType dtype =
      is_complex(batch.example_result().dtype()) ? DType::complex128 : DType::float64;
  const auto bound = [&](In given) {
    return fn::cast(given.known().is_tensor() ? aligned(batch, given.operand(), 1) : given, dtype);
  };
  const Term first = bound(start);
  return first + (bound(end) - first) * fn::positions(steps) / max(steps - 1, 1);
}

Tensor batch_linspace(BatchContext& batch, In start, In end, SymInt steps) {
  const Term points = batched_points(batch, start, end, steps);
  return fn::cast(points, batch.example_result().dtype()).tensor(batch);
}

Tensor batch_logspace(BatchContext& batch, In start, In end, SymInt steps, In base) {
  const Term points = fn::pow(base, batched_points(batch, start, end, steps));
  return fn::cast(points, batch.example_result().dtype()).tensor(batch);
}

}  // namespace

void register_sequence_rules(Registry& registry) {
  Family family(registry, "aten", kFactory);
  family.def("arange", arange).fold(fold_arange);
  family.def("arange.start", arange_from).fold(fold_arange_from);
  family.def("arange.start_step", arange_by).fold(fold_arange_by);
  family.def("linspace", linspace);
  family.def("eye", square_eye);
  family.def("eye.m", eye);
  family.def("tril_indices", triangle_indices<true>);
  family.def("triu_indices", triangle_indices<false>);
}

void register_seldom_sequence_rules(Registry& registry) {
  Family family(registry, "aten", kFactory);
  family.def("logspace", logspace);
  for (const std::string bounds : {"Tensor_Tensor", "Tensor_Scalar", "Scalar_Tensor"}) {
    family.def("linspace." + bounds, linspace).batch(batch_linspace);
    family.def("logspace." + bounds, logspace).batch(batch_logspace);
  }
  for (const std::string name : {"bartlett", "blackman", "hamming", "hann", "kaiser"}) {
    family.def(name + "_window", window);
    family.def(name + "_window.periodic", window_with<1>);
  }
  family.def("kaiser_window.beta", window_with<2>);
  family.def("hamming_window.periodic_alpha", window_with<2>);
  family.def("hamming_window.periodic_alpha_beta", window_with<3>);
  family.def("fft_fftfreq", fourier_frequencies<false>);
  family.def("fft_rfftfreq", fourier_frequencies<true>);
  family.def("range", range_from);
  family.def("range.step", range_by);
  family.def("_dim_arange", dim_arange).shape_only("like");
  family.def("from_file", from_file);
}

}  // namespace symshape::ops
