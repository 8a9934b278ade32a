#include <atomic>
#include <symshape/compile.hpp>
#include <symshape/variant_cache.hpp>
#include <thread>

#include "support/random_expression.hpp"
#include "support/records.hpp"
#include "support/trace.hpp"

using namespace symshape;
using namespace symshape::test;

namespace {

/// A program over the integers `a` and `b`.
GuardProgram program(const std::string& guard,
                     std::vector<std::shared_ptr<const Predicate>> predicates = {}) {
  Trace trace;
  for (const char* name : {"a", "b"}) trace.env.symbol(name, {.hint = 0});
  return compile_guards(trace.env, scalar_signature(trace.env),
                        {{{trace(guard)}}, {}, std::move(predicates)});
}

int found(const VariantCache& cache, const RecordedCall& call) {
  const Variant* variant = cache.find(call);
  return variant != nullptr ? static_cast<int>(variant->index) : -1;
}

}  // namespace

TEST_CASE("a cache finds the oldest variant that accepts, counts, and explains a miss") {
  VariantCache cache(2);
  CHECK(found(cache, ints({0, 0})) == -1);
  cache.add(program("a == 4"), std::make_shared<int>(41));
  cache.add(program("a % 2 == 0"));
  CHECK(cache.add(program("True")) == nullptr);
  CHECK(*static_cast<int*>(cache.find(ints({4, 0}))->payload.get()) == 41);
  CHECK(found(cache, ints({6, 0})) == 1);
  CHECK(found(cache, ints({7, 0})) == -1);

  const CacheCounts counts = cache.counts();
  CHECK(counts.hits == std::vector<std::uint64_t>{1, 1});
  CHECK(counts.misses == 2);
  CHECK(counts.refused == 1);
  const std::vector<GuardFailure> reasons = cache.explain_miss(ints({7, 0}));
  REQUIRE(reasons.size() == 2);
  CHECK(reasons[1].str() == "a % 2 == 0 fails at a = 7");
  CHECK(cache.explain_miss(ints({6, 0})).empty());
}

TEST_CASE("a predicate that variants share is asked once") {
  int asked = 0;
  const auto shared =
      std::make_shared<Predicate>(Predicate{"never", "", [&](const Call&) { return ++asked < 0; }});
  VariantCache cache;
  for (int i = 0; i < 3; ++i) cache.add(program("True", {shared}));
  CHECK(found(cache, ints({0, 0})) == -1);
  CHECK(asked == 1);
}

TEST_CASE("variants of static tensors are told apart by rank, tag and sizes") {
  const Source x = Source::named("x");
  VariantCache cache;
  std::vector<RecordedCall> calls;
  for (std::int64_t i = 0; i < 24; ++i) {
    const RecordedTensor tensor{
        std::vector<std::int64_t>(i % 3 + 1, i / 6), {1, 1, 1}, 0, i % 6 < 3 ? 1U : 2U};
    ShapeEnv env;
    for (std::int64_t dim = 0; dim <= i % 3; ++dim) env.bind(x.size(dim), i / 6);
    cache.add(
        compile_guards(env, {.tensors = {{x, static_cast<std::int32_t>(i % 3 + 1), tensor.tag}}}));
    calls.push_back({{tensor}});
  }
  for (int i = 0; i < 24; ++i) CHECK(found(cache, calls[i]) == i);
  CHECK(found(cache, {{RecordedTensor()}}) == -1);
  CHECK(found(cache, {}) == -1);
}

TEST_CASE("a look-up agrees with trying each variant in turn") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const auto bound = [&] {
      return std::string(
                 random.pick({"a", "b", "a % 5", "(b + 3) % 8", "a * b", "a // b", "a - b"})) +
             random.pick({" == ", " == ", " >= ", " <= "}) + std::to_string(random.between(-3, 7));
    };
    VariantCache cache(1000);
    std::vector<GuardProgram> programs;
    for (std::uint64_t i = 0; i < (seed == 0 ? 150 : 3 * seed); ++i) {
      programs.push_back(
          program(bound() + " and " + bound() + (seed % 2 == 0 ? " and " + bound() : "")));
      cache.add(programs.back());
    }
    for (int sample = 0; sample < 300; ++sample) {
      const RecordedCall call = ints({random.value().small(), random.value().small()});
      const auto first = std::find_if(programs.begin(), programs.end(),
                                      [&](const GuardProgram& p) { return p.accepts(call); });
      REQUIRE(found(cache, call) == (first == programs.end() ? -1 : first - programs.begin()));
    }
  }
}

TEST_CASE("threads look variants up while others add them") {
  constexpr int kVariants = 140;
  std::vector<GuardProgram> programs;
  programs.reserve(kVariants);
  for (int i = 0; i < kVariants; ++i) programs.push_back(program("a == " + std::to_string(i)));
  VariantCache cache(kVariants);
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int first = 0; first < 4; ++first) {
    threads.emplace_back([&, first] {
      for (int i = first; i < kVariants; i += 4) {
        const Variant* added = cache.add(programs[i], std::make_shared<int>(i));
        wrong += cache.find(ints({i, 0})) != added ? 1 : 0;
        for (int other = 0; other < kVariants; other += 7) {
          const Variant* variant = cache.find(ints({other, 0}));
          wrong +=
              variant != nullptr && *static_cast<int*>(variant->payload.get()) != other ? 1 : 0;
          wrong += programs[other].accepts(ints({other, 0})) ? 0 : 1;
        }
        const std::size_t reasons = cache.explain_miss(ints({-1, 0})).size();
        wrong += reasons > cache.counts().hits.size() ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(wrong == 0);
  CHECK(cache.size() == kVariants);
}
