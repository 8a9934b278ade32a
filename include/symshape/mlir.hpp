#pragma once

#include <memory>
#include <symshape/export.hpp>

// The passes of the optional library `symshape-mlir`. This header needs only C++17, and nothing
// behind it throws.

namespace mlir {
class Pass;
}

namespace symshape {

struct MlirOptions {
  /// The bits of an `index`, from 8 to 64.
  unsigned index_width = 64;
  /// The pipeline's promise that no sum, difference or product of `index` values leaves the signed
  /// range.
  bool index_never_wraps = false;
  /// Whether Z3 gets the assertions that the built-in solver leaves open.
  bool use_smt = false;
};

/// `--symshape-simplify`. Like the next, it works on each function in or at the operation it is
/// run on.
SYMSHAPE_API std::unique_ptr<mlir::Pass> create_simplify_pass(const MlirOptions& options = {});
/// `--symshape-guards`. With `check_at_entry`, the conditions replace the assertions they cover.
SYMSHAPE_API std::unique_ptr<mlir::Pass> create_guards_pass(const MlirOptions& options = {},
                                                            bool check_at_entry = false);
/// Makes both known to textual pipelines and command lines.
SYMSHAPE_API void register_mlir_passes();

}  // namespace symshape
