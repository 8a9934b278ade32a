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

/// The best time of one call of `action`, which must give true.
template <class Action>
double best_nanoseconds(Action action) {
  constexpr int kCalls = 64 * 512;
  double best = 1e18;
  for (int round = 0; round < 100; ++round) {
    int successes = 0;
    const double start = cpu_nanoseconds();
    for (int call = 0; call < kCalls; ++call) successes += action(call) ? 1 : 0;
    best = std::min(best, (cpu_nanoseconds() - start) / kCalls);
    if (successes != kCalls) throw std::runtime_error("a call was not accepted");
  }
  return best;
}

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

/// Calls `visit(name, workload)` for each that is checked alone.
template <class Visit>
void for_each_check(Visit visit) {
  for (const int tensors : {2, 20}) {
    Workload sum(tensors, 16);
    visit(fmt::format("tensors_{}", tensors), sum);
  }
  Workload windows(2, 48);
  windows.env.guard(windows.height % 8 == 0);
  windows.env.guard(floordiv(windows.height + 6, 7) % 2 == 1);
  windows.env.guard(windows.height * windows.width <= 2147483647);
  visit("arithmetic", windows);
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
double look_up_nanoseconds(int count, SizePolicy policy) {
  VariantCache cache(count);
  std::deque<Workload> workloads;
  std::vector<Call> calls;
  for (int i = 0; i < count; ++i) {
    Workload& variant = workloads.emplace_back(2, 64 + i, policy);
    for (int branch = 0;
         branch < count - 1 && !variant.env.guard(variant.height % count == branch);)
      ++branch;
    cache.add(compile_guards(variant.env, variant.signature));
    calls.push_back({variant.records});
  }
  return best_nanoseconds([&](int call) {
    const std::size_t wanted = call & (count - 1);
    const Variant* found = cache.find(calls[wanted]);
    return found != nullptr && found->index == wanted;
  });
}

void measure(const char* library_path) {
  using Emitted = int (*)(const TensorRecord*, const std::int64_t*, const double*);
  void* library = dlopen(library_path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  std::string json = fmt::format(R"({{"compile_20_us": {:.1f})", compile_microseconds(20));
  for_each_check([&](const std::string& name, Workload& workload) {
    const auto emitted = reinterpret_cast<Emitted>(dlsym(library, name.c_str()));
    if (emitted == nullptr) throw std::runtime_error("the library lacks " + name);
    const GuardProgram program = compile_guards(workload.env, workload.signature);
    const Call call{workload.records};
    json += fmt::format(
        R"(, "{}": {{"check_ns": {:.1f}, "emitted_c_ns": {:.1f}}})", name,
        best_nanoseconds([&](int) { return program.accepts(call); }),
        best_nanoseconds([&](int) { return emitted(call.tensors.data(), nullptr, nullptr) != 0; }));
  });
  for (const int count : {1, 8, 64}) {
    json += fmt::format(R"(, "cache_{}": {{"check_ns": {:.1f}, "static_ns": {:.1f}}})", count,
                        look_up_nanoseconds(count, SizePolicy::duck),
                        look_up_nanoseconds(count, SizePolicy::fixed));
  }
  fmt::print("{}}}\n", json);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    measure(argv[1]);
    return 0;
  }
  for_each_check([](const std::string& name, Workload& workload) {
    fmt::print("{}", emit_c(workload.env, workload.signature, name));
  });
}
