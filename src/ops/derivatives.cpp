#include "ops/derivatives.hpp"

#include <symshape/aten.hpp>

namespace symshape::ops {

Tensor conj_of(FormulaContext& c, const Tensor& tensor) {
  if (!tensor.defined() || !is_complex(tensor.dtype())) return tensor;
  const Value value = c.value_of(tensor);
  return value.is_number() ? c.tensor_for(conj_of(c, value)) : aten::_conj(c, tensor);
}

Value conj_of(FormulaContext& c, const Value& value) {
  if (value.is_tensor()) return conj_of(c, value.as_tensor());
  if (value.kind() != Value::Kind::complex) return value;
  return Complex{value.as_complex().real, -value.as_complex().imag};
}

Tensor as_operand(FormulaContext& c, const Value& value, const Tensor& like) {
  const Value given = value.is_tensor() ? c.value_of(value.as_tensor()) : value;
  if (!given.is_number()) return given.as_tensor();
  return aten::scalar_tensor(c, given, like.dtype(), {}, like.device());
}

Tensor scaled(FormulaContext& c, const Tensor& tensor, const Value& factor) {
  const bool is_one = factor.is_number() && factor.kind() != Value::Kind::complex &&
                      factor.as_float().concrete() == 1.0;
  return is_one || !tensor.defined() ? tensor : aten::mul(c, tensor, factor);
}

Tensor plus(Context& c, const Tensor& a, const Tensor& b) {
  if (!a.defined()) return b;
  return b.defined() ? aten::add(c, a, b) : a;
}

Tensor zeros_for(Context& c, const Tensor& like) {
  return aten::zeros(c, like.sizes(), like.dtype(), {}, like.device());
}

Value call_with(FormulaContext& c, std::size_t index, Value argument) {
  Values arguments(c.arguments().begin(), c.arguments().end());
  arguments[index] = std::move(argument);
  return c.context().call(c.called(), arguments);
}

Value zero_derivative(JvpContext&) { return {}; }

Tensor product_rule(JvpContext& c) {
  Tensor total;
  for (std::size_t n = 0; n < c.arguments().size(); ++n) {
    if (!c.arguments()[n].is_tensor()) continue;
    const auto term = [&](const Tensor& tangent) { return call_with(c, n, tangent).as_tensor(); };
    total = plus(c, total, along(c, c.arguments()[n].as_tensor(), term));
  }
  return total;
}

void pass_through(TransposeContext& c, const Tensor& self) { c.give(self, c.cotangent()); }

void own_transpose(TransposeContext& c, const Tensor& self) {
  if (c.is_linear(self)) c.give(self, call_with(c, 0, c.cotangent()).as_tensor());
}

void own_transpose_in_first(VjpContext& c, const Tensor& self) { own_transpose(c, self); }

}  // namespace symshape::ops
