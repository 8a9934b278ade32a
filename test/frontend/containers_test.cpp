#include <doctest/doctest.h>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

TEST_CASE("a sequence is guarded by its type, its length and the items that are used") {
  Compiler f(
      [](const Tracer& t) { return t.mul(t.local(0)->item(t(0)), t(t.local(0)->length())); });
  const Obj a = tensor({4});
  const Obj b = tensor({4});
  CHECK(f.compiles({{list_of({a, b})},
                    {list_of({a, scalar("q")})},
                    {list_of({a, b, tensor({4})})},
                    {tuple_of({a, b})}}) == Counts{1, 1, 2, 3});
}

TEST_CASE("a dict's keys are guarded only once it is iterated") {
  const Obj a = tensor({4}, 1);
  const Obj b = tensor({4}, 2);
  Compiler one([](const Tracer& t) { return t.mul(t.local(0)->item(t("a")), t(2)); });
  CHECK(one.compiles({{dict_of({{"a", a}})}, {dict_of({{"a", a}, {"b", b}})}}) == Counts{1, 1});
  CHECK(one.break_of({dict_of({{"b", b}})}) == "raises");
  Compiler sum([](const Tracer& t) {
    const Vars values = t.local(0)->call_method("values", {})->items();
    return t.add(values[0], values[1]);
  });
  CHECK(sum.compiles({{dict_of({{"a", a}, {"b", b}})}, {dict_of({{"b", b}, {"a", a}})}}) ==
        Counts{1, 2});
}

TEST_CASE("a missing key is guarded too") {
  Compiler f([](const Tracer& t) { return t.local(0)->call_method("get", {{t(1), t("none")}}); });
  CHECK(f({dict_of({})})->text() == "none");
  CHECK(f({dict_of({{1, scalar("one")}})})->text() == "one");
  CHECK(f({dict_of({{1, scalar("uno")}})})->text() == "uno");
  CHECK(f.count() == 2);
}

TEST_CASE("a key whose value is never used is still guarded to exist") {
  Compiler f([](const Tracer& t) { return t(t.local(0)->contains(t("k"))); });
  CHECK(f({dict_of({{"k", scalar(1)}})})->text() == "True");
  CHECK(f({dict_of({})})->text() == "False");
}

TEST_CASE("writes to a dict are seen in order, and replayed") {
  Compiler f([](const Tracer& t) {
    const Var d = t.local(0);
    d->set_item(t("c"), d->call_method("pop", {{t("a")}}));
    d->set_item(t(1), t("one"));
    CHECK(d->item(t(true))->meta().str() == d->item(t(1.0))->meta().str());
    return t.trace.list(d->items());
  });
  const Obj d = dict_of({{"a", scalar(7)}, {"b", scalar(8)}});
  const Obj keys = f({d});
  CHECK(Lines{keys->items[0]->text(), keys->items[1]->text(), keys->items[2]->text()} ==
        Lines{"b", "c", "1"});
  CHECK(d->at(*scalar("c"))->text() == "7");
  CHECK(d->length() == 3);
}

TEST_CASE("a default dict makes its missing items") {
  const Obj d = dict_of({});
  d->attributes["default_factory"] =
      function([](Trace& trace, Var, const Vars&) { return trace.list({}); });
  Compiler([](const Tracer& t) {
    return t.local(0)->item(t("k"))->call_method("append", {{t(1)}});
  })({d});
  CHECK(d->at(*scalar("k"))->items.size() == 1);
}

TEST_CASE("an optimizer's state is keyed by parameters, which are held weakly") {
  Obj weight = parameter({4});
  const Obj optimizer = make(HostKind::optimizer, "sgd", {{"state", dict_of({})}});
  const Obj other = parameter({4});
  optimizer->get("state")->put(weight, tensor({4}, 3));
  optimizer->get("state")->put(other, tensor({4}, 5));
  Compiler f([](const Tracer& t) {
    return t.mul(t.local(0)->attribute("state")->item(t.local(1)), t(2));
  });
  CHECK(f({optimizer, weight})->fill == 6);
  CHECK(f({optimizer, other})->fill == 10);
  optimizer->get("state")->put(weight, nullptr);
  const std::weak_ptr<Object> watched = weight;
  weight.reset();
  CHECK(watched.expired());
}

