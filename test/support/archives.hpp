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
  zip_t* out = zip_open(file.path().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : entries) {
    zip_file_add(out, name.c_str(), zip_source_buffer(out, content.data(), content.size(), 0), 0);
  }
  zip_close(out);
  return file.read();
}

}  // namespace symshape::test
