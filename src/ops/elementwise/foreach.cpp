// The `_foreach_` operators of optimizers, which run another operator on each item of their lists.

#include <algorithm>
#include <memory>

#include "ops/families.hpp"
#include "ops/forms.hpp"
#include "ops/rule.hpp"

namespace symshape::ops {
namespace {

class ForEach final : public BoxedRule {
 public:
  explicit ForEach(const Operator& each) : each_(each) {}

  Value operator()(OpContext& op, Arguments arguments) const override {
    const std::size_t count = common_length(op, arguments);
    Values call;
    for (const Parameter& parameter : each_.parameters()) {
      call.push_back(parameter.default_value.value_or(Value()));
    }
    Values results;
    results.reserve(count);
    for (std::size_t item = 0; item < count; ++item) {
      Device device = op.device();
      for (std::size_t i = arguments.size(); i-- > 0;) {
        const Value& given = arguments[i].is_list() ? arguments[i].as_list()[item] : arguments[i];
        call[each_.parameter_index(op.called().parameters()[i].name).value_or(i)] = given;
        if (given.is_tensor()) device = given.as_tensor().device();
      }
      OpContext inner(op.env(), each_, call, device);
      inner.set_layout_matters(op.layout_matters());
      results.push_back(detail::run_rule(inner));
    }
    return each_.mutates() ? Value() : Value(std::move(results));
  }

 private:
  static std::size_t common_length(OpContext& op, Arguments arguments) {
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

  const Operator& each_;
};

class ForEachFamily {
 public:
  explicit ForEachFamily(Registry& registry) : registry_(registry), family_(registry, "aten") {}

  /// Defines `_foreach_` + `head` as the operator `each` on each item.
  void def_functional(const std::string& head, const std::string& each) {
    define(head + ") -> Tensor[]", each);
  }

  /// Also defines the in-place form, as `each_in_place` on each item. By default that is `each`
  /// with a `_`.
  void def(const std::string& head, const std::string& each,
           const std::string& each_in_place = "") {
    def_functional(head, each);
    const std::string name = head.substr(0, head.find('('));
    const std::string parameters = head.substr(head.find("[] self"));
    define(in_place_name(name) + "(Tensor(a!)" + parameters + ") -> ()",
           each_in_place.empty() ? in_place_name(each) : each_in_place)
        .twin("aten._foreach_" + name);
  }

  /// The three overloads of a binary operator, whose second operand is a list of tensors, one
  /// number, or a list of numbers.
  void def_binary(const std::string& name, const std::string& of_tensors,
                  const std::string& of_number, const std::string& keywords = "") {
    def(name + ".List(Tensor[] self, Tensor[] other" + keywords, of_tensors);
    def(name + ".Scalar(Tensor[] self, Scalar scalar", of_number);
    def(name + ".ScalarList(Tensor[] self, Scalar[] scalars", of_number);
  }

 private:
  static std::string in_place_name(std::string name) {
    return name.insert(std::min(name.find('.'), name.size()), "_");
  }

  Definition define(const std::string& schema, const std::string& each) {
    const Operator& op = registry_.at("aten." + each);
    return family_.def("_foreach_" + schema, std::make_shared<ForEach>(op))
        .saves(op.traits().saves);
  }

  Registry& registry_;
  Family family_;
};

}  // namespace

void register_foreach_rules(Registry& registry) {
  ForEachFamily family(registry);
  for (const std::string name :
       {"abs",   "acos", "asin",  "atan",       "ceil",  "cos",    "cosh",    "erf",
        "erfc",  "exp",  "expm1", "floor",      "frac",  "lgamma", "log",     "log10",
        "log1p", "log2", "neg",   "reciprocal", "round", "rsqrt",  "sigmoid", "sign",
        "sin",   "sinh", "sqrt",  "tan",        "tanh",  "trunc"}) {
    family.def(name + "(Tensor[] self", name);
  }
  family.def("zero(Tensor[] self", "zero");
  family.def("copy(Tensor[] self, Tensor[] src, bool non_blocking=False", "copy");
  family.def_functional("max(Tensor[] self", "max");
  family.def_functional("norm.Scalar(Tensor[] self, Scalar ord=2, ScalarType? dtype=None",
                        "linalg_vector_norm");

  const std::string alpha = ", *, Scalar alpha=1";
  family.def_binary("add", "add.Tensor", "add.Scalar", alpha);
  family.def("add.Tensor(Tensor[] self, Tensor other" + alpha, "add.Tensor");
  family.def_binary("sub", "sub.Tensor", "sub.Scalar", alpha);
  for (const std::string name : {"mul", "div"}) {
    family.def_binary(name, name + ".Tensor", name + ".Scalar");
    family.def(name + ".Tensor(Tensor[] self, Tensor other", name + ".Tensor");
  }
  for (const char* name : {"clamp_min", "maximum"}) {
    family.def_binary(name, "clamp_min.Tensor", "clamp_min");
  }
  for (const char* name : {"clamp_max", "minimum"}) {
    family.def_binary(name, "clamp_max.Tensor", "clamp_max");
  }
  family.def("pow.List(Tensor[] self, Tensor[] exponent", "pow.Tensor_Tensor", "pow_.Tensor");
  family.def("pow.Scalar(Tensor[] self, Scalar exponent", "pow.Tensor_Scalar", "pow_.Scalar");
  family.def("pow.ScalarList(Tensor[] self, Scalar[] exponent", "pow.Tensor_Scalar", "pow_.Scalar");
  family.def_functional("pow.ScalarAndTensor(Scalar self, Tensor[] exponent", "pow.Scalar");

  for (const std::string name : {"addcmul", "addcdiv"}) {
    const std::string lists = "(Tensor[] self, Tensor[] tensor1, Tensor[] tensor2, ";
    family.def(name + ".Scalar" + lists + "Scalar value=1", name);
    family.def(name + ".ScalarList" + lists + "Scalar[] scalars", name);
  }
  const std::string ends = "(Tensor[] self, Tensor[] tensors1, ";
  family.def("lerp.List" + ends + "Tensor[] weights", "lerp.Tensor");
  family.def("lerp.Scalar" + ends + "Scalar weight", "lerp.Scalar");
  family.def("lerp.ScalarList" + ends + "Scalar[] weight", "lerp.Scalar");
}

}  // namespace symshape::ops
