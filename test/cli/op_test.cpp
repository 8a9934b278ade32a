#include <doctest/doctest.h>

#include "support/command.hpp"
#include "support/paths.hpp"

using namespace symshape::test;

TEST_CASE("op gives outputs, aliasing, guards and unbacked symbols") {
  const CommandResult result = run_symshape({"op", project_file("examples/calls.jsonl"), "--json"});
  CHECK(result.status == 0);
  CHECK(contains(result.out, "n % 2 == 0"));
  CHECK(contains(result.out, "\"aliases\""));
  CHECK(contains(result.out, "6 * n"));
}

TEST_CASE("op names a bad argument and still answers the other records") {
  const CommandResult result =
      run_symshape({"op", "-"},
                   R"({"id": "a", "op": "aten.t", "args": [{"tensor": {"sizes": [-2]}}]}
                      {"id": "b", "op": "aten.t", "args": [{"tensor": {"sizes": [2, 3]}}]})");
  CHECK(result.status == 1);
  CHECK(contains(result.out, "sizes[0]` is negative"));
  CHECK(contains(result.out, "float32[3, 2], strides [1, 3], aliases input 0"));
}

TEST_CASE("op reads a float that JSON lacks in either spelling") {
  const auto status_with = [](const std::string& word) {
    const std::string start = R"({"op": "aten.mul.Scalar", "args": [{"tensor": {"sizes": [2]}}, )";
    return run_symshape({"op", "-"}, start + R"({"float": ")" + word + R"("}]})").status;
  };
  for (const char* word : {"inf", "-inf", "nan", "Infinity", "-Infinity", "NaN"}) {
    CHECK(status_with(word) == 0);
  }
  CHECK(status_with("many") == 1);
}

TEST_CASE("ops lists the overloads that match") {
  CHECK(run_symshape({"ops", "aten.t.*"}).out == "aten.t.default\n");
  CHECK(run_symshape({"ops", "no_such"}).status == 1);
}
