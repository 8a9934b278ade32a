#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/guard_program.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

// Turns an environment's guards into a program, or into source code. See docs/guard-programs.md.

namespace symshape {

/// Says which source each place of a `Call` holds. A place without a source is not read.
/// A symbol is read from its own source, or else from one that is bound to it. A symbol without a
/// source has `Source::named(its name)`.
struct Signature {
  /// Supplies `source.size(d)`, `source.stride(d)` and `source.storage_offset()`.
  struct Tensor {
    Source source;
    std::int32_t rank = 0;
    std::uint32_t tag = 0;
  };
  struct Int {
    Source source;
    /// Requires this value. A type, an identity or a length makes a fast guard this way.
    std::optional<std::int64_t> equals;
  };

  std::vector<Tensor> tensors;
  std::vector<Int> ints;
  std::vector<Source> floats;
};

/// A signature of scalars alone: each hinted symbol in order of creation, then each other source
/// that is bound. With `unbacked`, the unbacked symbols come too.
SYMSHAPE_API Signature scalar_signature(ShapeEnv& env, bool unbacked = false);

struct CompileOptions {
  /// Checked as if the environment had recorded them.
  std::vector<Guard> extra_guards;
  /// What `GuardProgram::run` computes.
  std::vector<SymInt> outputs;
  std::vector<std::shared_ptr<const Predicate>> predicates;
  /// Translate the program for the processor where that can be done, at the cost of a page of
  /// executable memory. Otherwise it is interpreted. The answers are the same.
  bool machine_code = true;
};

/// A program that checks the signature, the symbols' declared bounds, the bindings and the guards.
/// Throws `invalid_argument` if the signature does not supply something that they read.
SYMSHAPE_API GuardProgram compile_guards(ShapeEnv& env, const Signature& signature,
                                         const CompileOptions& options = {});
/// A program that checks the signature, the declared bounds of the symbols that it supplies, and
/// the run-time assertions.
SYMSHAPE_API GuardProgram compile_asserts(ShapeEnv& env, const Signature& signature,
                                          const CompileOptions& options = {});

/// These give a function of this name that accepts just what `compile_guards` would. Both throw
/// `invalid_argument` unless `function` is a plain identifier. The C computes in 64 bits, and does
/// not accept where those are too few; there a second function, `FUNCTION_verdict`, gives -1.
SYMSHAPE_API std::string emit_python(ShapeEnv& env, const Signature& signature,
                                     std::string_view function = "check_guards");
SYMSHAPE_API std::string emit_c(ShapeEnv& env, const Signature& signature,
                                std::string_view function = "check_guards");

}  // namespace symshape
