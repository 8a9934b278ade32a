#include <symshape/graph.hpp>
#include <symshape/graph/transformed.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/rules.hpp"
#include "cli/targets.hpp"

namespace symshape::cli {
namespace {

int print_graph(const Arguments& arguments) {
  ShapeEnv env;
  Context context(env);
  context.set_cpu_backend(cpu_backend(arguments));
  read_rules(arguments, context.registry());
  Graph graph = Graph::load(*arguments.value("FILE"), &context.registry());
  const GraphTransforms transforms{.grad = arguments.has("--grad"),
                                   .vmap = arguments.has("--vmap"),
                                   .functionalize = arguments.has("--functionalize")};
  if (transforms.grad || transforms.vmap || transforms.functionalize) {
    graph = transformed(context, graph, transforms);
  }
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
                      .required = true},
                     kRulesParameter,
                     kCpuParameter,
                     {.name = "--grad",
                      .help = "Add the gradients of the first output by the parameters"},
                     {.name = "--vmap",
                      .help = "Map it over a new leading dimension of the inputs"},
                     {.name = "--functionalize", .help = "Return what it would write in place"}},
      .examples =
          "Examples:\n"
          "  symshape graph model.pt2\n"
          "  symshape graph model.pt2 --grad --functionalize\n"
          "  symshape graph model.pt2 --json > model.graph.json",
      .run = print_graph,
  };
}

}  // namespace symshape::cli
