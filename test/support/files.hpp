#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace symshape::test {

inline std::string read_file(const std::string& path) {
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) throw std::runtime_error("cannot read " + path);
  std::string bytes;
  for (int c = 0; (c = std::getc(file)) != EOF;) bytes += static_cast<char>(c);
  std::fclose(file);
  return bytes;
}

/// A file that is removed at the end of its scope.
class TempFile {
 public:
  explicit TempFile(std::string_view content = "") {
    const char* folder = std::getenv("TMPDIR");
    path_ = std::string(folder != nullptr ? folder : "/tmp") + "/symshape-test-XXXXXX";
    std::FILE* file = ::fdopen(::mkstemp(path_.data()), "wb");
    if (file == nullptr) throw std::runtime_error("cannot make " + path_);
    std::fwrite(content.data(), 1, content.size(), file);
    std::fclose(file);
  }
  TempFile(const TempFile&) = delete;
  TempFile& operator=(const TempFile&) = delete;
  ~TempFile() { std::remove(path_.c_str()); }

  const std::string& path() const { return path_; }
  std::string read() const { return read_file(path_); }

 private:
  std::string path_;
};

}  // namespace symshape::test
