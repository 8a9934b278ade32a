// The `_foreach_` operators of optimizers, which run another operator on each item of their lists.

#include <algorithm>
#include <memory>
#include <symshape/aten.hpp>
#include <symshape/operator_parts.hpp>

#include "ops/families.hpp"
#include "ops/forms.hpp"
#include "ops/operator_impl.hpp"
#include "ops/term.hpp"

namespace symshape::ops {
namespace {

std::size_t common_length(OpContext& op, Arguments arguments) {
  std::size_t length = 0;
  for (const Value& argument : arguments) {
    if (argument.is_tensor()) {
      op.require(argument.as_tensor().rank() == 0, "a single tensor must be 0-d, but is {}",
                 argument);
    }
    if (!argument.is_list()) continue;
    const std::size_t own = argument.as_list().size();
    op.require(own > 0, "a list must not be empty");
    op.require(length == 0 || own == length, "the lists have {} and {} items", length, own);
    length = own;
  }
  return length;
}

class ForEach final : public BoxedRule {
 public:
  explicit ForEach(const std::string& each) : each_("aten." + each) {}

  Value operator()(OpContext& op, Arguments arguments) const override {
    return over_items(op, arguments, [&](const Operator& each, Arguments call, Device device) {
      OpContext inner(op.env(), each, call, device, &FormulaContext::dispatcher_of(op));
      inner.set_layout_matters(op.layout_matters());
      return detail::run_rule(inner);
    });
  }

  static Value decomposition(FormulaContext& c) {
    const auto& rule = dynamic_cast<const ForEach&>(*detail::OperatorImpl::of(c.called()).boxed);
    return rule.over_items(c, c.arguments(), [&](const Operator& each, Arguments call, Device) {
      return c.context().call(each, call);
    });
  }

 private:
  template <class Run>
  Value over_items(OpContext& op, Arguments arguments, const Run& run) const {
    const Operator& each = Registry::aten().at(each_);
    const std::size_t count = common_length(op, arguments);
    Values call;
    for (const Parameter& parameter : each.parameters()) {
      call.push_back(parameter.default_value.value_or(Value()));
    }
    Values results;
    results.reserve(count);
    for (std::size_t item = 0; item < count; ++item) {
      Device device = op.device();
      for (std::size_t i = arguments.size(); i-- > 0;) {
        const Value& given = arguments[i].is_list() ? arguments[i].as_list()[item] : arguments[i];
        call[each.parameter_index(op.called().parameters()[i].name).value_or(i)] = given;
        if (given.is_tensor()) device = given.as_tensor().device();
      }
      results.push_back(run(each, call, device));
    }
    return each.mutates() ? Value() : Value(std::move(results));
  }

  std::string each_;
};

/// `addcmul` or `addcdiv`, whose factors are the elements of a tensor.
template <bool kDivides>
Value with_factors(FormulaContext& c, const Tensors& self, const Tensors& first,
                   const Tensors& second, const Tensor& factors) {
  const std::size_t count = common_length(c, c.arguments().first(3));
  c.require(factors.device().type == DeviceType::cpu && equal(factors.sizes(), {count}) &&
                is_contiguous(factors.layout()),
            "scalars must be a contiguous vector of {} numbers on the CPU, but is {}", count,
            factors);
  Tensors results;
  for (std::size_t n = 0; n < count; ++n) {
    c.require(!kDivides || is_inexact(first[n].dtype()) || is_inexact(second[n].dtype()),
              "{} and {} must not both hold integers", first[n], second[n]);
    const DType dtype = result_type({self[n], first[n], second[n]});
    const Tensor factor = aten::_to_copy(c, aten::select_int(c, factors, 0, n), dtype);
    const Tensor scaled = aten::mul(c, aten::_to_copy(c, first[n], dtype), factor);
    const auto combine = kDivides ? aten::addcdiv : aten::addcmul;
    results.push_back(combine(c, self[n], scaled, second[n], {}));
  }
  return results;
}

/// The kernels are those of `clamp`, but ties share their gradient.
template <OverloadName kExtreme>
Tensors extreme_of_each(FormulaContext& c, const Tensors& self, const Value& others) {
  Tensors results;
  for (const Tensor& item : self) {
    const Value& other = others.is_list() ? others.as_list()[results.size()] : others;
    const DType dtype = result_type({item, c.tensor_for(other)});
    results.push_back(Term(kExtreme.text, {item, fn::cast(other, dtype)}).tensor(c));
  }
  return results;
}

class ForEachFamily {
 public:
  explicit ForEachFamily(Registry& registry, detail::TypedFunction<FormulaContext> decomposition =
                                                 ForEach::decomposition)
      : family_(registry, "aten"), decomposition_(decomposition) {}

