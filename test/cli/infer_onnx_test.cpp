#include <doctest/doctest.h>

#include "io/json.hpp"
#include "support/command.hpp"
#include "support/paths.hpp"

namespace symshape::test {
namespace {

CommandResult unet(std::vector<std::string> options) {
  options.insert(options.begin(), {"infer", project_file("examples/models/unet.onnx")});
  return run_symshape(options);
}

TEST_CASE("infer --json gives an ONNX model's sizes under its own names, without strides") {
  const CommandResult result =
      run_symshape({"infer", "-", "--json"}, read_file(project_file("examples/models/unet.onnx")));
  io::JsonDocument document;
  const io::Json answer = document.parse(result.out);
  CHECK(answer.at("symbols").at("height").at("source").as_string() == "image.size(2)");
  CHECK(answer.at("values").at("pool4").at("sizes").at(2).as_string() == "height // 16");
  CHECK(!answer.at("values").at("pool4").find("strides"));
  CHECK(answer.at("guards").items().size() == 2);
}

TEST_CASE("infer answers questions about an ONNX model") {
  CHECK(contains(unet({"--at", "batch=2, height=32, width=48"}).out, "float32[2, 1, 32, 48]"));
  CHECK(contains(unet({"--at", "height=32"}).out, "float32[batch, 1, 32, width]"));
  const CommandResult odd = unet({"--at", "image.size(2)=40"});
  CHECK(odd.status == 1);
  CHECK(contains(odd.out, "height % 16 == 0"));
  CHECK(unet({"--range", "batch=1..64, height=32..32, width=64..64"}).status == 0);
  CHECK(unet({"--at", "batch=0, height=16, width=16"}).status == 0);
  CHECK(unet({"--range", "height=16..64"}).status == 1);
  CHECK(contains(unet({"--why"}).out, "= onnx.Concat"));

  const TempFile saved;
  CHECK(unet({"--save", saved.path()}).status == 0);
  CHECK(contains(saved.read(), "height % 16 == 0"));
}

TEST_CASE("infer --write gives a model whose stored shapes verify") {
  const TempFile written;
  CHECK(unet({"--write", written.path()}).status == 0);
  const CommandResult again = run_symshape({"infer", written.path(), "--verify"});
  CHECK(contains(again.out, "0 differences"));
  CHECK(contains(written.read(), "height // 16"));
  CHECK(contains(run_symshape({"graph", written.path()}).out, "onnx.MaxPool"));

  const CommandResult other = run_symshape(
      {"infer", project_file("examples/models/patches.pt2"), "--write", written.path()});
  CHECK(other.status == 2);
  CHECK(contains(other.err, "--write needs an ONNX model"));
}

}  // namespace
}  // namespace symshape::test
