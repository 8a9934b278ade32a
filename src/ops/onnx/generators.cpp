// The operators that make a tensor from numbers.

#include "ops/onnx/elements.hpp"
#include "ops/onnx/families.hpp"
#include "ops/onnx/float_sizes.hpp"

namespace symshape::onnx {
namespace {

Value constant(OpContext&, const Value& value) { return value; }

Dims sizes_from(OpContext& op, const Value& shape) {
  Dims sizes;
  for (const std::optional<SymInt>& entry : entries_of(shape))
    sizes.push_back(size_from(op, entry));
  return sizes;
}

Tensor constant_of_shape(OpContext& op, const Value& shape, Input value) {
  const DType dtype = value.present() ? value.dtype() : DType::float32;
  const Input entries = shape.as_tensor();
  if (!entries.ranked() || !product(entries.sizes()).is_concrete()) return unranked(dtype);
  const Dims sizes = sizes_from(op, shape);
  if (!value.present()) return tensor_of(sizes, dtype, Values(small_count(sizes), 0.0));
  if (value.elements().empty()) return tensor_of(sizes, dtype);
  return tensor_of(sizes, dtype, Values(small_count(sizes), value.elements()[0]));
}

/// The distance is rounded to the dtype, and divided as a double.
std::optional<SymInt> steps_of_floats(OpContext& op, const Value& distance, const Value& delta,
                                      DType dtype) {
  const Value dividend = cast_element(op, distance, dtype, DType::float64);
  const Value divisor = cast_element(op, delta, dtype, DType::float64);
  if (dividend.is_none() || divisor.is_none()) return std::nullopt;
  const Value steps = compute_element(op, Binary::div, dividend, divisor, DType::float64);
  if (steps.is_none()) return std::nullopt;
  return to_integer(op, steps.as_float(), DType::float64, SymKind::ceil);
}

Tensor range(OpContext& op, Input start, Input limit, Input delta) {
  const DType dtype = start.dtype();
  op.require(limit.dtype() == dtype && delta.dtype() == dtype, "its inputs must have one dtype");
  const auto unknown = [&] { return tensor_of({unknown_size(op)}, dtype); };
  for (const Input input : {start, limit, delta}) {
    if (input.elements().size() != 1 || input.elements()[0].is_none()) return unknown();
  }
  const Value& first = start.elements()[0];
  const Value& step = delta.elements()[0];
  const Value distance = compute_element(op, Binary::sub, limit.elements()[0], first, dtype);
  if (distance.is_none()) return unknown();
  if (is_floating(dtype)) {
    const std::optional<SymInt> steps = steps_of_floats(op, distance, step, dtype);
    return steps ? tensor_of({larger(op, *steps, 0)}, dtype) : unknown();
  }
  op.require(step.as_int() != 0, "delta cannot be 0");
  const SymInt steps = ceildiv(distance.as_int(), step.as_int());
  return tabulate({evidently_at_least(op, steps, 0) ? steps : larger(op, steps, 0)}, dtype,
                  [&](const Ints& index) { return first.as_int() + index[0] * step.as_int(); });
}

Tensor typed_like(OpContext&, Input input, std::optional<DType> dtype) {
  return like(input, dtype.value_or(input.dtype()));
}

Tensor eye_like(OpContext& op, Input input, std::optional<DType> dtype) {
  return tensor_of(sizes_of_rank(op, input, 2), dtype.value_or(input.dtype()));
}

Tensor random_of_shape(OpContext& op, const Value& shape, DType dtype) {
  return tensor_of(sizes_from(op, shape), dtype);
}

Tensor multinomial(OpContext& op, Input input, DType dtype, SymInt samples) {
  return tensor_of({sizes_of_rank(op, input, 2)[0], size_from(op, samples)}, dtype);
}

}  // namespace

void define_generators(Catalog& catalog) {
  // The reader makes a tensor of whichever attribute holds the value.
  catalog.def_typed("Constant(*, Tensor value) -> Tensor", constant);
  catalog.def_typed("ConstantOfShape(Tensor shape, *, Tensor? value=None) -> Tensor",
                    constant_of_shape);
  catalog.def("Range(Tensor start, Tensor limit, Tensor delta) -> Tensor", range);
  catalog.def_typed("EyeLike(Tensor input, *, ScalarType? dtype=None, int k=0) -> Tensor",
                    eye_like);

  const std::string of_shape = "(*, int[] shape, ScalarType dtype=float32, float? seed=None";
  const std::string of_input = "(Tensor input, *, ScalarType? dtype=None, float? seed=None";
  const std::string normal = ", float mean=0.0, float scale=1.0) -> Tensor";
  const std::string uniform = ", float low=0.0, float high=1.0) -> Tensor";
  catalog.def_typed("RandomNormal" + of_shape + normal, random_of_shape).random();
  catalog.def_typed("RandomUniform" + of_shape + uniform, random_of_shape).random();
  catalog.def_typed("RandomNormalLike" + of_input + normal, typed_like).random();
  catalog.def_typed("RandomUniformLike" + of_input + uniform, typed_like).random();
  catalog.def_typed("Bernoulli" + of_input + ") -> Tensor", typed_like).random();
  catalog
      .def_typed(
          "Multinomial(Tensor input, *, ScalarType dtype=int32, int sample_size=1, float? "
          "seed=None) -> Tensor",
          multinomial)
      .random();
}

}  // namespace symshape::onnx
