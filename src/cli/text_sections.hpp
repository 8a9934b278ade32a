#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace symshape::cli {

using Row = std::pair<std::string, std::string>;

/// A report for a person: titles, each with rows in two columns.
class TextSections {
 public:
  void heading(const std::string& title);
  void section(const std::string& title, const std::vector<Row>& rows);
  /// Adds lines, each after `indent` spaces.
  void lines(std::string_view text, std::size_t indent);
  std::string take() { return std::move(text_); }

 private:
  std::string text_;
};

/// As in `2 values`.
std::string counted(std::size_t count, const std::string& noun);

template <class Range, class Show>
std::string joined(const Range& range, Show show) {
  std::string text;
  for (const auto& item : range) text.append(text.empty() ? "" : ", ").append(show(item));
  return text;
}

}  // namespace symshape::cli
