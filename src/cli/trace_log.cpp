#include "cli/trace_log.hpp"

#include <algorithm>
#include <unordered_map>

#include "io/json.hpp"

namespace symshape::cli {
namespace {

constexpr std::string_view kDescriptionKeys[] = {"describe_storage", "describe_tensor",
                                                 "describe_source"};

/// What follows a prefix such as `V1225 08:16:28.998000 17092 torch/x.py:28] `. A line of a payload
/// starts with a tab, and has none.
std::string_view after_prefix(std::string_view line) {
  const std::size_t brace = line.find("] {");
  if (line.starts_with('\t') || brace == std::string_view::npos || line.find('{') < brace)
    return {};
  return line.substr(brace + 2);
}

bool mentions_description(std::string_view text) {
  return std::ranges::any_of(kDescriptionKeys, [&](std::string_view key) {
    return text.find('"' + std::string(key) + '"') != std::string_view::npos;
  });
}

io::Json description_in(io::Json entry) {
  for (const std::string_view key : kDescriptionKeys) {
    if (const io::Json description = entry.find(key)) return description;
  }
  return {};
}

bool has_prefixes(io::Input& input) {
  // A first line that looks like a record settles it, so a program at a pipe is not kept waiting.
  while (input.peek_line() == "\n") input.consume(1);
  if (input.peek_line().starts_with('{')) return false;
  constexpr std::size_t kLookAhead = std::size_t{1} << 16;
  for (std::string_view rest = input.peek(kLookAhead); !rest.empty() && rest[0] != '{';) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    if (!after_prefix(line).empty()) return true;
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return false;
}

class LogBuilder {
 public:
  /// Keeps `json` if it is a description.
  void add(std::string_view json, std::size_t line) {
    if (!mentions_description(json)) return;
    try {
      const io::Json description = description_in(document_.parse(json, line));
      if (!description) return;
      const io::Json id = description.find("describer_id");
      const std::int64_t describer = id ? id.as_int() : 0;
      const auto [place, is_new] = places_.emplace(describer, log_.records.size());
      if (is_new) log_.records.push_back({describer});
      log_.records[place->second].entries.push_back({std::string(json), line});
    } catch (const Error& error) {
      log_.broken_lines.push_back(error);
    }
  }

  TraceLog take() { return std::move(log_); }

 private:
  TraceLog log_;
  std::unordered_map<std::int64_t, std::size_t> places_;
  io::JsonDocument document_;
};

/// With `spaced`, each entry stands as far from the first as it does in the log.
std::string as_array(const std::vector<LoggedRecord::Entry>& entries, bool spaced) {
  std::string json;
  std::size_t line = entries.front().line;
  for (const LoggedRecord::Entry& entry : entries) {
    json.append(json.empty() ? "[" : ",").append(spaced ? entry.line - line : 0, '\n');
    json += entry.json;
    line = entry.line + static_cast<std::size_t>(std::ranges::count(entry.json, '\n'));
  }
  return json + "]";
}

}  // namespace

std::vector<DescribedInput> LoggedRecord::parse() const {
  try {
    return parse_descriptions(as_array(entries, false));
  } catch (const Error&) {
    // The spacing can be as long as the log, so only a message pays for it.
    return parse_descriptions(as_array(entries, true), entries.front().line);
  }
}

std::optional<TraceLog> read_trace_log(io::RecordReader& reader) {
  LogBuilder log;
  io::Input& input = reader.input();
  if (has_prefixes(input)) {
    for (std::size_t number = input.line(); const auto line = input.next_line(); ++number) {
      log.add(line->starts_with('{') ? *line : after_prefix(*line), number);
    }
    return log.take();
  }
  const std::optional<io::Record>& first = reader.peek();
  if (!first || first->error || !description_in(first->value)) return std::nullopt;
  while (const std::optional<io::Record> record = reader.next())
    log.add(record->text, record->line);
  return log.take();
}

}  // namespace symshape::cli
