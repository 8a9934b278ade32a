// Operators that return their operand if it already is what they ask for, and else a copy.

#include "ops/view/families.hpp"

namespace symshape::ops {
namespace {

using MaybeFormat = std::optional<MemoryFormat>;

bool is_on(const Tensor& self, Device device) {
  return self.device().type == device.type &&
         (device.index < 0 || device.type == DeviceType::cpu || device == self.device());
}

Tensor convert(OpContext& op, const Tensor& self, Device device, DType dtype, bool copy,
               MaybeFormat format) {
  const MemoryFormat wanted = format.value_or(MemoryFormat::preserve);
  if (!copy && dtype == self.dtype() && is_on(self, device) &&
      (wanted == MemoryFormat::preserve || suggested_format(op, self.layout()) == wanted)) {
    return self;
  }
  return {like_layout(op, self.layout(), wanted), dtype, device};
}

Tensor to_device(OpContext& op, const Tensor& self, Device device, DType dtype, Unused, bool copy,
                 MaybeFormat format) {
  return convert(op, self, device, dtype, copy, format);
}

Tensor to_type(OpContext& op, const Tensor& self, DType dtype, Unused, bool copy,
               MaybeFormat format) {
  return convert(op, self, self.device(), dtype, copy, format);
}

Tensor to_other(OpContext& op, const Tensor& self, const Tensor& other, Unused, bool copy,
                MaybeFormat format) {
  return convert(op, self, other.device(), other.dtype(), copy, format);
}

Tensor to_options(OpContext& op, const Tensor& self, std::optional<DType> dtype,
                  std::optional<TensorKind> kind, std::optional<Device> device, Unused, Unused,
                  bool copy, MaybeFormat format) {
  if (kind && *kind != TensorKind::strided) op.unsupported("layout {} is not modelled", *kind);
  return convert(op, self, device.value_or(self.device()), dtype.value_or(self.dtype()), copy,
                 format);
}

Tensor type_as(OpContext& op, const Tensor& self, const Tensor& other) {
  return convert(op, self, other.device(), other.dtype(), false, std::nullopt);
}

}  // namespace

Tensor contiguous(OpContext& op, const Tensor& self, MemoryFormat format) {
  if (op.env().guard_or(is_contiguous(self.layout(), format), false)) return self;
  op.require(format != MemoryFormat::preserve, "{} does not apply here", format);
  return op.empty_strided(like_layout(op, self.layout(), format), self.dtype());
}

Tensor to_dtype(OpContext& op, const Tensor& self, DType dtype) {
  return convert(op, self, self.device(), dtype, false, std::nullopt);
}

void define_conversions(Family& views) {
  const std::string options =
      "bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)";
  views
      .def(
          "contiguous(Tensor(a) self, *, MemoryFormat memory_format=contiguous_format) -> "
          "Tensor(a)",
          contiguous)
      .fold(fold_copy);
  views.def("to.device(Tensor(a) self, Device device, ScalarType dtype, " + options, to_device)
      .batching(Batching::leading)
      .fold(fold_copy);
  views.def("to.dtype(Tensor(a) self, ScalarType dtype, " + options, to_type)
      .batching(Batching::leading)
      .fold(fold_copy);
  views.def("to.other(Tensor(a) self, Tensor other, " + options, to_other)
      .batching(Batching::leading)
      .fold(fold_copy);
  views
      .def(
          "to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, "
          "Device? device=None, bool? pin_memory=None, " +
              options,
          to_options)
      .batching(Batching::leading)
      .fold(fold_copy);
  views.def("type_as(Tensor self, Tensor other) -> Tensor", type_as)
      .batching(Batching::leading)
      .fold(fold_copy);
}

}  // namespace symshape::ops
