#include "cli/batch.hpp"

#include <unistd.h>
#include <utf8.h>

#include <algorithm>
#include <cstdio>

#include "cli/clock.hpp"
#include "cli/output.hpp"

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
  return plain && utf8::is_valid(id) ? id : "null";
}

std::string_view unquoted(std::string_view id) {
  return id.starts_with('"') ? id.substr(1, id.size() - 2) : id;
}

/// Python writes a name in another script with escapes, which a person cannot read.
std::string_view readable(io::Json id) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (!id.is_string() || std::ranges::any_of(id.as_string(), is_control)) return unquoted(id.raw());
  return id.as_string();
}

/// Whoever types records must not be interrupted.
bool wants_progress(const Arguments& arguments) {
  const bool typed = arguments.names_standard_input() && ::isatty(STDIN_FILENO) != 0;
  return ::isatty(STDERR_FILENO) != 0 && !typed;
}

}  // namespace

Batch::Batch(const Arguments& arguments)
    : as_json_(arguments.has("--json")),
      shows_progress_(wants_progress(arguments)),
      last_tick_(seconds_now()) {}

Batch::~Batch() { hide_progress(); }

void Batch::answer_record(const io::Record& record, const RecordHandler& handler) {
  if (record.error) {
    const std::string_view id = salvage_id(record.text);
    return answer_labelled(id, id == "null" ? "" : unquoted(id),
                           [&](Reply&) { throw Error(*record.error); });
  }
  const io::Json id = record.value.find("id");
  const std::string line = id || as_json_ ? "" : "line " + std::to_string(record.line);
  answer_labelled(id.raw(), id ? readable(id) : line,
                  [&](Reply& reply) { handler(record.value, reply); });
}

void Batch::answer_records(io::RecordReader& reader, const RecordHandler& handler) {
  // A program at the other end of a pipe may wait for the answers before it writes more.
  reader.input().before_read([this] { flush(); });
  bool saw_object = false;
  try {
    while (const std::optional<io::Record> record = reader.next()) {
      saw_object = saw_object || record->text.starts_with('{');
      answer_record(*record, handler);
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
  tick();
  if (out_.size() >= kFlushSize) flush();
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
  if (out_.empty()) return;
  const bool was_visible = progress_visible_;
  hide_progress();
  print(out_);
  out_.clear();
  if (was_visible) show_progress();
}

void Batch::tick() {
  const double now = seconds_now();
  if (now - last_tick_ < kTickSeconds) return;
  last_tick_ = now;
  flush();
  if (shows_progress_ && !progress_visible_) show_progress();
}

void Batch::show_progress() {
  std::fprintf(stderr, "%zu records, %zu errors", answers_, errors_);
  progress_visible_ = true;
}

void Batch::hide_progress() {
  if (progress_visible_) std::fputs("\r\033[K", stderr);
  progress_visible_ = false;
}

int Batch::finish() {
  flush();
  return errors_ == 0 ? kSuccess : kFailure;
}

int run_batch(const Arguments& arguments, const RecordHandler& handler) {
  const std::optional<std::string> path = arguments.value("FILE");
  if (!path) throw Error(ErrorKind::invalid_argument, "name a file, or `-` for standard input");
  io::Input input(*path);
  io::RecordReader reader(input);
  Batch batch(arguments);
  batch.answer_records(reader, handler);
  return batch.finish();
}

}  // namespace symshape::cli
