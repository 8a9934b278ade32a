#include <doctest/doctest.h>

#include <symshape/compile.hpp>
#include <symshape/loops.hpp>
#include <symshape/stored.hpp>
#include <symshape/walk.hpp>

#include "support/random_expression.hpp"
#include "support/records.hpp"
#include "support/trace.hpp"

namespace symshape::test {
namespace {

/// The same formula for the same seed, over symbolic or concrete `leaves`, which are positive.
SymInt random_formula(std::uint64_t seed, const std::vector<SymInt>& leaves) {
  Random random(seed);
  const auto leaf = [&] { return leaves[random.next() % leaves.size()]; };
  SymInt value = leaf();
  for (int step = 0; step < 3; ++step) {
    const SymInt other = leaf();
    const std::int64_t choice = random.between(0, 5);
    if (choice == 0) value += other;
    if (choice == 1) value -= other;
    if (choice == 2) value *= other;
    if (choice == 3) value = floordiv(value, other);
    if (choice == 4) value = value % other;
    if (choice == 5) value = min(value, other);
  }
  return value;
}

TEST_CASE("formulas over long running sums keep their value, and their guards compile and load") {
  Trace trace{{.use_smt = false}};
  std::vector<SymInt> leaves{4, trace.size("width", 3)};
  std::vector<SymInt> hints{4, 3};
  RecordedCall example{{}, {3}, {}};
  SymInt total = 0;
  for (int count = 1; count <= 530; ++count) {
    total += trace.size("", 5);
    example.ints.push_back(5);
    if (count != 513 && count != 530) continue;
    leaves.push_back(total);
    hints.emplace_back(5 * count);
  }
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    const ShapeEnv::Transaction undone(trace.env);
    const SymInt value = random_formula(seed, leaves);
    const SymInt expected = random_formula(seed, hints);
    CHECK(trace.env.hint(value) == expected.concrete());
    CHECK(trace.env.hint(LoopNest(trace.env).simplify(value)) == expected.concrete());
    CHECK(trace.env.known(value == expected, Effort::built_in) != Truth::no);
    CHECK(trace.env.hint(trace.env.parse_int(value.str())) == expected.concrete());
    CHECK(walk(value).roots.size() == 1);
  }

  trace.env.guard(total % 2 == 0);
  const std::unique_ptr<ShapeEnv> loaded = from_stored(to_stored(trace.env));
  for (ShapeEnv* env : {&trace.env, loaded.get()}) {
    const GuardProgram program = compile_guards(*env, scalar_signature(*env));
    RecordedCall odd = example;
    ++odd.ints[7];
    CHECK(program.accepts(example));
    CHECK_FALSE(program.accepts(odd));
  }
}

}  // namespace
}  // namespace symshape::test
