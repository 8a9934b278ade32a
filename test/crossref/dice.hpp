#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace symshape::test {

/// Random choices that are the same with every compiler and standard library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}
  /// A stream of its own for each name, so that one operator can be run again alone.
  Dice(std::uint64_t seed, std::string_view name) : state_(seed) {
    for (const char letter : name) state_ = next() + static_cast<unsigned char>(letter);
  }

  std::uint64_t next() {
    std::uint64_t word = state_ += 0x9e3779b97f4a7c15ULL;
    word = (word ^ (word >> 30U)) * 0xbf58476d1ce4e5b9ULL;
    word = (word ^ (word >> 27U)) * 0x94d049bb133111ebULL;
    return word ^ (word >> 31U);
  }
  /// In `0 .. count - 1`, or 0 if there is no such number.
  std::int64_t below(std::int64_t count) {
    const std::uint64_t word = next();
    return count <= 0 ? 0 : static_cast<std::int64_t>(word % static_cast<std::uint64_t>(count));
  }
  bool chance(std::int64_t percent) { return below(100) < percent; }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(static_cast<std::int64_t>(options.size()))];
  }
  template <class Range>
  auto among(const Range& options) {
    return options[below(static_cast<std::int64_t>(options.size()))];
  }

 private:
  std::uint64_t state_;
};

}  // namespace symshape::test
