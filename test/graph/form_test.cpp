#include <doctest/doctest.h>

#include <symshape/recorder.hpp>

#include "support/errors.hpp"
#include "support/inferred.hpp"
#include "support/transforms.hpp"

namespace symshape::test {
namespace {

std::string stored_text(const std::string& name) {
  return std::string(io::Input(project_file("test/data/stored/" + name + ".json")).rest());
}

/// All that an inference says, as text.
Texts answers_of(Inferred&& run) {
  Texts answers = run.guards();
  for (const auto& [name, value] : run.inference.values()) {
    answers.push_back(name + " " + value.str());
    if (value.is_tensor()) answers.push_back(str(value.as_tensor().strides()));
  }
  for (const Guard& guard : run.env.asserts()) answers.push_back(guard.text);
  for (const Guard& guard : run.inference.exporter_guards().guards) answers.push_back(guard.text);
  for (const auto& output : run.inference.outputs(Role::mutation)) answers.push_back(output.owner);
  answers.emplace_back(run.verifies() ? "verifies" : "differs");
  return answers;
}

TEST_CASE("a graph gives the same answers after its JSON form, which is then the same") {
  for (const char* name : {"branches", "derived", "loops", "modes", "mutation", "nested", "scalars",
                           "mutated_buffer", "scan_2.6", "sliced_example", "unbacked_input"}) {
    CAPTURE(name);
    const std::string form = to_json(Graph::parse(graph_text(name)));
    CHECK(answers_of(Inferred(form)) == answers_of(Inferred(graph_text(name))));
    CHECK(to_json(Graph::parse(form)) == form);
  }
}

TEST_CASE("stored graphs and recordings of version 1 open") {
  CHECK(answers_of(Inferred(stored_text("graph1"))) ==
        answers_of(Inferred(graph_text("branches"))));
  CHECK(Inferred(stored_text("recording1_gradients")).inference.outputs()[0].value.str() ==
        "float32[b, n]");
  const Inferred written(stored_text("recording1_write"));
  CHECK(written.inference.outputs()[0].value.str() == "float32[4, n]");
  CHECK(written.inference.written_inputs() == Texts{"t0"});
  CHECK(!written.inference.exporter_guards().recorded);
}

TEST_CASE("a JSON form that is newer or damaged is refused") {
  const std::string form = stored_text("graph1");
  for (const auto& [old, replacement] :
       {std::pair(R"("version": 1)", R"("version": 2)"),
        std::pair(R"("args": [{"ref": 0})", R"("args": [{"ref": 99})"),
        std::pair(R"("result": {"ref": )", R"("result": {"fer": )")}) {
    const std::string damaged = edited(form, old, replacement);
    CHECK(error_kind_of([&] { Graph::parse(damaged); }) == "invalid_file");
  }
}

TEST_CASE_FIXTURE(Calls, "a recording is a graph that runs again, with sizes from data too") {
  const Function function = [](Context& c, const Values& in) {
    const SymInt found = aten(c, "nonzero", in).size(0);
    return Values{aten(c, "ones", {list({found + 1, in[0].as_tensor().size(0)})})};
  };
  env.unbacked("");
  const Recording recording = record(context, function, {tensor({symbol("n", 3)})});
  CHECK(recording.outputs[0].str() == "float32[u1 + 1, n]");
  CHECK(Inferred(to_json(recording)).inference.outputs()[0].value.str() == "float32[u0 + 1, n]");
  CHECK(evaluate(context, recording.graph, {tensor({7})})[0].str() == "float32[u2 + 1, 7]");
}

TEST_CASE_FIXTURE(Calls, "a recorded custom function is a node with two regions") {
  const Tensor weight = tensor({3});
  weight.set(TensorFlag::requires_grad);
  const Recording recording = record(context, applying(custom_scale()), {tensor({3}), weight});
  REQUIRE(recording.calls.size() == 1);
  CHECK(recording.calls[0].regions.size() == 2);
  CHECK(Inferred(to_json(recording)).inference.outputs()[0].value.str() == "float32[3]");
  CHECK(evaluate(context, Graph(recording.graph.parts()), recording.inputs)[0].str() ==
        "float32[3]");
}

}  // namespace
}  // namespace symshape::test
