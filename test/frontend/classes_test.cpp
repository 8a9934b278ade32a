#include <doctest/doctest.h>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

Var none(Trace& trace) { return trace.constant(Value()); }
Var read_raw(Trace&, Var, const Vars& in) { return in[0]->attribute("raw"); }

Var double_into_raw(Trace& trace, Var, const Vars& in) {
  in[0]->set_attribute("raw", trace.compute(Arithmetic::mul, {in[1], trace.constant(2)}));
  return none(trace);
}

/// `a.value = 5; return a.value`
Var set_and_read(const Tracer& t) {
  t.local(0)->set_attribute("value", t(5));
  return t.local(0)->attribute("value");
}

TEST_CASE("a property's setter is inlined") {
  const Obj box = instance(class_of("Box", {{"value", property(read_raw, double_into_raw)}}));
  CHECK(Compiler(set_and_read)({box})->text() == "10");
  CHECK(box->attributes.size() == 1);
  CHECK(Compiler(set_and_read)
            .break_of({instance(class_of("Box", {{"value", property(read_raw)}}))}) == "raises");
}

TEST_CASE("a class that gains a property or a hook is traced again") {
  const Obj type = class_of("Box");
  Compiler f(set_and_read);
  CHECK(f({instance(type)})->text() == "5");
  define(type, "value", property(read_raw, double_into_raw));
  CHECK(f({instance(type)})->text() == "10");
  define(type, "value", nullptr);
  define(type, "__setattr__", function([](Trace& trace, Var, const Vars& in) {
           in[0]->attribute("__dict__")->set_item(in[1], trace.constant("hooked"));
           return none(trace);
         }));
  const Obj box = instance(type);
  CHECK(f({box})->text() == "hooked");
  CHECK(box->get("value")->text() == "hooked");
}

TEST_CASE("a descriptor and `__getattr__` are inlined, so they see pending writes") {
  const Obj getter = instance(class_of(
      "Getter", {{"__get__",
                  function([](Trace&, Var, const Vars& in) { return in[1]->attribute("raw"); })}}));
  Compiler f([](const Tracer& t) {
    t.local(0)->set_attribute("raw", t(5));
    return t.local(0)->attribute("value");
  });
  for (const Obj& type : {class_of("Box", {{"value", getter}}),
                          class_of("Box", {{"__getattr__", function(read_raw)}})}) {
    CHECK(f({instance(type, {{"raw", scalar(1)}})})->text() == "5");
    CHECK(f({instance(type, {{"value", scalar("own")}})})->text() == "own");
  }
}

TEST_CASE("a class's own `__new__` is inlined, and `__init__` follows only on an instance") {
  const Obj type =
      class_of("Box", {{"__new__", function([](Trace& trace, Var, const Vars& in) {
                          return in[1]->truth() ? trace.instance(in[0]) : trace.constant("empty");
                        })},
                       {"__init__", function(double_into_raw)}});
  Compiler f([](const Tracer& t) { return t.local(0)->call({{t.local(1)}}); });
  CHECK(f({type, scalar(4)})->get("raw")->text() == "8");
  CHECK(f({type, scalar(0)})->text() == "empty");
}

TEST_CASE("static and class methods are bound as the host binds them") {
  const Obj first = function([](Trace&, Var, const Vars& in) { return in[0]; });
  const Obj base =
      class_of("Base", {{"plain", make(HostKind::static_method, "plain", {{"__func__", first}})},
                        {"owned", make(HostKind::class_method, "owned", {{"__func__", first}})}});
  const Obj derived = class_of("Derived", {}, {base});
  const Obj got = Compiler([](const Tracer& t) {
    const Var parent = t.trace.super(t.local(0), t.trace.instance(t.local(0)));
    return t.trace.tuple(
        {parent->call_method("plain", {{t(1)}}), parent->call_method("owned", {})});
  })({derived});
  CHECK(got->items[0]->text() == "1");
  CHECK(got->items[1] == derived);
}

