// Runs one workload of a long-lived environment; see long_lived.py.
#include <fmt/core.h>
#include <sys/resource.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/shape_env.hpp>

using namespace symshape;

namespace {

/// Each is new to the environment, and needs the linear tier.
bool query(ShapeEnv& env, SymInt rows, SymInt columns, std::int64_t number) {
  const SymInt i = env.unbacked("", {.min = 0, .max = rows - 1});
  const SymInt j = env.unbacked("", {.min = 0, .max = columns - 1});
  return env.known(i * columns + j < rows * columns + number) == Truth::yes;
}

/// Returns how many were proved.
std::int64_t queries(std::int64_t count) {
  ShapeEnv env;
  const SymInt rows = env.symbol("rows", {.min = 2, .hint = 48});
  const SymInt columns = env.symbol("columns", {.min = 2, .hint = 64});
  std::int64_t proved = 0;
  for (std::int64_t number = 0; number < count; ++number) {
    const ShapeEnv::Transaction undone(env);
    proved += query(env, rows, columns, number) ? 1 : 0;
  }
  return proved;
}

/// Over older symbols alone, so that the values outlive their transactions.
std::int64_t questions(std::int64_t count) {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 2, .hint = 48});
  const SymInt m = env.symbol("m", {.min = 2, .hint = 64});
  std::int64_t proved = 0;
  for (std::int64_t number = 0; number < count; ++number) {
    const ShapeEnv::Transaction undone(env);
    const ShapeEnv::Assume scope(env, n >= m + number);
    proved += env.known(2 * n > m + number) == Truth::yes ? 1 : 0;
  }
  return proved;
}

/// Calls `grow` until the environment is full, and returns how often it succeeded.
template <class Grow>
std::int64_t fill(Grow grow) {
  ShapeEnv env;
  const SymInt n = env.symbol("n", {.min = 2, .hint = 48});
  for (std::int64_t number = 0;; ++number) {
    try {
      grow(env, n, number);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::limit) throw;
      return number;
    }
  }
}

/// `y = cat([y, x], dim)` in a loop, with a size of its own for each `x`.
std::int64_t joined(std::int64_t count, std::int64_t dim) {
  ShapeEnv env;
  Context context(env);
  const auto piece = [&] {
    Dims sizes{4, 4, 4};
    sizes[static_cast<std::size_t>(dim)] = env.symbol("", {.min = 2, .hint = 3});
    return Value(Tensor(dense_layout(sizes), DType::float32, Device()));
  };
  Value all = piece();
  for (std::int64_t i = 1; i < count; ++i)
    all = context.call("aten.cat", {Values{all, piece()}, dim});
  return env.hint(all.as_tensor().size(dim)).value_or(0) / 3;
}

std::int64_t run(std::string_view workload, std::int64_t count) {
  if (workload == "queries") return queries(count);
  if (workload == "questions") return questions(count);
  if (workload == "cat-rows") return joined(count, 0);
  if (workload == "cat-columns") return joined(count, 1);
  if (workload == "fill-symbols") {
    return fill([](ShapeEnv& env, SymInt, std::int64_t) { env.symbol("", {.min = 2, .hint = 3}); });
  }
  if (workload == "fill-guards") {
    return fill([](ShapeEnv& env, SymInt, std::int64_t) {
      env.guard(env.symbol("", {.min = 2, .hint = 8}) % 4 == 0);
    });
  }
  if (workload == "fill-values") {
    return fill([](ShapeEnv& env, SymInt n, std::int64_t number) {
      env.hint(n + number);
      env.bounds(n + number);
    });
  }
  if (workload == "fill-questions") {
    return fill([](ShapeEnv& env, SymInt n, std::int64_t number) {
      env.known(floordiv(n + number, 3) * n >= n % 5 + number, Effort::built_in);
    });
  }
  throw Error(ErrorKind::invalid_argument, "there is no workload " + std::string(workload));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    fmt::print(stderr, "usage: long_lived WORKLOAD COUNT\n");
    return 2;
  }
  const std::int64_t done = run(argv[1], std::stoll(argv[2]));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("{} {}\n", done, usage.ru_maxrss);
}
