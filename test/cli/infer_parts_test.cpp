#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "io/json.hpp"
#include "support/command.hpp"
#include "support/graphs.hpp"

namespace symshape::test {
namespace {

/// `size = size - min(3, size // 2)` this many times over, and then a check that it is odd.
std::string repeated_step(int times) {
  std::vector<std::string> nodes;
  const auto add = [&](const std::string& target, const std::vector<std::string>& arguments) {
    const std::string name = "v" + std::to_string(nodes.size());
    const std::string result = scalar_arg(target == "_operator.eq" ? "bool" : "int", name);
    nodes.push_back(node_text(target, arguments, {result}));
    return result;
  };
  std::string size = scalar_arg("int", "size");
  for (int i = 0; i < times; ++i) {
    const std::string half = add("_operator.floordiv", {size, int_arg(2)});
    size = add("_operator.sub", {size, add("torch.sym_min", {int_arg(3), half})});
  }
  const std::string odd =
      add("_operator.eq", {add("_operator.mod", {size, int_arg(2)}), int_arg(1)});
  nodes.push_back(node_text("torch.ops.aten._assert_scalar.default",
                            {odd, R"({"as_string": "odd"})"}, {R"({"as_none": true})"}));
  return program_text(nodes);
}

TEST_CASE("infer's output grows in step with the graph") {
  for (const char* option : {"--json", "--all"}) {
    const CommandResult some = run_symshape({"infer", "-", option}, repeated_step(12));
    const CommandResult twice = run_symshape({"infer", "-", option}, repeated_step(24));
    CHECK(twice.status == 0);
    CHECK(twice.out.size() < 2 * some.out.size());
  }
}

TEST_CASE("infer names parts only where an expression is long") {
  CHECK(!contains(run_symshape({"infer", "-", "--json"}, repeated_step(3)).out, "parts"));
  CHECK(contains(run_symshape({"infer", "-"}, repeated_step(16)).out, "\nwhere\n  t"));

  io::JsonDocument document;
  const CommandResult result = run_symshape({"infer", "-", "--json"}, repeated_step(16));
  const io::Json answer = document.parse(result.out);
  std::string text;
  for (const io::Json part : answer.at("parts").members()) {
    text.append(part.key()).append(" = ").append(part.as_string()).append("; ");
  }
  text.append(answer.at("values").at("v47").at("value").as_string()).append(" == 952");
  const std::string record =
      R"({"symbols": {"n": {"min": 1000, "max": 1000}}, "query": ")" + text + "\"}";
  CHECK(contains(run_symshape({"prove", "-", "--json"}, record).out, R"("true")"));
}

}  // namespace
}  // namespace symshape::test
