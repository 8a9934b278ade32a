#include "cli/inline_question.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace symshape::cli {
namespace {

constexpr std::array<std::string_view, 7> kReserved = {"and",  "or",   "not",  "if",
                                                       "else", "True", "False"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '.' ||
         static_cast<unsigned char>(c) >= 0x80;
}

// It is no number, keyword, function or keyword argument.
bool is_symbol_name(std::string_view word, std::string_view rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  return !is_digit(word[0]) && word.find('.') == std::string_view::npos &&
         std::find(kReserved.begin(), kReserved.end(), word) == kReserved.end() &&
         !rest.starts_with('(') && !rest.starts_with("=True") && !rest.starts_with("=False");
}

}  // namespace

bool names_a_file(const std::string& argument) {
  struct stat status {};
  return argument == "-" || stat(argument.c_str(), &status) == 0 || argument.ends_with(".json") ||
         argument.ends_with(".jsonl") || argument.ends_with(".gz") || argument.ends_with(".txt");
}

SymBool parse_declaring_names(ShapeEnv& env, std::string_view text, const SymbolSpec& spec) {
  for (std::size_t start = 0; start < text.size();) {
    std::size_t end = start;
    while (end < text.size() && is_in_word(text[end])) ++end;
    const std::string_view word = text.substr(start, end - start);
    if (!word.empty() && is_symbol_name(word, text.substr(end)) && !env.find_symbol(word)) {
      env.symbol(word, spec);
    }
    start = end + 1;
  }
  return env.parse_bool(text);
}

}  // namespace symshape::cli
