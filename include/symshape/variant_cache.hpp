#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <symshape/export.hpp>
#include <symshape/guard_program.hpp>
#include <vector>

namespace symshape {

/// One compilation of a function.
struct Variant {
  GuardProgram guards;
  std::shared_ptr<void> payload;  ///< The host's compiled code.
  std::size_t index = 0;          ///< How many variants were added before it.
};

struct CacheCounts {
  std::vector<std::uint64_t> hits;  ///< For each variant.
  std::uint64_t misses = 0;
  std::uint64_t refused = 0;  ///< Additions past the limit.
};

/// The compiled variants of one function. Their programs all read the same `Call`, so an input
/// has the same place in every signature. Any thread may call any member at any time, and `find`
/// never waits. Variants stay until the cache is destroyed.
class SYMSHAPE_API VariantCache {
 public:
  explicit VariantCache(std::size_t limit = 64);
  VariantCache(const VariantCache&) = delete;
  VariantCache& operator=(const VariantCache&) = delete;
  ~VariantCache();

  /// The new variant, or null if the cache is full.
  const Variant* add(GuardProgram guards, std::shared_ptr<void> payload = nullptr);
  /// The oldest variant that accepts `call`, or null. Variants that a shared quantity rules out
  /// are not tried, and a predicate that several share is asked once.
  const Variant* find(const Call& call) const;
  /// Why each variant, oldest first, rejects `call`. Empty if one accepts it. Counts nothing.
  std::vector<GuardFailure> explain_miss(const Call& call) const;

  std::size_t size() const;
  std::size_t limit() const;
  CacheCounts counts() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace symshape
