#pragma once

#include <symshape/op_context.hpp>

namespace symshape::detail {

/// Where `suggest_memory_format` gives channels-last. It guards only that the strides it reads
/// are known.
SymBool looks_channels_last(OpContext& op, const Layout& layout);

}  // namespace symshape::detail
