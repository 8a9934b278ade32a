#include "cli/batch.hpp"

#include <unistd.h>

#include <cstdio>

#include "cli/clock.hpp"
#include "cli/output.hpp"
#include "io/record_reader.hpp"
#include "io/utf8.hpp"

namespace symshape::cli {
namespace {

constexpr std::size_t kFlushSize = std::size_t{1} << 16;
constexpr double kTickSeconds = 0.25;

/// The id at the start of a record that is not JSON, if it is a plain string.
std::string_view salvage_id(std::string_view text) {
  for (const std::string_view token : {"{", "\"id\"", ":", ""}) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with(token)) return "null";
    text.remove_prefix(token.size());
  }
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"' && text[end] != '\\' &&
         static_cast<unsigned char>(text[end]) >= ' ') {
    ++end;
  }
  const std::string_view id = text.substr(0, end + 1);
  const bool plain = end < text.size() && id.front() == '"' && id.back() == '"';
  return plain && io::valid_utf8_prefix(id) == id.size() ? id : "null";
}

std::string_view unquoted(std::string_view id) {
  return id.starts_with('"') ? id.substr(1, id.size() - 2) : id;
}

}  // namespace

Batch::Batch(const Arguments& arguments)
    : as_json_(arguments.has("--json")),
      shows_progress_(::isatty(STDERR_FILENO) != 0),
      last_tick_(seconds_now()) {}

void Batch::answer_records(io::Input& input, const RecordHandler& handler) {
  io::RecordReader reader(input);
  bool saw_object = false;
  try {
    while (const std::optional<io::Record> record = reader.next()) {
      saw_object = saw_object || record->text.starts_with('{');
      const std::string_view id =
          record->error ? salvage_id(record->text) : record->value.find("id").raw();
      const bool by_line = id == "null" && !as_json_ && !record->error;
      const std::string line = by_line ? "line " + std::to_string(record->line) : "";
      answer_labelled(id, id == "null" ? line : unquoted(id), [&](Reply& reply) {
        if (record->error) throw Error(*record->error);
        handler(record->value, reply);
      });
      // A program at the other end of a pipe may wait for this answer before it writes more.
      if (input.window().size() < 2) flush();
    }
  } catch (...) {
    flush();
    throw;
  }
  if (answers_ > 0 && !saw_object) {
    flush();
    throw Error(ErrorKind::invalid_file, "the file holds no JSON record");
  }
}

void Batch::answer(std::string_view id, const std::function<void(Reply&)>& handler) {
  answer_labelled(id, unquoted(id), handler);
}

void Batch::answer_labelled(std::string_view id, std::string_view label,
                            const std::function<void(Reply&)>& handler) {
  const std::size_t start = out_.size();
  const auto begin = [&] {
    out_.resize(start);
    text_.clear();
    io::JsonWriter json(out_);
    json.begin_object();
    if (!id.empty()) json.key("id").raw(id);
    // An id that is a pretty-printed list must not break the line.
    for (std::size_t at = start; at < out_.size(); ++at) {
      if (out_[at] == '\n' || out_[at] == '\r') out_[at] = ' ';
    }
    return json;
  };
  try {
    io::JsonWriter json = begin();
    Reply reply{as_json_, json, text_};
    handler(reply);
  } catch (...) {
    const Error error = current_error();
    io::JsonWriter json = begin();
    write_error(json, error);
    text_ = describe(error);
    ++errors_;
  }
  if (as_json_) {
    out_ += "}\n";
  } else {
    out_.resize(start);
    add_text(label);
  }
  ++answers_;
  if (out_.size() >= kFlushSize) flush();
  tick();
}

void Batch::add_text(std::string_view label) {
  if (!text_.ends_with('\n')) text_ += '\n';
  if (label.empty()) {
    out_ += text_;
  } else if (text_.find('\n') + 1 == text_.size()) {
    out_.append(label).append(": ").append(text_);
  } else {
    out_.append(label).append(":\n");
    for (std::string_view rest = text_; !rest.empty();) {
      const std::size_t length = rest.find('\n') + 1;
      out_.append(length > 1 ? "  " : "").append(rest.substr(0, length));
      rest.remove_prefix(length);
    }
  }
}

void Batch::flush() {
  if (progress_visible_) std::fputs("\r\033[K", stderr);
  progress_visible_ = false;
  print(out_);
  out_.clear();
}

void Batch::tick() {
  if (!shows_progress_ || seconds_now() - last_tick_ < kTickSeconds) return;
  last_tick_ = seconds_now();
  flush();
  std::fprintf(stderr, "%zu records, %zu errors", answers_, errors_);
  progress_visible_ = true;
}

int Batch::finish() {
  flush();
  return errors_ == 0 ? kSuccess : kFailure;
}

int run_batch(const Arguments& arguments, const RecordHandler& handler) {
  const std::optional<std::string> path = arguments.value("FILE");
  if (!path) throw Error(ErrorKind::invalid_argument, "name a file, or `-` for standard input");
  io::Input input(*path);
  Batch batch(arguments);
  batch.answer_records(input, handler);
  return batch.finish();
}

}  // namespace symshape::cli
