#include <doctest/doctest.h>

#include "compiler.hpp"
#include "support/errors.hpp"

namespace symshape::test {
namespace {

TEST_CASE("a hit takes each step once, also for the graph's arguments") {
  Compiler f([](const Tracer& t) { return t.mul(t.local(0)->item(t(0)), t.local(0)->item(t(1))); },
             {.dynamic = false});
  for (const int size : {2, 3, 4}) f({list_of({tensor({size}), scalar(size)})});
  const Obj pair = list_of({tensor({4}), scalar(4)});
  CHECK(f({pair})->fill == 4);
  CHECK(f.count() == 3);
  CHECK(pair->steps == 2);
}

TEST_CASE("a hit fetches nothing that only a later variant reads") {
  Compiler f([](const Tracer& t) { return t.local(0)->truth() ? t.local(1)->item(t(0)) : t(0); });
  const Obj xs = list_of({scalar(1)});
  f.compiles({{scalar(false), xs}, {scalar(true), xs}});
  xs->steps = 0;
  f({scalar(false), xs});
  CHECK(xs->steps == 0);
}

TEST_CASE("a look-up keeps no value alive") {
  Compiler f(twice);
  f({tensor({4})});
  f.frame.arguments = {tensor({4})};
  const std::weak_ptr<Object> watched = f.frame.arguments[0];
  CHECK(f.function.find(f.frame) != nullptr);
  f.frame.arguments.clear();
  CHECK(watched.expired());
}

TEST_CASE("a parent is checked before its child, in whatever order they were guarded") {
  Compiler f([](const Tracer& t) {
    t.trace.guard(Source::local("a").attribute("mode"), Check::equals);
    t.trace.guard(Source::local("a"), Check::type);
    return t(0);
  });
  const Obj type = class_of("Config");
  f({instance(type, {{"mode", scalar(1)}})});
  f.frame.arguments = {instance(class_of("Stranger"))};
  CHECK(f.function.find(f.frame) == nullptr);
  CHECK(f.frame.arguments[0]->steps == 0);
}

TEST_CASE("a host may look a function up while its guards are being checked") {
  struct Reentrant final : Frame {
    HostValue root(const Source&) const override {
      inner = compiler->function.find(compiler->frame);
      return value;
    }
    Compiler* compiler = nullptr;
    Obj value = tensor({4});
    mutable std::shared_ptr<void> inner;
  };
  Compiler f(twice, {.dynamic = false});
  f.compiles({{tensor({4})}, {tensor({5})}});
  Reentrant frame;
  frame.compiler = &f;
  const std::shared_ptr<void> outer = f.function.find(frame);
  CHECK(frame.inner.get() == &f.last());
  CHECK(outer != nullptr);
  CHECK(outer != frame.inner);
}

TEST_CASE("a held object is a root until it dies") {
  Obj settings = instance(class_of("Settings"), {{"scale", scalar(2)}});
  Compiler f([&](const Tracer& t) {
    return t.mul(t.local(0), t.trace.wrap(t.trace.hold(settings))->attribute("scale"));
  });
  CHECK(f({tensor({4})})->fill == 2);
  settings->attributes["scale"] = scalar(3);
  CHECK(f({tensor({4})})->fill == 3);
  settings.reset();
  CHECK(f.function.find(f.frame) == nullptr);
}

TEST_CASE("eviction drops the variants that recent calls have not used") {
  Compiler f(product_of_two);
  const Objs by_one = {tensor({4}), scalar(true)};
  const Objs by_zero = {tensor({4}), scalar(false)};
  CHECK(f.compiles({by_one, by_zero, by_zero, by_zero, by_zero}) == Counts{1, 2, 2, 2, 2});
  CHECK(f.function.evict(100).empty());
  CHECK(f.function.evict(2).size() == 1);
  CHECK(f.compiles({by_zero, by_one}) == Counts{1, 2});
}

}  // namespace
}  // namespace symshape::test