  /// Defines `_foreach_` + `name` as the operator `each` on each item.
  void def_functional(const std::string& name, const std::string& each) {
    family_.def("_foreach_" + name, std::make_shared<ForEach>(each)).decomposition(decomposition_);
  }

  /// Also defines the in-place form, as `each_in_place` on each item. By default that is `each`
  /// with a `_`.
  void def(const std::string& name, const std::string& each,
           const std::string& each_in_place = "") {
    def_functional(name, each);
    const auto rule =
        std::make_shared<ForEach>(each_in_place.empty() ? in_place_name(each) : each_in_place);
    family_.def("_foreach_" + in_place_name(name), rule).twin("aten._foreach_" + name);
  }

  /// The three overloads of a binary operator, whose second operand is a list of tensors, one
  /// number, or a list of numbers.
  void def_binary(const std::string& name, const std::string& of_tensors,
                  const std::string& of_number) {
    def(name + ".List", of_tensors);
    def(name + ".Scalar", of_number);
    def(name + ".ScalarList", of_number);
  }

 private:
  static std::string in_place_name(std::string name) {
    return name.insert(std::min(name.find('.'), name.size()), "_");
  }

  Family family_;
  detail::TypedFunction<FormulaContext> decomposition_;
};

}  // namespace

void register_foreach_rules(Registry& registry) {
  ForEachFamily family(registry);
  for (const std::string name :
       {"abs",   "acos", "asin",  "atan",       "ceil",  "cos",    "cosh",    "erf",
        "erfc",  "exp",  "expm1", "floor",      "frac",  "lgamma", "log",     "log10",
        "log1p", "log2", "neg",   "reciprocal", "round", "rsqrt",  "sigmoid", "sign",
        "sin",   "sinh", "sqrt",  "tan",        "tanh",  "trunc",  "zero",    "copy"}) {
    family.def(name, name);
  }
  for (const std::string name : {"max", "clone", "mm"}) family.def_functional(name, name);
  family.def_functional("norm.Scalar", "linalg_vector_norm");
  family.def_functional("powsum.Scalar", "linalg__powsum");

  for (const std::string name : {"add", "sub", "mul", "div"}) {
    family.def_binary(name, name + ".Tensor", name + ".Scalar");
    if (name != "sub") family.def(name + ".Tensor", name + ".Tensor");
  }
  family.def_binary("clamp_min", "clamp_min.Tensor", "clamp_min");
  family.def_binary("clamp_max", "clamp_max.Tensor", "clamp_max");
  ForEachFamily(registry, extreme_of_each<"aten.maximum">)
      .def_binary("maximum", "clamp_min.Tensor", "clamp_min");
  ForEachFamily(registry, extreme_of_each<"aten.minimum">)
      .def_binary("minimum", "clamp_max.Tensor", "clamp_max");
  family.def("pow.List", "pow.Tensor_Tensor", "pow_.Tensor");
  family.def("pow.Scalar", "pow.Tensor_Scalar", "pow_.Scalar");
  family.def("pow.ScalarList", "pow.Tensor_Scalar", "pow_.Scalar");
  family.def_functional("pow.ScalarAndTensor", "pow.Scalar");

  for (const std::string name : {"addcmul", "addcdiv"}) {
    family.def(name + ".Scalar", name);
    family.def(name + ".ScalarList", name);
  }
  Family composites(registry, "aten");
  composites.def("_foreach_addcmul.Tensor", with_factors<false>);
  composites.def("_foreach_addcdiv.Tensor", with_factors<true>);
  family.def("lerp.List", "lerp.Tensor");
  family.def("lerp.Scalar", "lerp.Scalar");
  family.def("lerp.ScalarList", "lerp.Scalar");
}

}  // namespace symshape::ops
