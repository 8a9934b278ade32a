#include "cli/trace_log.hpp"

#include <algorithm>
#include <unordered_map>

#include "io/json.hpp"

namespace symshape::cli {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

std::string_view trimmed_front(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

/// What follows a prefix such as `V1225 08:16:28.998000 17092 torch/x.py:28] `. A line of a payload
/// starts with a tab, and has none.
std::string_view after_prefix(std::string_view line) {
  const std::size_t brace = line.find("] {");
  if (line.starts_with('\t') || brace == std::string_view::npos || line.find('{') < brace)
    return {};
  return line.substr(brace + 2);
}

/// The key of the description that `json` starts with, or nothing.
std::string_view description_key(std::string_view json) {
  if (!json.starts_with('{')) return {};
  const std::string_view first = trimmed_front(json.substr(1));
  for (const std::string_view quoted :
       {R"("describe_storage")", R"("describe_tensor")", R"("describe_source")"}) {
    if (first.starts_with(quoted)) return quoted.substr(1, quoted.size() - 2);
  }
  return {};
}

}  // namespace

bool is_trace_log(io::Input& input) {
  // A first line that looks like a record settles it, so a program at a pipe is not kept waiting.
  const std::string_view first = trimmed_front(input.peek_line());
  if (first.starts_with('{')) return !description_key(first).empty();
  constexpr std::size_t kLookAhead = std::size_t{1} << 16;
  std::string_view rest = input.peek(kLookAhead);
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (!after_prefix(line).empty()) return true;
    if (line.starts_with('{')) return !description_key(line).empty();
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return false;
}

TraceLog read_trace_log(io::Input& input) {
  TraceLog log;
  std::unordered_map<std::int64_t, std::size_t> places;
  io::JsonDocument document;
  for (std::size_t number = input.line(); const auto line = input.next_line(); ++number) {
    const std::string_view json = line->starts_with('{') ? *line : after_prefix(*line);
    const std::string_view key = description_key(json);
    if (key.empty()) continue;
    try {
      const io::Json id = document.parse(json, number).at(key).find("describer_id");
      const std::int64_t describer = id ? id.as_int() : 0;
      const auto added = places.emplace(describer, log.records.size());
      if (added.second) log.records.push_back({describer, "[", number, number});
      LoggedRecord& record = log.records[added.first->second];
      if (!added.second) record.json.append(",").append(number - record.last_line, '\n');
      record.json += json;
      record.last_line = number;
    } catch (const Error& error) {
      log.broken_lines.push_back(error);
    }
  }
  for (LoggedRecord& record : log.records) record.json += ']';
  return log;
}

}  // namespace symshape::cli
