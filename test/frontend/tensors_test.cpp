#include <doctest/doctest.h>

#include <cmath>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

using Mark = DimMark::Kind;

TEST_CASE("a tensor is guarded by its dtype, flags and layout, and not by its data") {
  Compiler f(twice);
  const Obj wide = tensor({4, 8});
  wide->metadata.dtype = DType::float64;
  CHECK(f.compiles({{tensor({4, 8})},
                    {tensor({4, 8}, 5)},
                    {wide},
                    {needing_grad(tensor({4, 8}))},
                    {tensor({4, 8}, 1, {1, 4})}}) == Counts{1, 1, 2, 3, 4});
  CHECK(mentions(f.misses, "stride"));
  CHECK(mentions(f.misses, "float64"));
  CHECK(f({tensor({4, 8}, 5)})->fill == 10);
}

TEST_CASE("a size that changes becomes a symbol, and an argument ahead of its tensor") {
  Compiler f(twice);
  CHECK(f.compiles({{tensor({4, 8})},
                    {tensor({5, 8})},
                    {tensor({6, 8})},
                    {tensor({1, 8})},
                    {tensor({6, 9})},
                    {tensor({7, 3})}}) == Counts{1, 2, 2, 3, 4, 4});
  CHECK(f.argument_sources() == Lines{"L['a'].size(0)", "L['a'].size(1)", "L['a']"});
}

TEST_CASE("a new rank makes all sizes dynamic, and a stride has a history of its own") {
  CHECK(Compiler(twice).compiles({{tensor({4})}, {tensor({4, 5})}, {tensor({6, 7})}}) ==
        Counts{1, 2, 2});
  Compiler f(twice);
  CHECK(f.compiles({{tensor({4, 3}, 1, {8, 1})},
                    {tensor({4, 3}, 1, {9, 1})},
                    {tensor({4, 3}, 1, {11, 1})}}) == Counts{1, 2, 2});
  CHECK(f.argument_sources() == Lines{"L['a'].stride(0)", "L['a']"});
  CHECK(f.last().arguments[1].meta.str() == "float32[4, 3]");
}

TEST_CASE("a size marked dynamic must stay so") {
  CHECK(Compiler(twice).compiles(
            {{marked(tensor({4}), Mark::dynamic)}, {tensor({5})}, {tensor({6})}}) ==
        Counts{1, 1, 1});
  Compiler f([](const Tracer& t) {
    return t.add(t.local(0), t.trace.call("aten.ones.default", {{t(list({4}))}}));
  });
  CHECK(error_of([&] { f({marked(tensor({4}), Mark::dynamic)}); }) ==
        "constraint_violation: `L['a'].size(0)` is marked dynamic, but the trace fixes it at 4");
  CHECK(f({marked(tensor({4}), Mark::maybe_dynamic)})->fill == 2);
}

TEST_CASE("a marked range is guarded, and must not be narrowed") {
  CHECK(Compiler(twice).compiles(
            {{marked(tensor({4}), Mark::dynamic, {3, 8})}, {tensor({8})}, {tensor({9})}}) ==
        Counts{1, 1, 2});
  Compiler f([](const Tracer& t) {
    return t(t.trace.compute(Arithmetic::lt, {t.size(t.local(0), 0), t(6)})->truth());
  });
  CHECK(error_of([&] {
          f({marked(tensor({4}), Mark::dynamic, {3, 8})});
        }).ends_with("needs at most 5"));
}

TEST_CASE("marks and parameters stay static when all else is dynamic") {
  const auto fixed = [](std::int64_t rows) { return Objs{marked(tensor({rows, 3}), Mark::fixed)}; };
  CHECK(Compiler(twice, {.dynamic = true}).compiles({fixed(4), fixed(5), fixed(6)}) ==
        Counts{1, 2, 3});
  CHECK(Compiler(twice, {.dynamic = true})
            .compiles({{parameter({4})}, {parameter({5})}, {parameter({6})}}) == Counts{1, 2, 3});
  CHECK(
      Compiler(twice, {.dynamic = false}).compiles({{tensor({4})}, {tensor({5})}, {tensor({6})}}) ==
      Counts{1, 2, 3});
}