TEST_CASE("slices, ranges and named tuples are read by their parts") {
  const Obj point = tuple_of({scalar(1), scalar(2), scalar(3), scalar(4)});
  point->its_type = class_of(
      "Point", {{"_fields", tuple_of({scalar("w"), scalar("x"), scalar("y"), scalar("z")})}});
  const Obj range = make(HostKind::range, "range",
                         {{"start", scalar(7)}, {"stop", scalar(0)}, {"step", scalar(-3)}});
  Compiler([](const Tracer& t) {
    CHECK(t.local(0)->attribute("y")->meta().str() == "3");
    CHECK(t.local(0)->item(t.trace.slice(t(Value()), t(-9), t(-2)))->meta().str() == "[4, 2]");
    CHECK(t.trace.list(t.local(1)->items())->meta().str() == "[7, 4, 1]");
    CHECK(t.local(0)->contains(t(4.0)));
    CHECK_FALSE(t.local(0)->contains(t("4")));
    return t(0);
  })({point, range});
}

TEST_CASE("an outside iterator is advanced after the graph") {
  Compiler f([](const Tracer& t) { return t.local(0)->next(); });
  const Obj iterator = tuple_of({scalar("p"), scalar("q")});
  iterator->sort = HostKind::iterator;
  CHECK(f({iterator})->text() == "p");
  CHECK(f({iterator})->text() == "q");
  CHECK(iterator->items.empty());
}

TEST_CASE("an object is guarded by its type and by what is read") {
  Compiler f([](const Tracer& t) {
    return t.local(0)->attribute("mode")->meta().as_string() == "add" ? t.add(t.local(1), t(1))
                                                                      : t.mul(t.local(1), t(3));
  });
  const Obj config = class_of("Config");
  const Obj derived = class_of("Derived", {}, {config});
  const auto call = [](const Obj& type, const char* mode) {
    return Objs{instance(type, {{"mode", scalar(mode)}}), tensor({4})};
  };
  CHECK(f.compiles({call(config, "add"), call(config, "add"), call(config, "mul"),
                    call(derived, "add")}) == Counts{1, 1, 2, 3});
  CHECK(mentions(f.misses, "type(L['a']) is Config"));

  const Obj stranger = instance(class_of("Stranger"));
  f.frame.arguments = {stranger, tensor({4})};
  CHECK(f.function.find(f.frame) == nullptr);
  CHECK(stranger->steps == 0);
}

Obj linear_class() {
  return class_of("Linear", {{"forward", function([](Trace& trace, Var, const Vars& in) {
                                return trace.call("aten.linear.default",
                                                  {{in[1], in[0]->attribute("weight"),
                                                    in[0]->attribute("bias")}});
                              })}});
}

Obj linear(const Obj& type, std::int64_t out, double weight = 1) {
  return instance(type, {{"weight", parameter({out, 3}, weight)}, {"bias", parameter({out})}},
                  HostKind::module);
}

Var apply_module(const Tracer& t) { return t.local(0)->call({{t.local(1)}}); }

TEST_CASE("a module's parameters are static arguments") {
  const Obj type = linear_class();
  const Obj x = tensor({2, 3});
  Compiler f(apply_module);
  CHECK(f.compiles({{linear(type, 3), x},
                    {linear(type, 3), x},
                    {linear(type, 4), x},
                    {linear(type, 5), x}}) == Counts{1, 1, 2, 3});
  CHECK(f.argument_sources() == Lines{"L['b']", "L['a'].weight", "L['a'].bias"});
  CHECK(f({linear(type, 3, 2), x})->fill == 7);
}

TEST_CASE("a specialised module is a part of the graph, and a recurrent one breaks") {
  const Obj type = linear_class();
  const Obj layer = with(linear(type, 3), HostTrait::specialised);
  Compiler f(apply_module);
  f({layer, tensor({2, 3})});
  CHECK(f.argument_sources() == Lines{"L['b']"});
  layer->attributes["weight"] = parameter({3, 3}, 2);
  CHECK(f({layer, tensor({2, 3})})->fill == 7);
  const Objs recurrent{with(linear(type, 4), HostTrait::recurrent), tensor({2, 3})};
  CHECK(f.break_of(recurrent) == "unsupported_value");
  CHECK(Compiler(apply_module, {.allow_recurrent = true}).break_of(recurrent) == "no break");
}

