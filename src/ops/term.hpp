#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <symshape/operator_parts.hpp>
#include <type_traits>
#include <vector>

#include "ops/rule.hpp"

// Formulas that read as mathematics: `give(c, x, cotangent(c) * fn::cos(x))`.

namespace symshape::ops {

class Term;
/// How a formula takes a term. As a part's parameter it is the argument: a tensor, a number or
/// none.
using In = const Term&;

/// A value, or a call on other terms that is made once, when its result is first needed. So a
/// gradient that nobody wants reads nothing, and the order of the calls does not depend on the
/// order in which a compiler evaluates operands.
class Term {
 public:
  using Maker = Value (*)(FormulaContext& c, Arguments arguments);

  Term();
  Term(Value known);
  template <class T>
    requires std::is_constructible_v<Value, const T&>
  Term(const T& known) : Term(Value(known)) {}
  /// A call of a built-in overload. Arguments come in the schema's order; later ones may be left
  /// out.
  Term(const char* overload, std::vector<Term> arguments);
  Term(Maker maker, std::vector<Term> arguments);
  Term(const Term& other);
  Term& operator=(const Term& other);
  ~Term();

  /// These are for a term that is no call.
  const Value& known() const { return known_; }
  const Tensor& operand() const { return known_.as_tensor(); }
  const Tensor* operator->() const { return &operand(); }
  bool is_none() const { return !call_ && known_.is_none(); }

  /// Makes the calls.
  const Value& value(FormulaContext& c) const;
  Tensor tensor(FormulaContext& c) const;
  /// One of several results.
  Term operator[](int index) const;

  // Arithmetic on two numbers makes no call, nor does a floating tensor times 1.
  friend Term operator+(In a, In b);
  friend Term operator-(In a, In b);
  friend Term operator*(In a, In b);
  friend Term operator/(In a, In b);
  friend Term operator-(In a);
  friend Term operator==(In a, In b);
  friend Term operator!=(In a, In b);
  friend Term operator<(In a, In b);
  friend Term operator<=(In a, In b);
  friend Term operator>(In a, In b);
  friend Term operator>=(In a, In b);
  friend Term operator&&(In a, In b);
  friend Term operator||(In a, In b);
  friend Term operator!(In a);

 private:
  struct Call;

  Value known_;
  std::shared_ptr<Call> call_;
};

inline Term unbox(OpContext&, const Value& value, detail::As<Term>) { return value; }

Term cotangent(const TransposeContext& c, std::size_t index = 0);
Term outcome(const VjpContext& c, std::size_t index = 0);
/// The number 0 for an operand that has none.
Term tangent_of(const JvpContext& c, In operand);
/// Makes `gradient` and gives it, if that of `operand` is wanted.
void give(TransposeContext& c, In operand, In gradient);
/// Gives the gradient of an elementwise function whose derivative by `operand` is `slope`.
void give_slope(TransposeContext& c, In operand, In slope);
/// Refuses a gradient that PyTorch does not have either.
void withhold(TransposeContext& c, In operand, std::string_view name);
/// The called operator, with `first` as its first argument.
Term again(const FormulaContext& c, In first);

/// A name as a template argument.
template <std::size_t kLength>
struct OverloadName {
  consteval OverloadName(const char (&given)[kLength]) {
    for (std::size_t n = 0; n < kLength; ++n) text[n] = given[n];
  }
  char text[kLength]{};
};

/// Calls `overload` on the leading `arguments`, and on its defaults.
Value call_in_order(Context& context, const char* overload, Arguments arguments);

/// The decomposition of another name for `kOverload`.
template <OverloadName kOverload>
Value same_as(FormulaContext& c) {
  return call_in_order(c, kOverload.text, c.arguments());
}

/// Gives the first operand what `overload` makes of the cotangent and the call's own arguments.
void give_by_backward(VjpContext& c, const char* overload);

template <OverloadName kBackward>
void by_backward(VjpContext& c) {
  give_by_backward(c, kBackward.text);
}

namespace fn {

/// These make no call for a real operand.
Term conj(In x);
Term real(In x);
/// A tensor of `dtype`, also for a number. It makes no call for one that is.
Term cast(In x, DType dtype);
/// These make no call for a tensor of such sizes.
Term expand(In x, const Dims& sizes);
Term reshape(In x, const Dims& sizes);
/// Each operand may be a number.
Term where(In condition, In then, In otherwise);
Term pow(In base, In exponent);
/// `x`, with 0 where `mask` holds.
Term zeroed(In x, In mask);
/// The quotient by a real `divisor`. Where that is 0, so are the quotient and its derivatives.
Term over_nonzero(In x, In divisor);
/// `x` times an optional factor.
Term weighted(In x, In weight);
/// Tensors, as one list.
Term listed(std::vector<Term> items);
/// The numbers from 0 up to `count`, along dimension `axis` of `rank`.
Term positions(SymInt count, int64_t axis = 0, int64_t rank = 1);
Term filled(const Dims& sizes, In number, DType dtype);

struct Overload {
  template <class... Given>
  Term operator()(const Given&... arguments) const {
    return call({Term(arguments)...});
  }
  Term call(std::initializer_list<Term> arguments) const;

  const char* name;
};

inline constexpr Overload abs{"aten.abs"}, cos{"aten.cos"}, cosh{"aten.cosh"}, exp{"aten.exp"},
    exp2{"aten.exp2"}, imag{"aten.imag"}, lgamma{"aten.lgamma"}, log{"aten.log"},
    log1p{"aten.log1p"}, relu{"aten.relu"}, rsqrt{"aten.rsqrt"}, sgn{"aten.sgn"},
    sigmoid{"aten.sigmoid"}, sin{"aten.sin"}, sinh{"aten.sinh"}, sqrt{"aten.sqrt"},
    tanh{"aten.tanh"}, isnan{"aten.isnan"}, clamp{"aten.clamp"}, clamp_min{"aten.clamp_min"},
    clamp_max{"aten.clamp_max"}, polygamma{"aten.polygamma"}, xlogy{"aten.xlogy.Tensor"};
inline constexpr Overload sum{"aten.sum.dim_IntList"}, mean{"aten.mean.dim"}, any{"aten.any.dims"},
    amax{"aten.amax"}, amin{"aten.amin"}, cumsum{"aten.cumsum"}, cumprod{"aten.cumprod"},
    vector_norm{"aten.linalg_vector_norm"};
inline constexpr Overload unsqueeze{"aten.unsqueeze"}, squeeze{"aten.squeeze.dims"},
    slice{"aten.slice.Tensor"}, select{"aten.select.int"}, movedim{"aten.movedim.int"},
    flip{"aten.flip"}, cat{"aten.cat"}, clone{"aten.clone"}, gather{"aten.gather"},
    scatter{"aten.scatter.src"}, scatter_add{"aten.scatter_add"},
    searchsorted{"aten.searchsorted.Tensor"};

}  // namespace fn
}  // namespace symshape::ops
