// Operators that pick each element from one of their operands.

#include "ops/elementwise/pointwise.hpp"
#include "ops/elementwise/pointwise_folds.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

Tensor where(OpContext& op, const Tensor& condition, const Tensor& self, const Tensor& other) {
  if (condition.dtype() != DType::uint8) {
    require_dtype(op, condition, "condition", DType::boolean);
  }
  const DType dtype = result_type({self, other});
  for (const Value& operand : op.arguments().subspan(1, 2)) {
    require_fits(op, operand, math_dtype(dtype), "a number");
  }
  // A 0-d operand has no say in the layout, so its conversion need not be made.
  const auto converted = [&](const Tensor& operand, DType to) {
    return operand.rank() == 0 ? operand : to_dtype(op, operand, to);
  };
  return elementwise(
      op, {converted(condition, DType::boolean), converted(self, dtype), converted(other, dtype)},
      dtype);
}

Tensor clamp_between_numbers(OpContext& op, const Tensor& self, Scalar min, Scalar max) {
  op.require(!min.is_none() || !max.is_none(), "min and max must not both be None");
  require_domain(op, self.dtype(), Domain::ordered, "self");
  DType dtype = self.dtype();
  for (const Value* limit : {&min, &max}) {
    if (limit->is_none()) continue;
    const DType own = dtype_of_number(*limit);
    require_domain(op, own, Domain::ordered, "a limit");
    if (!can_cast(own, dtype)) dtype = own;
  }
  require_fits(op, min, dtype, "min");
  require_fits(op, max, dtype, "max");
  return elementwise(op, {self}, dtype, dtype);
}

Tensor clamp_at_number(OpContext& op, const Tensor& self, Scalar limit) {
  return clamp_between_numbers(op, self, limit, limit);
}

Tensor clamp(OpContext& op, const Tensor& self, const Tensor& min, const Tensor& max) {
  op.require(min.defined() || max.defined(), "min and max must not both be None");
  return promoting_kernel(op, {self, min, max}, Domain::ordered);
}

void require_fill_value(OpContext& op, const Tensor& self, const Tensor& mask, Scalar value) {
  require_dtype(op, mask, "mask", DType::boolean);
  if (value.is_tensor()) {
    op.require(value.as_tensor().rank() == 0, "value must be 0-d, but is {}", value);
  }
  require_fits(op, value, self.dtype(), "value");
}

Tensor masked_fill(OpContext& op, const Tensor& self, const Tensor& mask, Scalar value) {
  require_fill_value(op, self, mask, value);
  return op.empty(broadcast_sizes(op, self.sizes(), mask.sizes()), self.dtype());
}

/// Unlike other in-place kernels it may write to an expanded tensor.
Tensor masked_fill_in_place(OpContext& op, const Tensor& self, const Tensor& mask, Scalar value) {
  require_fill_value(op, self, mask, value);
  require_broadcasts_to(op, mask.sizes(), self.sizes(), "mask");
  return self;
}

Tensor masked_fill_by_where(FormulaContext& c, In self, In mask, In value) {
  return fn::where(mask, fn::cast(value, self->dtype()), self).tensor(c);
}

void where_vjp(VjpContext& c, In condition, In a, In b) {
  give(c, a, fn::where(condition, cotangent(c), 0));
  give(c, b, fn::where(condition, 0, cotangent(c)));
}

void masked_fill_vjp(VjpContext& c, In self, In mask, In value) { where_vjp(c, mask, value, self); }

/// An element at a limit has the whole gradient.
void clamp_vjp(VjpContext& c, In x, In min, In max) {
  const Term inside = min.is_none() ? x <= max : max.is_none() ? x >= min : x >= min && x <= max;
  give(c, x, fn::where(inside, cotangent(c), 0));
  give(c, min, fn::where(max.is_none() ? x < min : x < min && min < max, cotangent(c), 0));
  give(c, max, fn::where(min.is_none() ? x > max : x > max || max < min, cotangent(c), 0));
}

void clamp_min_vjp(VjpContext& c, In x, In min) { clamp_vjp(c, x, min, {}); }
void clamp_max_vjp(VjpContext& c, In x, In max) { clamp_vjp(c, x, {}, max); }