TEST_CASE("super reaches the host's built-in methods of a dict") {
  const Obj store = builtin("__setitem__", {});
  store->body = [](Trace& trace, Var, const Vars& in) {
    in[0]->set_item(in[1], in[2]);
    return none(trace);
  };
  const Obj dict = dict_of({});
  dict->its_type = class_of("Registry", {}, {class_of("dict", {{"__setitem__", store}})});
  Compiler([](const Tracer& t) {
    return t.trace.super(t.local(1), t.local(0))->call_method("__setitem__", {{t("k"), t(1)}});
  })({dict, dict->its_type});
  CHECK(dict->at(*scalar("k"))->text() == "1");
}

TEST_CASE("a named tuple's own properties are inlined") {
  const Obj point = tuple_of({scalar(3), scalar(4)});
  point->its_type = class_of("Point", {{"_fields", tuple_of({scalar("cooked"), scalar("raw")})},
                                       {"last", property(read_raw)}});
  CHECK(Compiler([](const Tracer& t) { return t.local(0)->attribute("last"); })({point})->text() ==
        "4");
}

TEST_CASE("special methods come from the class alone") {
  const Obj zero = function([](Trace& trace, Var, const Vars&) { return trace.constant(0); });
  Compiler f([](const Tracer& t) { return t(t.local(0)->truth()); });
  CHECK(f({instance(class_of("Empty", {{"__len__", zero}}))})->text() == "False");
  CHECK(f({instance(class_of("Plain"), {{"__len__", zero}})})->text() == "True");
}

TEST_CASE("deleting what only the class has is the program's error") {
  Compiler f([](const Tracer& t) {
    t.local(0)->delete_attribute("mode");
    return t.local(0)->attribute("mode");
  });
  const Obj type = class_of("Config", {{"mode", scalar("default")}});
  CHECK(f({instance(type, {{"mode", scalar("own")}})})->text() == "default");
  CHECK(f.break_of({instance(type)}) == "raises");
}

TEST_CASE("a write to an object is seen through its `__dict__`, however that was reached") {
  Compiler f([](const Tracer& t) {
    t.local(0)->set_attribute("n", t(2));
    return t(t.local(1)->contains(t("n")));
  });
  const Obj type = class_of("Box");
  const Obj dict = dict_of({});
  CHECK(f({instance(type, {{"__dict__", dict_of({})}}), dict})->text() == "False");
  CHECK(f({instance(type, {{"__dict__", dict}}), dict})->text() == "True");
}

TEST_CASE("a module's hook for writes is inlined") {
  const Obj doubling = function([](Trace& trace, Var, const Vars& in) {
    trace.set_plain_attribute(in[0], "value", trace.compute(Arithmetic::add, {in[2], in[2]}));
    return none(trace);
  });
  const Obj type = class_of("Module", {{"__setattr__", doubling}});
  CHECK(Compiler(set_and_read)({instance(type, {}, HostKind::module)})->text() == "10");
}

TEST_CASE("`is` tells objects apart, and the answer is guarded") {
  Compiler f([](const Tracer& t) { return t(t.trace.is_same(t.local(0), t.local(1))); });
  const Obj type = class_of("Box");
  const Obj one = instance(type);
  CHECK(f({one, instance(type)})->text() == "False");
  CHECK(f({one, one})->text() == "True");
  CHECK(f({instance(type), one})->text() == "False");
  CHECK(f.count() == 2);
}

TEST_CASE("the ancestors that a type test has read are guarded") {
  const Obj base = class_of("Base");
  const Obj type = class_of("Box");
  Compiler f([](const Tracer& t) { return t(t.trace.is_instance(t.local(0), t.local(1))); });
  CHECK(f({instance(type), base})->text() == "False");
  type->items = {base};
  CHECK(f({instance(type), base})->text() == "True");
}

}  // namespace
}  // namespace symshape::test
