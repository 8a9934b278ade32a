#include "expr/lexer.hpp"

#include <algorithm>
#include <array>

namespace symshape::detail {
namespace {

enum class Class : std::uint8_t { other, space, digit, letter };

// Every character beyond ASCII counts as a letter; an unknown name is refused later.
constexpr auto kClasses = [] {
  std::array<Class, 256> classes{};
  for (std::size_t c = 0; c < classes.size(); ++c) {
    if (c == ' ' || (c >= '\t' && c <= '\r')) classes[c] = Class::space;
    if (c >= '0' && c <= '9') classes[c] = Class::digit;
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c >= 0x80)
      classes[c] = Class::letter;
  }
  return classes;
}();

Class class_of(char c) { return kClasses[static_cast<unsigned char>(c)]; }
bool is_space(char c) { return class_of(c) == Class::space; }
bool is_digit(char c) { return class_of(c) == Class::digit; }
bool is_letter(char c) { return class_of(c) == Class::letter; }
bool is_in_word(char c) { return class_of(c) >= Class::digit; }

// The operators of one character that start no longer one; `end` for any other character.
constexpr auto kSingles = [] {
  std::array<Token, 256> tokens{};
  tokens['('] = Token::open;
  tokens[')'] = Token::close;
  tokens[','] = Token::comma;
  tokens['+'] = Token::plus;
  tokens['-'] = Token::minus;
  tokens['%'] = Token::percent;
  tokens['^'] = Token::caret;
  tokens['~'] = Token::tilde;
  return tokens;
}();

bool starts_character(char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; }

}  // namespace

void Lexer::advance() {
  std::size_t at = consumed_ = end_;
  while (at < text_.size() && is_space(text_[at])) ++at;
  start_ = end_ = at;
  if (at == text_.size()) {
    token_ = Token::end;
    return;
  }
  const char c = text_[at];
  token_ = kSingles[static_cast<unsigned char>(c)];
  if (token_ != Token::end) {
    ++end_;
  } else if (is_letter(c)) {
    token_ = scan_word();
  } else if (is_digit(c) || (c == '.' && is_digit(peek(at + 1)))) {
    token_ = scan_number();
  } else {
    token_ = c == '\'' || c == '"' ? scan_string() : scan_operator();
  }
}

