#include <doctest/doctest.h>

#include <symshape/context.hpp>
#include <symshape/inspect.hpp>

#include "convert/host.hpp"
#include "support/errors.hpp"

using namespace symshape;
using namespace symshape::test;

TEST_CASE_FIXTURE(Converting, "strides are products of sizes, and guards speak of sources") {
  const Tensor x = convert(strided({2, 3, 4}, {12, 1, 3}), "x", kDynamic);
  CHECK(x.str() == "float32[s0, s1, s2]");
  CHECK(env.source_guards() == Lines{"x.stride(1) == 1", "x.stride(2) == x.size(1)",
                                     "x.stride(0) == x.size(1) * x.size(2)",
                                     "x.storage_offset() == 0"});
}

TEST_CASE_FIXTURE(Converting, "each dimension follows its policy") {
  const TensorPolicy policy{.sizes = {SizePolicy::fixed,
                                      SizePolicy::duck,
                                      SizePolicy::duck,
                                      {SizePolicy::dynamic, {.max = 8}},
                                      SizePolicy::dynamic}};
  const Tensor x = convert(strided({4, 4, 4, 4, 1}, {64, 16, 4, 1, 1}), "x", policy);
  CHECK(x.str() == "float32[4, s0, s0, s1, 1]");
  CHECK(env.bounds(x.size(3)).max == 8);
}

TEST_CASE_FIXTURE(Converting, "a marked dimension is dynamic by default") {
  const auto real = strided({4, 6}, {6, 1});
  real->facts.dynamic_dims = {0};
  CHECK(convert(real, "x").str() == "float32[s0, 6]");
}

TEST_CASE_FIXTURE(Converting, "strides and the offset may have policies of their own") {
  const TensorPolicy policy{.strides = {SizePolicy::dynamic, std::nullopt},
                            .offset = SizePolicy::dynamic};
  const Tensor x = convert(strided({4, 3}, {3, 1}), "x", policy);
  CHECK(str(x.strides()) == "[s0, 1]");
  CHECK(x.storage_offset().str() == "s1");
  CHECK(env.source_guards() == Lines{"x.size(0) == 4", "x.size(1) == 3", "x.stride(1) == 1"});
}

TEST_CASE("an unbacked size has no hint, and gives the same tensor at 0, 1 and 5") {
  for (const std::int64_t size : {0, 1, 5}) {
    CAPTURE(size);
    Converting test;
    const Tensor x = test.convert(strided({3, size}, {std::max<std::int64_t>(size, 1), 1}), "x",
                                  TensorPolicy{.sizes = {SizePolicy::fixed, SizePolicy::unbacked}});
    CHECK(x.str() == "float32[3, u0]");
    CHECK(x.stride(0).identical(max(x.size(1), 1)));
    CHECK(test.env.known(is_contiguous(x.layout())) == Truth::yes);
    CHECK(error_kind_of([&] { test.env.guard(x.size(1) > 3); }) == "data_dependent");
  }
}

TEST_CASE_FIXTURE(Converting, "one description gives one meta tensor") {
  const auto base = strided({4, 6}, {6, 1});
  const Tensor row = convert(view_of(base, {6}, {1}, 6), "row");
  CHECK(convert(base, "x") == row.base());
  CHECK(converter.hits() == 1);
  CHECK(converter.misses() == 2);
  base->facts.sizes = {2, 6};
  CHECK(error_kind_of([&] { convert(base, "x"); }) == "invalid_argument");
}

TEST_CASE_FIXTURE(Converting, "a view and its base have their own policies and one storage") {
  const auto view = view_of(strided({4, 6}, {6, 1}), {4, 6, 2}, {12, 2, 1});
  view->facts.dtype = DType::int16;
  view->facts.view = ViewCreation::no_grad_mode;
  const Tensor x = convert(view, "x", [](const TensorDescription&, const Source& source) {
    return source.str() == "x._base" ? kDynamic : TensorPolicy();
  });
  CHECK(x.str() == "int16[4, 6, 2]");
  CHECK(x.view_creation() == ViewCreation::no_grad_mode);
  CHECK(x.base().str() == "float32[s0, s1]");
  CHECK(x.shares_storage(x.base()));
  CHECK(x.storage().bytes().identical(4 * x.base().numel()));
}

TEST_CASE_FIXTURE(Converting,
                  "a storage has its described size at the hints, and holds all its tensors") {
  const auto first = strided({4}, {1});
  const auto second = strided({6}, {1});
  first->memory = second->memory;
  const Tensor x = convert(first, "x", kDynamic);
  const Tensor y = convert(second, "y", kDynamic);
  CHECK(env.hint(x.storage().bytes()) == 24);
  CHECK(env.known(x.storage().bytes() >= 4 * max(x.numel(), y.numel())) == Truth::yes);
}

