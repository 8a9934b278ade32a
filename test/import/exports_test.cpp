#include <doctest/doctest.h>

#include "support/archives.hpp"
#include "support/errors.hpp"
#include "support/inferred.hpp"

namespace symshape::test {
namespace {

TEST_CASE("mutated buffers are listed apart from the user's outputs") {
  const Inferred run(graph_text("mutated_buffer"));
  REQUIRE(run.inference.outputs().size() == 1);
  CHECK(run.inference.outputs()[0].name == "getitem");
  REQUIRE(run.inference.outputs(Role::mutation).size() == 3);
  CHECK(run.inference.outputs(Role::mutation)[0].owner == "bn.running_mean");

  const Inferred joint(
      edited(edited(graph_text("mutated_buffer"), "buffer_mutation", "gradient_to_parameter"),
             "buffer_name", "parameter_name"));
  CHECK(joint.inference.outputs(Role::gradient).size() == 3);
}

TEST_CASE("an old file's guards are not recorded, and its offsets are not compared") {
  const Inferred run(graph_text("encoder_2.8"));
  CHECK(!run.inference.exporter_guards().recorded);
  CHECK(run.inference.verify().differences.empty());
  CHECK(Inferred(graph_text("named_dim")).inference.exporter_guards().recorded);
}

TEST_CASE("the exporter traces a named size as at least 2") {
  Inferred run(graph_text("named_dim"));
  CHECK(run.by_source(run.inference.exporter_guards().guards) == Texts{"x.size(0) >= 2"});
}

TEST_CASE("a sliding cache, and a view by a quotient, have short sizes") {
  const auto last_size = [](const char* name) {
    const Inferred run(graph_text(name));
    return run.inference.outputs()[0].value.as_tensor().sizes().back().str();
  };
  CHECK(last_size("sliding_window") == "min(20 * s77 + s17, 512)");
  CHECK(last_size("view_groups") == "1");
}

TEST_CASE("a bound that is written as a float counts") {
  const std::string text = program_text({});
  CHECK(
      Graph::parse(edited(text, R"("min_val": 2)", R"("min_val": 3.0)")).symbols()[0].bounds.min ==
      3);
  CHECK(Graph::parse(edited(text, R"("max_val": null)", R"("max_val": 20.5)"))
            .symbols()[0]
            .bounds.max == 20);
}

TEST_CASE("an AOTInductor package is named as one") {
  const std::string package = zip({{"model/data/aotinductor/model/code.so", "\177ELF"}});
  CHECK_THROWS_WITH(Graph::parse(package), doctest::Contains("AOTInductor package"));
}

TEST_CASE("a constant size does not range") {
  const Graph graph = Graph::parse(graph_text("specialised"));
  CHECK(!graph.resolve("x.size(1)", {16, 16}));
  CHECK(error_kind_of([&] { graph.resolve("x.size(1)", {1, 512}); }) == "constraint_violation");
}

TEST_CASE("scan is read in its old form, and may change the strides that it carries") {
  for (const char* name : {"scan_2.6", "scan_transposed_carry"}) {
    CAPTURE(name);
    Inferred run(graph_text(name));
    CHECK(run.inference.outputs().size() == 2);
    CHECK(
        run.inference.outputs()[1].value.as_tensor().size(0).identical(run.env.symbols()[0].value));
    CHECK(run.guards().empty());
  }
}

TEST_CASE("a guard on the tensor that an input views is over a further symbol") {
  Inferred run(graph_text("sliced_example"));
  const ExporterGuards exporter = run.inference.exporter_guards();
  CHECK(exporter.unread.empty());
  REQUIRE(exporter.guards.size() == 1);
  CHECK(run.by_source(exporter.guards)[0].find("x._base.size(1)") != std::string::npos);
}

}  // namespace
}  // namespace symshape::test
