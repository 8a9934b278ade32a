#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <symshape/sym.hpp>

namespace symshape::cli {

/// Reads `24GB`, `1.5 GiB` or `4096`. Throws `invalid_argument` for other text.
std::int64_t parse_bytes(std::string_view text);
/// As in `24 GB`, to three digits. `number` is a constant, of any size.
std::string with_unit(SymInt number, std::string_view unit);

}  // namespace symshape::cli
