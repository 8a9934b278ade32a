// Operators that read a tensor's layout.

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

SymInt size_of(OpContext& op, const Tensor& self, int64_t dim) {
  return self.size(existing_axis(op, self, dim));
}

SymInt stride_of(OpContext& op, const Tensor& self, int64_t dim) {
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

}  // namespace

void define_metadata_queries(Family& queries) {
  queries.def("sym_size.int", size_of);
  queries.def("sym_stride.int", stride_of);
  queries.def("sym_numel", element_count);
  queries.def("sym_storage_offset", offset_of);
  queries.def("sym_is_contiguous", contiguity);
  queries.def("is_same_size", same_sizes);
}

}  // namespace symshape::ops
