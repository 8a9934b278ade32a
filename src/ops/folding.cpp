// Runs folds, and says what a number becomes in a tensor.

#include "ops/folding.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <symshape/arithmetic.hpp>
#include <symshape/contents.hpp>
#include <symshape/operator_parts.hpp>
#include <symshape/walk.hpp>

#include "ops/decomposition.hpp"

namespace symshape {
namespace {

bool has_large_constant(SymInt number) {
  const std::vector<Part> parts = walk(number).parts;
  return std::any_of(parts.begin(), parts.end(), [](const Part& part) {
    const auto* constant = std::get_if<SymInt>(&part.value);
    if (constant == nullptr || part.kind != SymKind::constant) return false;
    const std::int64_t value = constant->concrete().value_or(INT64_MAX);
    return value > INT32_MAX || value < -INT32_MAX;
  });
}

Value wrapped_integer(const OpContext& op, SymInt number, DType dtype) {
  if (dtype > DType::uint64) return {};
  const bool is_signed = dtype >= DType::int8 && dtype <= DType::int64;
  if (item_size(dtype) == 8) {
    if (!is_signed && !op.proves(number >= 0)) return {};
    const bool fits = number.is_concrete() || !has_large_constant(number) ||
                      op.proves(number >= INT64_MIN && number <= INT64_MAX);
    return fits ? Value(number) : Value();
  }
  const std::int64_t count = std::int64_t{1} << (8 * item_size(dtype));
  const std::int64_t least = is_signed ? -count / 2 : 0;
  if (op.proves(number >= least && number < least + count)) return number;
  return ((number.is_concrete() ? number % count : number) - least) % count + least;
}

/// A float outside the range of an integer dtype has no defined value in it.
Value truncated_float(const OpContext& op, SymFloat number, DType dtype) {
  const double value = number.concrete().value_or(NAN);
  if (!(std::abs(value) < 0x1p63)) return {};
  const SymInt whole = static_cast<std::int64_t>(value);
  const Value stored = wrapped_integer(op, whole, dtype);
  return !stored.is_none() && stored.as_int().identical(whole) ? stored : Value();
}

/// Up to where a floating dtype holds every integer.
std::int64_t exact_integers(DType dtype) {
  if (dtype == DType::float32) return 1 << 24;
  if (dtype == DType::float16) return 1 << 11;
  return dtype == DType::bfloat16 ? 1 << 8 : -1;
}

Value rounded_integer(const OpContext& op, SymInt number, DType dtype) {
  if (dtype == DType::float32 && number.is_concrete()) {
    return static_cast<double>(static_cast<float>(*number.concrete()));
  }
  const std::int64_t most = exact_integers(dtype);
  const bool known = dtype == DType::float64 || op.proves(number >= -most && number <= most);
  return known ? Value(to_float(number)) : Value();
}

Value rounded_float(SymFloat number, DType dtype) {
  if (dtype == DType::float64) return number;
  if (!number.is_concrete()) return {};
  const double value = *number.concrete();
  if (dtype == DType::float32) {
    const bool overflows =
        std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max();
    return overflows ? Value() : Value(static_cast<double>(static_cast<float>(value)));
  }
  const bool exact =
      value == std::floor(value) && std::abs(value) <= static_cast<double>(exact_integers(dtype));
  return exact ? Value(number) : Value();
}

bool is_new_and_small(const OpContext& call, const Tensor& result) {
  std::int64_t count = 1;
  for (const SymInt size : result.sizes()) {
    const std::int64_t length = size.concrete().value_or(0);
    if (length <= 0 || length > kMaxContents || (count *= length) > kMaxContents) return false;
  }
  bool is_new = true;
  for (const Value& argument : call.arguments()) {
    for_each_tensor(
        argument, [&](const Tensor& operand) { is_new &= operand.storage() != result.storage(); });
  }
  return is_new;
}

Values contents_by_decomposition(const OpContext& call, std::size_t index) {
  bool worth_trying = !call.called().mutates() && !call.called().traits().data_dependent;
  for (const Value& argument : call.arguments()) {
    for_each_tensor(argument,
                    [&](const Tensor& operand) { worth_trying &= contents(operand).has_value(); });
  }
  Values elements;
  if (!worth_trying) return elements;
  std::size_t next = 0;
  for_each_tensor(detail::decompose_as_rule(call, call.called(), call.arguments()),
                  [&](const Tensor& made) {
                    if (next++ == index) elements = contents(made).value_or(Values());
                  });
  return elements;
}

void fold_result(const OpContext& call, const Value& results, const Tensor& result,
                 std::size_t index) {
  const detail::OperatorImpl& impl = detail::OperatorImpl::of(call.called());
  ResultContext context(call, results, result, index);
  const Value found = impl.declares(OperatorPart::fold) ? impl.run(OperatorPart::fold, context)
                                                        : contents_by_decomposition(call, index);
  if (found.is_none() || found.as_list().empty()) return;
  Values elements;
  elements.reserve(found.as_list().size());
  for (const Value& element : found.as_list()) {
    elements.push_back(convert_element(call, element, result.dtype()));
  }
  set_contents(result, std::move(elements));
}

}  // namespace

Value convert_element(const OpContext& op, const Value& element, DType dtype) {
  if (!element.is_number() || element.kind() == Value::Kind::complex) return {};
  const bool is_float = element.kind() == Value::Kind::floating;
  switch (category(dtype)) {
    case DTypeCategory::boolean:
      return truth(element);
    case DTypeCategory::integer:
      return is_float ? truncated_float(op, element.as_float(), dtype)
                      : wrapped_integer(op, element.as_int(), dtype);
    case DTypeCategory::floating:
      return is_float ? rounded_float(element.as_float(), dtype)
                      : rounded_integer(op, element.as_int(), dtype);
    case DTypeCategory::complex:
      break;
  }
  return {};
}

void detail::fold_results(const OpContext& call, const Value& results) {
  std::size_t next = 0;
  for_each_tensor(results, [&](const Tensor& result) {
    const std::size_t index = next++;
    if (!is_new_and_small(call, result)) return;
    try {
      fold_result(call, results, result, index);
    } catch (const Error& error) {
      // The kernel wraps a number that is too large for a fold to compute, and a decomposition may
      // decline a call that the rule takes. Then the contents are unknown.
      using enum ErrorKind;
      const ErrorKind kind = error.kind();
      if (kind != arithmetic && kind != limit && kind != unsupported && kind != data_dependent)
        throw;
    }
  });
}

}  // namespace symshape
