#pragma once

#include <span>
#include <string>
#include <string_view>

namespace symshape::io {

/// Replaces the file at `path` in one step, so that no reader and no crash sees half of `content`.
/// Throws `invalid_file`, and then leaves the old file as it was.
void write_file_atomically(const std::string& path, std::string_view content);
/// The same for content that lies in several pieces.
void write_file_atomically(const std::string& path, std::span<const std::string_view> pieces);

}  // namespace symshape::io
