#pragma once

#include <string>
#include <symshape/graph.hpp>
#include <symshape/registry.hpp>

#include "cli/command.hpp"

namespace symshape::cli {

inline constexpr Parameter kRulesParameter{.name = "--rules",
                                           .help = "Read the rules of your own operators",
                                           .value = "PATH",
                                           .repeated = true};

/// Defines the operators of the files that `kRulesParameter` names.
void read_rules(const Arguments& arguments, Registry& registry);

/// Lines that show how to start a rule file for the first operator that the graph lacks. Empty if
/// such a file can give none of them.
std::string how_to_write_rule(const Graph& graph);

}  // namespace symshape::cli
