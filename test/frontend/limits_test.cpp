#include <doctest/doctest.h>

#include "compiler.hpp"
#include "support/errors.hpp"
#include "support/small_stack.hpp"

namespace symshape::test {
namespace {

/// Lists or tuples inside one another. It frees them in a loop.
struct Nest {
  Nest(HostKind kind, int depth, int width = 1) {
    for (int i = 0; i < depth; ++i) {
      levels.push_back(list_of(levels.empty() ? Objs() : Objs(width, levels.back())));
      levels.back()->sort = kind;
    }
  }
  Nest(const Nest&) = delete;
  Nest& operator=(const Nest&) = delete;
  ~Nest() {
    for (const Obj& level : levels) level->items.clear();
  }
  Objs levels;
};

/// Runs `use` on `value`, and says what it threw. The trace must then still finish and run.
std::string refusal_of(const Obj& value, const std::function<void(const Tracer&, Var)>& use) {
  std::string text;
  on_a_small_stack([&] {
    Compiler f([&](const Tracer& t) {
      text = error_of([&] { use(t, t.local(1)); });
      return twice(t);
    });
    f.frame.globals = {{"print", builtin("print", {}, HostKind::debugging)},
                       {"cond", make(HostKind::higher_order, "cond")},
                       {"F", class_of("F", {}, {}, HostKind::autograd_function)}};
    CHECK(f({tensor({4}, 3), value})->fill == 6);
  });
  return text;
}

TEST_CASE("a container that holds itself, nests deeply or unfolds without end breaks each walk") {
  const Nest cycle(HostKind::tuple, 1);
  cycle.levels[0]->items = cycle.levels;
  const Nest deep(HostKind::tuple, 100'000);
  const std::vector<std::function<void(const Tracer&, Var)>> walks = {
      [](const Tracer& t, Var x) { t.mul(x, t(2)); },
      [](const Tracer&, Var x) { x->is_constant(); },
      [](const Tracer&, Var x) { x->operand(); },
      [](const Tracer& t, Var x) { t.trace.sourceless(x->example()); },
      [](const Tracer& t, Var x) {
        t.trace.dict({{x, x}});
      },
      [](const Tracer& t, Var x) { t.trace.is_instance(t(1), x); },
      [](const Tracer& t, Var x) { t.global("print")->call({{x}}); },
      [](const Tracer& t, Var x) { t.global("F")->call_method("apply", {{x}}); },
      [](const Tracer& t, Var x) {
        t.global("cond")->call({{t.trace.lambda({}), x}});
      }};
  for (const auto& walk : walks) {
    CHECK(refusal_of(cycle.levels[0], walk).ends_with("nest more than 200 deep"));
    CHECK(refusal_of(deep.levels.back(), walk).ends_with("nest more than 200 deep"));
  }
  const Nest wide(HostKind::list, 100, 2);
  CHECK(refusal_of(wide.levels.back(), walks[0]).ends_with("over 65536 containers"));
}

TEST_CASE("a chain of values is followed only so far") {
  const Nest deep(HostKind::list, 100'000);
  CHECK(refusal_of(deep.levels.back(), [](const Tracer& t, Var x) {
          while (x->truth()) x = x->item(t(0));
        }) == "graph_break: `L['b']`: a value lies over 256 steps deep");
}

TEST_CASE("a new list that holds itself or nests deeply is not rebuilt, and the trace goes on") {
  for (const bool cyclic : {true, false}) {
    CHECK(refusal_of(scalar(0), [&](const Tracer& t, Var) {
            Var xs = t.trace.list({});
            if (cyclic) xs->call_method("append", {{xs}});
            for (int i = 0; !cyclic && i < 100'000; ++i) xs = t.trace.list({xs});
            t.trace.finish(xs);
          }).ends_with("nests more than 200 deep"));
  }
}

TEST_CASE("endless inlining breaks") {
  const auto call = [](const Tracer&, Var f) { f->call({}); };
  const auto again = [](Trace& trace, Var, const Vars&) {
    return Tracer{trace}.local(1)->call({});
  };
  const Obj callable = class_of("Callable");
  define(callable, "__call__", instance(callable));
  const Obj method = make(HostKind::method, "method", {{"__self__", scalar(0)}});
  method->attributes["__func__"] = method;
  const Obj through_branch = function([](Trace& trace, Var self, const Vars&) {
    return Tracer{trace}.global("cond")->call({{self}});
  });
  for (const Obj& callee : {function(again), class_of("Box", {{"__init__", function(again)}}),
                            instance(callable), method, through_branch}) {
    CHECK(refusal_of(callee, call).ends_with("inlined calls nest more than 100 deep"));
  }
  const Obj getter = property([](Trace&, Var, const Vars& in) { return in[0]->attribute("x"); });
  CHECK(refusal_of(instance(class_of("Box", {{"x", getter}})), [](const Tracer&, Var x) {
          x->attribute("x");
        }).ends_with("inlined calls nest more than 100 deep"));
  define(callable, "__call__", nullptr);
  method->attributes.clear();
}

TEST_CASE("a deep walk at the bottom of deep inlining still fits the stack") {
  const Nest deep(HostKind::tuple, 1000);
  const Obj forward = function([](Trace& trace, Var, const Vars& in) {
    const Tracer t{trace};
    CHECK(error_kind_of([&] { t.local(1)->item(t(1))->is_constant(); }) == "graph_break");
    Modes modes = trace.context().modes();
    modes.grad = true;
    const Context::ModeScope with_grad(trace.context(), modes);
    return t.local(1)->item(t(0))->call_method("apply", {{in[1]}});
  });
  const Obj type = class_of("F", {{"forward", forward}}, {}, HostKind::autograd_function);
  CHECK(refusal_of(
            tuple_of({type, deep.levels.back(), needing_grad(tensor({4}))}),
            [](const Tracer& t, Var x) { x->item(t(0))->call_method("apply", {{x->item(t(2))}}); })
            .ends_with("inlined calls nest more than 100 deep"));
}

TEST_CASE("a loop too long to unroll breaks") {
  CHECK(refusal_of(tensor({1 << 30}, 1, {0}), [](const Tracer&, Var x) {
          x->items();
        }).ends_with("1073741824 steps are too many to unroll"));
}

TEST_CASE("an operator that fails leaves no node") {
  Compiler f([](const Tracer& t) {
    CHECK(error_kind_of([&] { t.add(t.local(0), t.local(1)); }) == "invalid_argument");
    return twice(t);
  });
  f({tensor({4}), tensor({5})});
  CHECK(f.targets() == Lines{"mul"});
}

}  // namespace
}  // namespace symshape::test
