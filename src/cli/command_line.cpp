// The one file that includes CLI11, which is slow to compile.

#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <symshape/version.hpp>

namespace symshape::cli {
namespace {

constexpr Parameter kJson = {.name = "--json", .help = "Print JSON, for a program to read"};

void declare(CLI::App& app, const Parameter& parameter, Arguments& arguments) {
  const std::string name(parameter.name);
  const bool positional = !name.starts_with('-');
  const auto store = [&arguments, key = parameter.name](const CLI::results_t& values) {
    for (const std::string& value : values) arguments.add(key, value);
    return true;
  };
  CLI::Option* option = app.add_option(name, store, std::string(parameter.help));
  if (!positional && parameter.value.empty()) {
    option->expected(0)->take_last();
    return;
  }
  option->type_name(std::string(parameter.value))->required(parameter.required);
  if (parameter.repeated) option->take_all();
  if (parameter.repeated && positional) option->expected(-1)->allow_extra_args();
}

}  // namespace

Invocation parse_command_line(const std::vector<Command>& commands, int argc, char** argv) {
  CLI::App app("Symbolic tensor shapes and guards.", "symshape");
  app.set_version_flag("--version", "symshape " + std::string(version()));
  app.require_subcommand(0, 1);
  app.footer("`symshape SUBCOMMAND --help` says more about each.");

  Invocation invocation;
  // Declaring takes time, so only the command that runs is declared, if there is one.
  const std::string_view first = argc < 2 ? "" : argv[1];
  const bool is_chosen =
      first == "--version" || std::ranges::count(commands, first, &Command::name) > 0;
  for (const Command& command : commands) {
    if (is_chosen && command.name != first) continue;
    CLI::App* sub = app.add_subcommand(std::string(command.name), std::string(command.summary));
    if (!is_chosen) continue;
    invocation.command = &command;
    sub->footer(std::string(command.examples));
    for (const Parameter& parameter : command.parameters) {
      declare(*sub, parameter, invocation.arguments);
    }
    declare(*sub, kJson, invocation.arguments);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return {.status = app.exit(error) == 0 ? kSuccess : kUnusable};
  }
  if (invocation.command == nullptr) {
    std::cerr << app.help();
    invocation.status = kUnusable;
  }
  return invocation;
}

}  // namespace symshape::cli
