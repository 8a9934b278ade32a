#include <symshape/rule_parts.hpp>

namespace symshape {

SymInt window_count(SymInt extent, const Window& window) {
  // The constants are summed first, so that a symbolic extent makes one new node and not three.
  const SymInt slack = extent + (2 * window.padding - window.dilation * (window.kernel - 1) - 1);
  if (!window.ceil_mode) return floordiv(slack + window.stride, window.stride);
  const SymInt count = ceildiv(slack, window.stride) + 1;
  // At most one window is dropped for starting in the right padding.
  return max(count - 1, min(count, ceildiv(extent + window.padding, window.stride)));
}

}  // namespace symshape
