#include "ops/indexing/indexing.hpp"

namespace symshape::ops {

SymInt count_in_data(OpContext& op, SymInt least, SymInt most) {
  return least.identical(most) ? most : op.unbacked_size(least, most);
}

void require_indexable(OpContext& op, const Tensor& index, SymInt size) {
  op.require(size > 0 || is_empty(index.sizes()), "the index {} picks from an empty dimension",
             index);
}

}  // namespace symshape::ops
