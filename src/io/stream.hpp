#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace symshape::io {

/// A source of bytes. Failures are errors of kind `invalid_file` or `limit`.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Reads at least one byte and at most `size`, or none at the end.
  virtual std::size_t read(char* into, std::size_t size) = 0;
  /// Passes over `count` bytes, and says whether there were as many.
  virtual bool skip(std::uint64_t count);
  /// About how many bytes there are in all; 0 if that is not known.
  virtual std::size_t expected_size() const { return 0; }
};

/// The bytes of a file, or of standard input for `-`.
std::unique_ptr<Stream> open_file(const std::string& path);
/// `bytes` must outlive the stream.
std::unique_ptr<Stream> open_memory(std::string_view bytes);
/// The UTF-8 text in `bytes`, which may be gzipped, be UTF-16, or start with a byte order mark.
/// Each line break becomes a line feed. A zip archive and a protobuf message are no text, and keep
/// their bytes.
std::unique_ptr<Stream> decode_text(std::unique_ptr<Stream> bytes);

/// Whether data starts with an integer as its field 1, as an ONNX model does and no text.
inline bool is_protobuf(std::string_view head) { return head.starts_with('\x08'); }

/// Throws `limit` if data grows as only a decompression bomb does: 500-fold, and past 64 MB.
void refuse_bomb(std::uint64_t packed_size, std::uint64_t unpacked_size);

}  // namespace symshape::io
