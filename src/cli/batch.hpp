#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "io/json.hpp"
#include "io/json_writer.hpp"
#include "io/record_reader.hpp"

namespace symshape::cli {

/// Where the answer to one record goes. If its handler throws, an error takes its place.
struct Reply {
  bool as_json;
  /// With `--json`: an open object that has its `id`. Add the other members.
  io::JsonWriter& json;
  /// Without: lines for a person. One line goes beside the record's id, and several under it.
  std::string& text;
};

using RecordHandler = std::function<void(io::Json record, Reply& reply)>;

/// Streams answers to standard output, with progress on a terminal, and keeps the exit status.
class Batch {
 public:
  explicit Batch(const Arguments& arguments);
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  void answer_records(io::RecordReader& reader, const RecordHandler& handler);
  /// Answers one question. `id` is JSON, such as `"a"` with its quotes, or empty for none, as for
  /// a question from the command line.
  void answer(std::string_view id, const std::function<void(Reply& reply)>& handler);
  /// Prints what is left, and returns the exit status.
  int finish();

 private:
  void answer_record(const io::Record& record, const RecordHandler& handler);
  void answer_labelled(std::string_view id, std::string_view label,
                       const std::function<void(Reply& reply)>& handler);
  void add_text(std::string_view label);
  void flush();
  void tick();
  void show_progress();
  void hide_progress();

  bool as_json_;
  bool shows_progress_;
  bool progress_visible_ = false;
  double last_tick_;
  std::size_t answers_ = 0;
  std::size_t errors_ = 0;
  std::string out_;
  std::string text_;
};

/// The whole of a batch command: answers each record of the file that the argument `FILE` names.
int run_batch(const Arguments& arguments, const RecordHandler& handler);

}  // namespace symshape::cli
