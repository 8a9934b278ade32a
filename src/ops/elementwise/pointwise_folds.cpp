#include "ops/elementwise/pointwise_folds.hpp"

#include <array>

namespace symshape::ops {
namespace {

/// The integers that a kernel computes with, one list for each operand.
template <std::size_t kCount>
using Columns = std::array<Values, kCount>;

/// None unless all operands are integers or booleans with contents. An element is unknown if the
/// operands' common dtype might not hold it, since kernels differ in what they make of that.
template <std::size_t kCount>
std::optional<Columns<kCount>> columns_of(ResultContext& op,
                                          const std::array<const Value*, kCount>& operands) {
  if (is_inexact(op.result().dtype())) return std::nullopt;
  for (const Value* operand : operands) {
    if (operand->is_tensor() && !contents(operand->as_tensor())) return std::nullopt;
  }
  Tensors tensors;
  for (const Value* operand : operands) {
    tensors.push_back(detail::unbox(op, *operand, detail::As<Tensor>{}));
  }
  const DType common = result_type(tensors);
  if (is_inexact(common)) return std::nullopt;
  Columns<kCount> columns;
  for (std::size_t n = 0; n < kCount; ++n) {
    std::optional<Values> elements = op.broadcast_contents(*operands[n]);
    if (!elements) return std::nullopt;
    for (Value& element : *elements) {
      const Value held = convert_element(op, element, common);
      const bool kept = !held.is_none() && (element.kind() == Value::Kind::boolean ||
                                            held.as_int().identical(element.as_int()));
      if (!kept) element = {};
    }
    columns[n] = *std::move(elements);
  }
  return columns;
}

template <class Combine>
Value fold_pairs(ResultContext& op, const Value& self, const Value& other, Combine combine) {
  std::optional<Columns<2>> columns = columns_of<2>(op, {&self, &other});
  if (!columns) return {};
  auto& [left, right] = *columns;
  for (std::size_t n = 0; n < left.size(); ++n) {
    left[n] = left[n].is_none() || right[n].is_none() ? Value() : combine(left[n], right[n]);
  }
  return std::move(left);
}

Value fold_scaled_sum(ResultContext& op, const Value& self, const Value& other, Scalar alpha,
                      int sign) {
  return fold_pairs(op, self, other, [&](const Value& a, const Value& b) -> Value {
    return a.as_int() + b.as_int() * alpha.as_int() * sign;
  });
}

}  // namespace

Value fold_elements(ResultContext& op, Arithmetic operation, const Value& a, const Value& b) {
  const bool divides = operation == Arithmetic::floordiv || operation == Arithmetic::mod;
  return fold_pairs(op, a, b, [&](const Value& left, const Value& right) {
    if (divides && !op.proves(right.as_int() != 0)) return Value();
    return compute(op.env(), operation, std::array{left, right});
  });
}

Value fold_add(ResultContext& op, const Value& self, const Value& other, Scalar alpha) {
  return fold_scaled_sum(op, self, other, alpha, 1);
}

Value fold_sub(ResultContext& op, const Value& self, const Value& other, Scalar alpha) {
  return fold_scaled_sum(op, self, other, alpha, -1);
}

Value fold_rsub(ResultContext& op, const Value& self, const Value& other, Scalar alpha) {
  return fold_scaled_sum(op, other, self, alpha, -1);
}

Value fold_div(ResultContext& op, const Value& self, const Value& other,
               std::optional<std::string_view> mode) {
  if (mode != "trunc") return fold_elements(op, Arithmetic::floordiv, self, other);
  return fold_pairs(op, self, other, [&](const Value& a, const Value& b) {
    return op.proves(b.as_int() != 0) ? Value(truncdiv(a.as_int(), b.as_int())) : Value();
  });
}

Value fold_neg(ResultContext& op, const Value& self) { return fold_scaled_sum(op, 0, self, 1, -1); }

Value fold_abs(ResultContext& op, const Value& self) {
  return fold_pairs(op, self, 0,
                    [](const Value& a, const Value&) { return Value(abs(a.as_int())); });
}

Value fold_logical_not(ResultContext& op, const Value& self) {
  return fold_pairs(op, self, false, [](const Value& a, const Value&) { return Value(!truth(a)); });
}

Value fold_clamp(ResultContext& op, const Value& self, const Value& min, const Value& max) {
  std::optional<Columns<3>> columns =
      columns_of<3>(op, {&self, min.is_none() ? &self : &min, max.is_none() ? &self : &max});
  if (!columns) return {};
  auto& [elements, lows, highs] = *columns;
  for (std::size_t n = 0; n < elements.size(); ++n) {
    if (elements[n].is_none() || lows[n].is_none() || highs[n].is_none()) {
      elements[n] = {};
      continue;
    }
    const SymInt raised = symshape::max(elements[n].as_int(), lows[n].as_int());
    elements[n] = max.is_none() ? raised : symshape::min(raised, highs[n].as_int());
  }
  return std::move(elements);
}

Value fold_where(ResultContext& op, const Value& condition, const Value& self, const Value& other) {
  const std::optional<Values> tests = op.broadcast_contents(condition);
  std::optional<Columns<2>> columns = tests ? columns_of<2>(op, {&self, &other}) : std::nullopt;
  if (!columns) return {};
  auto& [chosen, others] = *columns;
  for (std::size_t n = 0; n < chosen.size(); ++n) {
    const Value& test = (*tests)[n];
    const bool known = !test.is_none() && !chosen[n].is_none() && !others[n].is_none();
    chosen[n] =
        known ? Value(select(truth(test), chosen[n].as_int(), others[n].as_int())) : Value();
  }
  return std::move(chosen);
}

}  // namespace symshape::ops
