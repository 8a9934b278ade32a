#include <doctest/doctest.h>

#include <cmath>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

Var cell_of(Var function, int index) {
  return function->attribute("__closure__")->items().at(index);
}
Obj cell(Obj contents) {
  return make(HostKind::cell, "cell", {{"cell_contents", std::move(contents)}});
}

TEST_CASE("a closure's cells are guarded when read, and written after the graph") {
  const Obj total = cell(tensor({4}, 0));
  const Obj k = cell(list_of({scalar(1), scalar(2)}));
  const Obj accumulate = function(
      [](Trace& trace, Var self, const Vars& in) {
        const Tracer t{trace};
        const Var step = t.mul(in[0], t(cell_of(self, 1)->attribute("cell_contents")->length()));
        cell_of(self, 0)->set_attribute("cell_contents",
                                        t.add(cell_of(self, 0)->attribute("cell_contents"), step));
        return t(Value());
      },
      {total, k});
  Compiler f([](const Tracer& t) { return t.local(0)->call({{t.local(1)}}); });
  CHECK(f.compiles({{accumulate, tensor({4})}, {accumulate, tensor({4})}}) == Counts{1, 1});
  k->attributes["cell_contents"] = list_of({scalar(1), scalar(2), scalar(3)});
  CHECK(f.compiles({{accumulate, tensor({4})}}) == Counts{2});
  CHECK(total->get("cell_contents")->fill == 7);
  CHECK(f.break_of({with(function({}), HostTrait::skipped), tensor({4})}) == "skipped_function");
}

TEST_CASE("a closure made in the trace shares its cell, and is rebuilt if it escapes") {
  const Obj bump = code([](Trace& trace, Var self, const Vars&) {
    const Tracer t{trace};
    cell_of(self, 0)->set_attribute("cell_contents",
                                    t.add(cell_of(self, 0)->attribute("cell_contents"), t(1)));
    return t(Value());
  });
  const Obj made = Compiler([&](const Tracer& t) {
    const Var closure = t.trace.closure(bump, {t.trace.cell(t.local(0))});
    closure->call({});
    closure->call({});
    return closure;
  })({tensor({4})});
  CHECK(made->get("__closure__")->items.at(0)->get("cell_contents")->fill == 3);
}

TEST_CASE("super follows the ancestors of the object's own type") {
  const auto method = [](const std::string& owner, const std::string& op, int operand) {
    return Members{{"f", function([=](Trace& trace, Var, const Vars& in) {
                      const Tracer t{trace};
                      const Var x =
                          owner == "A"
                              ? in[1]
                              : trace.super(t.global(owner), in[0])->call_method("f", {{in[1]}});
                      return trace.call(op, {{x, t(operand)}});
                    })}};
  };
  const Obj a = class_of("A", method("A", "aten.add.Tensor", 1));
  const Obj left = class_of("L", method("L", "aten.mul.Tensor", 2), {a});
  const Obj right = class_of("R", method("R", "aten.sub.Tensor", 3), {a});
  const Obj z = instance(class_of("Z", {}, {left, right, a}));
  Compiler f([](const Tracer& t) { return t.local(0)->call_method("f", {{t.local(1)}}); });
  f.frame.globals = {{"L", left}, {"R", right}};
  CHECK(f({z, tensor({4}, 10)})->fill == 16);
  CHECK(f.targets() == Lines{"add", "sub", "mul"});
  CHECK(mentions(f.guards, "<R>"));
  right->get("__dict__")->put(scalar("f"), nullptr);
  CHECK(f({z, tensor({4}, 10)})->fill == 22);
}

TEST_CASE("a property is inlined, so it sees pending writes") {
  const Obj getter = property([](Trace&, Var, const Vars& in) { return in[0]->attribute("raw"); });
  const Obj o = instance(class_of("Box", {{"value", getter}}), {{"raw", scalar(1)}});
  CHECK(Compiler([](const Tracer& t) {
          t.local(0)->set_attribute("raw", t(5));
          return t.local(0)->attribute("value");
        })({o})
            ->text() == "5");
}

