#pragma once

#include <string>
#include <string_view>

namespace symshape::io {

/// Replaces the file at `path` in one step, so that no reader and no crash sees half of `content`.
/// Throws `invalid_file`, and then leaves the old file as it was.
void write_file_atomically(const std::string& path, std::string_view content);

}  // namespace symshape::io
