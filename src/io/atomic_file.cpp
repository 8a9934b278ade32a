#include "io/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <symshape/error.hpp>
#include <system_error>

namespace symshape::io {
namespace {

[[noreturn]] void fail(const std::string& path, int code) {
  throw Error(ErrorKind::invalid_file,
              "cannot write " + path + ": " + std::generic_category().message(code));
}

/// Writes and closes. Returns 0, or the `errno` of the step that failed.
int write_and_close(int descriptor, std::span<const std::string_view> pieces, bool sync) {
  int code = 0;
  for (std::string_view content : pieces) {
    while (code == 0 && !content.empty()) {
      const ssize_t count = ::write(descriptor, content.data(), content.size());
      if (count >= 0) content.remove_prefix(static_cast<std::size_t>(count));
      if (count < 0 && errno != EINTR) code = errno;
    }
  }
  if (code == 0 && sync && ::fsync(descriptor) != 0) code = errno;
  if (::close(descriptor) != 0 && code == 0) code = errno;
  return code;
}

std::string follow_links(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

}  // namespace

void write_file_atomically(const std::string& path, std::string_view content) {
  write_file_atomically(path, std::span(&content, 1));
}

void write_file_atomically(const std::string& path, std::span<const std::string_view> pieces) {
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A pipe or a device is written to, never replaced.
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    const int code = descriptor < 0 ? errno : write_and_close(descriptor, pieces, false);
    if (code != 0) fail(path, code);
    return;
  }
  const std::string target = follow_links(path);
  std::string temporary;
  int descriptor = -1;
  for (int attempt = 0; descriptor < 0; ++attempt) {
    temporary = target + ".tmp" + std::to_string(::getpid()) + "-" + std::to_string(attempt);
    descriptor = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        exists ? old.st_mode & 0777 : 0666);
    if (descriptor < 0 && errno != EEXIST) fail(path, errno);
  }
  int code = write_and_close(descriptor, pieces, true);
  if (code == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) code = errno;
  if (code != 0) {
    ::unlink(temporary.c_str());
    fail(path, code);
  }
}

}  // namespace symshape::io
