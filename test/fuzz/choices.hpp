#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string_view>

namespace symshape::fuzz {

/// Reads an input as a series of choices. Past its end, each choice is the first.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }
  /// In `0 .. count - 1`.
  std::size_t below(std::size_t count) {
    std::size_t number = 0;
    for (std::size_t range = 1; range < count && !empty(); range <<= 8) {
      number = number << 8 | static_cast<unsigned char>(bytes_.front());
      bytes_.remove_prefix(1);
    }
    return count == 0 ? 0 : number % count;
  }
  bool one_in(std::size_t count) { return below(count) == count - 1; }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }
  template <class Range>
  auto among(const Range& options) {
    return options[below(options.size())];
  }
  /// Mostly small, and sometimes at an edge of 32 or 64 bits.
  std::int64_t integer() {
    constexpr std::int64_t kMax = std::numeric_limits<std::int64_t>::max();
    const auto choice = static_cast<std::int64_t>(below(32));
    if (choice < 28) return choice < 22 ? choice : 21 - choice;
    return pick<std::int64_t>({64, 65, 1000, kMax >> 32, (kMax >> 32) + 1, (kMax >> 31) + 1,
                               kMax / 2 + 1, kMax - 1, kMax, -kMax, -kMax - 1});
  }
  double real() {
    using Limits = std::numeric_limits<double>;
    return pick({0.5, 0.0, -0.0, 1.0, 2.0, -1.5, 0.1, 1e18, 1e19, 1e308, 1e-320, Limits::infinity(),
                 -Limits::infinity(), Limits::quiet_NaN()});
  }

 private:
  std::string_view bytes_;
};

}  // namespace symshape::fuzz
