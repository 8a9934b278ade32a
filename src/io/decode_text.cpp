// Undoes the ways in which people save text: gzip, UTF-16, byte order marks and line breaks.

#include <utf8.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>
#include <symshape/error.hpp>
#include <utility>

#include "io/late_library.hpp"
#include "io/stream.hpp"
#include "io/zip.hpp"

namespace symshape::io {
namespace {

/// Shows a stream's first bytes before they are read.
class PeekedStream final : public Stream {
 public:
  explicit PeekedStream(std::unique_ptr<Stream> source) : source_(std::move(source)) {
    std::array<char, 4> bytes{};
    // A program at a pipe may wait for the answer to a record as short as `{}`.
    while (head_.size() < bytes.size() && !head_.starts_with("{}")) {
      const std::size_t count = source_->read(bytes.data(), bytes.size() - head_.size());
      if (count == 0) break;
      head_.append(bytes.data(), count);
    }
  }

  std::string_view head() const { return head_; }
  bool drop(std::string_view mark) {
    if (!head_.starts_with(mark)) return false;
    head_.erase(0, mark.size());
    return true;
  }

  std::size_t read(char* into, std::size_t size) override {
    if (head_.empty()) return source_->read(into, size);
    const std::size_t count = head_.copy(into, size);
    head_.erase(0, count);
    return count;
  }
  bool skip(std::uint64_t count) override {
    return head_.empty() ? source_->skip(count) : Stream::skip(count);
  }
  std::size_t expected_size() const override { return source_->expected_size(); }

 private:
  std::unique_ptr<Stream> source_;
  std::string head_;
};

struct Libz {
  LateLibrary library{SYMSHAPE_LIBZ};
  SYMSHAPE_LATE_FUNCTION(inflateInit2_);
  SYMSHAPE_LATE_FUNCTION(inflate);
  SYMSHAPE_LATE_FUNCTION(inflateReset);
  SYMSHAPE_LATE_FUNCTION(inflateEnd);
};

const Libz& libz() {
  static const Libz kLibz;
  return kLibz;
}

class GzipStream final : public Stream {
 public:
  explicit GzipStream(std::unique_ptr<Stream> source) : source_(std::move(source)) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (libz().inflateInit2(&zlib_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() override { libz().inflateEnd(&zlib_); }

  std::size_t read(char* into, std::size_t size) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(size, 1U << 22));
    zlib_.next_out = reinterpret_cast<Bytef*>(into);
    zlib_.avail_out = room;
    while (zlib_.avail_out == room) {
      if (zlib_.avail_in == 0 && !refill()) {
        if (between_members_) return 0;
        throw Error(ErrorKind::invalid_file, "the gzip data is cut short");
      }
      // Tapes and some archivers pad the end with zeros.
      if (between_members_ && *zlib_.next_in == 0) {
        ++zlib_.next_in;
        --zlib_.avail_in;
        continue;
      }
      const int status = libz().inflate(&zlib_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        throw Error(ErrorKind::invalid_file, "the gzip data is damaged");
      }
      between_members_ = status == Z_STREAM_END;
      if (between_members_) libz().inflateReset(&zlib_);
    }
    const std::size_t count = room - zlib_.avail_out;
    unpacked_size_ += count;
    refuse_bomb(packed_size_, unpacked_size_);
    return count;
  }

 private:
  bool refill() {
    zlib_.next_in = reinterpret_cast<Bytef*>(packed_.data());
    zlib_.avail_in = static_cast<uInt>(source_->read(packed_.data(), packed_.size()));
    packed_size_ += zlib_.avail_in;
    return zlib_.avail_in > 0;
  }

  std::unique_ptr<Stream> source_;
  z_stream zlib_{};
  std::array<char, 1U << 14> packed_{};
  std::uint64_t packed_size_ = 0;
  std::uint64_t unpacked_size_ = 0;
  bool between_members_ = false;  // Gzip files may be concatenated.
};

class Utf16Stream final : public Stream {
 public:
  Utf16Stream(std::unique_ptr<Stream> source, bool little_endian)
      : source_(std::move(source)), little_endian_(little_endian) {}

  std::size_t read(char* into, std::size_t size) override {
    while (text_.empty()) {
      std::array<char, 4096> bytes{};
      const std::size_t count = source_->read(bytes.data(), bytes.size());
      if (count == 0 && pending_.empty()) return 0;
      if (count == 0) throw Error(ErrorKind::invalid_file, "the UTF-16 text is cut short");
      pending_.append(bytes.data(), count);
      convert();
    }
    const std::size_t count = text_.copy(into, size);
    text_.erase(0, count);
    return count;
  }

