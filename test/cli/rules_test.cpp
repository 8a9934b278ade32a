#include <doctest/doctest.h>

#include "support/command.hpp"
#include "support/graphs.hpp"

using namespace symshape::test;

TEST_CASE("infer, graph and op take the rules of a user's operators") {
  const std::string rules = project_file("examples/demo.rules");
  const CommandResult inferred =
      run_symshape({"infer", graph_file("custom"), "--rules", rules, "--verify"});
  CHECK(inferred.status == 0);
  CHECK(contains(inferred.out, "relu  float32[u0, x.size(0) // 2]"));

  const CommandResult stored =
      run_symshape({"graph", graph_file("custom"), "--rules", rules, "--json"});
  CHECK(run_symshape({"infer", "-", "--rules", rules, "--verify"}, stored.out).out == inferred.out);

  const CommandResult called =
      run_symshape({"op", "-", "--rules", rules},
                   R"({"id": "a", "op": "demo.halve", "args": [{"tensor": {"sizes": [5, 3]}}]})");
  CHECK(called.out == "a: output  float32[2, 3], strides [3, 1]\n");
}

TEST_CASE("a missing rule shows how to write one, and a bad rule file is unusable") {
  CHECK(contains(run_symshape({"infer", graph_file("custom")}).err, "demo::halve(Tensor x"));
  const TempFile bad("version 1\nreturn 1");
  const CommandResult result = run_symshape({"infer", graph_file("custom"), "--rules", bad.path()});
  CHECK(result.status == 2);
  CHECK(contains(result.err, bad.path() + ":2:1: expected a schema"));
}
