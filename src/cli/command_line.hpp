#pragma once

#include <vector>

#include "cli/command.hpp"

namespace symshape::cli {

struct Invocation {
  /// Null if there is nothing to run, because the help, the version or a complaint was printed.
  const Command* command = nullptr;
  Arguments arguments;
  int status = kSuccess;
};

Invocation parse_command_line(const std::vector<Command>& commands, int argc, char** argv);

}  // namespace symshape::cli
