#include "expr/literal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

namespace symshape::detail {
namespace {

std::string without_underscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

// Of a decimal that no double holds: whether it is too large rather than too small.
bool overflows(std::string_view text) {
  const std::size_t mark = std::min(text.find_first_of("eE"), text.size());
  const std::string_view mantissa = text.substr(0, mark);
  const auto point = static_cast<std::int64_t>(std::min(mantissa.find('.'), mark));
  const auto leading = static_cast<std::int64_t>(mantissa.find_first_of("123456789"));
  const Integer exponent =
      mark < text.size() ? Integer::parse(text.substr(mark + 1)).value_or(0) : 0;
  return exponent + (point - leading) > 0;
}

}  // namespace

std::optional<Integer> read_integer(std::string_view text) {
  if (text.size() <= 18 && (text.size() == 1 || !text.starts_with('0'))) {
    std::int64_t small = 0;
    std::size_t i = 0;
    for (; i < text.size() && text[i] >= '0' && text[i] <= '9'; ++i)
      small = small * 10 + (text[i] - '0');
    if (i == text.size() && i > 0) return small;
  }
  if (text.ends_with('_') || text.find("__") != std::string_view::npos) return std::nullopt;
  const std::string digits = without_underscores(text);
  if (!digits.starts_with('0')) return Integer::parse(digits);
  if (digits.find_first_not_of('0') == std::string::npos) return 0;
  const char letter = static_cast<char>(digits[1] | 0x20);
  const int base = letter == 'x' ? 16 : (letter == 'o' ? 8 : 2);
  if (base == 2 && letter != 'b') return std::nullopt;
  return Integer::parse(std::string_view(digits).substr(2), base);
}

std::optional<double> read_real(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::string digits = without_underscores(text);
  const char* const end = digits.data() + digits.size();
  double value = 0;
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc()) return value;
  value = overflows(digits) ? std::numeric_limits<double>::infinity() : 0.0;
  return digits.starts_with('-') ? -value : value;
}

std::string write_real(double value) {
  if (std::isnan(value)) return "math.nan";
  if (std::isinf(value)) return value < 0 ? "-math.inf" : "math.inf";
  const double size = std::fabs(value);
  const bool is_plain = size == 0 || (size >= 1e-4 && size < 1e16);
  char buffer[40];
  char* const end =
      std::to_chars(buffer, buffer + sizeof buffer, value,
                    is_plain ? std::chars_format::fixed : std::chars_format::scientific)
          .ptr;
  std::string text(buffer, end);
  if (is_plain && text.find('.') == std::string::npos) text += ".0";
  return text;
}

}  // namespace symshape::detail
