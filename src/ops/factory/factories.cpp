#include "ops/factory/factories.hpp"

#include "ops/layout_reliance.hpp"

namespace symshape::ops {

std::string factory_schema(std::string_view head, std::string_view tail,
                           std::string_view default_dtype) {
  return std::string(head)
      .append(", ScalarType? dtype=")
      .append(default_dtype)
      .append(", Layout? layout=None, Device? device=None, bool? pin_memory=None")
      .append(tail)
      .append(") -> Tensor");
}

void require_strided(OpContext& op, OptionalKind kind) {
  if (kind && *kind != TensorKind::strided) op.unsupported("layout {} is not modelled", *kind);
}

Tensor make_tensor(OpContext& op, const Dims& sizes, DType dtype, OptionalKind kind) {
  require_strided(op, kind);
  require_valid_sizes(op, sizes);
  return op.empty(sizes, dtype);
}

Tensor empty_like(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind, Unused,
                  Unused, OptionalFormat format) {
  require_strided(op, kind);
  return op.empty_strided(detail::like_layout_of(op, self, format.value_or(MemoryFormat::preserve)),
                          dtype.value_or(self.dtype()));
}

}  // namespace symshape::ops
