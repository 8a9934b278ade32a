#include <doctest/doctest.h>
#include <symshape/graph.h>

#include <string>

#include "support/files.hpp"

namespace symshape::test {

TEST_CASE("a graph is built, stored, and walked in C's structs") {
  symshape_builder* builder = nullptr;
  REQUIRE(symshape_builder_new(nullptr, &builder) == SYMSHAPE_OK);
  const char* sizes[] = {"n", "4"};
  int32_t x = -1;
  int32_t sum = -1;
  CHECK(symshape_builder_input(builder, "x", 2, sizes, nullptr, "float32", nullptr, &x) ==
        SYMSHAPE_INVALID_ARGUMENT);
  symshape_builder_symbol(builder, "n", nullptr, nullptr, nullptr);
  symshape_builder_input(builder, "x", 2, sizes, nullptr, "float32", nullptr, &x);
  const symshape_operand dim{.kind = SYMSHAPE_OPERAND_INT, .integer = 1};
  const symshape_operand arguments[] = {
      {.kind = SYMSHAPE_OPERAND_VALUE, .integer = x},
      {.kind = SYMSHAPE_OPERAND_LIST, .items = &dim, .count = 1},
      {.kind = SYMSHAPE_OPERAND_DTYPE, .text = "float64", .name = "dtype"}};
  symshape_builder_add(builder, "sum", "aten.sum.dim_IntList", arguments, 3, nullptr, 0, &sum, 1);

  symshape_graph* built = nullptr;
  const int32_t missing = 99;
  CHECK(symshape_builder_finish(builder, &missing, 1, &built) == SYMSHAPE_INVALID_ARGUMENT);
  REQUIRE(symshape_builder_finish(builder, &sum, 1, &built) == SYMSHAPE_OK);
  symshape_builder_free(builder);
  const TempFile file;
  symshape_graph_save(built, file.path().c_str());
  symshape_graph_free(built);

  symshape_graph* graph = nullptr;
  const symshape_region* body = nullptr;
  REQUIRE(symshape_graph_load(nullptr, file.path().c_str(), &graph) == SYMSHAPE_OK);
  symshape_graph_body(graph, &body);
  REQUIRE(body->node_count == 1);
  const symshape_node& node = body->nodes[0];
  CHECK(std::string(node.name) == "sum");
  REQUIRE(node.argument_count == 4);
  CHECK(node.arguments[1].items[0].integer == 1);
  CHECK(std::string(node.arguments[2].name) == "keepdim");
  CHECK(std::string(node.arguments[3].text) == "float64");

  const symshape_node* found = nullptr;
  symshape_graph_use(graph, static_cast<int32_t>(body->inputs[0].integer), 0, &found);
  CHECK(found == &node);
  CHECK(symshape_graph_use(graph, node.results[0], 1, &found) == SYMSHAPE_INVALID_ARGUMENT);
  CHECK(symshape_graph_definition(nullptr, 0, &found) == SYMSHAPE_MISUSE);
  symshape_graph_free(graph);
}

}  // namespace symshape::test