TEST_CASE("an unbacked size takes 0 and 1, and refuses a branch") {
  CHECK(Compiler(twice).compiles(
            {{marked(tensor({5}), Mark::unbacked)}, {tensor({1})}, {tensor({0})}}) ==
        Counts{1, 1, 1});
  Compiler f([](const Tracer& t) {
    return t(t.trace.compute(Arithmetic::gt, {t.size(t.local(0), 0), t(3)})->truth());
  });
  CHECK(error_kind_of([&] { f({marked(tensor({5}), Mark::unbacked)}); }) == "data_dependent");
}

TEST_CASE("equal sizes share a symbol when all is dynamic") {
  Compiler f(
      [](const Tracer& t) {
        return t.trace.tuple({twice(t), t.mul(t.local(1), t(2))});
      },
      {.dynamic = true});
  CHECK(f.compiles(
            {{tensor({4}), tensor({4})}, {tensor({5}), tensor({5})}, {tensor({5}), tensor({6})}}) ==
        Counts{1, 1, 2});
}

std::vector<Objs> scaled_by(const Values& factors) {
  std::vector<Objs> calls;
  for (const Value& factor : factors) calls.push_back({tensor({4}), scalar(factor)});
  return calls;
}

TEST_CASE("an integer that changes becomes a symbol without bounds") {
  Compiler f(product_of_two);
  CHECK(f.compiles(scaled_by({3, 4, 5, 0, 1, -2})) == Counts{1, 2, 2, 2, 2, 2});
  CHECK(f({tensor({4}, 2), scalar(-7)})->fill == -14);
}

TEST_CASE("specialised and global integers, and booleans, stay constants") {
  CHECK(Compiler(product_of_two, {.specialize_int = true}).compiles(scaled_by({3, 4, 5})) ==
        Counts{1, 2, 3});
  CHECK(Compiler(product_of_two, {.specialize_float = true}).compiles(scaled_by({0.5, 1.5, 2.5})) ==
        Counts{1, 2, 3});
  CHECK(Compiler(product_of_two).compiles(scaled_by({true, false, 1})) == Counts{1, 2, 3});
  Compiler global([](const Tracer& t) { return t.mul(t.local(0), t.global("n")); });
  Compiler defaulted([](const Tracer& t) {
    return t.mul(t.local(0), t.trace.wrap(Source::local("b").default_argument(0)));
  });
  Compiler kept(product_of_two);
  for (const int n : {3, 4, 5}) {
    global.frame.globals["n"] = scalar(n);
    CHECK(global({tensor({4})})->fill == n);
    CHECK(defaulted({tensor({4}), list_of({scalar(n)})})->fill == n);
    CHECK(kept({tensor({4}), with(scalar(n), HostTrait::keep_constant)})->fill == n);
  }
  CHECK(Counts{global.count(), defaulted.count(), kept.count()} == Counts{3, 3, 3});
}

TEST_CASE("a float that changes is passed as a tensor, but NaN stays a constant") {
  Compiler f(product_of_two);
  CHECK(f.compiles(scaled_by({0.5, 1.5, 2.5, std::nan(""), std::nan("")})) ==
        Counts{1, 2, 2, 3, 3});
  CHECK(f({tensor({4}, 2), scalar(0.25)})->fill == 0.5);
  CHECK(f.last().arguments[1].as_tensor);
  CHECK(f.last().arguments[1].meta.str() == "float64[]");
  CHECK(Compiler(product_of_two, {.specialize_float = true}).compiles(scaled_by({0.0, -0.0})) ==
        Counts{1, 2});
}

TEST_CASE("an outer trace's number and a random draw are symbols at once") {
  Compiler outer(product_of_two);
  Compiler random(
      [](const Tracer& t) { return t.mul(t.local(0), t.trace.wrap(Source::random(0))); });
  for (const int n : {3, 4}) {
    const Obj symbolic = scalar(n);
    symbolic->sort = HostKind::symbolic_number;
    CHECK(outer({tensor({4}), symbolic})->fill == n);
    random.frame.globals["draw"] = scalar(n / 8.0);
    CHECK(random({tensor({4})})->fill == n / 8.0);
  }
  CHECK(Counts{outer.count(), random.count()} == Counts{1, 1});
}

