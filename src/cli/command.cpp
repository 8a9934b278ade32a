#include "cli/command.hpp"

#include <algorithm>

namespace symshape::cli {

void Arguments::add(std::string_view name, std::string value) {
  given_.emplace_back(name, std::move(value));
}

std::optional<std::string> Arguments::value(std::string_view name) const {
  for (const auto& [key, value] : given_) {
    if (key == name) return value;
  }
  return std::nullopt;
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> all;
  for (const auto& [key, value] : given_) {
    if (key == name) all.push_back(value);
  }
  return all;
}

bool Arguments::names_standard_input() const {
  return std::ranges::any_of(given_, [](const auto& entry) { return entry.second == "-"; });
}

}  // namespace symshape::cli
