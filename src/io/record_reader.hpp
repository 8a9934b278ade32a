#pragma once

#include <optional>
#include <string_view>
#include <symshape/error.hpp>

#include "io/input.hpp"
#include "io/json.hpp"

namespace symshape::io {

/// A JSON object, or the reason why the text in its place is none.
struct Record {
  Json value;
  std::optional<Error> error;
  std::string_view text;
  std::size_t line = 0;
};

/// Streams the objects of JSON Lines, of pretty-printed records, or of one JSON array.
class RecordReader {
 public:
  explicit RecordReader(Input& input) : input_(input) {}

  /// The next record, valid until the next call; none at the end. A broken record does not stop
  /// the reading. Throws only if the file itself cannot be read on.
  std::optional<Record> next();
  /// What `next` will give.
  const std::optional<Record>& peek();
  Input& input() const { return input_; }

 private:
  /// The character at `index` of the window, or -1 past the end of the text.
  int at(std::size_t index);
  std::optional<Record> read();
  void start();
  bool skip_to_record();
  std::size_t object_length();
  /// The length of an element of the array that is no object.
  std::size_t element_length();
  Record parse(std::size_t length);

  Input& input_;
  JsonDocument document_;
  std::optional<Record> peeked_;
  bool started_ = false;
  bool in_array_ = false;
  bool one_per_line_ = true;
};

}  // namespace symshape::io