TEST_CASE("an unused value has no guard and no argument") {
  Compiler f([](const Tracer& t) {
    return t.trace.tuple({t.trace.list({t.local(1), twice(t)})->item(t(1))});
  });
  CHECK(f.compiles({{tensor({4}), tensor({4})}, {tensor({4}), scalar("text")}}) == Counts{1, 1});
  CHECK(f.argument_sources() == Lines{"L['a']"});
}

TEST_CASE("tensors that were one object must be so again, and distinct ones distinct") {
  const Obj a = tensor({4}, 1);
  const Obj b = tensor({4}, 3);
  Compiler same(product_of_two);
  same({a, a});
  CHECK(same.argument_sources() == Lines{"L['a']"});
  CHECK(same({a, b})->fill == 3);
  CHECK(same.count() == 2);
  CHECK(Compiler(product_of_two).compiles({{a, b}, {a, a}}) == Counts{1, 2});
  CHECK(Compiler(product_of_two).compiles({{a, b}, {a, view_of(a)}}) == Counts{1, 1});
  CHECK(Compiler(product_of_two).compiles({{a, view_of(a)}, {a, b}}) == Counts{1, 1});
}

TEST_CASE("a trace that writes to an input guards which inputs share its storage") {
  const auto writes_first = [](const Tracer& t) {
    t.trace.call("aten.add_.Tensor", {{t.local(0), t(1)}});
    return t.add(t.local(1), t.local(1));
  };
  const Obj a = tensor({4});
  const Obj b = tensor({4});
  Compiler f(writes_first);
  CHECK(f.compiles({{a, b}, {b, a}, {a, view_of(a)}, {b, view_of(b)}}) == Counts{1, 1, 2, 2});
  CHECK(mentions(f.misses, "one storage holds L['a'], and no other input"));
  CHECK(Compiler(writes_first).compiles({{a, view_of(a)}, {a, b}}) == Counts{1, 2});
}

TEST_CASE("an offset and a base are guarded only if they are read") {
  const auto at = [](std::int64_t offset, std::int64_t base_size) {
    const Obj view = view_of(tensor({base_size}));
    view->metadata.sizes = {4};
    view->metadata.storage_offset = offset;
    return Objs{view};
  };
  CHECK(Compiler(twice).compiles({at(0, 9), at(3, 12)}) == Counts{1, 1});
  Compiler offset(
      [](const Tracer& t) { return t(t.local(0)->call_method("storage_offset", {})->truth()); });
  CHECK(offset.compiles({at(0, 9), at(3, 9), at(2, 9)}) == Counts{1, 2, 2});
  Compiler base([](const Tracer& t) { return t.size(t.local(0)->attribute("_base"), 0); });
  CHECK(base.compiles({at(0, 9), at(0, 12), at(0, 15)}) == Counts{1, 2, 2});
  CHECK(base(at(0, 20))->text() == "20");
}

TEST_CASE("several results get a node each, and a size none") {
  for (const bool dynamic : {false, true}) {
    Compiler f(
        [](const Tracer& t) {
          const Var r = t.trace.call("aten.max.dim", {{t.local(0), t(0)}});
          return t.add(r->attribute("values"), t.size(t.local(0), 1));
        },
        {.dynamic = dynamic});
    CHECK(f({tensor({4, 8})})->fill == 9);
    CHECK(f.targets() == Lines{"max", "getitem", "getitem", "add"});
  }
}

TEST_CASE("a computed size has nodes only if the graph needs it") {
  Compiler f(
      [](const Tracer& t) {
        const Var joined =
            t.trace.call("aten.cat.default", {{t.trace.list({t.local(0), t.local(0)})}});
        CHECK(t.trace.compute(Arithmetic::gt, {t.size(joined, 0), t(6)})->truth());
        return t.trace.compute(Arithmetic::add, {joined->attribute("shape")->item(t(0)), t(1)});
      },
      {.dynamic = true});
  CHECK(f({tensor({4})})->text() == "9");
  CHECK(f({tensor({10})})->text() == "21");
  CHECK(f.targets() == Lines{"cat", "sym_size", "add"});
  CHECK(f.count() == 1);
}

