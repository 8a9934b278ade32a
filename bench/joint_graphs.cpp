// Times `transformed` on a stored program: bench_joint_graphs FILE [--vmap]

#include <algorithm>
#include <cstdio>
#include <string_view>
#include <symshape/graph/transformed.hpp>
#include <vector>

#include "cpu_seconds.hpp"

namespace {

constexpr int kRepeats = 1001;

}  // namespace

int main(int count, char** words) {
  using namespace symshape;
  if (count < 2) return 2;
  const Graph graph = Graph::load(words[1]);
  const bool vmap = count > 2 && std::string_view(words[2]) == "--vmap";
  std::vector<double> times;
  std::size_t nodes = 0;
  for (int n = 0; n < kRepeats; ++n) {
    const double start = cpu_seconds();
    ShapeEnv env;
    Context context(env);
    const Graph joint = transformed(context, graph, {.grad = true, .vmap = vmap});
    times.push_back(cpu_seconds() - start);
    nodes = joint.node_count();
  }
  std::ranges::sort(times);
  std::printf("{\"seconds\": %.9f, \"nodes\": %zu}\n", times[kRepeats / 2], nodes);
}
