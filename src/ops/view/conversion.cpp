// Operators that return their operand if it already is what they ask for, and else a copy.

#include <utility>

#include "ops/layout_reliance.hpp"
#include "ops/operand_checks.hpp"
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

/// Where an example may or may not be copied, so may its batch.
Value batch_conversion(BatchContext& batch, const Tensor& self) {
  if (!batch.is_batched(self)) return {};
  const Tensor operand = lookalike(self);
  const Tensor made = result_on(batch, operand);
  detail::rely_on_layouts(batch.env());
  if (made == operand) return batch.whole(self);
  const Value& format = batch.arguments().back();
  if (!made.may_share_storage(operand)) return copied_batch(batch, self, made, format);
  if (format.as_memory_format() == MemoryFormat::contiguous)
    return aten::contiguous(batch, batch.whole(self));
  const Tensor last = move_dim(batch, batch.whole(self), 2, self.rank());
  return move_dim(batch, aten::contiguous(batch, last), self.rank(), 2);
}

Tensor convert_like(FormulaContext& c, const Tensor& self, const Tensor& other) {
  return call_sibling(c, "aten.to.device", {self, other.device(), other.dtype()}, 2);
}

Definition define_conversion(Definition conversion) {
  return conversion.fold(fold_copy).transpose(pass_through).batch(batch_conversion);
}

template <DType kType>
Tensor cast_to_type(FormulaContext& c, const Tensor& self) {
  return aten::to_dtype(c, self, kType);
}

Tensor to_complex_half(FormulaContext& c, const Tensor& self, const Value& format) {
  return aten::to_dtype(c, self, DType::complex32, {}, {}, format);
}

Value all_to_cpu(FormulaContext& c, const Value& tensors) {
  return map_tensors(tensors,
                     [&](const Tensor& t) { return aten::to_device(c, t, Device(), t.dtype()); });
}

bool autocasts(const Tensor& self, bool on_cuda, bool on_cpu) {
  const DeviceType device = self.device().type;
  return device == DeviceType::cuda ? on_cuda : device == DeviceType::cpu && on_cpu;
}

Tensor to_full_precision(FormulaContext& c, const Tensor& self, bool on_cuda, bool on_cpu) {
  const bool widens = is_half_precision(self.dtype()) && autocasts(self, on_cuda, on_cpu);
  return widens ? in_dtype(c, self, DType::float32) : self;
}

Tensor to_reduced_precision(FormulaContext& c, const Tensor& self, bool on_cuda, bool on_cpu,
                            DType of_cuda, DType of_cpu) {
  if (self.dtype() != DType::float32 || !autocasts(self, on_cuda, on_cpu)) return self;
  return in_dtype(c, self, self.device().type == DeviceType::cuda ? of_cuda : of_cpu);
}

/// The copy keeps the strides, and starts its storage.
Tensor pinned_copy(OpContext& op, const Tensor& self) {
  op.require(self.device().type == DeviceType::cpu, "only a tensor on the CPU can be pinned");
  require_writable(op, self);
  Layout layout = self.layout();
  layout.offset = 0;
  return {std::move(layout), self.dtype(), self.device()};
}

/// Nothing says whether `self` is pinned already.
Tensor pin_memory(OpContext& op, const Tensor& self) {
  Layout likely = pinned_copy(op, self).layout();
  likely.promised = likely.promised && self.storage_offset().is(0);
  return self_or_copy(self, likely);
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
  define_conversion(views.def("contiguous", contiguous));
  define_conversion(views.def("to.device", to_device));
  define_conversion(views.def("to.dtype", to_type));
  define_conversion(views.def("to.dtype_layout", to_options));
  define_conversion(views.def("to.other", to_other))
      .shape_only("other")
      .decomposition(convert_like);
  define_conversion(views.def("type_as", type_as)).shape_only("other").decomposition(convert_like);
}

void define_seldom_conversions(Family& views) {
  views.def("_cast_Byte", cast_to_type<DType::uint8>);
  views.def("_cast_Char", cast_to_type<DType::int8>);
  views.def("_cast_Short", cast_to_type<DType::int16>);
  views.def("_cast_Int", cast_to_type<DType::int32>);
  views.def("_cast_Long", cast_to_type<DType::int64>);
  views.def("_cast_Half", cast_to_type<DType::float16>);
  views.def("_cast_Float", cast_to_type<DType::float32>);
  views.def("_cast_Double", cast_to_type<DType::float64>);
  views.def("chalf", to_complex_half);
  views.def("_to_cpu", all_to_cpu);
  views.def("_autocast_to_full_precision", to_full_precision);
  views.def("_autocast_to_reduced_precision", to_reduced_precision);
  views.def("_pin_memory", pinned_copy).transpose(pass_through).batch(batch_as_given);
  views.def("pin_memory", pin_memory).transpose(pass_through).batch(batch_as_given);
}

}  // namespace symshape::ops
