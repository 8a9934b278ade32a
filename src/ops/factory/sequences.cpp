// Tensors whose elements follow a formula.

#include <cmath>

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

Tensor periodic_window(OpContext& op, SymInt length, Unused, OptionalDType dtype,
                       OptionalKind kind) {
  return window(op, length, dtype, kind);
}

}  // namespace

void register_sequence_rules(Registry& registry) {
  Family family(registry, "aten", kFactory);
  family.def("arange", arange).fold(fold_arange);
  family.def("arange.start", arange_from).fold(fold_arange_from);
  family.def("arange.start_step", arange_by).fold(fold_arange_by);
  for (const std::string bounds :
       {"(Scalar start, Scalar end", ".Tensor_Tensor(Tensor start, Tensor end",
        ".Tensor_Scalar(Tensor start, Scalar end", ".Scalar_Tensor(Scalar start, Tensor end"}) {
    family.def(factory_schema("linspace" + bounds + ", int steps, *"), linspace);
    family.def(factory_schema("logspace" + bounds + ", int steps, float base=10.0, *"), logspace);
  }
  family.def("eye", square_eye);
  family.def("eye.m", eye);
  family.def("tril_indices", triangle_indices<true>);
  family.def("triu_indices", triangle_indices<false>);
  for (const std::string name : {"bartlett", "blackman", "hamming", "hann"}) {
    family.def(factory_schema(name + "_window(int window_length, *"), window);
    family.def(factory_schema(name + "_window.periodic(int window_length, bool periodic, *"),
               periodic_window);
  }
}

}  // namespace symshape::ops
