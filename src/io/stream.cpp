#include "io/stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <symshape/error.hpp>
#include <system_error>

namespace symshape::io {
namespace {

class FileStream final : public Stream {
 public:
  explicit FileStream(const std::string& path)
      : path_(path),
        descriptor_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail();
  }
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream() override { ::close(descriptor_); }

  std::size_t read(char* into, std::size_t size) override {
    for (;;) {
      const ssize_t count = ::read(descriptor_, into, size);
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR) fail();
    }
  }

  bool skip(std::uint64_t count) override {
    const std::uint64_t size = expected_size();
    if (size == 0) return Stream::skip(count);
    if (count > size) return false;
    const off_t place = ::lseek(descriptor_, static_cast<off_t>(count), SEEK_CUR);
    if (place < 0) fail();
    return static_cast<std::uint64_t>(place) <= size;
  }

  std::size_t expected_size() const override {
    struct stat status {};
    const bool regular = ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
    return regular ? static_cast<std::size_t>(status.st_size) : 0;
  }

 private:
  [[noreturn]] void fail() const {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::invalid_file, "cannot read " + path_ + ": " + cause);
  }

  std::string path_;
  int descriptor_;
};

class MemoryStream final : public Stream {
 public:
  explicit MemoryStream(std::string_view bytes) : bytes_(bytes) {}

  std::size_t read(char* into, std::size_t size) override {
    const std::size_t count = bytes_.copy(into, size, position_);
    position_ += count;
    return count;
  }
  bool skip(std::uint64_t count) override {
    if (count > bytes_.size() - position_) return false;
    position_ += count;
    return true;
  }
  std::size_t expected_size() const override { return bytes_.size(); }

 private:
  std::string_view bytes_;
  std::size_t position_ = 0;
};

}  // namespace

bool Stream::skip(std::uint64_t count) {
  std::array<char, 1U << 14> bytes;
  while (count > 0) {
    const std::size_t passed = read(bytes.data(), std::min<std::uint64_t>(count, bytes.size()));
    if (passed == 0) return false;
    count -= passed;
  }
  return true;
}

std::unique_ptr<Stream> open_file(const std::string& path) {
  return std::make_unique<FileStream>(path);
}

std::unique_ptr<Stream> open_memory(std::string_view bytes) {
  return std::make_unique<MemoryStream>(bytes);
}

void refuse_bomb(std::uint64_t packed_size, std::uint64_t unpacked_size) {
  if (unpacked_size > (64U << 20) && unpacked_size / 500 > packed_size) {
    throw Error(ErrorKind::limit,
                "the data unpacks to over 500 times its size, as a decompression bomb does; "
                "if it is sound, unpack it first");
  }
}

}  // namespace symshape::io
