#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "io/stream.hpp"

namespace symshape::io {

/// The most text that is held at once: one record, one line, or a file that is read whole.
inline constexpr std::size_t kMaxTextSize = std::size_t{512} << 20;

/// A window that moves over the text of a file, however that was saved. Each view that it returns
/// is followed by `kJsonPadding` readable bytes, and is valid until more is read.
class Input {
 public:
  /// A file, or standard input for `-`.
  explicit Input(const std::string& path) : Input(open_file(path)) {}
  explicit Input(std::unique_ptr<Stream> bytes) : text_(decode_text(std::move(bytes))) {}

  /// What has been read and not yet consumed.
  std::string_view window() const { return {buffer_.get() + begin_, end_ - begin_}; }
  /// Makes the window longer. Returns false at the end of the text.
  bool extend();
  void consume(std::size_t size);
  /// Has `callback` called before each read, which may wait for a pipe.
  void before_read(std::function<void()> callback) { before_read_ = std::move(callback); }
  /// Whether the text comes straight from a file on disk: not piped, packed or recoded.
  bool is_plain_file() const { return text_->expected_size() > 0; }
  /// The number of the line that the window starts in.
  std::size_t line() const { return line_; }

  /// The window, extended to at least `size` bytes if the text has them.
  std::string_view peek(std::size_t size);
  /// The next line with its line break, which stays unconsumed. It is empty at the end.
  std::string_view peek_line();
  /// Consumes the next line, and returns it without its line break.
  std::optional<std::string_view> next_line();
  /// The window, extended to the end of the text.
  std::string_view rest();

  /// For data that is no text. These consume the window and then the stream, as `Stream`'s do.
  std::size_t read_bytes(char* into, std::size_t size);
  bool skip_bytes(std::uint64_t count);
  std::size_t expected_size() const { return text_->expected_size(); }

 private:
  void reserve(std::size_t capacity);

  std::unique_ptr<Stream> text_;
  std::function<void()> before_read_;
  std::unique_ptr<char[]> buffer_;
  std::size_t capacity_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t line_ = 1;
  bool at_end_ = false;
};

}  // namespace symshape::io
