// The examples of docs/frontend.md.

#include <doctest/doctest.h>

#include "compiler.hpp"

namespace symshape::test {
namespace {

TEST_CASE("a size that changes is traced once more") {
  Compiler small(twice);
  TracedFunction& function = small.function;
  SmallFrame& frame = small.frame;
  const auto my_backend = [](Compiled traced) {
    return std::make_shared<Compiled>(std::move(traced));
  };
  int traces = 0;
  for (const std::int64_t rows : {4, 5, 6}) {
    frame.arguments = {tensor({rows, 8})};
    traces += function.find(frame) ? 0 : 1;

    std::shared_ptr<void> code = function.find(frame);  // Was a call like this one compiled?
    if (!code) {
      Trace trace(function, frame);
      Var a = trace.wrap(Source::local("a"));                           // The tracer reads `a`,
      Var b = trace.call("aten.mul.Tensor", {{a, trace.constant(2)}});  // and multiplies it.
      code = my_backend(trace.finish(b));
      trace.install(code);  // Kept under the guards that the trace needed.
    }
  }
  CHECK(traces == 2);
}

TEST_CASE("only what is read is guarded") {
  Compiler f([](const Tracer& t) {
    Trace& trace = t.trace;
    Var a = trace.wrap(Source::local("a"));
    Var b = trace.wrap(Source::local("b"));
    trace.wrap(Source::local("c"));  // It is never used, so any value will do there.
    return trace.call("aten.mul.Tensor", {{a, b->attribute("gain")}});
  });
  const Obj type = class_of("Settings");
  const auto call = [&](int gain, const Obj& other) -> Objs {
    return {tensor({4}), instance(type, {{"gain", scalar(gain)}, {"other", other}}), other};
  };
  CHECK(f.compiles({call(2, scalar(1)), call(2, list_of({})), call(3, scalar(1))}) ==
        Counts{1, 1, 2});
}

TEST_CASE("a write is seen at once, and made after the graph") {
  Compiler f([](const Tracer& t) {
    Trace& trace = t.trace;
    Var a = trace.wrap(Source::local("a"));
    Var b = trace.wrap(Source::local("b"));
    a->call_method("append", {{trace.call("aten.mul.Tensor", {{b, trace.constant(2)}})}});
    return trace.tuple({trace.constant(a->length()), a->item(trace.constant(-1))});
  });
  const Obj list = list_of({});
  const Obj result = f({list, tensor({4}, 3)});
  CHECK(result->items[0]->text() == "1");
  CHECK(list->items == Objs{result->items[1]});
  CHECK(f.targets() == Lines{"mul"});
  CHECK(f.last().effects.size() == 1);
}

TEST_CASE("a break is remembered under the guards that led to it") {
  Compiler f(twice);
  f.frame.arguments = {make(HostKind::unknown)};
  Trace trace(f.function, f.frame);
  const auto run_eagerly = std::make_shared<int>();
  try {
    trace.wrap(Source::local("a"))->call({});
  } catch (const Break& refusal) {
    CHECK(refusal.reason() == BreakReason::unsupported_value);
    trace.install(run_eagerly);  // A like call need not be traced to find this out.
  }
  CHECK(f.function.find(f.frame) == run_eagerly);
  f.frame.arguments = {function({})};
  CHECK(f.function.find(f.frame) == nullptr);
}

}  // namespace
}  // namespace symshape::test
