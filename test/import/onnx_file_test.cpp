#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <symshape/onnx.hpp>

#include "import/onnx_run.hpp"
#include "support/archives.hpp"
#include "support/files.hpp"

namespace symshape::test {
namespace {

namespace field = onnx::field;

std::string load_error(const std::string& bytes) {
  return error_of([&] { Graph::parse(bytes); });
}

/// `model` with one more initializer, whose fields `fill` writes. Protobuf joins the two graphs.
template <class Fill>
std::string with_initializer(std::string model, const std::string& name, DType dtype,
                             std::int64_t count, Fill fill) {
  {
    protozero::pbf_writer whole(model);
    protozero::pbf_writer graph(whole, field::model::graph);
    protozero::pbf_writer tensor(graph, field::graph::initializer);
    tensor.add_int64(field::tensor::dims, count);
    tensor.add_int32(field::tensor::data_type, onnx::data_type_of(dtype));
    fill(tensor);
    tensor.add_string(field::tensor::name, name);
  }
  return model;
}

TEST_CASE("ONNX's dimensions become symbols") {
  OnnxRun run(
      "mask: int64[batch, past + seq]; ids: int64[batch, seq]; in.0: float32[batch, past, ?, my "
      "size, max, 2*k];"
      "other: float32[batch, 1, 1, 1, 1, 1]; y = Concat(in.0, in.0, axis=1); z = Identity(mask)");
  std::string symbols;
  for (const GraphSymbol& symbol : run.graph.parts().symbols) {
    symbols += symbol.name + " " + plainly_spelt(symbol.source) + " " +
               std::to_string(*symbol.bounds.min) + "; ";
  }
  // What is only joined to something may be empty, as a cache is at first.
  CHECK(symbols ==
        "batch mask.size(0) 1; seq ids.size(1) 1; past in.0.size(1) 0; max_ in.0.size(4) 0; "
        "in_0_2 in.0.size(2) 0; my_size in.0.size(3) 0; d2_k in.0.size(5) 0; ");
  CHECK(run["z"].size(1).identical(run.env.parse_int("past + seq")));
  CHECK(run.graph.resolve("in.0.size(1)", {0, 0})->symbol == "past");
}

TEST_CASE("ONNX's nodes are read in any order, and a cycle is refused") {
  CHECK(failures({{"x: float32[n]; c: bool[]; y = If(c, then_branch={ return b; }, else_branch={ "
                   "return b; });"
                   "b = Concat(a, a, axis=0); a = Relu(x)",
                   "float32[2 * n]"}}) == "");
  CHECK(onnx_error("a = Relu(b); b = Relu(a)") ==
        "invalid_file: the graph has a cycle: node `a` depends on its own output");
  CHECK(onnx_error("y = Relu(x)") ==
        "invalid_file: node `y` uses the value `x`, which no input, initializer or node defines");
  CHECK(onnx_error("x: float32[1]; y = Relu(x); y = Relu(x)") ==
        "invalid_file: the value `y` is defined twice");
  CHECK(onnx_error("x: float32[1]; y = Concat(x)")
            .starts_with("invalid_file: node y: onnx.Concat.default: `axis` is missing"));
}

TEST_CASE("what is newer than the rules is unsupported, and not guessed") {
  CHECK(onnx_error("opset 99; x: float32[1]; y = Relu(x)")
            .starts_with("unsupported: opset 99 of ai.onnx is not known"));
  CHECK(onnx_error("opset 6; x: float32[1]; y = Add(x, x)").starts_with("unsupported: opset 6"));
  CHECK(onnx_error("x: float32[1]; y = aten.relu(x)") ==
        "unsupported: no rule for the operator aten::relu");
  CHECK(onnx_error("x: float32[1]; y = Relu(x, shrink=1)")
            .ends_with("the attribute `shrink` of Relu is not modelled"));
}

TEST_CASE("an ONNX file that is cut anywhere is refused, and a gzipped one is read") {
  const std::string model = onnx_model("x: float32[n]; y = Relu(x)");
  // The last two opsets are not needed.
  for (std::size_t size = 1; size < model.find("com.microsoft") - 4; ++size) {
    CAPTURE(size);
    CHECK(load_error(model.substr(0, size)).starts_with("invalid_file"));
  }
  CHECK(load_error(model.substr(0, 20)) == "invalid_file: the ONNX file is cut short or damaged");
  CHECK(load_error("\x08\x01\x0f").find("damaged or of another format") != std::string::npos);
  CHECK(load_error("version https://git-lfs.github.com/spec/v1\n").find("Git LFS") !=
        std::string::npos);
  CHECK(Graph::parse(gzip(model)).node_count() == 1);
}

TEST_CASE("ONNX's nesting has limits") {
  const auto nested = [](int depth, const std::string& open, const std::string& close) {
    std::string text = "y = Identity(c); return y;";
    while (depth-- > 0) text.insert(0, open).append(close);
    return "c: bool[];" + text;
  };
  CHECK(onnx_error(nested(8, "y = If(c, else_branch={ return c; }, then_branch={",
                          "}); return y;")) == "no error");
  CHECK(
      onnx_error(nested(33, "y = If(c, else_branch={ return c; }, then_branch={", "}); return y;"))
          .starts_with("limit"));
  CHECK(onnx_error(nested(7, "y = Loop(2, _, body={ i: ?; go: ?; return go;", "}); return y;"))
            .starts_with("limit"));
}

TEST_CASE("weights are passed over, whatever their bytes are") {
  const std::string weights(300'000, '\r');
  const std::string model = with_initializer(
      onnx_model("x: uint8[n]; y = Concat(x, w, axis=0)"), "w", DType::uint8, 300'000,
      [&](protozero::pbf_writer& tensor) { tensor.add_bytes(field::tensor::raw_data, weights); });
  const TempFile file(model);
  CHECK(OnnxRun(Graph::load(file.path())).mismatch("y", "uint8[n + 300000]") == "");
  CHECK(OnnxRun(Graph::parse(gzip(model))).mismatch("y", "uint8[n + 300000]") == "");
  const TempFile cut(model.substr(0, 200'000));
  CHECK(error_of([&] { Graph::load(cut.path()); }) ==
        "invalid_file: the ONNX file is cut short or damaged");
}

TEST_CASE("external data is read only from the model's own folder") {
  namespace fs = std::filesystem;
  const TempFile unique;
  const fs::path root = unique.path() + ".d";
  const fs::path folder = root / "model";
  fs::create_directories(folder);
  const auto write_file = [](const fs::path& path, const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
  };
  const std::string seven("\x07\0\0\0\0\0\0\0", 8);
  write_file(folder / "inside.bin", seven);
  write_file(folder / "../outside.bin", seven);
  fs::create_symlink(folder / "../outside.bin", folder / "link.bin");
  const auto size_from = [&](const std::string& location) {
    write_file(folder / "m.onnx",
               with_initializer(onnx_model("y = ConstantOfShape(s)"), "s", DType::int64, 1,
                                [&](protozero::pbf_writer& tensor) {
                                  protozero::pbf_writer entry(tensor, field::tensor::external_data);
                                  entry.add_string(field::entry::key, "location");
                                  entry.add_string(field::entry::value, location);
                                }));
    return OnnxRun(Graph::load(folder / "m.onnx"))["y"].size(0).str();
  };
  CHECK(size_from("inside.bin") == "7");
  CHECK(size_from("missing.bin") == "u0");
  CHECK(size_from("../outside.bin") == "u0");
  CHECK(size_from("link.bin") == "u0");
  CHECK(size_from(root / "outside.bin") == "u0");
  fs::remove_all(root);
}

TEST_CASE("stored shapes are read only to verify, and to go on past an unknown operator") {
  const std::string wrong = "x: float32[n, 4]; stated y: float32[n + 1, other]; y = Relu(x)";
  OnnxRun run(wrong);
  CHECK(run["y"].str() == "float32[n, 4]");
  const Verification verification = run.inference.verify();
  REQUIRE(verification.differences.size() == 1);
  CHECK(verification.differences[0].part == "size 0");

  OnnxRun past("x: float32[n, 4]; stated z: int64[2*n, k]; z = mine.Op(x); y = Transpose(z)",
               {.keep_going = true});
  CHECK(past.mismatch("y", "int64[?, 2 * n]") == "");
  CHECK(past.inference.assumed().size() == 1);
}

TEST_CASE("annotating a model adds value_info, and changes nothing else") {
  const std::string text =
      "x: float32[my batch, 4]; c = Concat(x, x, axis=0); r = Relu(x); s = Size(x); y = "
      "NonZero(x);";
  const std::string model = onnx_model(text);
  const OnnxRun run(text);
  const std::string annotated = annotate_onnx(model, run.inference);
  const std::string stated = "stated c: float32[" + run["c"].size(0).str() +
                             ", 4]; stated r: float32[my batch, 4];"
                             "stated s: int64[]; stated y: int64[2, data_u0];";
  CHECK(annotated == onnx_model(text + stated));
  CHECK(annotate_onnx(onnx_model("stated r: float32[9];" + text), run.inference) == annotated);

  const Verification verification = OnnxRun(Graph::parse(annotated)).inference.verify();
  CHECK(verification.compared == 4);
  CHECK(verification.differences.size() + verification.undecided.size() == 0);
  const std::string returned = annotate_onnx(onnx_model(text + "return r"), run.inference);
  CHECK(onnx::decode_model(returned).graph.outputs.at(0).type.shape.value().at(1).value == 4);
  CHECK(error_kind_of([&] { annotate_onnx(onnx_model("z: float32[1]"), run.inference); }) ==
        "invalid_argument");
}

TEST_CASE("the JSON of an ONNX graph reads back") {
  const OnnxRun run(
      "x: float32[n, 4]; q: sequence int64[2]; z = Resize(x, _, [0.5, 1.0]);"
      "y = Loop(2, _, z, body={ i: ?; go: ?; v: ?; w = Concat(v, z, axis=1); return go, w; }); "
      "return y");
  OnnxRun again(Graph::parse(to_json(run.graph)));
  CHECK(is_onnx(again.graph));
  CHECK(again.mismatch("y", "float32[n // 2, 12]") == "");
  CHECK(error_kind_of([&] { OnnxRun(run.graph, {.vmap = true}); }) == "unsupported");
}

}  // namespace
}  // namespace symshape::test
