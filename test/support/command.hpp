#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "support/files.hpp"

namespace symshape::test {

struct CommandResult {
  int status = -1;
  std::string out;
  std::string err;
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::string shell_quoted(std::string_view word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

/// Runs the command that `$SYMSHAPE_COMMAND` names, with `input` on its standard input.
inline CommandResult run_symshape(const std::vector<std::string>& arguments,
                                  std::string_view input = "") {
  const char* command = std::getenv("SYMSHAPE_COMMAND");
  if (command == nullptr) throw std::runtime_error("SYMSHAPE_COMMAND must name the command");
  const TempFile in(input);
  const TempFile out;
  const TempFile err;
  std::string line = shell_quoted(command);
  for (const std::string& argument : arguments) line += " " + shell_quoted(argument);
  line += " <" + shell_quoted(in.path()) + " >" + shell_quoted(out.path()) + " 2>" +
          shell_quoted(err.path());
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, out.read(), err.read()};
}

}  // namespace symshape::test
