#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/integer.hpp"

namespace symshape::test {

/// SplitMix64, which gives the same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
    z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
    return z ^ (z >> 31);
  }
  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(next() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(int n) { return between(1, n) == 1; }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[next() % choices.size()];
  }
  /// Mostly near zero, and sometimes at the edge of 64 bits or far past it.
  detail::Integer value() {
    if (!one_in(8)) return one_in(4) ? between(-100, 100) : between(-4, 8);
    const detail::Integer edge = pow(detail::Integer(2), pick({31, 62, 63, 64, 100}));
    const detail::Integer signed_edge = one_in(2) ? edge : -edge;
    return signed_edge + between(-2, 2);
  }

 private:
  std::uint64_t state_;
};

using NamedValues = std::map<std::string, detail::Integer>;

/// An expression over integers and booleans as it was written, with no canonical form. It evaluates
/// itself, and so is a reference for all that the library does with its text.
struct Tree {
  std::string op;  ///< An operator, a function, `if`, a name, or empty for `constant`.
  std::vector<Tree> operands;
  detail::Integer constant;

  std::string text() const {
    if (operands.empty()) return op.empty() ? "(" + constant.str() + ")" : op;
    const std::string a = operands[0].text();
    if (operands.size() == 1) return "(" + op + "(" + a + "))";
    const std::string b = operands[1].text();
    if (op == "if") return "(" + b + " if " + a + " else " + operands[2].text() + ")";
    if (op == "min" || op == "max") return op + "(" + a + ", " + b + ")";
    return "(" + a + " " + op + " " + b + ")";
  }

  /// A boolean is 0 or 1. Nothing where Python raises.
  std::optional<detail::Integer> value(const NamedValues& point) const {
    if (operands.empty()) return op.empty() ? constant : point.at(op);
    const auto first = operands[0].value(point);
    if (!first) return std::nullopt;
    const detail::Integer& a = *first;
    if (op == "if") return operands[a.is_zero() ? 2 : 1].value(point);
    if (op == "and" || op == "or")
      return a.is_zero() == (op == "and") ? a : operands[1].value(point);
    if (op == "not") return a.is_zero() ? 1 : 0;
    if (operands.size() == 1) return op == "abs" ? abs(a) : -a;
    const auto second = operands[1].value(point);
    return second ? apply(a, *second) : std::nullopt;
  }

 private:
  std::optional<detail::Integer> apply(const detail::Integer& a, const detail::Integer& b) const {
    if (op == "+") return a + b;
    if (op == "-") return a - b;
    if (op == "*") return a * b;
    if (op == "min") return std::min(a, b);
    if (op == "max") return std::max(a, b);
    if (op == "&") return a & b;
    if (op == "|") return a | b;
    if (op == "^") return a ^ b;
    if (op == "//" || op == "%") {
      if (b.is_zero()) return std::nullopt;
      return op == "%" ? a % b : floordiv(a, b);
    }
    if (op == "**" || op == "<<" || op == ">>") {
      if (b.sign() < 0) return std::nullopt;
      if (op == "**") return pow(a, b);
      return op == "<<" ? a * pow(detail::Integer(2), b) : floordiv(a, pow(detail::Integer(2), b));
    }
    if (op == "==" || op == "!=") return (a == b) == (op == "==") ? 1 : 0;
    if (op == "<" || op == ">=") return (a < b) == (op == "<") ? 1 : 0;
    return (a > b) == (op == ">") ? 1 : 0;
  }
};

struct TreeOptions {
  std::vector<std::string> symbols = {"a", "b", "c"};
  bool symbolic_divisors = true;
  bool bit_operations = true;  ///< With powers and shifts.
  bool huge_constants = true;
};

class RandomTrees {
 public:
  explicit RandomTrees(std::uint64_t seed, TreeOptions options = {})
      : random(seed), options_(std::move(options)) {}

  Tree integer(int depth) {
    if (depth <= 0 || random.one_in(8)) return random.one_in(3) ? constant() : symbol();
    const int below = depth - 1;
    const std::int64_t choice = random.between(0, 19);
    if (choice < 6) return {random.pick({"+", "-"}), {integer(below), integer(below)}};
    if (choice < 8) return {"*", {integer(below), integer(below)}};
    if (choice < 10) return {"*", {constant(), integer(below)}};
    if (choice < 14) return {random.pick({"//", "%"}), {integer(below), divisor()}};
    if (choice < 16 && options_.symbolic_divisors) {
      return {random.pick({"//", "%"}), {integer(below), integer(below)}};
    }
    if (choice < 18) return {random.pick({"min", "max"}), {integer(below), integer(below)}};
    if (choice == 19 && options_.bit_operations) return bit_operation(below);
    if (random.one_in(2)) return {random.pick({"abs", "-"}), {integer(below)}};
    return {"if", {condition(below), integer(below), integer(below)}};
  }

  Tree condition(int depth) {
    const int below = depth - 1;
    if (depth <= 1 || !random.one_in(3)) {
      return {random.pick({"==", "!=", "<", "<=", ">", ">="}), {integer(below), integer(below)}};
    }
    if (random.one_in(5)) return {"not", {condition(below)}};
    return {random.pick({"and", "or"}), {condition(below), condition(below)}};
  }

  NamedValues point() {
    NamedValues values;
    for (const std::string& name : options_.symbols) values[name] = random.value();
    return values;
  }

  Random random;

 private:
  static Tree number(detail::Integer value) { return {"", {}, std::move(value)}; }
  Tree symbol() { return {options_.symbols[random.next() % options_.symbols.size()]}; }
  Tree constant() {
    return number(options_.huge_constants ? random.value() : random.between(-4, 12));
  }
  Tree divisor() { return number(random.pick({2, 2, 3, 4, 4, 6, 7, 8, 16, -1, -2, -3})); }

  Tree bit_operation(int depth) {
    if (random.one_in(2)) return {random.pick({"&", "|", "^"}), {integer(depth), integer(depth)}};
    if (random.one_in(3)) return {"**", {integer(depth), number(random.between(0, 3))}};
    const Tree count = {"min", {symbol(), number(5)}};
    return {random.pick({"<<", ">>", "**"}), {integer(std::min(depth, 2)), count}};
  }

  TreeOptions options_;
};

}  // namespace symshape::test