 private:
  void convert() {
    std::u16string units(pending_.size() / 2, u'\0');
    for (std::size_t i = 0; i < units.size(); ++i) {
      const auto low = static_cast<unsigned char>(pending_[2 * i + (little_endian_ ? 0 : 1)]);
      const auto high = static_cast<unsigned char>(pending_[2 * i + (little_endian_ ? 1 : 0)]);
      units[i] = static_cast<char16_t>(high << 8 | low);
    }
    // The first half of a pair waits for its second.
    if (!units.empty() && (units.back() & 0xFC00) == 0xD800) units.pop_back();
    pending_.erase(0, 2 * units.size());
    // A lone surrogate becomes bad UTF-8, and so fails its own record alone.
    for (std::u16string_view rest = units; !rest.empty();) {
      const std::size_t paired = paired_length(rest);
      text_ += utf8::utf16to8(rest.substr(0, paired));
      if (paired < rest.size()) text_ += '\xFF';
      rest.remove_prefix(std::min(paired + 1, rest.size()));
    }
  }

  /// How many units come before the first lone surrogate.
  static std::size_t paired_length(std::u16string_view units) {
    const auto is_half = [&](std::size_t at, char16_t half) {
      return at < units.size() && (units[at] & 0xFC00) == half;
    };
    std::size_t at = 0;
    while (at < units.size() && !is_half(at, 0xDC00)) {
      if (is_half(at, 0xD800) && !is_half(at + 1, 0xDC00)) break;
      at += is_half(at, 0xD800) ? 2 : 1;
    }
    return at;
  }

  std::unique_ptr<Stream> source_;
  bool little_endian_;
  std::string pending_;
  std::string text_;
};

/// Makes a line feed of each CRLF and of each lone CR.
class LineFeedStream final : public Stream {
 public:
  explicit LineFeedStream(std::unique_ptr<Stream> source) : source_(std::move(source)) {}

  std::size_t read(char* into, std::size_t size) override {
    for (;;) {
      const std::size_t count = source_->read(into, size);
      if (count == 0 || (!after_return_ && std::memchr(into, '\r', count) == nullptr)) return count;
      char* kept = into;
      for (const char c : std::string_view(into, count)) {
        if (c != '\n' || !after_return_) *kept++ = c == '\r' ? '\n' : c;
        after_return_ = c == '\r';
      }
      if (kept != into) return static_cast<std::size_t>(kept - into);
    }
  }
  std::size_t expected_size() const override { return source_->expected_size(); }

 private:
  std::unique_ptr<Stream> source_;
  bool after_return_ = false;
};

void refuse_other_formats(std::string_view head) {
  using namespace std::string_view_literals;
  constexpr std::pair<std::string_view, std::string_view> kFormats[] = {
      {"\xFD\x37zX", "is compressed with xz; unpack it, or use gzip"},
      {"\x28\xB5\x2F\xFD", "is compressed with zstd; unpack it, or use gzip"},
      {"BZh9", "is compressed with bzip2; unpack it, or use gzip"},
      {"7z\xBC\xAF", "is a 7z archive; unpack it"},
      {"\x1F\x8B", "is gzipped twice; unpack it once"},
      {"\xFF\xFE\0\0"sv, "is UTF-32; save it as UTF-8"},
      {"\0\0\xFE\xFF"sv, "is UTF-32; save it as UTF-8"}};
  for (const auto& [start, complaint] : kFormats) {
    if (head.starts_with(start)) {
      throw Error(ErrorKind::invalid_file, "the file " + std::string(complaint));
    }
  }
}

std::unique_ptr<Stream> as_utf8(std::unique_ptr<PeekedStream> stream) {
  if (stream->drop("\xEF\xBB\xBF")) return stream;
  if (stream->drop("\xFF\xFE")) return std::make_unique<Utf16Stream>(std::move(stream), true);
  if (stream->drop("\xFE\xFF")) return std::make_unique<Utf16Stream>(std::move(stream), false);
  // Without a mark, UTF-16 shows by the zero half of its first character, which is ASCII.
  const std::string_view head = stream->head();
  if (head.size() >= 2 && (head[0] == '\0') != (head[1] == '\0')) {
    const bool little_endian = head[1] == '\0';
    return std::make_unique<Utf16Stream>(std::move(stream), little_endian);
  }
  return stream;
}

}  // namespace

std::unique_ptr<Stream> decode_text(std::unique_ptr<Stream> bytes) {
  auto stream = std::make_unique<PeekedStream>(std::move(bytes));
  if (stream->head().starts_with("\x1F\x8B")) {
    auto unpacked = std::make_unique<GzipStream>(std::move(stream));
    stream = std::make_unique<PeekedStream>(std::move(unpacked));
  }
  if (is_zip(stream->head()) || is_protobuf(stream->head())) return stream;
  refuse_other_formats(stream->head());
  return std::make_unique<LineFeedStream>(as_utf8(std::move(stream)));
}

}  // namespace symshape::io
