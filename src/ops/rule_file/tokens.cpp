#include "ops/rule_file/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace symshape::rule_file {
namespace {

/// How much of a line a message shows on each side of the place.
constexpr std::size_t kShownAround = 80;

constexpr auto kLongMarks = std::to_array<std::string_view>({"//", "**", "==", "!=", "<=", ">="});
constexpr std::string_view kShortMarks = "+-*/%<>=()[],.:";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_name(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

std::size_t line_start(std::string_view text, std::size_t offset) {
  return text.substr(0, offset).rfind('\n') + 1;
}

class Scanner {
 public:
  explicit Scanner(const File& file) : file_(file), text_(file.text) {}

  std::vector<Token> scan() {
    for (skip_blanks(); at_ < text_.size(); skip_blanks()) {
      if (text_[at_] == '\n') {
        if (open_.empty()) end_line();
        ++at_;
      } else if (starts_schema()) {
        require_closed();
        if (!is_between_lines()) file_.fail(at_, "a schema must start its line");
        scan_schema();
      } else {
        scan_token();
      }
    }
    require_closed();
    end_line();
    tokens_.push_back({Token::Kind::file_end, "", at_});
    return std::move(tokens_);
  }

 private:
  char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\n';
  }

  void skip_blanks() {
    while (peek() == ' ' || peek() == '\t') ++at_;
    if (peek() == '#') at_ = std::min(text_.find('\n', at_), text_.size());
  }

  bool is_between_lines() const {
    return tokens_.empty() || tokens_.back().kind == Token::Kind::line_end;
  }

  void end_line() {
    if (!is_between_lines()) tokens_.push_back({Token::Kind::line_end, "", at_});
  }

  void require_closed() const {
    if (!open_.empty()) file_.fail(open_.back(), "this bracket is never closed");
  }

  std::size_t name_length() const {
    std::size_t length = 0;
    while (is_in_name(peek(length))) ++length;
    return length;
  }

  bool starts_schema() const {
    const std::size_t length = name_length();
    return length > 0 && peek(length) == ':' && peek(length + 1) == ':' &&
           is_in_name(peek(length + 2)) && !is_digit(peek()) && !is_digit(peek(length + 2));
  }

  /// With its quotes.
  std::string_view take_string() {
    const std::size_t end = text_.find_first_of(std::string{peek(), '\n'}, at_ + 1);
    if (end == std::string_view::npos || text_[end] == '\n') {
      file_.fail(at_, "this quote is never closed");
    }
    return take(end + 1 - at_);
  }

  std::string_view take(std::size_t length) {
    at_ += length;
    return text_.substr(at_ - length, length);
  }

  void note_bracket() {
    if (peek() == '(' || peek() == '[') open_.push_back(at_);
    if ((peek() == ')' || peek() == ']') && !open_.empty()) open_.pop_back();
  }

  void scan_schema() {
    Token schema{Token::Kind::schema, "", at_};
    while (at_ < text_.size() && (peek() != '\n' || !open_.empty())) {
      if (peek() == '"' || peek() == '\'') {
        schema.text += take_string();
      } else if (std::string_view(" \t\n#").find(peek()) != std::string_view::npos) {
        if (peek() == '\n') ++at_;
        skip_blanks();
        if (!schema.text.ends_with(' ')) schema.text += ' ';
      } else {
        require_plain();
        note_bracket();
        schema.text += take(1);
      }
    }
    if (schema.text.ends_with(' ')) schema.text.pop_back();
    tokens_.push_back(std::move(schema));
  }

  void require_plain() const {
    const auto code = static_cast<unsigned char>(peek());
    if (code > '~') {
      file_.fail(at_, "this character is not ASCII, as a curly quote or a no-break space is not");
    }
    if (code < ' ') file_.fail(at_, fmt::format("this is the control character {:#04x}", code));
  }

  std::size_t number_length() const {
    std::size_t length = 0;
    while (is_in_name(peek(length)) || peek(length) == '.') {
      const bool is_exponent = peek(length) == 'e' || peek(length) == 'E';
      length += is_exponent && (peek(length + 1) == '-' || peek(length + 1) == '+') ? 2 : 1;
    }
    return length;
  }

  void scan_token() {
    const std::size_t offset = at_;
    const auto add = [&](Token::Kind kind, std::string_view text) {
      tokens_.push_back({kind, std::string(text), offset});
    };
    if (is_digit(peek())) return add(Token::Kind::number, take(number_length()));
    if (is_in_name(peek())) return add(Token::Kind::name, take(name_length()));
    if (peek() == '"' || peek() == '\'') {
      const std::string_view quoted = take_string();
      return add(Token::Kind::string, quoted.substr(1, quoted.size() - 2));
    }
    if (text_.substr(at_).starts_with("...")) file_.fail(at_, "fill in the `...`");
    if (std::ranges::find(kLongMarks, text_.substr(at_, 2)) != kLongMarks.end()) {
      return add(Token::Kind::mark, take(2));
    }
    require_plain();
    if (kShortMarks.find(peek()) == std::string_view::npos) {
      file_.fail(at_, fmt::format("`{}` has no meaning in a rule file", peek()));
    }
    note_bracket();
    add(Token::Kind::mark, take(1));
  }

  const File& file_;
  std::string_view text_;
  std::size_t at_ = 0;
  /// The places of the brackets that are open.
  std::vector<std::size_t> open_;
  std::vector<Token> tokens_;
};

}  // namespace

std::string File::place(std::size_t offset) const {
  const auto line = std::ranges::count(std::string_view(text).substr(0, offset), '\n') + 1;
  return fmt::format("{}:{}:{}", name, line, offset - line_start(text, offset) + 1);
}

void File::fail(std::size_t offset, std::string_view complaint, ErrorKind kind) const {
  const std::size_t begin = offset - std::min(offset - line_start(text, offset), kShownAround);
  const std::size_t end = std::min({text.find('\n', offset), text.size(), offset + kShownAround});
  std::string shown = text.substr(begin, end - begin);
  for (char& letter : shown) {
    if (letter < ' ' || letter > '~') letter = letter == '\t' ? ' ' : '?';
  }
  throw Error(kind, fmt::format("{}: {}\n  {}\n  {}^", place(offset), complaint, shown,
                                std::string(offset - begin, ' ')));
}

std::vector<Token> tokens_of(const File& file) { return Scanner(file).scan(); }

}  // namespace symshape::rule_file
