#include "io/record_reader.hpp"

#include <utility>

#include "io/zip.hpp"

namespace symshape::io {

int RecordReader::at(std::size_t index) {
  const std::string_view window =
      index < input_.window().size() ? input_.window() : input_.peek(index + 1);
  return index < window.size() ? static_cast<unsigned char>(window[index]) : -1;
}

void RecordReader::start() {
  started_ = true;
  while (is_json_space(at(0))) input_.consume(1);
  const std::string_view head = at(0) == '{' ? "" : input_.peek(16).substr(0, 16);
  if (head.find('\0') != std::string_view::npos) {
    throw Error(ErrorKind::invalid_file,
                std::string(is_zip(head) ? "the file is a zip archive" : "the file is not text") +
                    "; expected JSON records");
  }
  if (at(0) != '[') return;
  std::size_t first = 1;
  while (is_json_space(at(first))) ++first;
  in_array_ = at(first) == '{' || at(first) == ']';
  if (in_array_) input_.consume(1);
  one_per_line_ = !in_array_;
}

bool RecordReader::skip_to_record() {
  for (;;) {
    const int c = at(0);
    if (is_json_space(c) || c == ',') {
      input_.consume(1);
    } else if (c == ']' && in_array_) {
      in_array_ = false;
      input_.consume(1);
    } else if (c == 0xEF && at(1) == 0xBB && at(2) == 0xBF) {
      input_.consume(3);  // Files with byte order marks were concatenated.
    } else {
      return c >= 0;
    }
  }
}

// A record that does not close ends before the next line that starts with `{` in column 1. Only in
// a pretty-printed record can such a line be an element.
std::size_t RecordReader::object_length() {
  std::size_t depth = 0;
  bool in_string = false;
  bool pretty = false;
  int previous = 0;
  for (std::size_t index = 0;; ++index) {
    const int c = at(index);
    if (c < 0) return index;
    if (c == '\n') {
      in_string = false;
      pretty = pretty || (depth == 1 && previous == '{');
      const bool awaits_value = previous == '[' || previous == ',' || previous == ':';
      if (at(index + 1) == '{' && !(pretty && awaits_value)) return index;
    } else if (in_string) {
      if (c == '\\' && at(index + 1) >= ' ') ++index;
      in_string = c != '"';
    } else if (!is_json_space(c)) {
      previous = c;
      in_string = c == '"';
      if (c == '{' || c == '[') ++depth;
      if ((c == '}' || c == ']') && --depth == 0) return index + 1;
    }
  }
}

std::size_t RecordReader::element_length() {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t index = 0;; ++index) {
    const int c = at(index);
    const bool ends = !in_string && depth == 0 && (c == ',' || c == ']' || c == '{');
    if (c < 0 || c == '\n' || ends) return index;
    if (in_string && c == '\\' && at(index + 1) >= ' ') ++index;
    if (c == '"') in_string = !in_string;
    if (!in_string && c == '[') ++depth;
    if (!in_string && c == ']') --depth;
  }
}

Record RecordReader::parse(std::size_t length) {
  Record record{.text = input_.window().substr(0, length), .line = input_.line()};
  try {
    record.value = document_.parse_padded(record.text, record.line);
    if (!record.value.is_object()) record.value.expected("an object");
  } catch (const Error& error) {
    record.error = error;
  }
  return record;
}

std::optional<Record> RecordReader::next() {
  return peeked_ ? std::exchange(peeked_, std::nullopt) : read();
}

const std::optional<Record>& RecordReader::peek() {
  if (!peeked_) peeked_ = read();
  return peeked_;
}

std::optional<Record> RecordReader::read() {
  if (!started_) start();
  if (!skip_to_record()) {
    if (!in_array_) return std::nullopt;
    in_array_ = false;
    return Record{.error = Error(ErrorKind::invalid_file, "the file is cut short: `]` is missing"),
                  .line = input_.line()};
  }
  const bool is_object = at(0) == '{';
  Record record;
  if (!is_object && in_array_) {
    record = parse(element_length());
  } else if (one_per_line_ || !is_object) {
    record = parse(input_.peek_line().size());
  }
  const bool is_broken = record.error && record.error->kind() != ErrorKind::limit;
  if (is_object && (!one_per_line_ || is_broken)) {
    const std::size_t length = object_length();
    // What is left of a broken line is no record of its own.
    const std::size_t line_length = record.text.size();
    record = parse(length);
    if (!record.error) one_per_line_ = false;
    if (record.error && line_length > length) record.text = input_.window().substr(0, line_length);
  }
  input_.consume(record.text.size());
  return record;
}

}  // namespace symshape::io
