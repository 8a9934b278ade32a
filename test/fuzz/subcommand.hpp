#pragma once

#include <initializer_list>
#include <string_view>

#include "cli/command.hpp"

namespace symshape::cli {
#define SYMSHAPE_COMMAND(name) Command name##_command();
#include "cli/commands.inc"
#undef SYMSHAPE_COMMAND
}  // namespace symshape::cli

namespace symshape::fuzz {

/// Runs a subcommand in this process on a file that holds `content`. With `--json`, each line that
/// it prints must be JSON, and no internal error.
void run_subcommand(const cli::Command& command, std::string_view content,
                    cli::Arguments arguments);

/// Some of `flags`. Which ones goes by the size of `input`, so that mutations try them all.
cli::Arguments some_flags(std::string_view input, std::initializer_list<std::string_view> flags);

}  // namespace symshape::fuzz
