#pragma once

#include <unordered_map>

#include "frontend/checks.hpp"

namespace symshape::frontend {

/// A dict's key.
struct Key {
  std::string name;  ///< From `KeyNames`.
  Var variable;
  HostValue value;
};

/// Names the keys of dicts, alike just where the host takes them as equal: `1`, `1.0`, `True` and
/// an enum member that is the integer 1.
class KeyNames {
 public:
  /// Breaks, and blames the dict at `source`, for what cannot be a key.
  std::string name_of(Host& host, const HostValue& key, const Source& source,
                      std::size_t depth = 0);

 private:
  struct Named {
    HostValue key;
    std::string name;
  };

  std::string name_of_scalar(Host& host, const HostValue& key, const Source& source);
  std::string name_of_opaque(Host& host, const HostValue& key);

  std::unordered_map<std::string, Named> scalars_;  // By their text.
  std::vector<Named> opaque_;                       // Only the host can compare these.
};

}  // namespace symshape::frontend
