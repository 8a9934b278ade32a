// The bytes of a file: its encoding, gzip, zip, JSON and records.

#include <symshape/graph.hpp>

#include "fuzz/target.hpp"
#include "io/json_writer.hpp"
#include "io/record_reader.hpp"

namespace symshape::fuzz {
namespace {

/// Gives its bytes a few at a time, as a pipe may.
class Trickle final : public io::Stream {
 public:
  explicit Trickle(std::string_view bytes) : whole_(io::open_memory(bytes)) {}
  std::size_t read(char* into, std::size_t size) override {
    return whole_->read(into, std::min(size, 1 + reads_++ % 7));
  }

 private:
  std::unique_ptr<io::Stream> whole_;
  std::size_t reads_ = 0;
};

void copy_json(io::Json value, io::JsonWriter& out) {
  if (value.is_object()) {
    out.begin_object();
    for (const io::Json member : value.members()) copy_json(member, out.key(member.key()));
    out.end_object();
  } else if (value.is_array()) {
    out.begin_array();
    for (const io::Json item : value.items()) copy_json(item, out);
    out.end_array();
  } else if (value.is_string()) {
    out.value(value.as_string());
  } else if (value.is_real()) {
    out.value(value.as_double());
  } else {
    out.raw(value.raw());
  }
}

std::string written(io::Json value) {
  std::string text;
  io::JsonWriter out(text);
  copy_json(value, out);
  return text;
}

/// A line for each record or broken record. Nothing if the file itself is damaged.
std::optional<std::string> transcript(std::unique_ptr<io::Stream> bytes) {
  std::string lines;
  const bool whole = succeeds([&] {
    io::Input input(std::move(bytes));
    io::RecordReader reader(input);
    io::JsonDocument document;
    while (const std::optional<io::Record> record = reader.next()) {
      const std::string text = record->error ? record->error->what() : written(record->value);
      lines += std::to_string(record->line) + " " + text + "\n";
      if (record->error) continue;
      std::string again;
      succeeds([&] { again = written(document.parse(text)); });
      require(again == text, "JSON that was written reads back", text);
    }
  });
  return whole ? std::optional(lines) : std::nullopt;
}

}  // namespace

void fuzz_files(std::string_view input) {
  const std::optional<std::string> at_once = transcript(io::open_memory(input));
  require(transcript(std::make_unique<Trickle>(input)) == at_once, "a pipe reads like a file",
          at_once.value_or("the file is damaged"));
  succeeds([&] { Graph::parse(input); });
}

}  // namespace symshape::fuzz