TEST_CASE("the transform stack and grad mode are guarded") {
  Compiler f(twice);
  const auto under = [&](std::int64_t levels) {
    std::vector<std::int64_t> sizes(levels, 3);
    sizes.push_back(4);
    Obj x = tensor(sizes);
    f.frame.levels.clear();
    for (std::int64_t level = 1; level <= levels; ++level) {
      x = batched(x, level);
      f.frame.levels.push_back({"vmap", level, "error"});
    }
    f({x});
    return f.count();
  };
  CHECK(Counts{under(0), under(1), under(1), under(2), under(0)} == Counts{1, 2, 2, 3, 3});
  Compiler g(twice);
  g({tensor({4})});
  g.frame.its_modes.grad = false;
  g({tensor({4})});
  CHECK(g.count() == 2);
  CHECK(mentions(g.misses, "grad mode is on"));
}

TEST_CASE("a constant source's tensor is held by the graph, and a sourceless one is refused") {
  Compiler f(
      [](const Tracer& t) { return t.mul(t.local(0), t.trace.wrap(Source::constant("k"))); });
  f.frame.globals["k"] = tensor({4}, 3);
  CHECK(f({tensor({4})})->fill == 3);
  CHECK(f.last().constants.size() == 1);
  CHECK_FALSE(mentions(f.guards, "C["));
  CHECK(Compiler([](const Tracer& t) {
          return t.trace.sourceless(list_of({tensor({4})}));
        }).break_of({}) == "unsupported_value");
}

TEST_CASE("a trace's own tensor is refused as an input") {
  CHECK(Compiler(twice).break_of({with(tensor({4}), HostTrait::stand_in)}) == "unsupported_value");
}

TEST_CASE("a variant does not accept numbers on which its arithmetic fails") {
  Compiler f(
      [](const Tracer& t) {
        t.trace.compute(Arithmetic::floordiv, {t(6), t.local(0)});
        return t("done");
      },
      {.dynamic = true});
  CHECK(f.compiles({{scalar(3)}, {scalar(-2)}}).back() <= 2);
  f.frame.arguments = {scalar(0)};
  CHECK(f.function.find(f.frame) == nullptr);
}

TEST_CASE("examples are held weakly, and can be released") {
  Compiler f(twice);
  f({tensor({4})});
  Compiled compiled = f.last();
  CHECK(compiled.str() == "v1: float32[4] = L['a']\nv2 = aten.mul.Tensor(v1, 2)\nreturn v2\n");
  CHECK(compiled.arguments[0].example->get() == f.frame.arguments[0]);
  f({tensor({4})});
  CHECK(compiled.arguments[0].example->get() == nullptr);
  compiled.release_examples();
  CHECK_FALSE(compiled.arguments[0].example);
}

TEST_CASE("a wrapper subclass is guarded by its context and its inner tensors") {
  const Obj type = class_of("Pair");
  const auto pair = [&](const std::string& context, std::int64_t inner_size) {
    const Obj inner = tensor({inner_size});
    inner->label = "left";
    const Obj outer = tensor({4});
    outer->its_type = type;
    outer->metadata.subclass = DescribedSubclass{"Pair", context};
    outer->parts = {{PartRole::inner, inner}};
    outer->attributes["left"] = inner;
    return Objs{outer};
  };
  Compiler f([](const Tracer& t) { return t.mul(t.local(0)->attribute("left"), t(2)); });
  CHECK(f.compiles({pair("x", 4), pair("x", 4), pair("y", 4), pair("x", 5), pair("x", 6)}) ==
        Counts{1, 1, 2, 3, 3});
  CHECK(f.argument_sources() == Lines{"L['a'].left.size(0)", "L['a'].left"});
}