TEST_CASE("a format folds on constants, and else waits until after the graph") {
  Compiler f([](const Tracer& t) {
    return t.trace.tuple({t("{} {}")->call_method("format", {{t("n"), t(3)}}),
                          t("{}")->call_method("format", {{t.add(t.local(0), t(1))}})});
  });
  CHECK(f({tensor({4}, 1)})->items[0]->text() == "n 3");
  CHECK(f({tensor({4}, 6)})->items[1]->text() == "tensor(7.0)");
  CHECK(f.targets() == Lines{"add"});
  CHECK(f.count() == 1);
}

struct Printed {
  int graphs = 0;
  double result = 0;
};

/// `b = a * 2; show(b); return b + 1`. On a break it ends the graph, shows `b` itself, and goes on.
Printed run_around(const Obj& show, const Native& eagerly, Options options = {}) {
  bool broke = false;
  const auto rest = [](const Tracer& t, Var b) { return t.add(b, t(1)); };
  Compiler first(
      [&](const Tracer& t) {
        const Var b = twice(t);
        try {
          (show->sort == HostKind::logger ? t.local(1)->attribute("info") : t.local(1))
              ->call({{b}});
        } catch (const Break&) {
          broke = true;
          return b;
        }
        return rest(t, b);
      },
      std::move(options));
  const Obj result = first({tensor({4}, 3), show});
  if (!broke) return {first.count(), result->fill};
  eagerly({result});
  Compiler second([&](const Tracer& t) { return rest(t, t.local(0)); });
  const double fill = second({result})->fill;
  return {first.count() + second.count(), fill};
}

TEST_CASE("printing breaks the graph, unless the function is registered") {
  Lines lines;
  const Native print = [&](const Objs& in) {
    lines.push_back(in[0]->text());
    return scalar(Value());
  };
  for (const HostKind kind : {HostKind::builtin, HostKind::debugging, HostKind::logger}) {
    lines.clear();
    const Printed printed = run_around(builtin("print", print, kind), print);
    CHECK(printed.graphs == (kind == HostKind::debugging ? 1 : 2));
    CHECK(printed.result == 7);
    CHECK(lines == Lines{"tensor(6.0)"});
  }
  lines.clear();
  CHECK(
      run_around(builtin("print", print, HostKind::debugging), print, {.exporting = true}).graphs ==
      1);
  CHECK(run_around(builtin("log", print, HostKind::logger), print, {.exporting = true}).graphs ==
        1);
  CHECK(lines.empty());
}

TEST_CASE("what could change before it is shown breaks") {
  const Obj print = builtin("print", {}, HostKind::debugging);
  CHECK(Compiler([](const Tracer& t) {
          return t.local(0)->call({{t.trace.list({})}});
        }).break_of({print}) == "side_effect");
  CHECK(Compiler([](const Tracer& t) {
          t.local(0)->call({{t.local(1)}});
          return t.trace.call("aten.add_.Tensor", {{t.local(1), t(1)}});
        }).break_of({print, tensor({4})}) == "side_effect");
  CHECK(Compiler([](const Tracer& t) {
          t.local(0)->call({{t.local(1)}});
          return t.trace.call("aten.add_.Tensor", {{t.local(2), t(1)}});
        }).break_of({print, tensor({4}), tensor({4})}) == "side_effect");
}

