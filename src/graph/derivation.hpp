#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <symshape/inspect.hpp>

namespace symshape::graph {

/// A formula as a function of one symbol, its root, with which it grows.
class Derivation {
 public:
  Derivation(std::string_view text, std::string_view root, Assignment others);

  std::string str() const { return size_.str(); }
  /// Nothing where it has no value, or one past 64 bits.
  std::optional<std::int64_t> value_at(std::int64_t root);
  /// The least root at which it passes `limit`, or reaches it if `inclusive`.
  std::int64_t first_past(std::int64_t limit, bool inclusive);

 private:
  ShapeEnv env_;
  SymInt size_;
  Assignment at_;
};

}  // namespace symshape::graph
