#include "cli/byte_counts.hpp"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <symshape/error.hpp>

namespace symshape::cli {

std::int64_t parse_bytes(std::string_view text) {
  double number = -1;
  const char* const end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, number).ptr, end);
  std::erase(unit, ' ');
  for (char& c : unit) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (unit.ends_with('b')) unit.pop_back();
  const bool is_binary = unit.size() == 2 && unit.ends_with('i');
  if (is_binary) unit.pop_back();
  const std::size_t prefix = std::string_view("kmgt").find(unit);
  const double power = unit.empty() ? 0 : static_cast<double>(prefix) + 1;
  const double bytes = std::round(number * std::pow(is_binary ? 1024 : 1000, power));
  if (unit.size() > 1 || prefix == std::string_view::npos || !(bytes >= 0 && bytes <= 0x1p53)) {
    throw Error(ErrorKind::invalid_argument,
                "cannot read `" + std::string(text) +
                    "` as an amount of memory; write it as 24GB, 1.5GiB or 4096");
  }
  return static_cast<std::int64_t>(bytes);
}

std::string with_unit(SymInt number, std::string_view unit) {
  constexpr std::string_view kPrefixes = "kMGTPEZY";
  const std::string digits = number.str();
  double value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  std::size_t power = 0;
  for (; value >= 999.5 && power < kPrefixes.size(); ++power) value /= 1000;
  return fmt::format("{:.3g} {}{}", value, power > 0 ? kPrefixes.substr(power - 1, 1) : "", unit);
}

}  // namespace symshape::cli
