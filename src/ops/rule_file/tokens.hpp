#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <vector>

namespace symshape::rule_file {

/// A rule file. A place in it is an offset in `text`.
struct File {
  std::string name;
  std::string text;

  /// As in `rules.txt:3:14`.
  std::string place(std::size_t offset) const;
  /// The message names the place, and shows its line.
  [[noreturn]] void fail(std::size_t offset, std::string_view complaint,
                         ErrorKind kind = ErrorKind::syntax) const;
};

struct Token {
  enum class Kind : std::uint8_t { name, number, string, mark, schema, line_end, file_end };

  Kind kind;
  /// A string has lost its quotes, and a schema its line breaks and comments.
  std::string text;
  std::size_t offset;
};

/// Each statement is followed by a `line_end`. It goes on over line breaks inside brackets.
std::vector<Token> tokens_of(const File& file);

}  // namespace symshape::rule_file
