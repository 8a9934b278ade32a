#include "ops/onnx/elements.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

template <class Change>
Tensor map_elements(Input x, DType dtype, Change change) {
  if (x.elements().empty()) return like(x, dtype);
  Values elements;
  elements.reserve(x.elements().size());
  for (const Value& element : x.elements()) {
    elements.push_back(element.is_none() ? Value() : change(element));
  }
  return tensor_of(x.sizes(), dtype, std::move(elements));
}

Tensor unary_of(OpContext& op, Unary operation, Input x) {
  return map_elements(x, x.dtype(),
                      [&](const Value& a) { return compute_element(op, operation, a, x.dtype()); });
}

template <Unary kOperation>
Tensor unary(OpContext& op, Input x) {
  return unary_of(op, kOperation, x);
}

Tensor predicate(OpContext&, Input x) { return like(x, DType::boolean); }

Tensor cast(OpContext& op, Input x, DType to) {
  if (x.dtype() == to) return x.tensor();
  return map_elements(x, to, [&](const Value& a) { return cast_element(op, a, x.dtype(), to); });
}

Tensor cast_like(OpContext& op, Input x, Input target) { return cast(op, x, target.dtype()); }

Tensor bit_cast(OpContext&, Input x, DType to) { return like(x, to); }

void require_one_dtype(OpContext& op, Input a, Input b) {
  op.require(a.dtype() == b.dtype(), "its inputs must have one dtype");
}

Tensor opaque_binary(OpContext& op, Input a, Input b) {
  require_one_dtype(op, a, b);
  return broadcast_together(op, a, b, a.dtype());
}

Tensor binary_of(OpContext& op, Binary operation, Input a, Input b) {
  require_one_dtype(op, a, b);
  const DType dtype = operation >= Binary::equal ? DType::boolean : a.dtype();
  if (a.elements().empty() || b.elements().empty()) return broadcast_together(op, a, b, dtype);
  return tabulate(broadcast(op, a.sizes(), b.sizes()), dtype, [&](const Ints& index) {
    const Value& x = element_at(a, index);
    const Value& y = element_at(b, index);
    return x.is_none() || y.is_none() ? Value() : compute_element(op, operation, x, y, a.dtype());
  });
}

template <Binary kOperation>
Tensor binary(OpContext& op, Input a, Input b) {
  return binary_of(op, kOperation, a, b);
}

Tensor modulo(OpContext& op, Input a, Input b, int64_t fmod) {
  return binary_of(op, fmod != 0 ? Binary::fmod : Binary::mod, a, b);
}

Tensor power(OpContext& op, Input base, Input exponent) {
  const bool keeps_exponent = is_floating(base.dtype()) || !is_floating(exponent.dtype());
  if (base.elements().empty() || !keeps_exponent) {
    return broadcast_together(op, base, exponent, base.dtype());
  }
  return binary_of(op, Binary::pow, base, cast(op, exponent, base.dtype()));
}

template <Binary kOperation>
Tensor variadic(OpContext& op, Inputs inputs) {
  Tensor result = inputs[0].tensor();
  for (int64_t i = 1; i < inputs.count(); ++i)
    result = binary_of(op, kOperation, result, inputs[i]);
  return result;
}

Tensor mean(OpContext& op, Inputs inputs) { return like(variadic<Binary::add>(op, inputs)); }

Tensor clip(OpContext& op, Input x, const Value& min, const Value& max) {
  if (x.elements().empty()) return like(x);
  const auto limit = [&](const Value& element, Binary operation, const Value& bound) {
    if (bound.is_none() || element.is_none()) return element;
    if (bound.is_number()) return compute_element(op, operation, element, bound, x.dtype());
    const std::span<const Value> known = Input(bound.as_tensor()).elements();
    if (known.size() != 1 || known[0].is_none()) return Value();
    return compute_element(op, operation, element, known[0], x.dtype());
  };
  return map_elements(x, x.dtype(), [&](const Value& element) {
    return limit(limit(element, Binary::max, min), Binary::min, max);
  });
}

Tensor where(OpContext& op, Input condition, Input x, Input y) {
  require_one_dtype(op, x, y);
  op.require(condition.dtype() == DType::boolean, "the condition must be boolean");
  const Tensor result =
      broadcast_together(op, broadcast_together(op, x, y, x.dtype()), condition, x.dtype());
  if (condition.elements().empty() || !Input(result).ranked()) return result;
  return tabulate(result.sizes(), x.dtype(), [&](const Ints& index) {
    const Value& picks = element_at(condition, index);
    if (picks.is_none()) return picks;
    return select_element(picks.as_bool(), element_at(x, index), element_at(y, index));
  });
}

Value dropout(OpContext& op, Input data, Unused, Unused, int64_t outputs, int64_t opset) {
  if (outputs == 1) return Values{like(data)};
  return first_results(op, outputs,
                       {like(data), like(data, opset < 10 ? data.dtype() : DType::boolean)});
}

