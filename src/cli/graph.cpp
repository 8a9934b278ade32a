#include <symshape/graph.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"

namespace symshape::cli {
namespace {

int print_graph(const Arguments& arguments) {
  const Graph graph = Graph::load(*arguments.value("FILE"));
  print(arguments.has("--json") ? to_json(graph) + "\n" : str(graph));
  return kSuccess;
}

}  // namespace

Command graph_command() {
  return {
      .name = "graph",
      .summary = "Print a program's graph, or write it in the JSON form that infer reads",
      .parameters = {{.name = "FILE",
                      .help = "Any file that infer reads, or - for standard input",
                      .required = true}},
      .examples =
          "Examples:\n"
          "  symshape graph model.pt2\n"
          "  symshape graph model.pt2 --json > model.graph.json",
      .run = print_graph,
  };
}

}  // namespace symshape::cli