TEST_CASE("writes are seen by the trace at once, and by the host after the graph") {
  Compiler f([](const Tracer& t) {
    const Var o = t.local(2);
    t.local(1)->call_method("append", {{twice(t)}});
    o->set_attribute("n", t.add(t.local(0), t(1)));
    o->delete_attribute("mode");
    CHECK(o->attribute("__dict__")->contains(t("n")));
    CHECK_FALSE(o->attribute("__dict__")->contains(t("mode")));
    return t(o->has_attribute("mode"));
  });
  const Obj xs = list_of({});
  const Obj o = instance(class_of("Config"), {{"mode", scalar("add")}});
  CHECK(f({tensor({4}, 3), xs, o})->text() == "False");
  CHECK(f.targets() == Lines{"mul", "add"});
  CHECK(xs->items.at(0)->fill == 6);
  CHECK(o->get("n")->fill == 4);
  CHECK(o->get("mode") == nullptr);
}

TEST_CASE("a write through one name is seen through another") {
  Compiler f([](const Tracer& t) {
    t.local(0)->call_method("append", {{t(1)}});
    return t(t.local(1)->length());
  });
  const Obj shared = list_of({});
  CHECK(f({list_of({}), list_of({})})->text() == "0");
  CHECK(f({shared, shared})->text() == "1");
  CHECK(f({list_of({}), list_of({})})->text() == "0");
}

TEST_CASE("values are fetched before any effect, so a swap works") {
  Compiler f([](const Tracer& t) {
    const Vars items = t.local(0)->items();
    t.local(0)->set_item(t(0), items[1]);
    t.local(0)->set_item(t(1), items[0]);
    t.trace.set_global("last", items[1]);
    return t.global("last");
  });
  const Obj xs = list_of({scalar("p"), scalar("q")});
  CHECK(f({xs})->text() == "q");
  CHECK(Lines{xs->items[0]->text(), xs->items[1]->text(), f.frame.globals["last"]->text()} ==
        Lines{"q", "p", "q"});
}

TEST_CASE("what the trace makes is made anew on each run, and keeps its sharing") {
  Compiler f([](const Tracer& t) {
    const Var shared = t.trace.sourceless(list_of({scalar(1)}));
    const Var box = t.global("Box")->call({{shared}});
    return t.trace.dict({{t("box"), box}, {t("list"), shared}});
  });
  f.frame.globals["Box"] =
      class_of("Box", {{"__init__", function([](Trace& trace, Var, const Vars& in) {
                          in[0]->set_attribute("content", in[1]);
                          return trace.constant(Value());
                        })}});
  const Obj first = f({});
  CHECK(first->at(*scalar("box"))->get("content") == first->at(*scalar("list")));
  CHECK(f({})->at(*scalar("list")) != first->at(*scalar("list")));
}

TEST_CASE("a sourceless container keeps its sharing, and is refused if its type would be lost") {
  const Obj shared = list_of({});
  const Obj made = Compiler([&](const Tracer& t) {
    return t.trace.sourceless(tuple_of({shared, shared}));
  })({});
  CHECK(made->items[0] == made->items[1]);
  CHECK(made->items[0] != shared);
  const Obj ordered = dict_of({});
  ordered->its_type = class_of("OrderedDict");
  CHECK(Compiler([&](const Tracer& t) { return t.trace.sourceless(ordered); }).break_of({}) ==
        "unsupported_value");
}

TEST_CASE("what is never guarded cannot be changed") {
  const Obj counter = instance(class_of("Counter"), {{"n", scalar(0)}});
  CHECK(Compiler([&](const Tracer& t) {
          t.trace.sourceless(counter)->set_attribute("n", t(1));
          return t(0);
        }).break_of({}) == "side_effect");
}

