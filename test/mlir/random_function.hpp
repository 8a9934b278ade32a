#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace symshape::test {

/// The text of `@f`, which takes three integers of one type and a tensor, and shows values to
/// calls.
class RandomFunction {
 public:
  RandomFunction(std::uint64_t seed, std::string type, unsigned width);

  const std::string& text() const { return text_; }
  /// Mostly small, and often at an end of the type's range.
  std::vector<std::int64_t> arguments();

 private:
  struct Visible {
    std::vector<std::string> numbers;
    std::vector<std::string> conditions;
    std::vector<std::string> tensors;
  };

  std::size_t below(std::size_t count) { return random_() % count; }
  std::string any(const std::vector<std::string>& choices);
  std::int64_t any_value();
  std::string define(const std::string& operation);
  std::string constant(std::int64_t value);
  std::string number();
  std::string arithmetic();
  std::string round_trip();
  std::string affine_expression();
  std::string index_operation();
  std::string comparison();
  std::string condition();
  void branch(int depth);
  void loop(int depth);
  void body(int depth, const std::string& counter, bool yields);
  void statement(int depth);

  std::mt19937_64 random_;
  std::string type_;
  unsigned width_;
  std::string text_;
  Visible visible_;
  int names_ = 0;
};

}  // namespace symshape::test
