#include "cli/command.hpp"
#include "cli/command_line.hpp"
#include "cli/heap.hpp"
#include "cli/output.hpp"

namespace symshape::cli {

#define SYMSHAPE_COMMAND(name) Command name##_command();
#include "cli/commands.inc"
#undef SYMSHAPE_COMMAND

namespace {

int run(int argc, char** argv) {
  const std::vector<Command> commands = {
#define SYMSHAPE_COMMAND(name) name##_command(),
#include "cli/commands.inc"
#undef SYMSHAPE_COMMAND
  };
  const Invocation invocation = parse_command_line(commands, argc, argv);
  if (invocation.command == nullptr) return invocation.status;
  use_huge_pages();
  return invocation.command->run(invocation.arguments);
}

}  // namespace
}  // namespace symshape::cli

int main(int argc, char** argv) {
  try {
    return symshape::cli::run(argc, argv);
  } catch (...) {
    symshape::cli::print_error(symshape::cli::current_error());
    return symshape::cli::kUnusable;
  }
}
