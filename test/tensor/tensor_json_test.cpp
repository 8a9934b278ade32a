#include "tensor/tensor_json.hpp"

#include <doctest/doctest.h>

#include "support/errors.hpp"

namespace symshape::test {
namespace {

std::string read_and_written(const std::string& text) {
  ShapeEnv env;
  env.symbol("n", {.min = 2, .hint = 4});
  io::JsonDocument parser;
  std::string written;
  io::JsonWriter out(written);
  out.begin_object();
  detail::TensorWriter(out).members(detail::read_tensor(env, parser.parse(text)));
  out.end_object();
  return written;
}

TEST_CASE("a tensor reads back from its JSON, device and all") {
  for (const std::string text :
       {R"({"sizes": ["n", 3], "strides": [1, "n"], "storage_offset": 2, "dtype": "float16", )"
        R"("device": "cuda:1", "requires_grad": true})",
        R"({"sizes": [2], "dtype": "int64", "device": "cpu", "layout": "sparse_coo"})"}) {
    CHECK(read_and_written(text) == text);
  }
}

TEST_CASE("a tensor's JSON needs only its sizes") {
  CHECK(read_and_written(R"({"sizes": [2, "n"]})") ==
        R"({"sizes": [2, "n"], "strides": ["n", 1], "storage_offset": 0, "dtype": "float32", )"
        R"("device": "cpu"})");
  CHECK(error_of([] {
          read_and_written(R"({"sizes": [], "device": "abacus"})");
        }).ends_with("is no device: abacus"));
}

}  // namespace
}  // namespace symshape::test
