#pragma once

#include <doctest/doctest.h>

#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>
#include <vector>

namespace symshape::test {

/// Lines of text that doctest can print.
struct TextLines : std::vector<std::string> {
  using std::vector<std::string>::vector;
  TextLines(std::vector<std::string> lines) : std::vector<std::string>(std::move(lines)) {}
};

inline doctest::String toString(const TextLines& lines) {
  std::string text;
  for (const std::string& line : lines) text += "[" + line + "]";
  return text.c_str();
}

inline TextLines texts(const std::vector<Guard>& guards) {
  TextLines lines;
  for (const Guard& guard : guards) lines.push_back(guard.text);
  return lines;
}

/// An environment that takes its conditions as text.
struct Trace {
  explicit Trace(const EnvOptions& options = {}) : env(options) {}

  /// A hinted symbol of at least 2.
  SymInt size(std::string_view name, std::int64_t hint, const Source& source = {}) {
    return env.symbol(name, {.min = 2, .hint = hint, .source = source});
  }
  /// An unbacked symbol of at least 0.
  SymInt count(std::string_view name) { return env.unbacked(name, {.min = 0}); }

  SymBool operator()(std::string_view condition) { return env.parse_bool(condition); }
  bool guard(std::string_view condition) { return env.guard(env.parse_bool(condition)); }
  void check(std::string_view condition) { env.check(env.parse_bool(condition)); }
  bool knows(std::string_view condition) {
    return env.known(env.parse_bool(condition)) == Truth::yes;
  }
  TextLines guards() { return texts(env.guards()); }
  TextLines asserts() { return texts(env.asserts()); }

  ShapeEnv env;
};

}  // namespace symshape::test
