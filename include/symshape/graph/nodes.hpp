#pragma once

#include <optional>
#include <string_view>
#include <symshape/arithmetic.hpp>
#include <symshape/graph/parts.hpp>
#include <vector>

// Questions about nodes and regions that need no graph around them.

namespace symshape {

/// The values from outside that `region` reads, each once, in order of first use.
SYMSHAPE_API std::vector<ValueId> captures(const Region& region);

/// The target of a node that computes this on numbers, such as `_operator.add`.
SYMSHAPE_API std::string_view target_of(Arithmetic operation);
/// What `node` computes, if it is such a node.
SYMSHAPE_API std::optional<Arithmetic> arithmetic_of(const Node& node);

}  // namespace symshape
