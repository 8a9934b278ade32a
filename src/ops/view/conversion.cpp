// Operators that return their operand if it already is what they ask for, and else a copy.

#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/parts/empty_layouts.hpp"
#include "ops/parts/open_views.hpp"
#include "ops/view/families.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/promises.hpp"

namespace symshape::ops {
namespace {

using MaybeFormat = std::optional<MemoryFormat>;

bool is_on(const Tensor& self, Device device) {
  return self.device().type == device.type &&
         (device.index < 0 || device.type == DeviceType::cpu || device == self.device());
}

/// The result of a call that returns `self` or a copy, by strides that are not promised.
Tensor self_or_copy(const Tensor& self, const Layout& likely) {
  Tensor result = detail::view_or_copy(self, likely);
  detail::note_possibly_same(result, self, true);
  return result;
}

Tensor contiguous_of_unpromised(OpContext& op, const Tensor& self, MemoryFormat format) {
  const detail::InnerStep step;
  Layout layout = like_layout(op, self.layout(), format);
  const SymBool already = is_contiguous(self.layout(), format);
  const SymInt offset = self.storage_offset();
  if (!offset.is(0)) layout.offset = select(already, offset, 0);
  layout.exact = has_no_unit_size(op, layout.sizes);
  // Other strides cannot move the first element of a storage, but an earlier copy could.
  layout.promised = offset.is(0) && !detail::impl(self.storage()).may_be;
  Tensor result = self_or_copy(self, layout);
  detail::impl(result).always_contiguous = format == MemoryFormat::contiguous;
  return result;
}

Tensor convert(OpContext& op, const Tensor& self, Device device, DType dtype, bool copy,
               MaybeFormat format) {
  const MemoryFormat wanted = format.value_or(MemoryFormat::preserve);
  if (!copy && dtype == self.dtype() && is_on(self, device)) {
    if (wanted == MemoryFormat::preserve) return self;
    const bool already = suggested_format(op, self.layout()) == wanted;
    if (!detail::is_promised(self)) {
      return self_or_copy(self, already ? self.layout() : like_layout(op, self.layout(), wanted));
    }
    if (already) return self;
  }
  Tensor result(detail::like_layout_of(op, self, wanted), dtype, device);
  detail::impl(result).loose_when_empty = true;
  return result;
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
  if (!detail::is_promised(self) && format != MemoryFormat::preserve) {
    return contiguous_of_unpromised(op, self, format);
  }
  const SymBool already = is_contiguous(self.layout(), format);
  if (format == MemoryFormat::preserve) {
    detail::require_of_layouts(op, already, "{} does not apply here", format);
    return self;
  }
  // An empty tensor is contiguous, but it is channels-last only by its strides.
  const SymBool unknown =
      format == MemoryFormat::contiguous ? false : detail::strides_are_unknown(op, self);
  if (already.is(true) && unknown.is(false)) return self;
  Layout copied = like_layout(op, self.layout(), format);
  const ShapeEnv::LayoutOnly scope(op.env());
  if (op.env().guard_or(already && !unknown, false)) return self;

  Tensor result;
  if (const SymBool possible = already || unknown; op.env().guard_or(possible, true)) {
    Layout kept = copied;
    kept.offset = self.storage_offset();
    kept.exact = self.layout().exact && equal(self.strides(), copied.strides);
    result = detail::view_or_copy(self, {kept, possible}, std::move(copied));
    detail::note_possibly_same(result, self, possible);
  } else {
    result = op.empty_strided(std::move(copied), self.dtype());
  }
  detail::impl(result).always_contiguous = format == MemoryFormat::contiguous;
  return result;
}

Tensor to_dtype(OpContext& op, const Tensor& self, DType dtype) {
  return convert(op, self, self.device(), dtype, false, std::nullopt);
}

void define_conversions(Family& views) {
  const std::string options =
      "bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)";
  views.def("contiguous", contiguous).fold(fold_copy);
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
  views.def("type_as", type_as).batching(Batching::leading).fold(fold_copy);
}

}  // namespace symshape::ops
