#pragma once

#include <string>
#include <string_view>
#include <symshape/export.hpp>

// Operators whose rules are written in a text file. docs/rule-files.md describes it.

namespace symshape {

class Registry;

/// Defines the operators of a file in `registry`: all of them, or none if it throws. One that is
/// built in keeps its own rule. Throws `syntax` with the line and the column, `invalid_file` for a
/// file that is missing or of a newer version, and `limit`.
SYMSHAPE_API void load_rules(Registry& registry, const std::string& path);
/// The same for the text of such a file, which messages call `name`.
SYMSHAPE_API void parse_rules(Registry& registry, std::string_view text,
                              std::string_view name = "rules");

}  // namespace symshape