TEST_CASE("array functions map to operators, and an array comes back") {
  const Obj finfo = builtin("finfo", [](const Objs&) {
    return make(HostKind::constant_like, "finfo", {{"eps", scalar(0.125)}});
  });
  const Obj np = make(HostKind::namespace_module, "np",
                      {{"sin", make(HostKind::array_function, "np.sin")},
                       {"finfo", with(finfo, HostTrait::pure)},
                       {"float32", class_of("float32")}});
  const Program program = [](const Tracer& t) {
    const Var module = t.global("np");
    CHECK_FALSE(module->has_attribute("cos"));
    const Var sine = module->call_method("sin", {{t.local(0)}});
    return t.add(sine,
                 module->call_method("finfo", {{module->attribute("float32")}})->attribute("eps"));
  };
  const Obj v = tensor({4}, 2);
  v->sort = HostKind::array;
  Compiler f(program, {.array_functions = {{"np.sin", "aten.sin.default"}}});
  Compiler unmapped(program);
  f.frame.globals = unmapped.frame.globals = {{"np", np}};
  const Obj result = f({v});
  CHECK(result->sort == HostKind::array);
  CHECK(result->fill == std::sin(2) + 0.125);
  CHECK(f.targets() == Lines{"sin", "add"});
  REQUIRE(f.last().arguments.size() == 1);
  CHECK(f.last().arguments[0].from_array);
  CHECK(unmapped.break_of({v}) == "unsupported_op");
  Compiler with_keyword(
      [](const Tracer& t) {
        return t.local(0)->call({{t.local(1)}, {{"where", t(true)}}});
      },
      {.array_functions = {{"np.sin", "aten.sin.default"}}});
  CHECK(with_keyword.break_of({np->get("sin"), v}) == "unsupported_op");
  np->attributes["sin"] = with(make(HostKind::array_function, "np.sin"), HostTrait::random);
  CHECK(f.break_of({v}) == "unsupported_op");
}

TEST_CASE("comptime runs once, and leaves no node") {
  Lines printed;
  Compiler f([&](const Tracer& t) {
    const Var y = twice(t);
    const Var show = t.trace.comptime([&](const Trace& trace, const CallArguments& in) {
      printed.push_back(in.positional[0]->attribute("shape")->meta().str() + " after " +
                        std::to_string(trace.nodes().size()));
    });
    CHECK(show->call({{t.local(0)}})->kind() == HostKind::none);
    CHECK(error_kind_of([&] { show->call({{t.trace.closure(code({}), {t.trace.cell(y)})}}); }) ==
          "graph_break");
    return y;
  });
  f.compiles({{tensor({4, 8})}, {tensor({4, 8})}});
  CHECK(printed == Lines{"[4, 8] after 1"});
  CHECK(f.targets() == Lines{"mul"});
  CHECK(Compiler([](const Tracer& t) { return t.trace.comptime({}); }).break_of({}) ==
        "not_rebuildable");
}

TEST_CASE("constant tests lead to a raise that is caught") {
  const Obj error = with(class_of("Exception"), HostTrait::exception);
  const Obj match = builtin("match", [](const Objs& in) {
    return in[0]->text() == "abc" ? make(HostKind::constant_like, "match") : scalar(Value());
  });
  const Obj signature = builtin("signature", [](const Objs&) {
    return make(HostKind::constant_like, "signature",
                {{"parameters",
                  dict_of({{"x", make(HostKind::unknown)}, {"scale", make(HostKind::unknown)}})}});
  });
  Compiler f([](const Tracer& t) {
    const Var parameters =
        t.global("signature")->call({{t.global("Exception")}})->attribute("parameters");
    CHECK(t.trace.list(parameters->items())->length() == 2);
    CHECK(error_kind_of([&] { parameters->item(t("x"))->attribute("default"); }) == "graph_break");
    CHECK(error_kind_of([&] { parameters->delete_item(t("x")); }) == "graph_break");
    if (!parameters->contains(t("scale")) ||
        !t.global("pattern")->call_method("match", {{t.local(1)}})->truth())
      return twice(t);
    const Var raised = t.global("ValueError")->call({{t("no")}});
    CHECK_FALSE(t.trace.is_instance(raised, t.global("KeyError")));
    return t.trace.is_instance(raised, t.global("Exception"))
               ? t.trace.tuple({t.sub(t.local(0), t(1)), raised})
               : raised;
  });
  f.frame.globals = {
      {"Exception", error},
      {"ValueError", with(class_of("ValueError", {}, {error}), HostTrait::exception)},
      {"KeyError", with(class_of("KeyError", {}, {error}), HostTrait::exception)},
      {"signature", with(signature, HostTrait::pure)},
      {"pattern", make(HostKind::constant_like, "a.c", {{"match", match}})}};
  const Obj result = f({tensor({4}, 5), scalar("abc")});
  CHECK(f.count() == 1);
  CHECK(f.targets() == Lines{"sub"});
  CHECK(result->items[1]->get("args")->items[0]->text() == "no");
  CHECK(f({tensor({4}, 5), scalar("xyz")})->fill == 10);
}

