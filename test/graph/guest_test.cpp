// What a host relies on: failed and cancelled calls leave no trace, and threads share nothing.

#include <doctest/doctest.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <symshape/counters.hpp>
#include <symshape/prove.hpp>
#include <symshape/simplify.hpp>
#include <symshape/stored.hpp>
#include <thread>

#include "solve/z3_check.hpp"
#include "support/inferred.hpp"
#include "support/random_expression.hpp"
#include "support/transforms.hpp"

namespace symshape::test {
namespace {

constexpr std::string_view kFermat = "x**3 + y**3 != z**3";

/// Random calls, many of which fail after they have recorded something.
struct RandomHost : Calls {
  explicit RandomHost(std::uint64_t seed) : random(seed) {
    sizes = {symbol("a", 12), symbol("b", 6), env.unbacked("u", {.min = 0, .max = 40}),
             env.unbacked("v", {.min = 0})};
  }

  SymInt size() { return sizes[random.next() % sizes.size()]; }
  std::string name() { return size().str(); }
  std::string number() {
    const std::string left = name();
    const std::string operation = random.pick({" + ", " * ", " // ", " % ", " - "});
    return left + operation + (random.one_in(2) ? name() : std::to_string(random.between(0, 6)));
  }
  std::string condition() {
    std::string text = number();
    text += random.pick({" == ", " != ", " < ", " >= "});
    text += random.one_in(2) ? name() : std::to_string(random.between(0, 12));
    return random.one_in(3) ? text + random.pick({" and ", " or "}) + condition() : text;
  }

  std::function<void()> next_call() {
    const SymBool c = env.parse_bool(condition());
    const std::string text = number();
    const SymInt x = size();
    const SymInt y = size();
    return random.pick<std::function<void()>>({
        [this, c] { env.guard(c); },
        [this, c] { env.guard_size_oblivious(c); },
        [this, c] { env.check(c); },
        [this, c] { env.promise(c); },
        [this, c] { prove(env, !c, {.assumptions = {c}, .explain = true}); },
        [this, c] {
          simplify_guards(env, {c, !c}, {.explain = true});
        },
        [this, text] { env.parse_int(text); },
        [this, x, y] { env.symbol("", {.min = x, .max = y, .hint = 8}); },
        [this, x, y] {
          call("view", {tensor({x, y}), list({4, -1, 5})});
        },
        [this, x, y] {
          call("cat", {list({tensor({2, x}), tensor({2, y}), tensor({2, 7})})});
        },
        [this, x] {
          call("squeeze", {tensor({sizes[0] - 11, x})});
        },
        [this] { Inference(context, graph); },
    });
  }

  /// The stored form, and the lists that it is made from.
  std::string state() {
    std::string text = to_stored(env);
    for (const Guard& guard : env.recorded_guards()) text += guard.text + "\n";
    for (const Guard& guard : env.recorded_asserts()) text += guard.text + "\n";
    for (const SymInt value : sizes) text += env.simplify(value).str() + "\n";
    return text;
  }

  Random random;
  std::vector<SymInt> sizes;
  Graph graph = Graph::parse(program_text({node_text(
      "torch.ops.aten.select.int", {tensor_arg("x"), int_arg(0), int_arg(5)}, {tensor_arg("y")})}));
};

TEST_CASE("a call that fails or is cancelled leaves the stored form as it was") {
  int failures = 0;
  int cancellations = 0;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    RandomHost host(seed);
    for (int step = 0; step < 10; ++step) {
      CAPTURE(seed);
      CAPTURE(step);
      const std::function<void()> call = host.next_call();
      const std::string before = host.state();
      const bool cancels = host.random.one_in(4);
      if (cancels) host.env.cancel();
      const std::string kind = error_kind_of(call);
      if (cancels && kind != "cancelled") {
        CHECK(error_kind_of([&] { prove(host.env, true); }) == "cancelled");
      }
      if (kind == "no error") continue;
      ++(kind == "cancelled" ? cancellations : failures);
      CHECK(host.state() == before);
    }
  }
  CHECK(failures > 30);
  CHECK(cancellations > 30);
}

/// Repeats `work` until another thread cancels it, at whatever point it has then reached.
void check_cancellable(ShapeEnv& env, const std::function<void()>& work) {
  const std::string before = to_stored(env);
  for (const int delay : {1, 7, 30}) {
    std::thread canceller([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(delay));
      env.cancel();
    });
    std::string kind = "no error";
    while (kind == "no error") {
      const ShapeEnv::Transaction undone(env);
      kind = error_kind_of(work);
    }
    canceller.join();
    CHECK(kind == "cancelled");
    CHECK(to_stored(env) == before);
  }
}

TEST_CASE_FIXTURE(Calls, "another thread can cancel Z3, the minimiser and a graph") {
  for (const char* name : {"x", "y", "z"}) env.unbacked(name, {.min = 1});
  check_cancellable(env, [&] { prove(env, env.parse_bool(kFermat)); });

  std::vector<SymBool> chain;
  for (SymInt last = symbol("", 2); chain.size() < 200;) {
    chain.push_back(last <= symbol("", 2));
    last = env.symbols().back().value;
  }
  check_cancellable(env, [&] { simplify_guards(env, chain); });

  const Graph graph = Graph::parse(graph_text("loops"));
  Calls fresh;
  check_cancellable(fresh.env, [&] { Inference(fresh.context, graph); });
  CHECK(prove(env, env.parse_bool("x * y >= x")).verdict == Verdict::always);
}

std::string work_of_one_thread(const Graph& graph) {
  Calls calls;
  const Inference inference(calls.context, graph);
  const Tensor batch = tensor({calls.symbol("rows", 6), calls.symbol("columns", 8)});
  const Function gradient = grad(summed(chain({"sin", "relu"})));
  std::string text = vmap(gradient)(calls.context, {batch})[0].str();
  text += calls.run("view", {batch, list({-1, 16})}).str();
  for (const char* name : {"x", "y", "z"}) calls.env.unbacked(name, {.min = 1});
  const Proof proof = prove(calls.env, calls.env.parse_bool(kFermat));
  if (proof.exhausted == Effort::full) text += "Z3 gave up\n";
  return text + to_stored(calls.env);
}

TEST_CASE("eight threads with an environment each share a graph, and get the same answers") {
  const Graph graph = Graph::parse(graph_text("branches"));
  std::vector<std::string> results(8);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (std::string& result : results) {
    threads.emplace_back([&] { result = work_of_one_thread(graph); });
  }
  for (std::thread& thread : threads) thread.join();
  const std::string alone = work_of_one_thread(graph);
  CHECK((alone.find("Z3 gave up") != std::string::npos) == detail::has_z3());
  for (const std::string& result : results) CHECK(result == alone);
}

}  // namespace
}  // namespace symshape::test