void define_unary(Catalog& catalog) {
  for (const std::string name :
       {"Acos", "Acosh", "Asin",    "Asinh", "Atan", "Atanh",    "BitwiseNot",
        "Cos",  "Cosh",  "Erf",     "Exp",   "Log",  "Mish",     "HardSwish",
        "Sin",  "Sinh",  "Sigmoid", "Tan",   "Tanh", "Softplus", "Softsign"}) {
    catalog.def(name + "(Tensor X) -> Tensor", unchanged);
  }
  catalog.def("Celu(Tensor X, *, float alpha=1.0) -> Tensor", unchanged);
  catalog.def("Elu(Tensor X, *, float alpha=1.0) -> Tensor", unchanged);
  catalog.def("Gelu(Tensor X, *, str approximate='none') -> Tensor", unchanged);
  catalog.def("HardSigmoid(Tensor X, *, float alpha=0.2, float beta=0.5) -> Tensor", unchanged);
  catalog.def("LeakyRelu(Tensor X, *, float alpha=0.01) -> Tensor", unchanged);
  catalog.def("Selu(Tensor X, *, float alpha=1.67326319, float gamma=1.05070102) -> Tensor",
              unchanged);
  catalog.def("Shrink(Tensor X, *, float bias=0.0, float lambd=0.5) -> Tensor", unchanged);
  catalog.def("Swish(Tensor X, *, float alpha=1.0) -> Tensor", unchanged);
  catalog.def("ThresholdedRelu(Tensor X, *, float alpha=1.0) -> Tensor", unchanged);

  catalog.def("Abs(Tensor X) -> Tensor", unary<Unary::abs>);
  catalog.def("Ceil(Tensor X) -> Tensor", unary<Unary::ceil>);
  catalog.def("Floor(Tensor X) -> Tensor", unary<Unary::floor>);
  catalog.def("Neg(Tensor X) -> Tensor", unary<Unary::neg>);
  catalog.def("Not(Tensor X) -> Tensor", unary<Unary::logical_not>);
  catalog.def("Reciprocal(Tensor X) -> Tensor", unary<Unary::reciprocal>);
  catalog.def("Relu(Tensor X) -> Tensor", unary<Unary::relu>);
  catalog.def("Round(Tensor X) -> Tensor", unary<Unary::round>);
  catalog.def("Sign(Tensor X) -> Tensor", unary<Unary::sign>);
  catalog.def("Sqrt(Tensor X) -> Tensor", unary<Unary::sqrt>);
  catalog.def("Clip(Tensor X, Any? min=None, Any? max=None) -> Tensor", clip);

  catalog.def_typed("IsNaN(Tensor X) -> Tensor", predicate);
  catalog.def_typed("IsInf(Tensor X, *, int detect_negative=1, int detect_positive=1) -> Tensor",
                    predicate);
  catalog.def_typed(
      "Cast(Tensor X, *, ScalarType to, int saturate=1, str round_mode='up') -> Tensor", cast);
  catalog.def_typed(
      "CastLike(Tensor X, Tensor target_type, *, int saturate=1, str round_mode='up') -> Tensor",
      cast_like);
  catalog.def_typed("BitCast(Tensor X, *, ScalarType to) -> Tensor", bit_cast);
  catalog.def_typed(
      "Dropout(Tensor data, Any? ratio=None, Tensor? training_mode=None, *, int outputs=1, "
      "int opset=26, int? seed=None) -> Tensor[]",
      dropout);
}

}  // namespace

void define_pointwise(Catalog& catalog) {
  define_unary(catalog);
  const std::string pair = "(Tensor A, Tensor B) -> Tensor";
  catalog.def("Add" + pair, binary<Binary::add>);
  catalog.def("Sub" + pair, binary<Binary::sub>);
  catalog.def("Mul" + pair, binary<Binary::mul>);
  catalog.def("Div" + pair, binary<Binary::div>);
  catalog.def("Pow" + pair, power);
  catalog.def("And" + pair, binary<Binary::logical_and>);
  catalog.def("Or" + pair, binary<Binary::logical_or>);
  catalog.def("Xor" + pair, binary<Binary::logical_xor>);
  catalog.def_typed("Equal" + pair, binary<Binary::equal>);
  catalog.def_typed("Less" + pair, binary<Binary::less>);
  catalog.def_typed("LessOrEqual" + pair, binary<Binary::less_or_equal>);
  catalog.def_typed("Greater" + pair, binary<Binary::greater>);
  catalog.def_typed("GreaterOrEqual" + pair, binary<Binary::greater_or_equal>);
  for (const char* name : {"BitwiseAnd", "BitwiseOr", "BitwiseXor", "PRelu", "StringConcat"}) {
    catalog.def(name + pair, opaque_binary);
  }
  catalog.def("BitShift(Tensor A, Tensor B, *, str direction) -> Tensor", opaque_binary);
  catalog.def("Mod(Tensor A, Tensor B, *, int fmod=0) -> Tensor", modulo);
  catalog.def("Sum(Tensor[] data) -> Tensor", variadic<Binary::add>);
  catalog.def("Min(Tensor[] data) -> Tensor", variadic<Binary::min>);
  catalog.def("Max(Tensor[] data) -> Tensor", variadic<Binary::max>);
  catalog.def("Mean(Tensor[] data) -> Tensor", mean);
  catalog.def_typed("Where(Tensor condition, Tensor X, Tensor Y) -> Tensor", where);
}

}  // namespace symshape::onnx
