#pragma once

#include <symshape/layout.hpp>

namespace symshape::detail {

inline bool fits_rank(MemoryFormat format, std::int64_t rank) {
  return format == MemoryFormat::contiguous ||
         (format == MemoryFormat::channels_last && rank == 4) ||
         (format == MemoryFormat::channels_last_3d && rank == 5);
}

/// The dimensions of a format that fits `rank`, outermost first.
inline Ints memory_order(MemoryFormat format, std::int64_t rank) {
  if (format == MemoryFormat::channels_last) return {0, 2, 3, 1};
  if (format == MemoryFormat::channels_last_3d) return {0, 2, 3, 4, 1};
  Ints order(rank);
  for (std::int64_t d = 0; d < rank; ++d) order[d] = d;
  return order;
}

/// The stride just outside a dimension of a dense layout. Eager counts a size of 0 as 1.
inline SymInt next_stride(SymInt stride, SymInt size) {
  if (size.is(0) || size.is(1)) return stride;
  return stride.is(1) ? size : stride * size;
}

}  // namespace symshape::detail
