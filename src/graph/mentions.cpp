#include "graph/mentions.hpp"

#include <algorithm>
#include <array>

#include "base/python_text.hpp"

namespace symshape::graph {
namespace {

constexpr auto kWords =
    std::to_array<std::string_view>({"and", "or", "not", "if", "else", "True", "False", "true",
                                     "false", "inf", "nan", "oo", "int_oo"});

/// Whether what follows a name makes it a function, a module or a keyword argument.
bool leads_on(std::string_view rest) {
  return rest.starts_with('(') || rest.starts_with('.') ||
         (rest.starts_with('=') && !rest.starts_with("=="));
}

}  // namespace

std::optional<std::string_view> next_mention(std::string_view text, std::size_t from) {
  while (from < text.size()) {
    if (text[from] == '\'') from = std::min(text.find('\'', from + 1), text.size() - 1);
    const std::size_t begin = from;
    while (from < text.size() && detail::is_name_character(text[from])) ++from;
    if (from == begin) {
      ++from;
      continue;
    }
    const std::string_view word = text.substr(begin, from - begin);
    const bool is_name = (word[0] < '0' || word[0] > '9') && (begin == 0 || text[begin - 1] != '.');
    if (is_name && !leads_on(text.substr(from)) &&
        std::find(kWords.begin(), kWords.end(), word) == kWords.end()) {
      return word;
    }
  }
  return std::nullopt;
}

bool is_symbol(std::string_view text) { return next_mention(text) == text; }

std::vector<std::string_view> symbols_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (auto name = next_mention(text); name;
       name = next_mention(text, name->end() - text.begin())) {
    if (std::find(names.begin(), names.end(), *name) == names.end()) names.push_back(*name);
  }
  return names;
}

std::string with_renamed_symbols(std::string_view text,
                                 const std::function<std::string(std::string_view)>& rename) {
  std::string renamed;
  std::size_t copied = 0;
  while (const std::optional<std::string_view> name = next_mention(text, copied)) {
    const auto begin = static_cast<std::size_t>(name->data() - text.data());
    renamed.append(text, copied, begin - copied).append(rename(*name));
    copied = begin + name->size();
  }
  return renamed.append(text, copied);
}

Source TypePlace::source() const {
  const Source root = Source::named(value.name);
  if (!step) return root;
  if (step == Source::Step::storage_offset) return root.storage_offset();
  return is_size() ? root.size(dim) : root.stride(dim);
}

}  // namespace symshape::graph
