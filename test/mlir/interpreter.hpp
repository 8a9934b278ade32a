#pragma once

#include <mlir/IR/BuiltinOps.h>

#include <cstdint>
#include <string>
#include <vector>

// Runs a function by the words of MLIR's manual. It shares no code with the passes.

namespace symshape::test {

struct Machine {
  unsigned index_width = 64;
  /// Makes a wrap of an index undefined.
  bool index_never_wraps = false;
};

struct Run {
  /// False after undefined behaviour, a use of poison, or very many steps.
  bool is_defined = true;
  /// The message of the assertion that failed.
  std::string failure;
  /// The operands of each call, in order.
  std::vector<std::int64_t> seen;

  bool operator==(const Run&) const = default;
};

/// Runs `@f`. A tensor has one dimension, and is given as its size.
Run interpret(mlir::ModuleOp module, const std::vector<std::int64_t>& arguments, Machine machine);

}  // namespace symshape::test
