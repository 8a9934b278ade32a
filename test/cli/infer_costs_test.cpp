#include <doctest/doctest.h>

#include "io/json.hpp"
#include "support/command.hpp"
#include "support/graphs.hpp"

namespace symshape::test {
namespace {

CommandResult ask_of(const std::string& model, std::vector<std::string> options) {
  options.insert(options.begin(), {"infer", project_file("examples/models/" + model)});
  return run_symshape(options);
}

TEST_CASE("infer --costs gives formulas, and with --at numbers of any size") {
  io::JsonDocument document;
  const CommandResult result = ask_of("unet.onnx", {"--costs", "--json", "--all", "--at",
                                                    "batch=9007199254740993,height=64,width=64"});
  const io::Json costs = document.parse(result.out).at("costs");
  CHECK(costs.at("peak_bytes").as_string() == "32 * batch * height * width");
  CHECK(costs.at("weight_bytes").as_int() == 1816);
  CHECK(costs.at("peaks").at(0).at("node").as_string() == "join0");
  CHECK(costs.at("nodes").items().size() == 22);
  CHECK(contains(result.out, "1180591620717411434496"));
}

TEST_CASE("infer --costs says where a figure is an upper bound, and counts by module") {
  CHECK(contains(ask_of("patches.pt2", {"--costs"}).out, "peak bytes    at most "));
  const std::string at = "x.size(0)=2,x.size(2)=224,x.size(3)=224";
  const std::string text = ask_of("resnet18.json.gz", {"--costs", "--all", "--at", at}).out;
  CHECK(contains(text, "flops         7256293376 (7.26 GFLOP)"));
  CHECK(contains(text, "flops 1.85 GFLOP; peak 4.82 MB; weights 594 kB"));
}

TEST_CASE("infer --fit gives the largest accepted size, or says what is in the way") {
  const auto fit = [](const std::string& memory, const std::string& at) {
    return ask_of("unet.onnx", {"--fit", memory, "--over", "image.size(2)", "--at", at});
  };
  const CommandResult found = fit("1 MB", "batch=1,width=64");
  CHECK(found.status == 0);
  CHECK(found.out.starts_with("the largest image.size(2) that fits 1 MB is 352\n"));
  CHECK(contains(found.out, "overhead is not counted"));
  CHECK(contains(fit("1MiB", "batch=1,width=64").out, " is 368\n"));

  CHECK(fit("1kB", "batch=1,width=64").status == 1);
  CHECK(contains(fit("1MB", "batch=1,width=65").out, "in the way is width % 16 == 0"));
  CHECK(contains(fit("1MB", "batch=1").err, "`width` has no traced value"));
  CHECK(fit("1MB", "batch=1").status == 2);
  for (const char* memory : {"GB", "24 GBs", "-1", "nan", "1mg", "1e30"})
    CHECK(contains(fit(memory, "batch=1,width=64").err, "as an amount of memory"));
  CHECK(ask_of("unet.onnx", {"--fit", "1GB"}).status == 2);
}

TEST_CASE("infer --fit heeds the exporter's guards unless told not to") {
  std::vector<std::string> options{"--fit", "1GB", "--over", "x.size(2)", "--at", "x.size(0)=1"};
  CHECK(contains(ask_of("resnet18.json.gz", options).out, "--no-exporter-guards asks"));
  options.emplace_back("--no-exporter-guards");
  CHECK(ask_of("resnet18.json.gz", options).out.starts_with("the largest x.size(2)"));
}

TEST_CASE("infer --html writes one file, in which no name can end the data") {
  const TempFile page;
  const std::string text = edited(graph_text("named_dim"), R"("x")", R"("</script>")");
  CHECK(run_symshape({"infer", "-", "--html", page.path()}, text).status == 0);
  const std::string html = page.read();
  CHECK(html.starts_with("<!doctype html>"));
  CHECK(contains(html, R"("name": "\u003c/script>")"));
  CHECK(!contains(html, "{{data}}"));
  CHECK(ask_of("unet.onnx", {"--html", page.path() + "/in/no/folder.html"}).status == 2);
}

TEST_CASE("infer does not write a page or guards over the model") {
  const std::string text = graph_text("named_dim");
  const TempFile model(text);
  for (const char* option : {"--html", "--save"}) {
    CHECK(contains(run_symshape({"infer", model.path(), option, model.path()}).err,
                   "would write over the input"));
  }
  CHECK(model.read() == text);
}

}  // namespace
}  // namespace symshape::test
