#include "graph/program.hpp"

namespace symshape::graph {

Source Stored::source(const Source& tensor, std::size_t index) const {
  if (index < rank()) return tensor.size(static_cast<std::int64_t>(index));
  if (index < 2 * rank()) return tensor.stride(static_cast<std::int64_t>(index - rank()));
  return tensor.storage_offset();
}

}  // namespace symshape::graph
