// Operators that read a tensor's layout.

#include "ops/view/families.hpp"

namespace symshape::ops {
namespace {

int64_t existing_axis(OpContext& op, const Tensor& self, int64_t dim) {
  op.require(self.rank() > 0, "the tensor has no dimensions");
  return op.axis(dim, self.rank());
}

SymInt size_of(OpContext& op, const Tensor& self, int64_t dim) {
  return self.size(existing_axis(op, self, dim));
}

SymInt stride_of(OpContext& op, const Tensor& self, int64_t dim) {
  dim = existing_axis(op, self, dim);
  if (!op.guard(self.layout().exact || self.size(dim) != 1)) {
    op.unsupported("the stride of dimension {}, of size 1, is not modelled", dim);
  }
  return self.stride(dim);
}

SymInt element_count(OpContext&, const Tensor& self) { return self.numel(); }
SymInt offset_of(OpContext&, const Tensor& self) { return self.storage_offset(); }

SymBool contiguity(OpContext&, const Tensor& self, MemoryFormat format) {
  return is_contiguous(self.layout(), format);
}

SymBool same_sizes(OpContext&, const Tensor& self, const Tensor& other) {
  return equal(self.sizes(), other.sizes());
}

}  // namespace

void define_metadata_queries(Family& queries) {
  queries.def("sym_size.int(Tensor self, int dim) -> SymInt", size_of);
  queries.def("sym_stride.int(Tensor self, int dim) -> SymInt", stride_of);
  queries.def("sym_numel(Tensor self) -> SymInt", element_count);
  queries.def("sym_storage_offset(Tensor self) -> SymInt", offset_of);
  queries.def(
      "sym_is_contiguous(Tensor self, MemoryFormat memory_format=contiguous_format) -> SymBool",
      contiguity);
  queries.def("is_same_size(Tensor self, Tensor other) -> bool", same_sizes);
}

}  // namespace symshape::ops