TEST_CASE("an unknown value may be passed around, and breaks when used") {
  const Obj mystery = make(HostKind::unknown);
  CHECK(Compiler([](const Tracer& t) { return t.trace.list({Var(&*t.local(0))}); })({mystery})
            ->items[0] == mystery);
  Compiler f([](const Tracer& t) { return t.local(0)->call({}); });
  CHECK(error_of([&] { f({mystery}); }) == "graph_break: `L['a']`: a builtin cannot be traced");
  CHECK(Compiler([](const Tracer& t) { return t.trace.unknown("later")->call({}); }).break_of({}) ==
        "unsupported_value");
}

TEST_CASE("a host's handle passes from node to node") {
  Compiler f([](const Tracer& t) {
    const Obj open =
        builtin("open", [](const Objs&) { return make(HostKind::first_custom, "stream"); });
    return t.trace.call_for_handle("open", open, {}, HostKind::first_custom);
  });
  CHECK(f({})->label == "stream");
}

TEST_CASE("a handle's attribute is a node, and may be any value") {
  Compiler f([](const Tracer& t) {
    const Var handle =
        t.trace.call_for_handle("open", builtin("open", {}), {}, HostKind::first_custom);
    CHECK(handle->attribute("device")->kind() == HostKind::unknown);
    t.trace.call_host("wait", nullptr, {{handle->attribute("device")}}, Value());
    return t(0);
  });
  Trace trace(f.function, f.frame);
  CHECK(targets_of(trace.finish(f.program()(Tracer{trace})).graph.body()) ==
        Lines{"open", "getattr", "wait"});
}

TEST_CASE("a function is guarded by its code, and by the defaults that are read") {
  const Obj shared = code([](Trace& trace, Var self, const Vars& in) {
    return Tracer{trace}.mul(in[0], trace.wrap(self->source().default_argument(0)));
  });
  const auto with_default = [](const Obj& its_code, int factor) {
    const Obj made = make(HostKind::function, "scale", {{"__code__", its_code}});
    made->items = {scalar(factor)};
    return Objs{made, tensor({4})};
  };
  Compiler f([](const Tracer& t) { return t.local(0)->call({{t.local(1)}}); });
  CHECK(f.compiles({with_default(shared, 2), with_default(shared, 2), with_default(shared, 3),
                    with_default(code(shared->body), 3)}) == Counts{1, 1, 2, 3});
}

TEST_CASE("a written global is not read through a namespace") {
  const Obj function_with_globals = function({});
  function_with_globals->attributes["__globals__"] = dict_of({{"n", scalar(1)}});
  const auto after_write = [](const std::function<Var(const Tracer&)>& read) {
    return Compiler([read](const Tracer& t) {
      t.trace.set_global("n", t(2));
      return read(t);
    });
  };
  CHECK(after_write([](const Tracer& t) {
          return t.local(0)->attribute("__globals__")->item(t("n"));
        }).break_of({function_with_globals}) == "side_effect");
  CHECK(after_write([](const Tracer& t) {
          return t.local(0)->attribute("n");
        }).break_of({make(HostKind::namespace_module, "main", {{"n", scalar(1)}})}) ==
        "side_effect");
}

TEST_CASE("a literal is guarded by its value, and an annotation's index folds") {
  const Obj member =
      builtin("__contains__", [](const Objs& in) { return scalar(in[0]->text() == "a"); });
  const auto set = [&](const char* text) {
    return Objs{make(HostKind::literal, text, {{"__contains__", member}})};
  };
  Compiler f([](const Tracer& t) { return t(t.local(0)->contains(t("a"))); });
  CHECK(f.compiles({set("{a}"), set("{a}"), set("{a, b}")}) == Counts{1, 1, 2});

  const Obj index = builtin("__getitem__", [](const Objs& in) {
    return make(HostKind::annotation, "Literal[" + in[0]->text() + "]");
  });
  CHECK(Compiler([](const Tracer& t) { return t.local(0)->item(t(3)); })(
            {make(HostKind::annotation, "Literal", {{"__getitem__", index}})})
            ->label == "Literal[3]");
}

}  // namespace
}  // namespace symshape::test
