// Times the costs beside inference in a warm process, and measures the memory plan against the
// peak. bench/costs.py runs it.
//
//     bench_costs REPEATS PROGRAM...
//
// For each program it prints a line: the least seconds of inference and of the costs, the seconds
// of the plan, and the plan's bytes over the peak's at each accepted one of three sizes.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <string>
#include <symshape/costs.hpp>

namespace {

using Clock = std::chrono::steady_clock;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// The traced sizes, or 16, times `scale`.
symshape::Assignment scaled_sizes(const symshape::ShapeEnv& env, std::int64_t scale) {
  symshape::Assignment at;
  for (const symshape::SymbolInfo& symbol : env.symbols()) {
    const std::int64_t size = symbol.spec.hint.value_or(16) * scale;
    const auto most = symbol.spec.max ? symbol.spec.max->concrete() : std::nullopt;
    at.push_back({symbol.name, std::min(size, most.value_or(size))});
  }
  return at;
}

void print_plan(symshape::ShapeEnv& env, const symshape::Costs& costs) {
  const std::optional<symshape::SymInt> peak = costs.total().peak_bytes;
  if (!peak) return;
  const auto start = Clock::now();
  const symshape::SymInt bytes = costs.plan().bytes;
  std::cout << ' ' << seconds_since(start);
  for (const std::int64_t scale : {1, 8, 128}) {
    const symshape::Assignment at = scaled_sizes(env, scale);
    const auto holds = [&](const symshape::Guard& guard) { return accepts(guard.condition, at); };
    const auto value = [&](symshape::SymInt amount) {
      return static_cast<double>(std::max<std::int64_t>(evaluate(amount, at).value_or(0), 1));
    };
    if (std::ranges::all_of(env.guards(), holds)) std::cout << ' ' << value(bytes) / value(*peak);
  }
}

void measure(const symshape::Graph& graph, int repeats) {
  double infer_seconds = std::numeric_limits<double>::infinity();
  double costs_seconds = infer_seconds;
  while (repeats-- > 0) {
    auto start = Clock::now();
    symshape::ShapeEnv env;
    symshape::Context context(env);
    const symshape::Inference inference(context, graph);
    env.guards();
    env.asserts();
    infer_seconds = std::min(infer_seconds, seconds_since(start));
    start = Clock::now();
    const symshape::Costs costs(inference);
    costs_seconds = std::min(costs_seconds, seconds_since(start));
    if (repeats > 0) continue;
    std::cout << infer_seconds << ' ' << costs_seconds;
    print_plan(env, costs);
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  for (int i = 2; i < argc; ++i) measure(symshape::Graph::load(argv[i]), std::stoi(argv[1]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
