#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>

#include "analysis/costed.hpp"
#include "support/paths.hpp"

namespace symshape::test {
namespace {

/// Calls `visit` on each two storages that are held at once.
template <class Visit>
void for_each_meeting(const Costs& costs, const MemoryPlan& plan, Visit visit) {
  std::map<NodeId, std::size_t> steps;
  for (const NodeCosts& node : costs.by_node()) steps.emplace(node.node, steps.size());
  for (std::size_t i = 0; i < plan.storages.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const PlannedStorage& a = plan.storages[i];
      const PlannedStorage& b = plan.storages[j];
      if (steps[a.first] <= steps[b.last] && steps[b.first] <= steps[a.last]) visit(a, b);
    }
  }
}

SymBool lie_apart(const PlannedStorage& a, const PlannedStorage& b) {
  return a.offset + a.bytes <= b.offset || b.offset + b.bytes <= a.offset;
}

TEST_CASE_FIXTURE(Sketch, "a plan reuses what is freed, and the prover finds no overlap") {
  const Operand first = builder.call("aten.relu", {x});
  const Operand turned = builder.call("aten.t", {first});
  const Operand square = builder.call("aten.mm", {x, turned});
  Costed run(builder.finish({builder.call("aten.mm", {square, x})}));
  const MemoryPlan plan = run.costs.plan();
  REQUIRE(plan.storages.size() == 3);
  CHECK(plan.storages[0].values == std::vector{first.id, turned.id});
  CHECK(run.env.known(plan.bytes == run.costs.total().peak_bytes.value()) == Truth::yes);
  for_each_meeting(run.costs, plan, [&](const PlannedStorage& a, const PlannedStorage& b) {
    CHECK(run.env.known(lie_apart(a, b)) == Truth::yes);
  });
  CHECK(error_kind_of([&] { run.costs.plan(24); }) == "invalid_argument");
}

TEST_CASE("a U-Net's plan is within a tenth of its peak") {
  const Costed run(Graph::load(project_file("examples/models/unet.onnx")));
  const SymInt bytes = run.costs.plan().bytes;
  for (const std::int64_t side : {16, 256, 2048}) {
    const Assignment at{{"batch", 2}, {"height", side}, {"width", 3 * side}};
    CHECK(evaluate(bytes, at).value() * 10 <= run.peak_at(at).value() * 11);
  }
}

TEST_CASE("in the plans of random graphs, storages are aligned, inside the buffer, and apart") {
  const std::vector<std::string> sizes{"n", "m", "n * m", "n // 3", "7", "abs(n - m)", "n * n + 1"};
  for (unsigned seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random(seed);
    GraphBuilder builder;
    builder.symbol({.name = "n", .bounds = {.min = 0}, .hint = 9});
    builder.symbol({.name = "m", .bounds = {.min = 1}, .hint = 4});
    OperandList values{builder.input("x", {DType::float32, {"n", "m"}})};
    while (values.size() < 14) {
      const Operand read = values[random() % values.size()];
      const Operand size = GraphBuilder::formula(sizes[random() % sizes.size()]);
      const DType dtype = random() % 2 == 0 ? DType::uint8 : DType::float32;
      values.push_back(builder.call("aten.new_zeros", {read, {size}}, {{"dtype", dtype}}));
    }
    const Costed run(builder.finish({values.back()}));
    const std::int64_t alignment = seed % 2 == 0 ? 1 : 16;
    const MemoryPlan plan = run.costs.plan(alignment);
    std::vector<SymBool> claims{plan.bytes >= run.costs.total().peak_bytes.value()};
    for (const PlannedStorage& one : plan.storages) {
      claims.push_back(one.offset >= 0 && one.offset + one.bytes <= plan.bytes);
      claims.push_back(one.offset % std::max<std::int64_t>(alignment, 4) == 0);
    }
    for_each_meeting(run.costs, plan, [&](const PlannedStorage& a, const PlannedStorage& b) {
      claims.push_back(lie_apart(a, b));
    });
    for (const auto& [n, m] : {std::pair(0, 1), {1, 50}, {5, 5}, {13, 2}, {700, 31}}) {
      const auto holds = [at = Assignment{{"n", n}, {"m", m}}](SymBool c) {
        return accepts(c, at);
      };
      CHECK(std::all_of(claims.begin(), claims.end(), holds));
    }
  }
}

}  // namespace
}  // namespace symshape::test
