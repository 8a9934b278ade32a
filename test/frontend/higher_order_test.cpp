#include <doctest/doctest.h>

#include <symshape/contents.hpp>
#include <symshape/inspect.hpp>

#include "compiler.hpp"
#include "frontend/branch_conditions.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

using Inner = std::function<Var(const Vars&)>;

Var lambda_of(const Tracer& t, Inner body) {
  return t.trace.lambda(
      [body = std::move(body)](const CallArguments& in) { return body(in.positional); });
}

struct WithOperators : Compiler {
  explicit WithOperators(Program program) : Compiler(std::move(program)) {
    for (const char* name : {"cond", "grad", "vmap"})
      frame.globals[name] = make(HostKind::higher_order, name, {{"__name__", scalar(name)}});
  }

  /// The meta values that the transforms themselves give for the last graph.
  std::string evaluated() const {
    Context context(*last().env);
    Values arguments;
    for (const GraphArgument& argument : last().arguments) arguments.push_back(argument.meta);
    return Value(evaluate(context, last(), arguments)).str();
  }
};

TEST_CASE("a higher-order operator has a subgraph for each function") {
  WithOperators f([&](const Tracer& t) {
    const Var grow = lambda_of(t, [&](const Vars& in) { return t.mul(in[0], t.local(2)); });
    const Var shrink = lambda_of(t, [&](const Vars& in) {
      if (t.local(3)->truth()) t.local(3)->call_method("append", {{t(1)}});
      return t.sub(in[0], t(1));
    });
    return t.global("cond")->call({{t.local(0), grow, shrink, t.local(1)}});
  });
  CHECK(f({tensor({}, 1), tensor({4}, 5), tensor({4}, 3), list_of({})})->fill == 15);
  CHECK(f({tensor({}, 0), tensor({4}, 5), tensor({4}, 3), list_of({})})->fill == 4);
  CHECK(f.count() == 1);
  CHECK(captures(f.last().graph.body().nodes.at(0).regions.at(0)).size() == 1);
  CHECK(f.break_of({tensor({}), tensor({4}), tensor({4}), list_of({scalar(1)})}) == "side_effect");
}

TEST_CASE("a branch's assertion holds only where it is taken, and its guards everywhere") {
  ShapeEnv env;
  const SymInt rows = env.symbol("rows", {.min = 2, .hint = 8});
  const SymInt found = env.unbacked("found", {.min = 0});
  BranchConditions conditions(env, Tensor(Layout(), DType::boolean), 2);
  conditions.run(0, [&] { CHECK(env.guard(rows > 4)); });
  CHECK(!conditions.asserted_choice());
  conditions.run(1, [&] { env.check(found >= 3); });

  CHECK(env.guards().at(0).text == "rows >= 5");
  REQUIRE(env.asserts().size() == 1);
  const std::string choice = conditions.asserted_choice().value().str();
  CHECK(accepts(env.asserts()[0].condition, {{choice, 1}, {"found", 0}}));
  CHECK(!accepts(env.asserts()[0].condition, {{choice, 0}, {"found", 0}}));
}

TEST_CASE("a cond whose branch asserts reads its predicate in a node of its own") {
  WithOperators f([](const Tracer& t) {
    const Var found = t.trace.call("aten.nonzero", {{t.local(1)}});
    const Var first = lambda_of(t, [&](const Vars& in) {
      t.trace.call("aten.select.int", {{found, t(0), t(2)}});
      return t.mul(in[0], t(2));
    });
    const Var second = lambda_of(t, [&](const Vars& in) { return t.mul(in[0], t(3)); });
    return t.global("cond")->call({{t.local(0), first, second, t.local(1)}});
  });
  f.frame.arguments = {tensor({}), tensor({4})};
  Trace trace(f.function, f.frame);
  const Compiled compiled = trace.finish(f.program()(Tracer{trace}));
  CHECK(targets_of(compiled.graph.body()) == Lines{"nonzero", "is_nonzero", "cond"});
  CHECK(free_symbols(compiled.env->asserts().at(0).condition).size() == 2);
}

TEST_CASE("the elements of a branch's result, and of what the host may write to, are not known") {
  WithOperators f([](const Tracer& t) {
    const auto filled = [&](int number) {
      return t.trace.call("aten.scalar_tensor", {{t(number)}, {{"dtype", t(DType::int64)}}});
    };
    const Var zero = lambda_of(t, [&](const Vars&) { return filled(0); });
    const Var one = lambda_of(t, [&](const Vars&) { return filled(1); });
    CHECK(!contents(t.global("cond")->call({{t.local(0), zero, one}})->meta().as_tensor()));
    const Var two = filled(2);
    CHECK(contents(two->meta().as_tensor()));
    t.trace.call_host("bump", nullptr, {{two}}, Value());
    CHECK(!contents(two->meta().as_tensor()));
    return two;
  });
  f.frame.arguments = {tensor({})};
  Trace trace(f.function, f.frame);
  f.program()(Tracer{trace});
}

