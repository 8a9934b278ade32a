#include "ops/term.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <functional>
#include <symshape/aten.hpp>

#include "ops/derivatives.hpp"
#include "ops/operator_impl.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {

struct Term::Call {
  const char* overload;
  Maker maker;
  std::vector<Term> arguments;
  std::optional<Value> result;
};

namespace {

bool is_of_kind(Arguments numbers, Value::Kind kind) {
  return numbers[0].kind() == kind || numbers[1].kind() == kind;
}

std::complex<double> as_std_complex(const Value& number) {
  if (number.kind() != Value::Kind::complex) return number.as_float().concrete().value_or(NAN);
  return {number.as_complex().real, number.as_complex().imag};
}

/// `combine` on two numbers, in the kind that Python would use.
template <class Combine>
Value combine_numbers(Arguments numbers, Combine combine) {
  if (is_of_kind(numbers, Value::Kind::complex)) {
    const std::complex<double> z = combine(as_std_complex(numbers[0]), as_std_complex(numbers[1]));
    return Complex{z.real(), z.imag()};
  }
  if (is_of_kind(numbers, Value::Kind::floating)) {
    return combine(numbers[0].as_float(), numbers[1].as_float());
  }
  return combine(numbers[0].as_int(), numbers[1].as_int());
}

bool is_real_number(const Value& value, double number) {
  return value.is_number() && value.kind() != Value::Kind::complex &&
         value.as_float().concrete() == number;
}

bool leaves_alone(const Value& factor, const Value& tensor) {
  return is_real_number(factor, 1) && is_inexact(tensor.as_tensor().dtype());
}

Value make_sum(FormulaContext& c, Arguments x) {
  if (x[0].is_tensor()) return aten::add(c, x[0], x[1]);
  return x[1].is_tensor() ? aten::add(c, x[1], x[0]) : combine_numbers(x, std::plus());
}

Value make_difference(FormulaContext& c, Arguments x) {
  if (x[0].is_tensor()) return aten::sub(c, x[0], x[1]);
  return x[1].is_tensor() ? aten::rsub_Scalar(c, x[1], x[0]) : combine_numbers(x, std::minus());
}

Value make_product(FormulaContext& c, Arguments x) {
  if (x[0].is_tensor()) return leaves_alone(x[1], x[0]) ? x[0] : aten::mul(c, x[0], x[1]);
  if (!x[1].is_tensor()) return combine_numbers(x, std::multiplies());
  return make_product(c, std::array{x[1], x[0]});
}

Value make_quotient(FormulaContext& c, Arguments x) {
  if (x[0].is_tensor()) return leaves_alone(x[1], x[0]) ? x[0] : aten::div(c, x[0], x[1]);
  if (x[1].is_tensor()) return make_product(c, std::array{Value(aten::reciprocal(c, x[1])), x[0]});
  return x[0].as_float() / x[1].as_float();
}

Value make_negative(FormulaContext& c, Arguments x) {
  return x[0].is_tensor() ? aten::neg(c, x[0]) : make_difference(c, std::array{Value(0), x[0]});
}

/// `x[0]` is a tensor, and `x[2]` names the relation.
Value make_comparison(FormulaContext& c, Arguments x) {
  const std::string overload =
      std::string(x[2].as_string()) + (x[1].is_tensor() ? "Tensor" : "Scalar");
  return call_in_order(c, overload.c_str(), x.first(2));
}

Value make_item(FormulaContext&, Arguments x) {
  return x[0].as_list()[x[1].as_int().concrete().value_or(0)];
}

Value make_conjugate(FormulaContext& c, Arguments x) { return conj_of(c, x[0]); }

Value make_real_part(FormulaContext& c, Arguments x) {
  return is_complex(x[0].as_tensor().dtype()) ? aten::real(c, x[0]) : x[0];
}

Value make_cast(FormulaContext& c, Arguments x) {
  if (x[0].is_number()) return aten::scalar_tensor(c, x[0], x[1], {}, c.device());
  return in_dtype(c, x[0].as_tensor(), x[1].as_dtype());
}

Value make_expanded(FormulaContext& c, Arguments x) {
  return stretched_to(c, x[0].as_tensor(), detail::unbox(c, x[1], detail::As<Dims>{}));
}

Value make_reshaped(FormulaContext& c, Arguments x) {
  return reshaped(c, x[0].as_tensor(), detail::unbox(c, x[1], detail::As<Dims>{}));
}

Value make_choice(FormulaContext& c, Arguments x) {
  constexpr const char* kByNumbers[2][2] = {{"aten.where.self", "aten.where.ScalarOther"},
                                            {"aten.where.ScalarSelf", "aten.where.Scalar"}};
  return call_in_order(c, kByNumbers[x[1].is_number()][x[2].is_number()], x);
}

Value make_power(FormulaContext& c, Arguments x) {
  if (x[0].is_number()) return aten::pow_Scalar(c, x[0], x[1]);
  if (x[1].is_tensor()) return aten::pow_Tensor_Tensor(c, x[0], x[1]);
  return leaves_alone(x[1], x[0]) ? x[0] : aten::pow_Tensor_Scalar(c, x[0], x[1]);
}

Value make_list(FormulaContext&, Arguments x) { return Values(x.begin(), x.end()); }

Value make_positions(FormulaContext& c, Arguments x) {
  return aten::arange(c, x[0], DType::int64, {}, c.device());
}

Value make_filled(FormulaContext& c, Arguments x) {
  return aten::full(c, x[0], x[1], x[2], {}, c.device());
}

}  // namespace

