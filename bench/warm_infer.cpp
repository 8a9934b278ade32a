// Times the inference of models in a process that has inferred them before.
// bench/infer.py and bench/onnx_infer.py run it.
//
//     warm_infer REPEATS MODEL...
//
// For each model it prints the least seconds from the decoded graph to the final guards.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <string>
#include <symshape/inference.hpp>

namespace {

double infer_seconds(const symshape::Graph& graph) {
  const auto start = std::chrono::steady_clock::now();
  symshape::ShapeEnv env;
  symshape::Context context(env);
  const symshape::Inference inference(context, graph);
  env.guards();
  env.asserts();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

int main(int argc, char** argv) try {
  for (int i = 2; i < argc; ++i) {
    const symshape::Graph graph = symshape::Graph::load(argv[i]);
    double least = std::numeric_limits<double>::infinity();
    for (int left = std::stoi(argv[1]); left > 0; --left)
      least = std::min(least, infer_seconds(graph));
    std::cout << least << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
