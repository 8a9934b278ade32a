#pragma once

#include <zip.h>
#include <zlib.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/files.hpp"

namespace symshape::test {

inline std::string gzip(std::string_view text) {
  const TempFile file;
  gzFile out = gzopen(file.path().c_str(), "wb");
  gzwrite(out, text.data(), static_cast<unsigned>(text.size()));
  gzclose(out);
  return file.read();
}

/// A compressed archive of entries, each a name and a content.
inline std::string zip(const std::vector<std::pair<std::string, std::string>>& entries) {
  const TempFile file;
  zipFile out = zipOpen(file.path().c_str(), APPEND_STATUS_CREATE);
  for (const auto& [name, content] : entries) {
    zipOpenNewFileInZip(out, name.c_str(), nullptr, nullptr, 0, nullptr, 0, nullptr, Z_DEFLATED,
                        Z_DEFAULT_COMPRESSION);
    zipWriteInFileInZip(out, content.data(), static_cast<unsigned>(content.size()));
    zipCloseFileInZip(out);
  }
  zipClose(out, nullptr);
  return file.read();
}

}  // namespace symshape::test
