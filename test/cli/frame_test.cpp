#include <doctest/doctest.h>

#include "support/command.hpp"

namespace symshape::test {
namespace {

const std::string kRecord = R"({"id": "a", "symbols": {"n": {}}, "guards": ["n + 1 > 3"]})";

TEST_CASE("help and version succeed, and a wrong call ends with status 2") {
  CHECK(run_symshape({"--version"}).out.starts_with("symshape 0."));
  CHECK(contains(run_symshape({"--help"}).out, "infer"));
  CHECK(contains(run_symshape({"infer", "--help"}).out, "--keep-going"));
  CHECK(run_symshape({}).status == 2);
  CHECK(run_symshape({"infer"}).status == 2);
  CHECK(run_symshape({"nonsense"}).status == 2);
}

TEST_CASE("a broken record gets an error under its id, and the others still run") {
  const CommandResult result = run_symshape({"simplify", "-", "--json"},
                                            "{\"id\": \"cut\", \"guards\": [\n" + kRecord + "\n");
  CHECK(result.status == 1);
  CHECK(result.out.starts_with(
      R"({"id": "cut", "error": {"kind": "invalid_file", "message": "line 1)"));
  CHECK(result.out.ends_with("\n{\"id\": \"a\", \"guards\": [\"n >= 3\"]}\n"));
}

TEST_CASE("without --json each answer stands beside its id") {
  const CommandResult result = run_symshape({"simplify", "-"}, "[" + kRecord + "]");
  CHECK(result.status == 0);
  CHECK(result.out == "a: n >= 3\n");
}

TEST_CASE("a file without any record is unusable, and an empty one is fine") {
  CHECK(run_symshape({"simplify", "-", "--json"}, "name,value\n1,2\n").status == 2);
  CHECK(run_symshape({"simplify", "-", "--json"}, "\n").status == 0);
}

TEST_CASE("control characters in a quoted name neither cut a message nor reach the terminal") {
  const std::string record = R"({"id": "a", "symbols": {"n\u0000\u001b[2J": {}}, "guards": []})";
  CHECK(contains(run_symshape({"simplify", "-"}, record).out, "`n??[2J` cannot name a symbol"));
}

}  // namespace
}  // namespace symshape::test
