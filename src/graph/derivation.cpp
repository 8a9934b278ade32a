#include "graph/derivation.hpp"

namespace symshape::graph {

Derivation::Derivation(std::string_view text, std::string_view root, Assignment others)
    : at_(std::move(others)) {
  at_.push_back({std::string(root), 0});
  for (const SymbolValue& symbol : at_) env_.symbol(symbol.name, {.min = 0});
  size_ = env_.parse_int(text);
}

std::optional<std::int64_t> Derivation::value_at(std::int64_t root) {
  at_.back().value = root;
  try {
    return evaluate(size_, at_);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::arithmetic) throw;
    return std::nullopt;
  }
}

std::int64_t Derivation::first_past(std::int64_t limit, bool inclusive) {
  constexpr std::int64_t kLargestRoot = std::int64_t{1} << 62;
  const auto passes = [&](std::int64_t root) {
    const std::optional<std::int64_t> value = value_at(root);
    return !value || *value > limit || (inclusive && *value == limit);
  };
  std::int64_t low = 0;
  std::int64_t high = 1;
  while (high < kLargestRoot && !passes(high)) high *= 2;
  while (low < high) {
    const std::int64_t middle = low + (high - low) / 2;
    if (passes(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

}  // namespace symshape::graph
