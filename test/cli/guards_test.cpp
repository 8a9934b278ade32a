#include <doctest/doctest.h>

#include "support/command.hpp"
#include "support/paths.hpp"

using namespace symshape::test;

namespace {

std::string stored() { return project_file("test/data/stored/version1.json"); }

}  // namespace

TEST_CASE("replay answers each event and gives the final lists") {
  const CommandResult result =
      run_symshape({"replay", project_file("examples/trace.jsonl"), "--json"});
  CHECK(result.status == 0);
  CHECK(result.out ==
        R"({"id": "pack", "answers": [null, true, true, true, null, null, false, 24], )"
        R"("guards": ["rows % 8 == 0"], "asserts": ["rows >= kept"]})"
        "\n");
}

TEST_CASE("replay names the event that fails, and goes on with the next trace") {
  const CommandResult result = run_symshape(
      {"replay", "-", "--json"},
      R"({"id": 1, "events": [{"op": "symbol", "name": "n"}, {"op": "known", "expr": "n +"}]})"
      "\n"
      R"({"id": 2, "events": [{"op": "guess", "expr": "True"}]})"
      "\n"
      R"({"id": 3, "events": []})");
  CHECK(result.status == 1);
  CHECK(contains(result.out, "event 1: "));
  CHECK(contains(result.out, "one of symbol, guard"));
  CHECK(contains(result.out, R"("answers": [], "guards": [])"));
}

TEST_CASE("replay's guard_or adds no guard where an unbacked symbol is written") {
  const CommandResult result = run_symshape({"replay", "-", "--json"}, R"({"events": [
      {"op": "symbol", "name": "n", "hint": 4}, {"op": "symbol", "name": "u"},
      {"op": "guard_or", "expr": "n + u - u == 4", "default": false}]})");
  CHECK(contains(result.out, R"("answers": [null, null, false], "guards": [])"));
}

TEST_CASE("check is exact past 64 bits") {
  const CommandResult result = run_symshape({"check", "-", "--json"}, R"({"id": "a",
      "symbols": {"n": {"min": 2}}, "guards": ["n % 8 == 0", "n * n < 1000"],
      "at": [{"n": 16}, {"n": 12}, {"n": 0}, {"n": 4611686018427387904}]})");
  CHECK(contains(result.out, R"("accepts": [true, false, false, false])"));
}

TEST_CASE("check runs a stored environment at given inputs") {
  CHECK(contains(run_symshape({"check", stored()}).out, "accepted"));
  CHECK(run_symshape({"check", stored(), "--at", "rows=16, scale=1", "--at", "L['x'].size(0)=12",
                      "--at", "L['x'].stride(0)=7"})
            .out ==
        "accepted\n"
        "rejected: L['x'].size(0) % 8 == 0 (from view) fails at L['x'].size(0) = 12\n"
        "rejected: L['x'].stride(0) == 2 * L['x'].size(0) fails at L['x'].stride(0) = 7, "
        "L['x'].size(0) = 24\n");
  CHECK(run_symshape({"check", stored(), "--at", "columns=3"}).status == 1);
  CHECK(contains(run_symshape({"check", stored(), "--emit", "c"}).out, "int check_guards("));
  CHECK(run_symshape({"check", stored(), "--emit", "rust"}).status == 2);
}

TEST_CASE("compare reads stored environments") {
  const CommandResult result = run_symshape({"compare", stored(), stored(), "--json"});
  CHECK(contains(result.out, R"("first_implies_second": {"holds": true})"));
  CHECK(contains(result.out, R"("covered": {"holds": false, "witness": {)"));
  const TempFile foreign("{}");
  const CommandResult refused = run_symshape({"compare", stored(), foreign.path()});
  CHECK(refused.status == 2);
  CHECK(contains(refused.err, foreign.path() + ": this is no stored environment"));
}
