// What each kind of outside value is guarded by, and which policy wins where several apply.

#include <doctest/doctest.h>

#include <limits>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

TEST_CASE("a tensor is guarded by its device") {
  const Obj elsewhere = tensor({4});
  elsewhere->metadata.device = Device{DeviceType::cuda, 0};
  CHECK(Compiler(twice).compiles({{tensor({4})}, {elsewhere}, {tensor({4})}}) == Counts{1, 2, 2});
}

TEST_CASE("inference mode and the host's own settings are guarded") {
  Compiler f(twice);
  f({tensor({4})});
  f.frame.its_modes.inference = true;
  CHECK(f.compiles({{tensor({4})}}) == Counts{2});
  f.frame.its_settings = 1;
  CHECK(f.compiles({{tensor({4})}, {tensor({4})}}) == Counts{3, 3});
}

TEST_CASE("a tensor's gradient is guarded only if it is read") {
  const auto with_gradient = [](DType dtype) {
    const Obj gradient = tensor({4}, 3);
    gradient->metadata.dtype = dtype;
    const Obj x = needing_grad(tensor({4}));
    x->parts = {{PartRole::grad, gradient}};
    x->attributes["grad"] = gradient;
    return Objs{x};
  };
  const std::vector<Objs> calls{with_gradient(DType::float32), with_gradient(DType::float64)};
  CHECK(Compiler(twice).compiles(calls) == Counts{1, 1});
  Compiler f([](const Tracer& t) { return t.mul(t.local(0)->attribute("grad"), t(2)); });
  CHECK(f.compiles(calls) == Counts{1, 2});
  CHECK(f.argument_sources() == Lines{"L['a'].grad"});
}

TEST_CASE("a tensor that no node reads is guarded, but is no argument") {
  Compiler f([](const Tracer& t) { return t.mul(t.local(0), t.size(t.local(1), 0)); });
  CHECK(f({tensor({4}), tensor({3})})->fill == 3);
  CHECK(f.argument_sources() == Lines{"L['a']"});
  CHECK(f({tensor({4}), tensor({5})})->fill == 5);
}

TEST_CASE("a size that has changed once stays a symbol in later variants") {
  Compiler f(twice);
  f.compiles({{tensor({4})}, {tensor({5})}});
  CHECK(f.compiles({{needing_grad(tensor({4}))}, {needing_grad(tensor({9}))}}) == Counts{3, 3});
}

TEST_CASE("a parameter outranks a mark, and a mark outranks the history") {
  using Kind = DimMark::Kind;
  CHECK(Compiler(twice).compiles({{marked(parameter({4}), Kind::maybe_dynamic)},
                                  {marked(parameter({5}), Kind::maybe_dynamic)}}) == Counts{1, 2});
  const auto fixed = [](std::int64_t rows) { return Objs{marked(tensor({rows}), Kind::fixed)}; };
  CHECK(Compiler(twice).compiles({fixed(4), fixed(5), fixed(6)}) == Counts{1, 2, 3});
  const Obj both = marked(marked(tensor({4}), Kind::fixed), Kind::dynamic);
  CHECK(Compiler(twice).compiles({{both}, {tensor({5})}}) == Counts{1, 1});
  const Obj unbacked = marked(marked(tensor({4}), Kind::dynamic), Kind::unbacked);
  CHECK(Compiler(twice).compiles({{unbacked}, {tensor({1})}}) == Counts{1, 1});
}

TEST_CASE("the integers and tensors of a module stay static") {
  const Obj type = class_of("Scale");
  const auto layer = [&](std::int64_t rows, int factor) {
    return Objs{
        instance(type, {{"table", tensor({rows})}, {"factor", scalar(factor)}}, HostKind::module)};
  };
  const Program scale = [](const Tracer& t) {
    return t.mul(t.local(0)->attribute("table"), t.local(0)->attribute("factor"));
  };
  CHECK(Compiler(scale).compiles({layer(4, 2), layer(4, 3), layer(4, 5)}) == Counts{1, 2, 3});
  CHECK(Compiler(scale).compiles({layer(4, 2), layer(5, 2), layer(6, 2)}) == Counts{1, 2, 3});
}

TEST_CASE("an infinity stays a constant") {
  const double infinity = std::numeric_limits<double>::infinity();
  Compiler f(product_of_two, {.dynamic = true});
  CHECK(f.compiles({{tensor({4}), scalar(infinity)}, {tensor({4}), scalar(-infinity)}}) ==
        Counts{1, 2});
  CHECK(f.argument_sources() == Lines{"L['a'].size(0)", "L['a']"});
}