TEST_CASE("a range made in the trace is unrolled, or rebuilt with its symbols") {
  Compiler f([](const Tracer& t) { return t.trace.range(t(1), t.size(t.local(0), 0), t(2)); },
             {.dynamic = true});
  CHECK(f({tensor({6})})->get("stop")->text() == "6");
  CHECK(f({tensor({9})})->sort == HostKind::range);
  CHECK(f.count() == 1);
  Compiler([](const Tracer& t) {
    CHECK(t.trace.list(t.trace.range(t(1), t(6), t(2))->items())->meta().str() == "[1, 3, 5]");
    CHECK(t.trace.iterator(t.trace.range(t(7), t(1LL << 60), t(1)))->next()->meta().str() == "7");
    CHECK(error_kind_of([&] { t.trace.range(t(1), t(6), t(0)); }) == "graph_break");
    return t(0);
  })({});
}

TEST_CASE("an iterator that escapes goes on over the list itself") {
  const Obj xs = list_of({scalar("p")});
  const Obj iterator = Compiler([](const Tracer& t) {
    const Var rest = t.trace.iterator(t.local(0));
    rest->next();
    t.local(0)->call_method("append", {{t("q")}});
    CHECK(rest->next()->meta().as_string() == "q");
    return rest;
  })({xs});
  CHECK(iterator->get("over") == xs);
  CHECK(iterator->get("place")->text() == "2");
}

TEST_CASE("a shape and its slices have the host's type for sizes") {
  const Obj rest = Compiler([](const Tracer& t) {
    return t.local(0)->attribute("shape")->item(t.trace.slice(t(1), t(Value()), t(Value())));
  })({tensor({4, 8})});
  CHECK(rest->type() == size_class());
  CHECK(rest->items.at(0)->text() == "8");
}

TEST_CASE("an optimizer is guarded by its identity, and its parameters stay the same objects") {
  const Obj weight = parameter({4});
  const auto optimizer = [&] {
    const Obj state = dict_of({});
    state->put(weight, tensor({4}, 3));
    return make(HostKind::optimizer, "sgd", {{"state", state}, {"params", list_of({weight})}});
  };
  Compiler f([](const Tracer& t) {
    const Var key = t.local(0)->attribute("state")->items().at(0);
    CHECK(&*key == &*t.local(0)->attribute("params")->item(t(0)));
    t.local(0)->attribute("state")->set_item(
        key, t.mul(t.local(0)->attribute("state")->item(key), t(2)));
    return key;
  });
  const Obj first = optimizer();
  CHECK(f.compiles({{first}, {first}, {optimizer()}}) == Counts{1, 1, 2});
  CHECK(f({first}) == weight);
  CHECK(first->get("state")->at(*weight)->fill == 24);
}

TEST_CASE("an identity guard does not keep its object alive") {
  Compiler f([](const Tracer& t) { return t.local(0)->attribute("value"); });
  const auto member = [](int value) {
    return make(HostKind::enum_member, "Color", {{"value", scalar(value)}});
  };
  const Obj red = member(1);
  CHECK(f.compiles({{red}, {red}, {member(1)}, {member(1)}, {member(1)}}) == Counts{1, 1, 2, 3, 4});
}

TEST_CASE("a value can be guarded to be no singleton") {
  Compiler f([](const Tracer& t) {
    t.trace.guard(Source::local("a"), Check::ordinary);
    return t.local(0);
  });
  CHECK(f.compiles({{scalar(1)}, {tensor({4})}}) == Counts{1, 1});
  for (const Obj& singleton : {scalar(Value()), scalar(true), make(HostKind::enum_member)}) {
    f.frame.arguments = {singleton};
    CHECK(f.function.find(f.frame) == nullptr);
  }
}

TEST_CASE("a host adds a row of its own to the builder") {
  struct Meter final : Variable {
    using Variable::Variable;
    std::int64_t length() override { return 100; }
  };
  const BuildRule rule{[](Trace& trace, const HostValue& value, const Source& source) {
    trace.guard(source, Check::type);
    return trace.make<Meter>(HostKind::first_custom, source, value);
  }};
  const auto measure = [](const Tracer& t) { return t(t.local(0)->length()); };
  CHECK(
      Compiler(measure, {.rules = {{HostKind::first_custom, rule}}})({make(HostKind::first_custom)})
          ->text() == "100");
  CHECK(Compiler(measure).break_of({make(HostKind::first_custom)}) == "unsupported_use");
}

}  // namespace
}  // namespace symshape::test
