#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <symshape/export.hpp>
#include <vector>

// Runs compiled guards. This header and <symshape/variant_cache.hpp> need only the library
// `symshape-runtime`, which has no solver. <symshape/compile.hpp> makes the programs.

namespace symshape {

namespace runtime {
struct Program;
struct ProgramAccess;
}  // namespace runtime

/// What the guards read of one tensor.
struct TensorRecord {
  const std::int64_t* sizes = nullptr;
  const std::int64_t* strides = nullptr;
  std::int64_t storage_offset = 0;
  /// Negative where the host found no tensor, which no program that reads this record accepts.
  std::int32_t rank = -1;
  /// The host's own number for all else that must match, such as dtype, device and flags.
  std::uint32_t tag = 0;
};

/// The inputs of one call, in the order of the program's `Signature`. Too few inputs are a miss,
/// and further ones are ignored.
struct Call {
  std::span<const TensorRecord> tensors;
  std::span<const std::int64_t> ints;
  std::span<const double> floats;
  void* host = nullptr;  ///< For predicates.
};

/// A guard of the host's own. `holds` is called from every thread that checks.
struct Predicate {
  std::string text;
  std::string origin;
  std::function<bool(const Call&)> holds;
};

/// Why a call was not accepted.
struct GuardFailure {
  std::string guard;
  std::string origin;
  std::string values;  ///< Of what the guard reads, as in `x.size(0) = 12`.

  /// All three in one line.
  SYMSHAPE_API std::string str() const;
};

/// Compiled guards. A program is immutable, cheap to copy, independent of its environment, and safe
/// on many threads. Its answer is exact even where a result passes 64 bits, and a guard that has no
/// value does not accept.
class SYMSHAPE_API GuardProgram {
 public:
  /// Whether every guard holds. Predicates come last, in the order given.
  bool accepts(const Call& call) const { return check_(call, *program_); }
  /// Like `accepts`, and on success stores a value for each of `symbols()` and each output. Either
  /// span may be empty. Throws `invalid_argument` if one has another size, and `arithmetic` if an
  /// output has no value of 64 bits.
  bool run(const Call& call, std::span<std::int64_t> symbols,
           std::span<std::int64_t> outputs = {}) const;
  /// The first guard that fails, or nothing if the call is accepted.
  std::optional<GuardFailure> explain(const Call& call) const;

  /// The names of the integer symbols that the program reads, in order of creation.
  const std::vector<std::string>& symbols() const;
  std::size_t output_count() const;

 private:
  friend struct runtime::ProgramAccess;
  explicit GuardProgram(std::shared_ptr<const runtime::Program> program);

  std::shared_ptr<const runtime::Program> program_;
  bool (*check_)(const Call&, const runtime::Program&);
};

}  // namespace symshape
