#pragma once

#include <string>
#include <string_view>
#include <symshape/error.hpp>
#include <symshape/shape_env.hpp>
#include <vector>

#include "io/json_writer.hpp"

namespace symshape::cli {

/// Writes to standard output. Throws `invalid_file` if that fails, as on a full disk.
void print(std::string_view text);
/// Writes `error[kind]: message` to standard error.
void print_error(const Error& error);
/// `error[kind]: message`, and a line break.
std::string describe(const Error& error);

/// The exception that is being handled, whatever its type.
Error current_error();

/// Writes the member `"error": {"kind": ..., "message": ...}`.
void write_error(io::JsonWriter& out, const Error& error);
/// Writes the member `key`, a list of the conditions' texts.
void write_conditions(io::JsonWriter& out, std::string_view key, const std::vector<Guard>& list);

}  // namespace symshape::cli