/// Equal operands share the gradient.
template <bool kGreater>
void extreme_vjp(VjpContext& c, In a, In b) {
  const Term share = fn::where(a == b, cotangent(c) / 2, cotangent(c));
  give(c, a, fn::zeroed(share, kGreater ? a < b : a > b));
  give(c, b, fn::zeroed(share, kGreater ? a > b : a < b));
}

/// Of equal operands the first has the gradient.
template <bool kGreater>
void extreme_number_vjp(VjpContext& c, In a, In b) {
  where_vjp(c, (kGreater ? a >= b : a <= b) || fn::isnan(b), a, b);
}

// At ties PyTorch's tangents follow other operands than its gradients do.

Tensor clamp_jvp(JvpContext& c, In x, In min, In max) {
  const Term own = tangent_of(c, x);
  if (max.is_none()) return fn::where(x > min, own, tangent_of(c, min)).tensor(c);
  if (min.is_none()) return fn::where(x < max, own, tangent_of(c, max)).tensor(c);
  return fn::where(x > max || max < min, tangent_of(c, max),
                   fn::where(x < min, tangent_of(c, min), own))
      .tensor(c);
}

Tensor fmax_jvp(JvpContext& c, In a, In b) {
  const Term of_first = tangent_of(c, a);
  return fn::where(a > b || fn::isnan(b), of_first, tangent_of(c, b)).tensor(c);
}

void register_clamps(Family& family) {
  const auto by_numbers = [&](const char* name, auto rule, auto vjp) {
    return family.def(name, rule).vjp(vjp).in_place().out_same_dtype();
  };
  const auto by_tensors = [&](const char* name, auto rule, auto vjp) {
    return family.def(name, rule).vjp(vjp).in_place().out();
  };
  for (const char* name : {"clamp", "clip"}) {
    by_numbers(name, clamp_between_numbers, clamp_vjp).fold(fold_clamp);
  }
  for (const char* name : {"clamp.Tensor", "clip.Tensor"}) {
    by_tensors(name, clamp, clamp_vjp).jvp(clamp_jvp).fold(fold_clamp);
  }
  constexpr auto kOfTwo = binary<Domain::ordered>;
  by_numbers("clamp_min", clamp_at_number, clamp_min_vjp);
  by_numbers("clamp_max", clamp_at_number, clamp_max_vjp);
  by_tensors("clamp_min.Tensor", kOfTwo, clamp_min_vjp);
  by_tensors("clamp_max.Tensor", kOfTwo, clamp_max_vjp);

  constexpr auto kGreatest = fold_binary<Arithmetic::max>;
  constexpr auto kLeast = fold_binary<Arithmetic::min>;
  by_tensors("maximum", kOfTwo, extreme_vjp<true>).fold(kGreatest);
  by_tensors("max.other", kOfTwo, extreme_vjp<true>).fold(kGreatest);
  by_tensors("fmax", kOfTwo, extreme_number_vjp<true>).jvp(fmax_jvp).fold(kGreatest);
  by_tensors("minimum", kOfTwo, extreme_vjp<false>).fold(kLeast);
  by_tensors("min.other", kOfTwo, extreme_vjp<false>).fold(kLeast);
  by_tensors("fmin", kOfTwo, extreme_number_vjp<false>).fold(kLeast);
}

}  // namespace

void register_selection_rules(Registry& registry) {
  Family family(registry, "aten", kPointwise);
  register_clamps(family);
  for (const char* name : {"where.self", "where.ScalarSelf", "where.ScalarOther", "where.Scalar"}) {
    family.def(name, where).fold(fold_where).vjp(where_vjp).out_same_dtype();
  }
  family.def("masked_fill.Scalar", masked_fill).vjp(masked_fill_vjp);
  family.def("masked_fill.Tensor", masked_fill)
      .batching(Batching::general)
      .decomposition(masked_fill_by_where);
  family.def("masked_fill_.Scalar", masked_fill_in_place).twin("aten.masked_fill.Scalar");
  family.def("masked_fill_.Tensor", masked_fill_in_place)
      .batching(Batching::general)
      .twin("aten.masked_fill.Tensor")
      .overlap({});
}

}  // namespace symshape::ops