TEST_CASE("an inner tensor that is also an argument is guarded to stay so") {
  const Obj type = class_of("Pair");
  const auto pair = [&](const Obj& inner) {
    inner->label = "left";
    const Obj outer = tensor({4});
    outer->its_type = type;
    outer->metadata.subclass = DescribedSubclass{"Pair", ""};
    outer->parts = {{PartRole::inner, inner}};
    outer->attributes["left"] = inner;
    return outer;
  };
  Compiler f([](const Tracer& t) {
    t.local(0)->meta();
    return t.size(t.local(1), 0);
  });
  const Obj inner = tensor({5});
  CHECK(f({pair(inner), inner})->text() == "5");
  CHECK(f({pair(inner), tensor({6})})->text() == "6");
}

TEST_CASE("a branch on an outer trace's boolean is guarded") {
  Compiler f([](const Tracer& t) { return t(t.local(0)->truth() ? "yes" : "no"); });
  for (const bool hint : {false, true, false}) {
    const Obj symbolic = scalar(hint);
    symbolic->sort = HostKind::symbolic_number;
    CHECK(f({symbolic})->text() == (hint ? "yes" : "no"));
  }
  CHECK(f.count() == 2);
}

TEST_CASE("a float that is made a constant keeps the sign of its zero") {
  Compiler f(
      [](const Tracer& t) {
        return t("{}")->call_method("format", {{t.trace.sourceless(t.local(0)->constant())}});
      },
      {.dynamic = true});
  CHECK(f({scalar(0.0)})->text() == "0.0");
  CHECK(f({scalar(-0.0)})->text() == "-0.0");
}

TEST_CASE("an argument keeps the layout that it comes with") {
  Compiler f(
      [](const Tracer& t) { return t.size(t.trace.call("aten.t_.default", {{t.local(0)}}), 0); });
  CHECK(f({tensor({4, 8})})->text() == "8");
  CHECK(f.last().arguments.at(0).meta.str() == "float32[4, 8]");
}

TEST_CASE("an attribute that the meta tensor cannot tell breaks") {
  const Obj x = tensor({4});
  x->attributes["grad_fn"] = scalar(Value());
  const auto read = [](const Tracer& t) {
    return t(t.local(0)->attribute("grad_fn")->kind() == HostKind::none);
  };
  CHECK(Compiler(read)({x})->text() == "True");
  CHECK(Compiler([&](const Tracer& t) {
          t.trace.call("aten.add_.Tensor", {{t.local(0), t.local(1)}});
          return read(t);
        }).break_of({x, needing_grad(tensor({4}))}) == "unsupported_use");
}

TEST_CASE("a subclass's override sees its operators") {
  const Obj x = with(tensor({4}, 5), HostTrait::overrides);
  x->its_type = class_of(
      "Shifted", {{"__torch_function__", function([](Trace& trace, Var, const Vars& in) {
                     const Tracer t{trace};
                     return t.add(trace.call(in[0]->meta().as_string(), {in[2]->items()}), t(1));
                   })}});
  CHECK(Compiler(twice)({x})->fill == 11);
}

TEST_CASE("an operator without a rule breaks, and a tensor's property is a node") {
  CHECK(Compiler([](const Tracer& t) {
          return t.trace.call("aten.nothing.default", {});
        }).break_of({}) == "unsupported_op");
  CHECK(Compiler([](const Tracer& t) {
          return t.trace.call_host("f", nullptr, {}, "text");
        }).break_of({}) == "unsupported_result");
  Compiler f([](const Tracer& t) { return t.local(0)->attribute("T"); });
  CHECK(f({tensor({4, 3})})->metadata.sizes[0].value == 3);
  CHECK(f.targets()[0] == "numpy_T");
}

TEST_CASE("a full cache refuses further variants") {
  Compiler f(twice, {.dynamic = false, .cache_limit = 2});
  CHECK(f.compiles({{tensor({2})}, {tensor({3})}, {tensor({4})}, {tensor({2})}}) ==
        Counts{1, 2, 2, 2});
}

}  // namespace
}  // namespace symshape::test