TEST_CASE("operands and results may be nested") {
  WithOperators f([](const Tracer& t) {
    const auto scale = [&](int factor) {
      return lambda_of(t, [&t, factor](const Vars& in) {
        return t.trace.dict({{t("y"), t.trace.list({t.mul(in[0]->item(t(1)), t(factor))})}});
      });
    };
    return t.global("cond")->call({{t.local(0), scale(2), scale(3), t.local(1)}});
  });
  const Obj operand = list_of({scalar("text"), tensor({4}, 5)});
  CHECK(f({tensor({}, 0), operand})->at(*scalar("y"))->items.at(0)->fill == 15);
}

TEST_CASE("a branch must leave its operands alone, and give what the others give") {
  const auto reason = [](const std::function<Var(const Tracer&, const Vars&)>& branch) {
    return WithOperators([&](const Tracer& t) {
             const Var plain = lambda_of(t, [&](const Vars& in) { return t.mul(in[0], t(2)); });
             const Var other = lambda_of(t, [&](const Vars& in) { return branch(t, in); });
             return t.global("cond")->call(
                 {{t.local(0), plain, other, t.local(1), t.trace.list({})}});
           })
        .break_of({tensor({}), tensor({4, 4})});
  };
  CHECK(reason([](const Tracer& t, const Vars& in) { return t.mul(in[0], t(3)); }) == "no break");
  CHECK(reason([](const Tracer&, const Vars& in) { return in[0]; }) == "unsupported_result");
  CHECK(reason([](const Tracer&, const Vars& in) { return in[0]->attribute("T"); }) ==
        "unsupported_result");
  CHECK(reason([](const Tracer& t, const Vars& in) {
          return t.trace.list({t.mul(in[0], t(3))});
        }) == "unsupported_result");
  CHECK(reason([](const Tracer& t, const Vars& in) {
          return t.trace.call("aten.t_.default", {{in[0]}});
        }) == "side_effect");
  CHECK(reason([](const Tracer&, const Vars& in) {
          return in[1]->call_method("append", {{in[0]}});
        }) == "side_effect");
  CHECK(reason([](const Tracer& t, const Vars& in) {
          return t.trace.call("aten.add_.Tensor", {{in[0], t(1)}});
        }) == "side_effect");
}

TEST_CASE("vmap takes a dimension for each operand and each result") {
  WithOperators f([](const Tracer& t) {
    const Var body = lambda_of(t, [&](const Vars& in) {
      return t.trace.tuple({t.mul(in[0], in[1]), in[0]});
    });
    const Var made = t.global("vmap")->call(
        {{body, t.local(0), t.local(1)},
         {{"in_dims", t(list({-1, Value()}))}, {"out_dims", t(list({0, 1}))}}});
    CHECK(made->meta().str() == "[float32[5, 3], float32[3, 5]]");
    return made;
  });
  f({tensor({3, 5}), tensor({3})});
  CHECK(f.evaluated() == "[float32[5, 3], float32[3, 5]]");
  CHECK(f.break_of({tensor({}), tensor({3})}) == "raises");
}

TEST_CASE("grad takes `argnums` and `has_aux`, and gives gradients in the shape of its operands") {
  WithOperators f([](const Tracer& t) {
    const Var loss = lambda_of(t, [&](const Vars& in) {
      const Var product = t.mul(in[0], in[1]->item(t("w")));
      return t.trace.tuple({t.trace.call("aten.sum.default", {{product}}), product});
    });
    return t.global("grad")->call(
        {{loss, t.local(0), t.local(1)}, {{"argnums", t(1)}, {"has_aux", t(true)}}});
  });
  const Obj made = f({tensor({2, 3}), dict_of({{"w", tensor({3})}})});
  CHECK(made->items.at(0)->at(*scalar("w"))->metadata.sizes.size() == 1);
  CHECK(f.evaluated() == "[float32[3], float32[2, 3]]");
}

TEST_CASE("under vmap a branch is traced, unless each example could take its own") {
  for (const bool shared : {true, false}) {
    WithOperators f([&](const Tracer& t) {
      const Var branch = lambda_of(t, [&](const Vars& in) { return t.mul(in[0], t(2)); });
      const Var body = lambda_of(t, [&](const Vars& in) {
        return t.global("cond")->call({{shared ? t.local(1) : in[0], branch, branch, in[0]}});
      });
      return t.global("vmap")->call({{body, t.local(0)}});
    });
    CHECK(f.break_of({tensor({5}), tensor({})}) == (shared ? "no break" : "unsupported_use"));
  }
}

}  // namespace
}  // namespace symshape::test
