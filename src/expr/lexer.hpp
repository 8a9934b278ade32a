#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <symshape/error.hpp>

namespace symshape::detail {

enum class Token : std::uint8_t {
  end,
  name,  ///< With its dots, as in `math.floor`; or a whole source with a subscript.
  integer,
  real,
  string,  ///< With its quotes.
  open,
  close,
  comma,
  assign,
  semicolon,
  plus,
  minus,
  star,
  slash,
  double_slash,
  percent,
  double_star,
  shift_left,
  shift_right,
  ampersand,
  bar,
  caret,
  tilde,
  equal,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  word_and,
  word_or,
  word_not,
  word_if,
  word_else,
};

/// Splits Python's expression syntax into tokens, holding one at a time.
class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) { advance(); }

  Token token() const { return token_; }
  std::string_view spelling() const { return {text_.data() + start_, end_ - start_}; }
  /// Where the token starts, in bytes.
  std::size_t offset() const { return start_; }
  /// The text from `offset` on.
  std::string_view from(std::size_t offset) const { return text_.substr(offset); }
  /// Where the token before this one ends.
  std::size_t consumed() const { return consumed_; }
  void advance();
  /// Moves to the first token at or after `offset`.
  void skip_to(std::size_t offset) {
    end_ = offset;
    advance();
  }
  /// The name at `offset` with the attributes, subscripts and calls that follow it directly, as in
  /// `L['x'].size()[0]`.
  std::string_view path_at(std::size_t offset) const;
  /// Whether the token is followed by a lone `=`.
  bool is_keyword_argument() const;

  /// Throws `problem` with the column of `offset`, counted in characters, and the text around it.
  [[noreturn]] void fail(std::size_t offset, const std::string& problem,
                         ErrorKind kind = ErrorKind::syntax) const;
  /// Throws that `wanted` should stand where the token does.
  [[noreturn]] void fail_expecting(const char* wanted) const;

 private:
  char peek(std::size_t at) const { return at < text_.size() ? text_[at] : '\0'; }
  std::size_t past_brackets(std::size_t open) const;
  Token scan_word();
  Token scan_number();
  Token scan_string();
  Token scan_after_comments();
  Token scan_operator();

  std::string_view text_;
  std::size_t consumed_ = 0;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  Token token_ = Token::end;
};

}  // namespace symshape::detail
