#include <doctest/doctest.h>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

Obj keyed(const Objs& keys) {
  Obj dict = dict_of({});
  for (const Obj& key : keys) dict->put(key, scalar(dict->length() + 10));
  return dict;
}

Obj pair_key(int first, const char* second) { return tuple_of({scalar(first), scalar(second)}); }
Var look_up(const Tracer& t) { return t.local(0)->call_method("get", {{t.local(1), t("none")}}); }

TEST_CASE("a tuple is a key by its items") {
  Compiler f(look_up);
  const auto found = [&](const Obj& key) {
    return f({keyed({pair_key(1, "a"), pair_key(2, "a")}), key})->text();
  };
  CHECK(found(pair_key(1, "a")) == "10");
  CHECK(found(pair_key(1, "a")) == "10");
  CHECK(f.count() == 1);
  CHECK(found(pair_key(2, "a")) == "11");
  CHECK(found(pair_key(3, "a")) == "none");
  CHECK(f.break_of({keyed({}), tuple_of({tensor({4})})}) == "unsupported_use");

  Compiler keys([](const Tracer& t) {
    t.local(0)->set_item(t(list({1.0, "a"})), t(0));
    return t(t.local(0)->length());
  });
  CHECK(keys({keyed({pair_key(1, "a")})})->text() == "1");
  CHECK(keys({keyed({pair_key(1, "a")})})->text() == "1");
  CHECK(keys({keyed({pair_key(2, "a")})})->text() == "2");
  CHECK(keys.count() == 2);
}

TEST_CASE("an enum member is a key by its identity, and a literal by its value") {
  const Obj red = make(HostKind::enum_member, "red");
  const Obj green = make(HostKind::enum_member, "green");
  const Obj dict = keyed({red, green, make(HostKind::literal, "b'x'")});
  Compiler f(look_up);
  CHECK(f({dict, red})->text() == "10");
  CHECK(f({dict, green})->text() == "11");
  CHECK(f({dict, make(HostKind::literal, "b'x'")})->text() == "12");
  CHECK(f({dict, make(HostKind::literal, "b'y'")})->text() == "none");
}

TEST_CASE("a write under one key is seen under each key that the host finds equal") {
  const Obj one = make(
      HostKind::enum_member, "one",
      {{"__eq__", builtin("__eq__", [](const Objs& in) { return scalar(in[0]->text() == "1"); })}});
  Compiler([](const Tracer& t) {
    const Var dict = t.trace.dict({{t(1), t("plain")}});
    dict->set_item(t.local(0), t("member"));
    CHECK(dict->length() == 1);
    CHECK(dict->item(t(Complex{1, 0}))->meta().as_string() == "member");
    return t(0);
  })({one});
}

TEST_CASE("a dict's views and iterators see later writes") {
  const Obj dict = dict_of({{"a", scalar(1)}, {"b", scalar(2)}});
  const Obj view = Compiler([](const Tracer& t) {
    const Var values = t.local(0)->call_method("values", {});
    const Var rest = t.trace.iterator(values);
    rest->next();
    t.local(0)->set_item(t("b"), t(5));
    CHECK(rest->next()->meta().str() == "5");
    t.local(0)->set_item(t("c"), t(6));
    CHECK(t.trace.list(values->items())->meta().str() == "[1, 5, 6]");
    CHECK(error_of([&] { rest->next(); }) ==
          "graph_break: `L['a']`: its keys changed during iteration");
    return values;
  })({dict});
  CHECK(view->get("of") == dict);
}

}  // namespace
}  // namespace symshape::test
