#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace symshape::detail {

/// The environments that one was copied from, and how many values each had handed out by then.
/// Once a copy exists, the lineage of its original no longer changes, so any thread may read it.
class Lineage {
 public:
  /// That of a copy which is made when the last value handed out has this serial number.
  Lineage branch(std::uint64_t serial) {
    if (ancestors_.empty()) ancestors_.emplace_back();
    Lineage copy = *this;
    copy.ancestors_.back().last_shared = serial;
    copy.ancestors_.emplace_back();
    return copy;
  }

  /// Up to which serial number a key means the same in both. Nothing if they are not related.
  std::optional<std::uint64_t> last_shared_with(const Lineage& other) const {
    const auto [mine, theirs] = std::mismatch(
        ancestors_.begin(), ancestors_.end(), other.ancestors_.begin(), other.ancestors_.end(),
        [](const Ancestor& a, const Ancestor& b) { return a.identity == b.identity; });
    if (mine == ancestors_.begin()) return std::nullopt;
    return std::min((mine - 1)->last_shared, (theirs - 1)->last_shared);
  }

 private:
  struct Ancestor {
    // The address of an environment could be used again after its end.
    std::shared_ptr<const char> identity = std::make_shared<const char>();
    std::uint64_t last_shared = UINT64_MAX;
  };

  std::vector<Ancestor> ancestors_;  // The first original first, and this environment last.
};

}  // namespace symshape::detail
