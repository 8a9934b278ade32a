#include <doctest/doctest.h>

#include <symshape/metadata_difference.hpp>

using namespace symshape;

namespace {

struct Comparing {
  static Tensor tensor(Layout layout) { return {std::move(layout), DType::float32}; }
  std::string difference(const Tensor& left, const Tensor& right,
                         const MetadataChecks& checks = {}) {
    const auto found = first_difference(env, left, right, checks);
    return found ? found->str() : "none";
  }

  ShapeEnv env;
  Tensor plain = tensor({{2, 3}, {3, 1}});
};

}  // namespace

TEST_CASE_FIXTURE(Comparing, "the first difference in metadata is reported") {
  CHECK(difference(plain, tensor(plain.layout())) == "none");
  CHECK(difference(plain, {{{2, 4}, {4, 1}}, DType::int8}) == "dtype is float32 and int8");
  CHECK(difference(plain, tensor({{2, 4}, {4, 1}})) == "size(1) is 3 and 4");
  CHECK(difference(plain, tensor({{6}, {1}})) == "size() is [2, 3] and [6]");
  CHECK(difference(plain, tensor({{2, 3}, {1, 2}})) == "stride(0) is 3 and 1");
  CHECK(difference(plain, tensor({{2, 3}, {3, 1}, 5})) == "storage_offset() is 0 and 5");
  CHECK(difference(plain, plain.view(plain.layout())) == "_base is None and float32[2, 3]");
  CHECK(difference(plain, plain.view(plain.layout()), {.structure = false}) == "none");
}

TEST_CASE_FIXTURE(Comparing, "strides that address nothing are not compared") {
  CHECK(difference(tensor({{1, 3}, {3, 1}}), tensor({{1, 3}, {1, 1}})) == "none");
  CHECK(difference(tensor({{0, 3}, {3, 1}}), tensor({{0, 3}, {1, 7}, 2})) == "none");
}

TEST_CASE_FIXTURE(Comparing, "a difference in a part has its path") {
  const Tensor other = tensor(plain.layout());
  plain.set_grad(tensor(plain.layout()));
  other.set_grad(tensor({{2, 3}, {1, 2}}));
  CHECK(difference(plain, other) == "grad.stride(0) is 3 and 1");
}

TEST_CASE_FIXTURE(Comparing, "symbolic sizes agree by proof, or at the hints") {
  const Tensor symbolic = tensor(dense_layout({env.symbol("n", {.min = 2, .hint = 2}), 3}));
  CHECK(difference(symbolic, plain) == "size(0) is n and 2");
  CHECK(difference(symbolic, plain, {.at_hints = true}) == "none");
  CHECK(env.guards().empty());
  env.check(symbolic.size(0) < 3);
  CHECK(difference(symbolic, plain) == "none");
}
