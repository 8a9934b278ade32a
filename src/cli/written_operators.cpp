#include "cli/written_operators.hpp"

#include <algorithm>
#include <vector>

namespace symshape::cli {
namespace {

bool starts_a_number(char c) { return (c >= '0' && c <= '9') || c == '.'; }

bool is_part_of_a_word(char c) {
  return starts_a_number(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Takes a word, a number, a string, an operator, or one other character from the front of `text`.
std::string_view take_token(std::string_view& text) {
  const char first = text[0];
  std::size_t size = 1;
  if (is_part_of_a_word(first)) {
    const auto is_exponent_sign = [&] {
      return starts_a_number(first) && (text[size - 1] == 'e' || text[size - 1] == 'E') &&
             (text[size] == '-' || text[size] == '+');
    };
    while (size < text.size() && (is_part_of_a_word(text[size]) || is_exponent_sign())) ++size;
  } else if (first == '\'' || first == '"') {
    size = std::min(text.find(first, 1), text.size() - 1) + 1;
  } else if (std::string_view("*/<>=!").find(first) != std::string_view::npos) {
    size += text.size() > 1 && (text[1] == first || text[1] == '=') ? 1 : 0;
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(size);
  return token;
}

}  // namespace

std::size_t written_operators(std::string_view text) {
  std::size_t count = 0;
  std::vector<std::size_t> commas;  // Of each open bracket.
  bool after_value = false;
  while (!text.empty()) {
    const std::string_view token = take_token(text);
    const char first = token[0];
    const bool is_operator =
        token == "and" || token == "or" || token == "not" || token == "if" ||
        std::string_view("+-*/%<>=!&|^~").find(first) != std::string_view::npos;
    if (is_operator) {
      const bool is_sign =
          first == '-' && !after_value && !text.empty() && starts_a_number(text[0]);
      count += is_sign ? 0 : 1;
    } else if (first == '(') {
      count += after_value ? 1 : 0;
      commas.push_back(0);
    } else if (first == ',' && !commas.empty()) {
      count += commas.back()++ > 0 ? 1 : 0;
    } else if (first == ')' && !commas.empty()) {
      commas.pop_back();
    }
    if (static_cast<unsigned char>(first) <= ' ') continue;
    after_value = !is_operator && token != "else" && first != '(' && first != ',' && first != '[';
  }
  return count;
}

}  // namespace symshape::cli
