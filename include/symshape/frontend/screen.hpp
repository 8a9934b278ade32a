#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <symshape/frontend/host.hpp>
#include <vector>

// A model has thousands of guards. A host can check them in one loop over its own objects, without
// a `HostObject` for each.

namespace symshape::frontend {

/// A source, and what a variant expects there. Addresses are those of `HostObject::address`, and
/// their objects are alive whenever the screen runs.
struct Expectation {
  Source source;
  /// The places of earlier expectations, or -1.
  std::int32_t parent = -1;
  std::int32_t key = -1;
  /// The value of a root that `Trace::hold` gave.
  const void* held = nullptr;

  /// Whether there must be a value, or none.
  std::optional<bool> exists;
  const void* type = nullptr;
  const void* object = nullptr;
  std::optional<std::int64_t> length;
  std::optional<std::vector<const void*>> keys;
  /// Whether a value that fits all of the above is sure to be accepted.
  bool is_enough = true;
  /// Decides every other value. It gets null for none.
  std::function<bool(const HostValue&)> accepts;
};

/// Checks a list of expectations, in order.
class SYMSHAPE_API Screen {
 public:
  virtual ~Screen() = default;
  /// Keeps the values that it has fetched, until `release`.
  virtual bool passes(const Frame& frame) = 0;
  /// One for each expectation, once it has passed. Null where there is no value.
  virtual std::span<const void* const> addresses() const = 0;
  virtual HostValue value(std::size_t place) const = 0;
  virtual void release() noexcept = 0;
};

}  // namespace symshape::frontend
