#include "cli/text_sections.hpp"

#include <algorithm>

namespace symshape::cli {

void TextSections::heading(const std::string& title) {
  text_ += (text_.empty() ? "" : "\n") + title + "\n";
}

void TextSections::section(const std::string& title, const std::vector<Row>& rows) {
  constexpr std::size_t kWidestColumn = 44;
  heading(title);
  std::size_t width = 0;
  for (const Row& row : rows) {
    if (row.first.size() <= kWidestColumn) width = std::max(width, row.first.size());
  }
  for (const auto& [left, right] : rows) {
    text_ += "  " + left;
    if (!right.empty()) text_.append(width - std::min(width, left.size()) + 2, ' ').append(right);
    text_ += '\n';
  }
  if (rows.empty()) text_ += "  none\n";
}

void TextSections::lines(std::string_view text, std::size_t indent) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text_.append(indent, ' ').append(line).append("\n");
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace symshape::cli