TEST_CASE("none, strings, dtypes and devices are guarded by value") {
  Compiler f([](const Tracer& t) { return t(t.local(0)->meta()); });
  int count = 0;
  for (const Value& value : Values{Value(), "sum", "mean", DType::int8, DType::int16, Device{},
                                   Device{DeviceType::cuda, 0}}) {
    ++count;
    CHECK(f.compiles({{scalar(value)}, {scalar(value)}}) == Counts{count, count});
  }
}

TEST_CASE("builtins, classes, namespaces and annotations are guarded by identity") {
  const auto compiles = [](const Obj& first, const Obj& second) {
    return Compiler([](const Tracer& t) { return t(t.local(0)->is_constant()); })
        .compiles({{first}, {first}, {second}});
  };
  CHECK(compiles(class_of("A"), class_of("A")) == Counts{1, 1, 2});
  for (const HostKind kind : {HostKind::builtin, HostKind::namespace_module, HostKind::annotation})
    CHECK(compiles(make(kind), make(kind)) == Counts{1, 1, 2});
}

TEST_CASE("a higher-order operator is guarded by its name, and not its identity") {
  Compiler f([](const Tracer& t) { return t(t.local(0)->kind() == HostKind::higher_order); });
  const auto named = [](const char* name) {
    return Objs{make(HostKind::higher_order, name, {{"__name__", scalar(name)}})};
  };
  CHECK(f.compiles({named("cond"), named("cond"), named("vmap")}) == Counts{1, 1, 2});
}

TEST_CASE("a slice from outside is guarded by the parts that are used") {
  const auto slice = [](int start, int stop) {
    return Objs{make(HostKind::slice, "slice",
                     {{"start", scalar(start)}, {"stop", scalar(stop)}, {"step", scalar(1)}})};
  };
  Compiler f([](const Tracer& t) { return t(t.local(0)->attribute("stop")->meta()); },
             {.specialize_int = true});
  CHECK(f.compiles({slice(0, 4), slice(1, 4), slice(1, 5)}) == Counts{1, 1, 2});
}

TEST_CASE("an operator's result that is none or a concrete number is a constant") {
  Compiler([](const Tracer& t) {
    const Var rows = t.trace.call("aten.sym_size.int", {{t.local(0), t(0)}});
    CHECK(rows->is_constant());
    CHECK(rows->meta().str() == "4");
    CHECK(t.trace.call("aten._assert_scalar.default", {{t(true), t("no")}})->kind() ==
          HostKind::none);
    return rows;
  })({tensor({4})});
}

TEST_CASE("reading a deleted attribute is the program's error") {
  CHECK(Compiler([](const Tracer& t) {
          t.local(0)->delete_attribute("mode");
          return t.local(0)->attribute("mode");
        }).break_of({instance(class_of("Config"), {{"mode", scalar(1)}})}) == "raises");
}

TEST_CASE("an iterator gives no variable at its end") {
  Compiler([](const Tracer& t) {
    const Var rest = t.trace.iterator(t.trace.tuple({t(1)}));
    CHECK(rest->next()->meta().str() == "1");
    CHECK_FALSE(rest->next());
    return t(0);
  })({});
}

TEST_CASE("the static and class methods of an autograd function are inlined") {
  const Obj last = function([](Trace& trace, Var, const Vars& in) {
    return Tracer{trace}.mul(in.back(), trace.constant(static_cast<std::int64_t>(in.size())));
  });
  const Obj type = class_of("F", {{"plain", last}}, {}, HostKind::autograd_function);
  define(type, "owned", make(HostKind::method, "owned", {{"__func__", last}, {"__self__", type}}));
  const auto result_of = [&](const char* method) {
    return Compiler([=](const Tracer& t) {
             return t.local(0)->call_method(method, {{t.local(1)}});
           })({type, tensor({4}, 5)})
        ->fill;
  };
  CHECK(result_of("plain") == 5);
  CHECK(result_of("owned") == 10);
  define(type, "owned", nullptr);  // The method and its class hold each other.
}

TEST_CASE("debugging calls run in their order, on each call") {
  Lines lines;
  const Native keep = [&](const Objs& in) {
    lines.push_back(in[0]->text());
    return scalar(Value());
  };
  const Obj print = builtin("print", keep, HostKind::debugging);
  Compiler f([](const Tracer& t) {
    t.local(0)->call({{t("first")}});
    return t.local(0)->call({{t("second")}});
  });
  CHECK(f.compiles({{print}, {print}}) == Counts{1, 1});
  CHECK(lines == Lines{"first", "second", "first", "second"});
}

}  // namespace
}  // namespace symshape::test
