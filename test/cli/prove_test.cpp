#include <doctest/doctest.h>

#include "support/command.hpp"

namespace symshape::test {
namespace {

TEST_CASE("prove answers a query from the command line") {
  CHECK(run_symshape({"prove", "n // 4 * 4 == n", "--assume", "n % 8 == 0"}).out == "true\n");
  CHECK(run_symshape({"prove", "n * m < n", "--min", "1"}).out == "false\n");
  CHECK(run_symshape({"prove", "n % 2 == 0", "--min", "2", "--max", "9"}).out ==
        "contingent\n  true at   n = 2\n  false at  n = 3\n");
  CHECK(run_symshape({"prove", "x * 2 < 3", "--float", "x", "--assume", "x < 1.5"}).out ==
        "true\n");
}

TEST_CASE("prove and simplify take guards as PyTorch's logs print them") {
  CHECK(run_symshape({"prove", "~(Eq(a, 7) & Eq(b, 9))", "--assume", "a == 7 and b == 9"}).out ==
        "false\n");
  CHECK(run_symshape({"prove", "s0 <= int_oo"}).out == "true\n");
  CHECK(run_symshape({"prove", "L['x'].size()[2] % 2 == 0", "--min", "2"}).out ==
        "contingent\n  true at   L['x'].size(2) = 2\n  false at  L['x'].size(2) = 3\n");
  CHECK(run_symshape({"simplify", "torch.sym_max(1, x.size(0)) > 4", "x.size()[0] != 2"}).out ==
        "x.size(0) >= 5\n");
}

TEST_CASE("prove names the assumptions that it used") {
  const CommandResult result = run_symshape({"prove", "a <= 9", "--explain", "--assume", "a <= b",
                                             "--assume", "c > 0", "--assume", "b < 10"});
  CHECK(result.out == "true\n  uses  a <= b\n  uses  b < 10\n");
}

TEST_CASE("prove says which budget ran out") {
  const CommandResult result =
      run_symshape({"prove", "a**3 + b**3 != c**3", "--min", "1", "--no-smt", "--json"});
  CHECK(contains(result.out, "\"unknown\""));
  CHECK(contains(result.out, "\"built_in\""));
}

TEST_CASE("prove writes SMT-LIB, and counts its tiers") {
  const CommandResult script = run_symshape({"prove", "n // 2 <= n", "--min", "0", "--smtlib"});
  CHECK(contains(script.out, "(declare-const n!0 Int)"));
  CHECK(script.out.ends_with("(check-sat)\n"));
  const CommandResult counted = run_symshape({"prove", "n // 2 <= n", "--min", "0", "--counters"});
  CHECK(contains(counted.out, "count   linear 1"));
  const CommandResult checked = run_symshape({"prove", "n // 2 <= n", "--min", "0", "--validate"});
  CHECK((checked.out == "true\n" || contains(checked.out + checked.err, "validation needs Z3")));
}

TEST_CASE("a syntax error in a query points at its column") {
  const CommandResult result = run_symshape({"prove", "n + * 2 > 0"});
  CHECK(result.status == 1);
  CHECK(contains(result.out + result.err, "column 5"));
}

TEST_CASE("prove answers each record, whatever became of the one before") {
  const CommandResult result = run_symshape({"prove", "-", "--json"}, R"(
{"id": "a", "symbols": {"n": {}, "m": {}}, "assume": ["n < m", "m < n"], "query": "n == 0"}
{"id": "b", "symbols": {"n": {}}, "assume": ["n >"], "query": "n == 0"}
{"id": "c", "symbols": {"n": {"min": 0}}, "query": "n < 2**64"}
{"id": "d", "symbols": {"n": {"min": 0}}, "query": "n // n == 1 and n > 0"}
)");
  CHECK(result.status == 1);
  CHECK(contains(result.out, "\"contradiction\""));
  CHECK(contains(result.out, "assume[0]"));
  CHECK(contains(result.out, "18446744073709551616"));
  CHECK(contains(result.out, "\"true\""));
}

}  // namespace
}  // namespace symshape::test
