#include <doctest/doctest.h>

#include "io/json.hpp"
#include "support/command.hpp"
#include "support/graphs.hpp"

namespace symshape::test {
namespace {

/// Cuts an image into patches of 8 by 8, and keeps some by their data.
CommandResult patches(std::vector<std::string> options) {
  options.insert(options.begin(), {"infer", project_file("examples/models/patches.pt2")});
  return run_symshape(options);
}

TEST_CASE("infer names symbols after their sources, and each guard's node") {
  const CommandResult result = patches({});
  CHECK(result.status == 0);
  CHECK(contains(result.out, "image  float32[image.size(0), 1, image.size(2), image.size(3)]"));
  CHECK(contains(result.out, "image.size(2) % 8 == 0"));
  CHECK(contains(result.out, "at node view"));
  CHECK(!contains(result.out, "permute "));
  CHECK(contains(patches({"--all"}).out, "permute "));
  CHECK(contains(patches({"--why"}).out, "added by  view = aten.view.default(self=float32["));
}

TEST_CASE("infer --json gives every value, and reads an archive from standard input") {
  const CommandResult result = run_symshape({"infer", "-", "--json", "--verify"},
                                            read_file(project_file("examples/models/patches.pt2")));
  io::JsonDocument document;
  const io::Json answer = document.parse(result.out);
  CHECK(answer.at("values").at("view").at("sizes").at(3).as_int() == 8);
  CHECK(answer.at("guards").items().size() >= 2);
  CHECK(answer.at("verify").at("differences").items().size() == 0);
  CHECK(answer.at("seconds").at("infer").as_double() > 0);
}

TEST_CASE("infer --at gives shapes, or the guard and node that reject the sizes") {
  const CommandResult fine = patches({"--all", "--at", "image.size(2)=32, image.size(3)=40"});
  CHECK(fine.status == 0);
  CHECK(contains(fine.out, "float32[2, 20, 64]"));

  const CommandResult odd = patches({"--at", "image.size(2)=33"});
  CHECK(odd.status == 1);
  CHECK(contains(odd.out, "rejected at image.size(0) = 2, image.size(2) = 33"));
  CHECK(patches({"--at", "image.size(1)=3"}).status == 1);
  CHECK(patches({"--at", "image.size(2)=x"}).status == 2);
  CHECK(contains(patches({"--at", "y=1"}).err, "these vary: image.size(0)"));
}

TEST_CASE("infer --at and --range fail where only the exporter's guards reject") {
  const std::string resnet = project_file("examples/models/resnet18.json.gz");
  const CommandResult result = run_symshape({"infer", resnet, "--at", "x.size(0)=1,x.size(2)=8"});
  CHECK(result.status == 1);
  CHECK(contains(result.out, "float32[1, 1000]"));
  CHECK(contains(result.out, "the graph runs here, but may not be the model"));

  for (const auto& [option, sizes] :
       {std::pair("--at", "x.size(0)=1"), std::pair("--range", "x.size(0)=1..9")}) {
    std::vector<std::string> call = {"infer", graph_file("named_dim"), option, sizes};
    CHECK(run_symshape(call).status == 1);
    call.emplace_back("--no-exporter-guards");
    CHECK(run_symshape(call).status == 0);
  }
}

TEST_CASE("infer says when the exporter's guards are not recorded") {
  const std::string file = graph_file("branch_2.8");
  CHECK(contains(run_symshape({"infer", file}).out, "not recorded in this file"));
  CHECK(contains(run_symshape({"infer", file, "--json"}).out, R"("exporter_guards": null)"));
  CHECK(contains(run_symshape({"infer", file, "--range", "x.size(0)=2..9"}).out,
                 "holds on the whole range (the exporter's guards are not recorded"));
}

TEST_CASE("infer --at gives the shapes at sizes that run in another way than the traced ones") {
  const std::string sum = R"({"version": 1, "guards_recorded": true,
    "symbols": {"a": {"min": 1, "hint": 4}, "b": {"min": 1, "hint": 4}},
    "tensors": [{"name": "x", "sizes": ["a"], "dtype": "float32"},
                {"name": "y", "sizes": ["b"], "dtype": "float32"}, {"name": "sum"}],
    "inputs": [{"ref": 0}, {"ref": 1}], "outputs": [{"ref": 2}],
    "calls": [{"op": "aten.add.Tensor", "args": [{"ref": 0}, {"ref": 1}], "result": {"ref": 2}}]})";
  const CommandResult runs = run_symshape({"infer", "-", "--at", "a=1,b=7"}, sum);
  CHECK(runs.status == 0);
  CHECK(contains(runs.out, "sum  float32[7]"));
  CHECK(run_symshape({"infer", "-", "--at", "a=2,b=7"}, sum).status == 1);
}

