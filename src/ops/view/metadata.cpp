// Operators that read a tensor's layout, dtype or device.

#include <algorithm>
#include <array>

#include "ops/layout_reliance.hpp"
#include "ops/parts/empty_layouts.hpp"
#include "ops/view/families.hpp"

namespace symshape::ops {
namespace {

int64_t existing_axis(OpContext& op, const Tensor& self, int64_t dim) {
  op.require(self.rank() > 0, "the tensor has no dimensions");
  return op.axis(dim, self.rank());
}

const Layout& relied_layout(OpContext& op, const Tensor& self) {
  const Layout& layout = self.layout();
  detail::compute_from_layouts(op);
  return layout;
}

SymInt size_along(OpContext& op, const Tensor& self, int64_t dim) {
  return self.size(existing_axis(op, self, dim));
}

SymInt stride_along(OpContext& op, const Tensor& self, int64_t dim) {
  dim = existing_axis(op, self, dim);
  const Layout& layout = relied_layout(op, self);
  detail::require_strides_if_empty(op, self);
  if (!op.guard(layout.exact || self.size(dim) != 1)) {
    op.unsupported("dimension {} has size 1, and the stride that PyTorch gives it is unknown", dim);
  }
  return self.stride(dim);
}

SymInt element_count(OpContext&, const Tensor& self) { return self.numel(); }

SymInt offset_of(OpContext& op, const Tensor& self) {
  const SymInt offset = relied_layout(op, self).offset;
  detail::require_offset_if_empty(op, self, {});
  return offset;
}

SymBool contiguity(OpContext& op, const Tensor& self, MemoryFormat format) {
  const Layout& layout = relied_layout(op, self);
  if (format == MemoryFormat::channels_last || format == MemoryFormat::channels_last_3d) {
    detail::require_strides_if_empty(op, self);
  }
  return is_contiguous(layout, format);
}

SymBool same_sizes(OpContext&, const Tensor& self, const Tensor& other) {
  return equal(self.sizes(), other.sizes());
}

SymInt dimension_count(OpContext&, const Tensor& self) { return self.rank(); }

SymBool plain_contiguity(OpContext& op, const Tensor& self) {
  return contiguity(op, self, MemoryFormat::contiguous);
}

template <TensorFlag kFlag>
bool has_flag(OpContext&, const Tensor& self) {
  return self.has(kFlag);
}

template <DTypeCategory kCategory>
bool has_category(OpContext&, const Tensor& self) {
  return category(self.dtype()) == kCategory;
}

bool has_sign(OpContext&, const Tensor& self) {
  using enum DType;
  constexpr std::array kUnsigned{boolean, uint2,  uint4,  uint8,
                                 uint16,  uint32, uint64, float8_e8m0fnu};
  return std::ranges::count(kUnsigned, self.dtype()) == 0;
}

SymInt device_number(OpContext& op, const Tensor& self) {
  const Device device = self.device();
  if (device.type == DeviceType::cpu || device.type == DeviceType::meta) return -1;
  if (device.index < 0) op.unsupported("the index of the device {} is unknown", device);
  return device.index;
}

DType promoted_type(OpContext&, const Tensor& a, const Tensor& b) { return result_type({a, b}); }
DType promoted_pair(OpContext&, DType a, DType b) { return promote(a, b); }
bool is_castable_to(OpContext&, DType from, DType to) { return can_cast(from, to); }

Tensor sizes_as_tensor(FormulaContext& c, const Tensor& self) {
  Tensors sizes;
  for (const SymInt size : self.sizes())
    sizes.push_back(aten::scalar_tensor(c, size, DType::int64));
  return sizes.empty() ? aten::zeros(c, {0}, DType::int64) : aten::stack(c, sizes);
}

}  // namespace

void define_metadata_queries(Family& queries) {
  queries.def("sym_size.int", size_along);
  queries.def("sym_stride.int", stride_along);
  queries.def("sym_numel", element_count);
  queries.def("sym_storage_offset", offset_of);
  queries.def("sym_is_contiguous", contiguity);
  queries.def("is_same_size", same_sizes);
}

void define_seldom_metadata_queries(Family& queries) {
  queries.def("size.int", size_along);
  queries.def("stride.int", stride_along);
  queries.def("numel", element_count);
  queries.def("storage_offset", offset_of);
  queries.def("dim", dimension_count);
  queries.def("is_contiguous", plain_contiguity);
  queries.def("is_contiguous.memory_format", contiguity);
  queries.def("is_conj", has_flag<TensorFlag::conj>);
  queries.def("is_neg", has_flag<TensorFlag::neg>);
  queries.def("is_complex", has_category<DTypeCategory::complex>);
  queries.def("is_floating_point", has_category<DTypeCategory::floating>);
  queries.def("is_signed", has_sign);
  queries.def("get_device", device_number);
  for (const std::string overload : {"Tensor", "Scalar", "Scalar_Tensor", "Scalar_Scalar"}) {
    queries.def("result_type." + overload, promoted_type);
  }
  queries.def("promote_types", promoted_pair);
  queries.def("can_cast", is_castable_to);
  queries.def("_shape_as_tensor", sizes_as_tensor).shape_only("self");
}

}  // namespace symshape::ops
