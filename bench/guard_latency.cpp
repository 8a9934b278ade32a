// Our side of guard_latency.py.
//
//   guard_latency            prints the workloads' guards as C
//   guard_latency LIBRARY    times them, beside that C compiled into LIBRARY, and prints JSON

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <symshape/compile.hpp>
#include <symshape/variant_cache.hpp>

namespace {

using namespace symshape;

constexpr std::int64_t kColumns = 5;

double cpu_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e9 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec);
}

/// Times rounds of calls. Each case gets a round in turn, so that all meet the same load.
class Stopwatch {
 public:
  /// `action` must give true.
  template <class Action>
  void add(std::string name, Action action) {
    const auto round = [action] {
      int successes = 0;
      const double start = cpu_nanoseconds();
      for (int call = 0; call < kCalls; ++call) successes += action(call) ? 1 : 0;
      const double each = (cpu_nanoseconds() - start) / kCalls;
      if (successes != kCalls) throw std::runtime_error("a call was not accepted");
      return each;
    };
    cases_.push_back({std::move(name), round});
  }

  /// The best nanoseconds a call for each case, as members of a JSON object.
  std::string run() {
    for (int round = 0; round < 400; ++round) {
      for (Case& timed : cases_) timed.best = std::min(timed.best, timed.round());
    }
    std::string json;
    for (const Case& timed : cases_)
      json += fmt::format(R"(, "{}_ns": {:.1f})", timed.name, timed.best);
    return json;
  }

 private:
  static constexpr int kCalls = 64 * 256;
  struct Case {
    std::string name;
    std::function<double()> round;
    double best = 1e18;
  };
  std::vector<Case> cases_;
};

/// A sum of contiguous matrices, traced at `rows` by 5.
struct Workload {
  Workload(int tensors, std::int64_t rows, SizePolicy policy = SizePolicy::duck)
      : numbers(tensors) {
    for (int i = 0; i < tensors; ++i) {
      const Source x = Source::local(fmt::format("x{}", i));
      height = env.new_size(policy, {.hint = rows, .source = x.size(0)});
      width = env.new_size(policy, {.hint = kColumns, .source = x.size(1)});
      env.bind(x.stride(0), width);
      env.bind(x.stride(1), 1);
      signature.tensors.push_back({x, 2, 1});
      numbers[i] = {rows, kColumns, kColumns, 1};
      records.push_back({&numbers[i][0], &numbers[i][2], 0, 2, 1});
    }
  }

  ShapeEnv env;
  Signature signature;
  SymInt height;
  SymInt width;
  std::vector<std::array<std::int64_t, 4>> numbers;
  std::vector<TensorRecord> records;
};

/// The workloads that are checked alone.
std::map<std::string, Workload> checks() {
  std::map<std::string, Workload> all;
  all.try_emplace("tensors_2", 2, 16);
  all.try_emplace("tensors_20", 20, 16);
  Workload& windows = all.try_emplace("arithmetic", 2, 48).first->second;
  windows.env.guard(windows.height % 8 == 0);
  windows.env.guard(floordiv(windows.height + 6, 7) % 2 == 1);
  windows.env.guard(windows.height * windows.width <= 2147483647);
  return all;
}

double compile_microseconds(int tensors) {
  double best = 1e18;
  for (int round = 0; round < 200; ++round) {
    Workload sum(tensors, 16);
    const double start = cpu_nanoseconds();
    const GuardProgram program = compile_guards(sum.env, sum.signature);
    best = std::min(best, cpu_nanoseconds() - start);
  }
  return best / 1000;
}

/// Variants differ in a chain of branches on `rows % count`, or in static sizes. The calls take
/// each variant in turn.
struct LookUps {
  LookUps(int count, SizePolicy policy) : cache(count), inputs(count) {
    for (int i = 0; i < count; ++i) {
      Workload variant(2, 64 + i, policy);
      int branch = 0;
      while (branch < count - 1 && !variant.env.guard(variant.height % count == branch)) ++branch;
      cache.add(compile_guards(variant.env, variant.signature));
      Input& input = inputs[i];
      input.numbers = variant.numbers[0];
      input.records.fill({&input.numbers[0], &input.numbers[2], 0, 2, 1});
    }
  }

  /// The number of variants is a power of two.
  bool finds(int call) const {
    const std::size_t wanted = call & (inputs.size() - 1);
    const Variant* found = cache.find({inputs[wanted].records});
    return found != nullptr && found->index == wanted;
  }

  struct Input {
    std::array<std::int64_t, 4> numbers;
    std::array<TensorRecord, 2> records;
  };

  VariantCache cache;
  std::vector<Input> inputs;
};

void measure(const char* library_path) {
  using Emitted = int (*)(const TensorRecord*, const std::int64_t*, const double*);
  void* library = dlopen(library_path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  Stopwatch stopwatch;
  std::map<std::string, Workload> workloads = checks();
  for (auto& [name, workload] : workloads) {
    const auto emitted = reinterpret_cast<Emitted>(dlsym(library, name.c_str()));
    if (emitted == nullptr) throw std::runtime_error("the library lacks " + name);
    const GuardProgram program = compile_guards(workload.env, workload.signature);
    const Call call{workload.records};
    stopwatch.add(name, [=](int) { return program.accepts(call); });
    stopwatch.add(name + "_c",
                  [=](int) { return emitted(call.tensors.data(), nullptr, nullptr) != 0; });
  }
  std::deque<LookUps> caches;
  for (const SizePolicy policy : {SizePolicy::duck, SizePolicy::fixed}) {
    for (const int count : {1, 8, 64}) {
      const LookUps* look_ups = &caches.emplace_back(count, policy);
      stopwatch.add(
          fmt::format("{}_{}", policy == SizePolicy::duck ? "cache" : "static_cache", count),
          [=](int call) { return look_ups->finds(call); });
    }
  }
  fmt::print("{{\"compile_20_us\": {:.1f}{}}}\n", compile_microseconds(20), stopwatch.run());
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    measure(argv[1]);
    return 0;
  }
  for (auto& [name, workload] : checks())
    fmt::print("{}", emit_c(workload.env, workload.signature, name));
}
