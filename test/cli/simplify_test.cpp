#include <doctest/doctest.h>

#include "support/command.hpp"

namespace symshape::test {
namespace {

TEST_CASE("simplify answers each record, and goes on after a bad one") {
  const CommandResult result = run_symshape({"simplify", "-", "--json"}, R"json(
{"id": "a", "symbols": {"h": {"min": 2}}, "guards": ["h +"]}
{"id": "b", "symbols": {"h": {"min": 2}}, "guards": ["1 + (h - 1) // 2 != 1", "h > 0"]}
)json");
  CHECK(result.status == 1);
  CHECK(contains(result.out, "line 2: `guards[0]`: expected a value"));
  CHECK(contains(result.out, R"(["h >= 3"])"));
}

TEST_CASE("simplify keeps a user's text where that is shorter than its own") {
  for (const std::string guard :
       {"(a + b + c)**5 != d * 1e-3", "a // b > -1 or c // d > 1 or e > 0"}) {
    CHECK(run_symshape({"simplify", guard}).out == guard + "\n");
  }
  CHECK(run_symshape({"simplify", "max(a, -1, -2) >= 3"}).out == "a >= 3\n");
}

TEST_CASE("a guard with a division that stays as it is counts as kept") {
  CHECK(contains(run_symshape({"simplify", "a // b == 2", "--explain"}).out, "is kept"));
}

TEST_CASE("simplify takes guards from the command line, and says why each went") {
  const CommandResult result =
      run_symshape({"simplify", "(h + 1) // 2 != 1", "h * w > 1", "h * w >= 6", "w <= 64",
                    "--assume", "h >= 2 and w >= 2", "--explain"});
  CHECK(result.status == 0);
  CHECK(result.out ==
        "h >= 3\n"
        "w <= 64\n"
        "why:\n"
        "  `(h + 1) // 2 != 1` became `h >= 3`\n"
        "  `h * w > 1` always holds\n"
        "  `h * w >= 6` follows from `h >= 3`\n"
        "  `w <= 64` is kept\n");
}

TEST_CASE("simplify refuses a missing file, and assumptions that cannot hold") {
  CHECK(run_symshape({"simplify", "missing.jsonl"}).status == 2);
  const CommandResult result = run_symshape({"simplify", "n > 0", "--assume", "n < 0 and n > 5"});
  CHECK(result.status == 1);
  CHECK(contains(result.out + result.err, "error[contradiction]"));
}

TEST_CASE("simplify gives an index its cheapest form and its bounds") {
  const CommandResult result = run_symshape({"simplify", "-", "--json"}, R"json(
{"id": "a", "symbols": {"i": {"min": 0}, "j": {"min": 0, "max": 7}, "n": {"min": 1}}, "loops": ["i", "j"], "assume": ["i < n"], "expr": "(8 * i + j) % 8 * n + (8 * i + j) // 8"}
{"id": "b", "symbols": {"i": {"min": 1}}, "loops": ["i"], "expr": "2 * i"}
{"id": "c", "symbols": {"i": {"min": 0, "max": 384}}, "loops": ["i"], "expr": "(2 * i + 769) % 770"}
)json");
  CHECK(result.status == 0);
  CHECK(result.out == R"({"id": "a", "expr": "n * j + i", "min": "0", "max": "8 * n - 1"}
{"id": "b", "expr": "2 * i", "min": "2", "max": null}
{"id": "c", "expr": "(2 * i + 769) % 770", "min": "1", "max": "769"}
)");
}

TEST_CASE("simplify names the fault in a record of an index") {
  const CommandResult result = run_symshape({"simplify", "-", "--json"}, R"json(
{"symbols": {"n": {}}, "loops": ["i"], "expr": "n"}
{"symbols": {"i": {}}, "loops": ["i"], "expr": "i // 0"}
{"symbols": {"i": {}}, "loops": ["i", "i"], "expr": "i"}
{"symbols": {"n": {"min": 2}}, "assume": ["n < 9", "n < 1"], "expr": "n"}
{"symbols": {"n": {}}, "guards": [], "expr": "n"}
)json");
  CHECK(result.status == 1);
  CHECK(contains(result.out, "names nothing in `symbols`"));
  CHECK(contains(result.out, "line 3: `expr`: "));
  CHECK(contains(result.out, "has a loop `i` already"));
  CHECK(contains(result.out, "line 5: `assume[1]`: it contradicts"));
  CHECK(contains(result.out, "cannot stand beside `expr`"));
}

}  // namespace
}  // namespace symshape::test