TEST_CASE_FIXTURE(Converting,
                  "a replayed view is tied to its base, and the replay's symbols vanish") {
  Context context(env);
  const auto view = view_of(strided({10, 6}, {6, 1}), {3, 6}, {6, 1});
  view->facts.replay = [&](const Tensor& base, ShapeEnv& replay_env) {
    return context.call("aten.narrow", {base, 0, 0, replay_env.ephemeral(3)}).as_tensor();
  };
  const Tensor x = convert(view, "x", all_dynamic);
  CHECK(env.known(x.size(1) == x.base().size(1)) == Truth::yes);
  CHECK(env.symbols().size() == 4);
  // Evaluating throws if a guard has another symbol than these.
  for (const Guard& guard : env.guards()) {
    CHECK(accepts(guard.condition, {{"s0", 20}, {"s1", 7}, {"s2", 5}, {"s3", 7}}));
  }

  const auto wrong = view_of(strided({10, 6}, {6, 1}), {4, 6}, {6, 1});
  wrong->facts.replay = view->facts.replay;
  CHECK(error_kind_of([&] { convert(wrong, "y"); }) == "mismatch");
}

TEST_CASE_FIXTURE(Converting, "a wrapper has the numbers of the tensor under it") {
  const auto batched = strided({4}, {6});
  batched->memory = nullptr;
  batched->facts.wrapper = {WrapperKind::batched, 2, 1};
  batched->links.push_back({PartRole::unwrapped, strided({4, 6}, {6, 1}), {}});
  const Tensor x = convert(batched, "x", kDynamic);
  CHECK(x.str() == "float32[s0]");
  CHECK(x.wrapper()->level == 2);
  CHECK(x.wrapper()->inner.str() == "float32[s0, 6]");
  CHECK_FALSE(x.storage());
}

TEST_CASE("the host's callback sees each result after its parts, and may replace it") {
  ShapeEnv env;
  Lines seen;
  const auto wrap = [&](const Tensor& tensor, const TensorDescription&, const Source& source) {
    seen.push_back(source.str());
    return Tensor(tensor.layout(), tensor.dtype(), {DeviceType::meta});
  };
  Converter converter(env, {.wrap = wrap});
  const auto real = strided({2}, {1});
  real->links.push_back({PartRole::grad, strided({2}, {1}), {}});
  const SharedDescription described = Describer().describe(*real);
  const Tensor x = converter.convert(*described, Source::named("x"));
  CHECK(name(x.device()) == "meta");
  CHECK(converter.convert(*described, Source::named("x")) == x);
  CHECK(seen == Lines{"x.grad", "x"});
}

TEST_CASE("copy_data keeps the data as it was described") {
  ShapeEnv env;
  Describer describer({.copy_data = true});
  Converter converter(env, {.copy_data = true});
  auto real = strided({2}, {1});
  real->memory->at(5) = std::byte{42};
  const SharedDescription view = describer.describe(*view_of(real, {1}, {1}, 1));
  CHECK(view->storage.value().data == view->part(PartRole::base)->storage.value().data);
  real->memory->at(5) = std::byte{0};
  real.reset();

  const Tensor x = converter.convert(*view, Source::named("x"));
  REQUIRE(x.storage().data() != nullptr);
  CHECK(x.storage().data()->at(5) == std::byte{42});
  CHECK(Converter(env).convert(*view, {}).storage().data() == nullptr);
  const SharedDescription without = Describer().describe(*strided({2}, {1}));
  CHECK(error_of([&] { Converter(env, {.copy_data = true}).convert(*without, {}); }) ==
        "invalid_argument: tensor 0 was described without its data, which `copy_data` needs");
}

TEST_CASE_FIXTURE(Converting, "a refused conversion leaves no trace") {
  const auto base = strided({4, 6}, {6, 1});
  const auto view = view_of(base, {6}, {1});
  const auto narrow = [](const TensorDescription& tensor, const Source&) {
    return tensor.metadata.view ? TensorPolicy{.sizes = {{SizePolicy::dynamic, {2, 5}}}} : kDynamic;
  };
  CHECK(error_of([&] { convert(view, "x", narrow); }) ==
        "contradiction: tensor 0 at x has 6 for size 0, outside its range 2..5");
  CHECK(env.symbols().empty());
  CHECK(env.source_guards().empty());
  CHECK(converter.misses() == 0);
  CHECK(convert(view, "x").base().storage().bytes().is(96));
}

TEST_CASE_FIXTURE(Converting, "a quantized tensor is refused as unsupported") {
  const auto real = strided({2}, {1});
  real->facts.quantized_dtype = "qint8";
  CHECK(error_of([&] { convert(real, "x"); }) ==
        "unsupported: tensor 0 at x is quantized (qint8), which is not modelled");
}

TEST_CASE("a description that no tensor has is refused") {
  const auto complaint = [](void (*damage)(Real&)) {
    const auto real = strided({2, 3}, {3, 1});
    damage(*real);
    const std::string error = error_of([&] { Converting().convert(real, "x"); });
    return error.substr(error.find(" at x ") + 6);
  };
  CHECK(complaint([](Real& x) { x.facts.sizes[0] = -2; }) == "has the negative size -2");
  CHECK(complaint([](Real& x) { x.facts.strides.pop_back(); }) == "has 1 strides, but needs 2");
  CHECK(complaint([](Real& x) { x.memory = nullptr; }) == "is strided, but has no storage");
  CHECK(complaint([](Real& x) { x.facts.wrapper.emplace(); }) ==
        "is a wrapper, but has no `unwrapped`");
  CHECK(complaint([](Real& x) {
          x.facts.wrapper = {WrapperKind::functional, 0, 0};
          x.links.push_back({PartRole::unwrapped, strided({2}, {1}), {}});
        }) == "has other sizes, strides or offset than tensor 1, which it wraps");
}
