#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "io/stream.hpp"

namespace symshape::io {

/// Whether a file that starts with `head` is a zip archive.
inline bool is_zip(std::string_view head) {
  return head.starts_with("PK\x03\x04") || head.starts_with("PK\x05\x06");
}

/// Ranks an entry by its name: the highest rank is chosen, and 0 never is.
using EntryRank = std::function<int(std::string_view name)>;

/// The unpacked bytes of the best entry of the archive at `path`, or null if none ranks. No other
/// entry is read. A cut, damaged or encrypted archive, or one with two best entries, is
/// `invalid_file`, and a bomb `limit`.
std::unique_ptr<Stream> open_zip_file_entry(const std::string& path, const EntryRank& rank);
/// The same for an archive in memory, which must outlive the stream.
std::unique_ptr<Stream> open_zip_memory_entry(std::string_view archive, const EntryRank& rank);

}  // namespace symshape::io