Term::Term() = default;
Term::Term(Value known) : known_(std::move(known)) {}
Term::Term(const char* overload, std::vector<Term> arguments)
    : call_(std::make_shared<Call>(Call{overload, nullptr, std::move(arguments), {}})) {}
Term::Term(Maker maker, std::vector<Term> arguments)
    : call_(std::make_shared<Call>(Call{nullptr, maker, std::move(arguments), {}})) {}
Term::Term(const Term& other) = default;
Term& Term::operator=(const Term& other) = default;
Term::~Term() = default;

const Value& Term::value(FormulaContext& c) const {
  if (!call_) return known_;
  if (call_->result) return *call_->result;
  Values arguments;
  arguments.reserve(call_->arguments.size());
  for (In argument : call_->arguments) arguments.push_back(argument.value(c));
  return call_->result.emplace(call_->maker != nullptr
                                   ? call_->maker(c, arguments)
                                   : call_in_order(c, call_->overload, arguments));
}

Tensor Term::tensor(FormulaContext& c) const { return value(c).as_tensor(); }
Term Term::operator[](int index) const { return {make_item, {*this, index}}; }

Term operator+(In a, In b) { return {make_sum, {a, b}}; }
Term operator-(In a, In b) { return {make_difference, {a, b}}; }
Term operator*(In a, In b) { return {make_product, {a, b}}; }
Term operator/(In a, In b) { return {make_quotient, {a, b}}; }
Term operator-(In a) { return {make_negative, {a}}; }
Term operator==(In a, In b) { return {make_comparison, {a, b, "aten.eq."}}; }
Term operator!=(In a, In b) { return {make_comparison, {a, b, "aten.ne."}}; }
Term operator<(In a, In b) { return {make_comparison, {a, b, "aten.lt."}}; }
Term operator<=(In a, In b) { return {make_comparison, {a, b, "aten.le."}}; }
Term operator>(In a, In b) { return {make_comparison, {a, b, "aten.gt."}}; }
Term operator>=(In a, In b) { return {make_comparison, {a, b, "aten.ge."}}; }
Term operator&&(In a, In b) { return {"aten.logical_and", {a, b}}; }
Term operator||(In a, In b) { return {"aten.logical_or", {a, b}}; }
Term operator!(In a) { return {"aten.logical_not", {a}}; }

Term cotangent(const TransposeContext& c, std::size_t index) { return c.cotangent(index); }
Term outcome(const VjpContext& c, std::size_t index) { return c.result(index); }

Term tangent_of(const JvpContext& c, In operand) {
  const bool has_one = operand.known().is_tensor() && c.has_tangent(operand.operand());
  return has_one ? Term(c.tangent(operand.operand())) : 0;
}

void give(TransposeContext& c, In operand, In gradient) {
  if (!operand.known().is_tensor() || !c.is_linear(operand.operand())) return;
  c.give(operand.operand(), gradient.tensor(c));
}

void give_slope(TransposeContext& c, In operand, In slope) {
  give(c, operand, cotangent(c) * fn::conj(slope));
}

void withhold(TransposeContext& c, In operand, std::string_view name) {
  if (!operand.known().is_tensor() || !c.is_linear(operand.operand())) return;
  c.unsupported("it has no derivative by `{}`", name);
}

Term again(const FormulaContext& c, In first) {
  std::vector<Term> arguments(c.arguments().begin(), c.arguments().end());
  arguments[0] = first;
  return {c.called().name().c_str(), std::move(arguments)};
}

void give_by_backward(VjpContext& c, const char* overload) {
  std::vector<Term> arguments{cotangent(c)};
  arguments.insert(arguments.end(), c.arguments().begin(), c.arguments().end());
  give(c, c.arguments()[0], {overload, std::move(arguments)});
}

Value call_in_order(Context& context, const char* overload, Arguments arguments) {
  const Operator& op = Registry::aten().at(overload);
  InlineVector<const Value*> given;
  for (const Value& argument : arguments) given.push_back(&argument);
  given.resize(std::max(op.parameters().size(), given.size()), nullptr);
  return context.call(op, detail::bind_in_order(op, {given.data(), given.size()}));
}

Term fn::conj(In x) { return {make_conjugate, {x}}; }
Term fn::real(In x) { return {make_real_part, {x}}; }
Term fn::cast(In x, DType dtype) { return {make_cast, {x, dtype}}; }
Term fn::expand(In x, const Dims& sizes) { return {make_expanded, {x, sizes}}; }
Term fn::reshape(In x, const Dims& sizes) { return {make_reshaped, {x, sizes}}; }
Term fn::where(In condition, In then, In otherwise) {
  return {make_choice, {condition, then, otherwise}};
}
Term fn::pow(In base, In exponent) { return {make_power, {base, exponent}}; }
Term fn::zeroed(In x, In mask) { return where(mask, 0, x); }
Term fn::over_nonzero(In x, In divisor) { return x / where(divisor == 0, HUGE_VAL, divisor); }
Term fn::weighted(In x, In weight) { return weight.is_none() ? x : x * weight; }
Term fn::listed(std::vector<Term> items) { return {make_list, std::move(items)}; }

Term fn::positions(SymInt count, int64_t axis, int64_t rank) {
  Dims sizes(rank - axis, 1);
  sizes[0] = count;
  return reshape({make_positions, {count}}, sizes);
}

Term fn::filled(const Dims& sizes, In number, DType dtype) {
  return {make_filled, {sizes, number, dtype}};
}

Term fn::Overload::call(std::initializer_list<Term> arguments) const { return {name, arguments}; }

}  // namespace symshape::ops
