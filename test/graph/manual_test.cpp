// The C++ that the manual quotes, with the results that its comments claim.

#include <doctest/doctest.h>

#include <sstream>
#include <symshape/dlpack.hpp>
#include <symshape/symshape.hpp>

#include "support/paths.hpp"

using namespace symshape;

TEST_CASE("the manual's first trace") {
  ShapeEnv env;
  SymInt rows = env.symbol("rows", {.min = 2, .hint = 48});
  SymInt kept = env.unbacked("kept", {.min = 0});
  env.check(kept <= rows);  // Asserted at run time, and a fact from here on.

  Truth even = Truth::unknown;
  if (env.guard(rows % 16 == 0)) {    // True at the hint, and recorded.
    even = env.known(rows % 2 == 0);  // Truth::yes; records nothing.
  }
  std::vector<Guard> guards = env.guards();  // rows % 16 == 0

  CHECK(even == Truth::yes);
  REQUIRE(guards.size() == 1);
  CHECK(guards[0].text == "rows % 16 == 0");
}

TEST_CASE("the manual's proof") {
  ShapeEnv env;
  SymInt n = env.symbol("n", {.min = 2, .hint = 48});
  Proof proof = prove(env, n % 4 == 0, {.assumptions = {n % 8 == 0}, .explain = true});
  // proof.verdict is Verdict::always, and proof.assumptions_used is {0}.

  CHECK(proof.verdict == Verdict::always);
  CHECK(proof.assumptions_used == std::vector<std::size_t>{0});
}

TEST_CASE("the manual's simplified guards") {
  ShapeEnv env;
  SymInt n = env.symbol("n", {.min = 2});
  Simplification result = simplify_guards(env, {n % 4 == 0, n % 6 == 0});
  // result.guards[0].text is "n % 12 == 0", and its inputs are 0 and 1.

  REQUIRE(result.guards.size() == 1);
  CHECK(result.guards[0].text == "n % 12 == 0");
  CHECK(result.guards[0].inputs == std::vector<std::size_t>{0, 1});
}

TEST_CASE("the manual's per-example gradients") {
  ShapeEnv env;
  Context context(env);
  const SymInt batch = env.symbol("batch", {.min = 1, .hint = 8});

  const Function loss = [](Context& c, const Values& in) {
    return Values{c.call("aten.tanh", {c.call("aten.dot", in)})};
  };
  const Function per_example = vmap(grad(loss), {.in_dims = {std::nullopt, 0}});
  const Values gradients = per_example(context, {Tensor(dense_layout({3}), DType::float32),
                                                 Tensor(dense_layout({batch, 3}), DType::float32)});
  // gradients[0] is float32[batch, 3], and there is no guard.

  CHECK(gradients[0].str() == "float32[batch, 3]");
  CHECK(env.guards().empty());
}

TEST_CASE("the manual's converted tensor") {
  std::int64_t shape[] = {4, 6};
  const auto exported =
      std::make_shared<DLTensor>(DLTensor{nullptr, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape});

  ShapeEnv env;
  Describer describer;
  Converter converter(env);

  SharedDescription real = describer.describe(DLPackTensor(exported));  // float32[4, 6]
  Tensor x = converter.convert(*real, Source::local("x"),
                               {.sizes = {SizePolicy::fixed, SizePolicy::dynamic}});
  // x is float32[4, s0], and env.source_guards() starts with L['x'].size(0) == 4.

  CHECK(x.str() == "float32[4, s0]");
  CHECK(env.source_guards().at(0) == "L['x'].size(0) == 4");
}

TEST_CASE("the manual's exported program") {
  const std::string path = test::project_file("examples/models/patches.pt2");
  std::ostringstream out;

  const Graph graph = Graph::load(path);
  ShapeEnv env;
  Context context(env);
  const Inference inference(context, graph);

  for (const NamedValue& output : inference.outputs()) out << output.value.str() << '\n';
  for (const Guard& guard : env.guards()) out << guard.text << " from " << guard.origin << '\n';

  CHECK(out.str().starts_with("float32[u0, 64]\n"));
  CHECK(out.str().ends_with(" % 8 == 0 from aten.view.default at node view\n"));
}
