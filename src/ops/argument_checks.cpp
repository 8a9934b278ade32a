#include "ops/argument_checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace symshape::ops {
namespace {

std::string_view describe(Domain domain) {
  switch (domain) {
    case Domain::boolean:
      return "bool";
    case Domain::integer:
      return "an integer type";
    case Domain::bits:
      return "bool or an integer type";
    case Domain::floating:
      return "a floating type";
    case Domain::real:
      return "an integer or floating type";
    case Domain::ordered:
      return "a type that is not complex";
    case Domain::inexact:
      return "a floating or complex type";
    case Domain::number:
      return "a type other than bool";
    case Domain::any:
      break;
  }
  return "any type";
}

bool is_unsigned(DType dtype) {
  return dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::uint32 ||
         dtype == DType::uint64;
}

/// The greatest finite value. It is infinite for the types whose conversions are not checked.
double greatest(DType dtype) {
  if (is_integer(dtype)) {
    return std::ldexp(1.0, static_cast<int>(8 * item_size(dtype)) - !is_unsigned(dtype)) - 1;
  }
  switch (to_real(dtype)) {
    case DType::float16:
      return 65504;
    case DType::bfloat16:
      return 0x1.fep127;
    case DType::float32:
      return std::numeric_limits<float>::max();
    default:
      return std::numeric_limits<double>::infinity();
  }
}

bool float_fits(double value, DType dtype) {
  const double top = greatest(dtype);
  if (is_inexact(dtype)) return !std::isfinite(value) || std::abs(value) <= top;
  return value <= top && value >= (is_unsigned(dtype) ? 0 : -top - 1);
}

SymBool integer_fits(SymInt value, DType dtype) {
  const double limit = greatest(dtype);
  if (limit >= 0x1p62) return true;
  const auto top = static_cast<int64_t>(limit);
  // A negative integer may wrap around once in an unsigned type.
  return value <= top && value >= (is_integer(dtype) && !is_unsigned(dtype) ? -top - 1 : -top);
}

SymBool fits(const Value& number, DType dtype) {
  if (dtype == DType::boolean) return true;
  switch (number.kind()) {
    case Value::Kind::integer:
      return integer_fits(number.as_int(), dtype);
    case Value::Kind::floating: {
      const std::optional<double> value = number.as_float().concrete();
      return !value || float_fits(*value, dtype);
    }
    case Value::Kind::complex: {
      const Complex value = number.as_complex();
      return float_fits(value.real, dtype) &&
             (is_complex(dtype) ? float_fits(value.imag, dtype) : value.imag == 0);
    }
    default:
      return true;
  }
}

}  // namespace

void require_domain(OpContext& op, DType dtype, Domain domain, std::string_view what) {
  if (!in_domain(dtype, domain)) {
    op.fail("the dtype of {} must be {}, not {}", what, describe(domain), dtype);
  }
}

void require_dtype(OpContext& op, const Tensor& tensor, std::string_view what, DType dtype) {
  if (!tensor.defined()) return;
  op.require(tensor.dtype() == dtype, "{} must have dtype {}, but is {}", what, dtype, tensor);
}

void require_index_dtype(OpContext& op, const Tensor& index, std::string_view what) {
  op.require(index.dtype() == DType::int64 || index.dtype() == DType::int32,
             "{} must have dtype int64 or int32, but is {}", what, index);
}

void require_fits(OpContext& op, const Value& number, DType dtype, std::string_view what,
                  SymBool unless) {
  op.require(fits(number, dtype) || unless, "{} is {}, which {} cannot hold", what, number, dtype);
}

void require_valid_sizes(OpContext& op, const Dims& sizes) {
  for (const SymInt size : sizes) {
    op.require(size >= 0, "no size may be negative, but the sizes are {}", sizes);
  }
}

void require_choice(OpContext& op, std::string_view given,
                    std::initializer_list<std::string_view> choices, std::string_view what) {
  if (std::find(choices.begin(), choices.end(), given) != choices.end()) return;
  op.fail("{} must be one of {}, not {}", what, Values(choices.begin(), choices.end()), given);
}

bool guard_corner(OpContext& op, SymBool condition) {
  if (condition.is_concrete()) return condition.is(true);
  if (op.env().guard_or(condition, false)) return true;
  op.env().check(!condition);
  return false;
}

Tensor given_out(const OpContext& op) {
  return op.called().form() == Form::out ? op.arguments().back().as_tensor() : Tensor();
}

DType dtype_of_number(const Value& number) {
  switch (number.kind()) {
    case Value::Kind::boolean:
      return DType::boolean;
    case Value::Kind::integer:
      return DType::int64;
    case Value::Kind::complex:
      return to_complex(kDefaultFloat);
    default:
      return kDefaultFloat;
  }
}

AxisSet::AxisSet(OpContext& op, const Ints& dims, int64_t rank) {
  for (const int64_t dim : dims) {
    const int64_t axis = op.axis(dim, rank);
    op.require(!contains(axis), "dimension {} appears twice in {}", axis, dims);
    bits_ |= std::uint64_t{1} << axis;
  }
}

}  // namespace symshape::ops
