#include <symshape/onnx.hpp>

#include "fuzz/subcommand.hpp"
#include "fuzz/target.hpp"

namespace symshape::fuzz {

void fuzz_onnx(std::string_view input) {
  if (input.size() % 4 == 0) {
    run_subcommand(cli::infer_command(), input,
                   some_flags(input, {"--json", "--all", "--why", "--keep-going", "--verify"}));
    return;
  }
  succeeds([&] {
    const Graph graph = Graph::parse(input);
    ShapeEnv env({.use_smt = false});
    Context context(env);
    const Inference inference(context, graph, {.keep_going = input.size() % 2 == 0});
    env.guards();
    const std::string annotated = annotate_onnx(input, inference);
    std::size_t nodes = 0;
    succeeds([&] { nodes = Graph::parse(annotated).node_count(); });
    require(nodes == graph.node_count(), "an annotated model reads back");
  });
}

}  // namespace symshape::fuzz
