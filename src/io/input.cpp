#include "io/input.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <symshape/error.hpp>

#include "io/json.hpp"

namespace symshape::io {
namespace {

constexpr std::size_t kChunkSize = std::size_t{1} << 16;

[[noreturn]] void refuse_size(std::size_t line) {
  throw Error(ErrorKind::limit, "line " + std::to_string(line) +
                                    ": the record or file that starts here is over 512 MB");
}

}  // namespace

void Input::reserve(std::size_t capacity) {
  const std::string_view kept = window();
  if (capacity > capacity_) {
    auto larger = std::make_unique_for_overwrite<char[]>(capacity + kJsonPadding);
    std::copy(kept.begin(), kept.end(), larger.get());
    buffer_ = std::move(larger);
    capacity_ = capacity;
  } else if (begin_ > 0) {
    std::memmove(buffer_.get(), kept.data(), kept.size());
  }
  begin_ = 0;
  end_ = kept.size();
}

bool Input::extend() {
  if (at_end_) return false;
  if (end_ == capacity_) {
    const std::size_t size = window().size();
    if (size >= kMaxTextSize) refuse_size(line_);
    // Growing copies, so the last step must start from no more than half the limit.
    reserve(std::clamp(std::bit_ceil(2 * size), kChunkSize, kMaxTextSize));
  }
  if (before_read_) before_read_();
  const std::size_t count = text_->read(buffer_.get() + end_, capacity_ - end_);
  end_ += count;
  std::memset(buffer_.get() + end_, 0, kJsonPadding);
  at_end_ = count == 0;
  return !at_end_;
}

void Input::consume(std::size_t size) {
  const std::string_view gone = window().substr(0, size);
  for (std::size_t at = 0; (at = gone.find('\n', at)) != std::string_view::npos; ++at) ++line_;
  begin_ += gone.size();
}

std::string_view Input::peek(std::size_t size) {
  while (window().size() < size && extend()) {
  }
  return window();
}

std::string_view Input::peek_line() {
  std::size_t searched = 0;
  do {
    const std::size_t end = window().find('\n', searched);
    if (end != std::string_view::npos) return window().substr(0, end + 1);
    searched = window().size();
  } while (extend());
  return window();
}

std::optional<std::string_view> Input::next_line() {
  std::string_view line = peek_line();
  if (line.empty()) return std::nullopt;
  consume(line.size());
  if (line.ends_with('\n')) line.remove_suffix(1);
  return line;
}

std::size_t Input::read_bytes(char* into, std::size_t size) {
  if (begin_ == end_) return at_end_ ? 0 : text_->read(into, size);
  const std::size_t count = window().copy(into, size);
  begin_ += count;
  return count;
}

bool Input::skip_bytes(std::uint64_t count) {
  const std::size_t held = std::min<std::uint64_t>(count, end_ - begin_);
  begin_ += held;
  return held == count || (!at_end_ && text_->skip(count - held));
}

std::string_view Input::rest() {
  // One byte more, to find the end without growing.
  const std::size_t expected = text_->expected_size() + 1;
  if (expected > kMaxTextSize) refuse_size(line_);
  if (!at_end_ && expected > capacity_) {
    reserve(expected > kMaxTextSize / 2 ? kMaxTextSize : expected);
  }
  return peek(std::string_view::npos);
}

}  // namespace symshape::io
