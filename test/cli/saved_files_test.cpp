// Every subcommand reads a file as people save it just as it reads the clean one.

#include <doctest/doctest.h>

#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "support/archives.hpp"
#include "support/command.hpp"
#include "support/encodings.hpp"
#include "support/paths.hpp"

namespace symshape::test {
namespace {

/// On many lines, and with the keys of each object in reverse, but for the order of symbols.
std::string pretty_and_reversed(io::Json value, bool reverses = true) {
  if (!value.is_object()) return std::string(value.raw());
  std::string members;
  for (const io::Json member : value.members()) {
    std::string text = ",\n  ";
    io::JsonWriter(text).key(member.key());
    text += pretty_and_reversed(member, member.key() != "symbols");
    members.insert(reverses ? 0 : members.size(), text);
  }
  return members.empty() ? "{}" : "{" + members.substr(1) + "\n}";
}

/// The JSON of each line, without what stands before it.
std::string pretty_records(std::string_view lines, std::string_view separator) {
  std::string text;
  for (std::size_t at = 0; (at = lines.find('{', at)) != std::string_view::npos;) {
    const std::string_view line = lines.substr(at, lines.find('\n', at) - at);
    text.append(text.empty() ? "" : separator);
    text += pretty_and_reversed(io::JsonDocument().parse(line));
    at += line.size();
  }
  return text;
}

std::vector<std::string> encodings_of(const std::string& text) {
  return {"\xEF\xBB\xBF\r\n" + with_line_breaks(text, "\r\n \r\n"),
          gzip(utf16(with_line_breaks(text.substr(0, text.size() - 1), "\r")))};
}

void check_reads_alike(const std::vector<std::string>& call, const std::string& clean,
                       const std::vector<std::string>& saved) {
  CAPTURE(call[0]);
  const CommandResult expected = run_symshape(call, clean);
  REQUIRE(expected.status == 0);
  for (const std::string& bytes : saved) CHECK(run_symshape(call, bytes).out == expected.out);
}

TEST_CASE("records read alike in any encoding, layout and order of keys") {
  const std::string guards = R"("symbols": {"n": {"min": 2}}, "guards": ["n + 1 > 4"])";
  const std::string kinds = read_file(project_file("test/data/convert/kinds.jsonl"));
  const std::pair<std::string, std::string> samples[] = {
      {"prove", R"({"id": 1, "symbols": {"n": {"min": 2}}, "query": "n > 1"})"
                "\n"},
      {"simplify", "{" + guards + "}\n{" + guards + "}\n"},
      {"check", "{" + guards +
                    R"(, "at": [{"n": 3}, {"n": 4}]})"
                    "\n"},
      {"replay", read_file(project_file("examples/trace.jsonl"))},
      {"op", read_file(project_file("examples/calls.jsonl"))},
      {"transform", read_file(project_file("examples/functions.jsonl"))},
      {"convert", kinds.substr(0, kinds.find('\n') + 1)}};
  for (const auto& [subcommand, lines] : samples) {
    std::vector<std::string> saved = encodings_of(lines);
    saved.push_back(pretty_records(lines, "\n"));
    saved.push_back("[\n" + pretty_records(lines, ",\n") + "\n]");
    check_reads_alike({subcommand, "-", "--json"}, lines, saved);
  }
}

TEST_CASE("a log reads alike in any encoding, and as records without its prefixes") {
  const std::string log = read_file(project_file("test/data/convert/trace.log"));
  std::string descriptions;
  for (std::size_t at = 0; (at = log.find("{\"describe_", at)) != std::string::npos; ++at) {
    descriptions += log.substr(at, log.find('\n', at) + 1 - at);
  }
  std::vector<std::string> saved = encodings_of(log);
  saved.push_back(pretty_records(descriptions, "\n"));
  saved.push_back("[" + pretty_records(descriptions, ", ") + "]");
  check_reads_alike({"convert", "-", "--json"}, log, saved);
}

TEST_CASE("a stored environment reads alike in any encoding and order of keys") {
  const std::string stored = read_file(project_file("test/data/stored/version1.json"));
  std::vector<std::string> saved = encodings_of(stored);
  saved.push_back(pretty_and_reversed(io::JsonDocument().parse(stored)));
  check_reads_alike({"check", "-", "--json"}, stored, saved);
  check_reads_alike({"check", "-", "--at", "rows=16"}, stored, saved);
}

TEST_CASE("names in another script are shown as they are read, even if they came escaped") {
  const std::string record =
      R"({"id": "\u884c", "symbols": {"\u884c\u6570": {}}, "guards": ["行数 + 1 > 3"]})";
  CHECK(run_symshape({"simplify", "-"}, record).out == "行: 行数 >= 3\n");
}

}  // namespace
}  // namespace symshape::test
