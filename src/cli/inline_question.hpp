#pragma once

#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>

// Conditions that are typed on the command line, in place of a file of records.

namespace symshape::cli {

/// Whether `argument` is meant as a file: `-`, a path that exists, or a name with a file's ending.
bool names_a_file(const std::string& argument);

/// Parses `text`, after making an integer symbol of each name that `env` lacks.
SymBool parse_declaring_names(ShapeEnv& env, std::string_view text, const SymbolSpec& spec = {});

}  // namespace symshape::cli
