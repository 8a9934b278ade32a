#include <symshape/rule_parts.hpp>

namespace symshape {
namespace {

using MaybeDType = std::optional<DType>;

/// `weak` counts only if it is of a higher category than `strong`.
MaybeDType combine(MaybeDType strong, MaybeDType weak) {
  if (!strong || !weak) return strong ? strong : weak;
  if (category(*weak) <= category(*strong)) return strong;
  if (is_complex(*weak)) return is_floating(*strong) ? to_complex(*strong) : *weak;
  return promote(*strong, *weak);
}

DType dtype_of_number(DType wrapped) {
  if (is_floating(wrapped)) return kDefaultFloat;
  return is_complex(wrapped) ? to_complex(kDefaultFloat) : wrapped;
}

}  // namespace

DType result_type(Operands operands) {
  MaybeDType shaped;
  MaybeDType zero_dim;
  MaybeDType number;
  for (const Tensor& operand : operands) {
    if (!operand.defined()) continue;
    const bool is_number = operand.has(TensorFlag::wrapped_number);
    MaybeDType& group = is_number ? number : operand.rank() > 0 ? shaped : zero_dim;
    const DType dtype = is_number ? dtype_of_number(operand.dtype()) : operand.dtype();
    group = group ? promote(*group, dtype) : dtype;
  }
  const MaybeDType result = combine(shaped, combine(zero_dim, number));
  if (!result) throw Error(ErrorKind::invalid_argument, "there is no operand to take a dtype from");
  return *result;
}

}  // namespace symshape