TEST_CASE("infer takes ranges on an input without a hint, and saves a guard on a base") {
  CHECK(run_symshape({"infer", graph_file("unbacked_input"), "--range", "x.size(0)=0..9"}).status ==
        0);
  CHECK(run_symshape({"infer", graph_file("specialised"), "--range", "x.size(1)=1..512"}).status ==
        1);
  const TempFile saved;
  CHECK(run_symshape({"infer", graph_file("sliced_example"), "--save", saved.path()}).status == 0);
  CHECK(contains(saved.read(), "x._base.size(1)"));
}

TEST_CASE("infer suggests --keep-going for a missing operator") {
  CHECK(contains(run_symshape({"infer", graph_file("custom")}).err, "--keep-going"));
}

TEST_CASE("graph prints a program, and with --json writes what infer reads") {
  const std::string file = graph_file("mutated_buffer");
  CHECK(contains(run_symshape({"graph", file}).out, "mutation bn.running_mean = getitem_3\n"));
  const CommandResult again =
      run_symshape({"infer", "-", "--all"}, run_symshape({"graph", file, "--json"}).out);
  CHECK(again.out == run_symshape({"infer", file, "--all"}).out);
  CHECK(contains(again.out, "mutations\n  bn.running_mean"));
}

TEST_CASE("infer --range says whether the graph holds, and else the fix") {
  const auto range = [](const std::string& name, const std::string& sizes) {
    return run_symshape({"infer", graph_file(name), "--range", sizes});
  };
  CHECK(range("mutation", "x.size(0)=2..64").status == 0);
  CHECK(range("derived", "x.size(0)=5..101").status == 0);
  CHECK(range("derived", "x.size(0)=5..103").status == 1);

  const CommandResult result = patches({"--range", "image.size(2)=16..64", "--json"});
  CHECK(result.status == 1);
  io::JsonDocument document;
  CHECK(contains(document.parse(result.out).at("range").at("fix").raw(), "% 8 == 0"));
}

TEST_CASE("infer lists all missing operators, or goes on past them and says so") {
  const CommandResult stopped = run_symshape({"infer", graph_file("custom"), "--json"});
  CHECK(stopped.status == 1);
  CHECK(stopped.out.starts_with(R"({"error": {"kind": "unsupported")"));
  CHECK(contains(stopped.out, "demo.halve.default, demo.pick.default"));

  const CommandResult kept = run_symshape({"infer", graph_file("custom"), "--keep-going"});
  CHECK(kept.status == 0);
  CHECK(contains(kept.out, "took their results from the file's metadata"));
}

TEST_CASE("infer --save stores the exporter's guards unless told otherwise") {
  const TempFile file;
  CHECK(run_symshape({"infer", graph_file("nested"), "--save", file.path()}).status == 0);
  CHECK(contains(file.read(), "% 5"));
  run_symshape({"infer", graph_file("nested"), "--save", file.path(), "--no-exporter-guards"});
  CHECK(!contains(file.read(), "% 5"));
}

TEST_CASE("infer ends with status 2 on a file that it cannot use") {
  const CommandResult result = run_symshape({"infer", "-"}, graph_text("modes").substr(0, 500));
  CHECK(result.status == 2);
  CHECK(contains(result.err, "cut short"));
}

}  // namespace
}  // namespace symshape::test
