#pragma once

#include <string>

// Conditions that are typed on the command line, in place of a file of records.

namespace symshape::cli {

/// Whether `argument` is meant as a file: `-`, a path that exists, or a name with a file's ending.
bool names_a_file(const std::string& argument);

}  // namespace symshape::cli