std::size_t Lexer::past_brackets(std::size_t open) const {
  std::size_t depth = 0;
  char quote = 0;
  for (std::size_t at = open; at < text_.size(); ++at) {
    const char c = text_[at];
    if (quote != 0) {
      if (c == '\\') ++at;
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (c == '(' || c == '[') {
      ++depth;
    } else if ((c == ')' || c == ']') && --depth == 0) {
      return at + 1;
    }
  }
  fail(open, "this bracket is never closed");
}

std::string_view Lexer::path_at(std::size_t offset) const {
  for (std::size_t at = offset;;) {
    const char c = peek(at);
    if (c == '(' || c == '[') {
      at = past_brackets(at);
    } else if (is_in_word(c) || (c == '.' && is_in_word(peek(at + 1)))) {
      ++at;
      continue;
    } else {
      return text_.substr(offset, at - offset);
    }
    // A keyword may follow a bracket without a space.
    if (is_in_word(peek(at))) return text_.substr(offset, at - offset);
  }
}

Token Lexer::scan_word() {
  std::size_t at = end_ + 1;
  while (at < text_.size() &&
         (is_in_word(text_[at]) || (text_[at] == '.' && is_letter(peek(at + 1)))))
    ++at;
  end_ = peek(at) == '[' ? start_ + path_at(start_).size() : at;
  const std::string_view word = spelling();
  switch (word[0]) {
    case 'a':
      return word == "and" ? Token::word_and : Token::name;
    case 'o':
      return word == "or" ? Token::word_or : Token::name;
    case 'n':
      return word == "not" ? Token::word_not : Token::name;
    case 'i':
      return word == "if" ? Token::word_if : Token::name;
    case 'e':
      return word == "else" ? Token::word_else : Token::name;
    default:
      return Token::name;
  }
}

Token Lexer::scan_number() {
  while (is_digit(peek(end_))) ++end_;
  if (!is_in_word(peek(end_)) && peek(end_) != '.') return Token::integer;

  const auto skip_digits = [&] {
    while (is_digit(peek(end_)) || (peek(end_) == '_' && is_digit(peek(end_ + 1)))) ++end_;
  };
  skip_digits();
  Token token = Token::integer;
  if (peek(end_) == '.') {
    token = Token::real;
    ++end_;
    skip_digits();
  }
  if (peek(end_) == 'e' || peek(end_) == 'E') {
    const std::size_t digits = end_ + (peek(end_ + 1) == '+' || peek(end_ + 1) == '-' ? 2 : 1);
    if (is_digit(peek(digits))) {
      token = Token::real;
      end_ = digits;
      skip_digits();
    }
  }
  // This takes in `0x1F`, and also `2n`, which the parser then refuses as a whole.
  if (token == Token::integer) {
    while (is_in_word(peek(end_))) ++end_;
  }
  return token;
}

Token Lexer::scan_string() {
  const std::size_t close = text_.find(text_[start_], start_ + 1);
  if (close == std::string_view::npos) fail(start_, "this quote is never closed");
  end_ = close + 1;
  return Token::string;
}

Token Lexer::scan_after_comments() {
  const std::size_t consumed = consumed_;
  for (end_ = start_; peek(end_) == '#';) {
    end_ = std::min(text_.find('\n', end_), text_.size());
    while (is_space(peek(end_))) ++end_;
  }
  advance();
  consumed_ = consumed;
  return token_;
}

Token Lexer::scan_operator() {
  const char c = text_[end_++];
  const auto then = [&](char second) {
    if (peek(end_) != second) return false;
    ++end_;
    return true;
  };
  switch (c) {
    case '&':
      if (then('&')) fail(start_, "write `and` for `&&`");
      return Token::ampersand;
    case '|':
      if (then('|')) fail(start_, "write `or` for `||`");
      return Token::bar;
    case ';':
      return Token::semicolon;
    case '#':
      // PyTorch's logs say in a comment where a guard came from.
      return scan_after_comments();
    case '*':
      return then('*') ? Token::double_star : Token::star;
    case '/':
      return then('/') ? Token::double_slash : Token::slash;
    case '=':
      return then('=') ? Token::equal : Token::assign;
    case '!':
      if (!then('=')) fail(start_, "write `not` for `!`");
      return Token::not_equal;
    case '<':
      if (then('<')) return Token::shift_left;
      return then('=') ? Token::less_equal : Token::less;
    case '>':
      if (then('>')) return Token::shift_right;
      return then('=') ? Token::greater_equal : Token::greater;
    default:
      fail(start_, c < ' ' || c == '\x7F' ? "unexpected control character"
                                          : std::string("unexpected `") + c + "`");
  }
}

bool Lexer::is_keyword_argument() const {
  std::size_t at = end_;
  while (is_space(peek(at))) ++at;
  return token_ == Token::name && peek(at) == '=' && peek(at + 1) != '=';
}

void Lexer::fail(std::size_t offset, const std::string& problem, ErrorKind kind) const {
  constexpr std::size_t kContext = 40;
  std::size_t first = offset - std::min(offset, kContext);
  std::size_t last = std::min(text_.size(), offset + kContext);
  while (first < offset && !starts_character(text_[first])) ++first;
  while (last > offset && !starts_character(peek(last))) --last;
  const auto characters = [&](std::size_t from) {
    const std::string_view part = text_.substr(from, offset - from);
    return static_cast<std::size_t>(std::count_if(part.begin(), part.end(), starts_character));
  };

  const std::string lead = first > 0 ? "  ..." : "  ";
  std::string excerpt(text_.substr(first, last - first));
  std::replace_if(
      excerpt.begin(), excerpt.end(), [](char c) { return static_cast<unsigned char>(c) < ' '; },
      ' ');
  if (last < text_.size()) excerpt += "...";
  throw Error(kind, problem + " at column " + std::to_string(characters(0) + 1) + "\n" + lead +
                        excerpt + "\n" + std::string(lead.size() + characters(first), ' ') + "^");
}

void Lexer::fail_expecting(const char* wanted) const {
  const std::string expected = std::string("expected ") + wanted;
  if (token_ == Token::end) fail(start_, expected + ", but the text ends");
  if (token_ == Token::assign) fail(start_, "write `==` for `=`");
  fail(start_, spelling().size() > 40 ? expected
                                      : expected + ", but found `" + std::string(spelling()) + "`");
}

}  // namespace symshape::detail
