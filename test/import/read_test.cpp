#include <doctest/doctest.h>

#include <symshape/graph.hpp>

#include "support/archives.hpp"
#include "support/command.hpp"
#include "support/encodings.hpp"
#include "support/errors.hpp"
#include "support/graphs.hpp"

namespace symshape::test {
namespace {

std::string complaint(const std::string& bytes) {
  return error_of([&] { Graph::parse(bytes); });
}

TEST_CASE("a program reads the same from an archive, from JSON, and as people save those") {
  const std::string text = graph_text("mutation");
  for (const std::string& bytes :
       {text, "\xEF\xBB\xBF\r\n" + edited(text, "\"arg\": ", "\"arg\":\r\n"), gzip(text),
        zip({{"m/data/weights/w", "x"},
             {"m/models/other.json", "{}"},
             {"m/models/model.json", text}}),
        zip({{"m\\models\\decoder.json", text}}), gzip(zip({{"models/model.json", text}})),
        utf16(with_line_breaks(edited(text, "\"arg\": ", "\"arg\":\n"), "\r")),
        zip({{"__MACOSX/top/m/models/._a.json", "x"},
             {"top/m/models/._a.json", "x"},
             {"top/m/models/a.json", text}}),
        zip({{"m.pt2", zip({{"m/data/weights/w", "\r\n"}, {"m/models/model.json", text}})}})}) {
    CHECK(Graph::parse(bytes).node_count() == 5);
    CHECK(Graph::load(TempFile(bytes).path()).node_count() == 5);
  }
  CHECK(Graph::load(project_file("examples/models/patches.pt2")).symbols().size() == 3);
}

TEST_CASE("a foreign file is refused with the reason") {
  CHECK(complaint("") == "invalid_file: the file is empty");
  CHECK(contains(complaint("\x80\x02pickle"), "neither a .pt2 archive nor"));
  CHECK(contains(complaint(R"({"id": 1})"), "no program of torch.export"));
  CHECK(contains(complaint(zip({{"m/data.pkl", "x"}})), "has no models/model.json"));
}

TEST_CASE("an archive with two programs is refused, whatever their order") {
  const std::string text = graph_text("mutation");
  CHECK(complaint(zip({{"a/models/model.json", text}, {"b/models/model.json", text}})) ==
        "invalid_file: the zip archive holds both a/models/model.json and b/models/model.json; "
        "unpack it, and name the one to read");
}

TEST_CASE("an unknown schema version is refused, and a newer minor one is read") {
  const std::string text = graph_text("mutation");
  CHECK(contains(complaint(edited(text, R"("major": 8)", R"("major": 9)")),
                 "invalid_file: the schema version is 9"));
  CHECK(complaint(edited(text, R"("minor": 20)", R"("minor": 99)")) == "no error");
}

TEST_CASE("a file that is cut anywhere is refused") {
  for (const std::string& bytes :
       {graph_text("mutation"), read_file(project_file("examples/models/patches.pt2"))}) {
    for (std::size_t size = 1; size + 30 < bytes.size(); size += 97) {
      CAPTURE(size);
      CHECK(complaint(bytes.substr(0, size)).starts_with("invalid_file"));
    }
  }
}

TEST_CASE("a missing value is named, with its place") {
  const std::string relu = node_text("torch.ops.aten.relu.default", {tensor_arg("y")}, {});
  const std::string message = complaint(program_text({relu}));
  CHECK(message.starts_with("invalid_file: line 8: `graph_module.graph.nodes[1].inputs[0]"));
  CHECK(contains(message, "the value `y`, which is missing"));
  CHECK(contains(complaint(edited(program_text({}), R"({"x": {)", R"({"y": {)")),
                 "is missing the metadata of its input `x`"));
}

TEST_CASE("all missing operators are listed at once") {
  CHECK(Graph::parse(graph_text("custom")).missing_operators() ==
        std::vector<std::string>{"demo.halve.default", "demo.pick.default"});
}

TEST_CASE("a derived size resolves to bounds on its root") {
  const Graph graph = Graph::parse(graph_text("derived"));  // x has 2*half + 1, and y 3*half.
  const Bounds root = graph.resolve("x.size(0)", {6, 20})->bounds;
  CHECK(root.min == 3);
  CHECK(root.max == 9);
  CHECK(graph.resolve("y.size(0)", {12, 12})->bounds.max == 4);
  CHECK(!graph.resolve("x.stride(0)", {1, 1}));
  CHECK(error_kind_of([&] { graph.resolve("x.size(0)", {8, 8}); }) == "constraint_violation");
  CHECK(error_kind_of([&] { graph.resolve("x.size(1)", {}); }) == "invalid_argument");
}

TEST_CASE("a hint that cannot be read spoils no other mention of its expression") {
  const std::string spoilt =
      R"json("tensor_values": {"y": {"layout": 7, "strides": [{"as_int": 1}], "sizes": [
        {"as_expr": {"expr_str": "Symbol('n', integer=True)", "hint": {"as_int": "ten"}}}]},)json";
  const std::string relu =
      node_text("torch.ops.aten.relu.default", {tensor_arg("x")}, {tensor_arg("y")});
  const Graph graph = Graph::parse(edited(program_text({relu}), R"("tensor_values": {)", spoilt));
  REQUIRE(graph.symbols().size() == 1);
  CHECK(graph.symbols()[0].symbol == "n");
}

}  // namespace
}  // namespace symshape::test
