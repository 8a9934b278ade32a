// The table of natives, and those that only the models call.

#include "python/jit/natives.hpp"

#include <array>

#include "python/jit/calls.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

Var fold_now(const NativeCall& call) {
  const Var result = fold(call.tracer, object_of(call[0]->example()), call.from(1),
                          {.fixes_symbols = true, .copies_containers = true});
  if (!result) Tracer::refuse("`" + call[0]->example()->name() + "` on what is no constant");
  return result;
}

Var compute_number(const NativeCall& call) {
  const Arithmetic operation = parse_arithmetic(call.tracer.string_of(call[0])).value();
  return call.trace.compute(operation, call.from(1).positional);
}

Var read_hidden(const NativeCall& call) {
  const Var value = call.tracer.read(call[0]->source().attribute(call.tracer.string_of(call[1])));
  return value ? value : call[0]->contents();
}

/// Registering a class changes the answer, so it is asked on each call.
Var is_virtual_subclass(const NativeCall& call) {
  const auto weakly = [](Var type) {
    return owned(PyWeakref_NewRef(object_of(type->constant()).ptr(), nullptr));
  };
  if (!is_class(call[0]) || !is_class(call[1])) Tracer::refuse("`issubclass` of what is no class");
  const py::object ask = jit_module("questions").attr("is_virtual_subclass");
  return ask_again_later(call.tracer, py::make_tuple(ask, weakly(call[0]), weakly(call[1])));
}

/// A function under `functools.cache` keeps its first result, so it cannot be inlined.
Var call_cached(const NativeCall& call) {
  Tracer& tracer = call.tracer;
  if (!call[0]->source()) Tracer::refuse("a new cached function");
  tracer.trace.guard(call[0]->source(), Check::identity);
  const py::module_ questions = jit_module("questions");
  const py::object cached = object_of(call[0]->example());
  const py::object positional =
      tracer.snapshot(call[1], {.fixes_symbols = true, .takes_classes = true});
  const py::object named = tracer.snapshot(call[2], {.fixes_symbols = true, .takes_classes = true});
  if (!positional || !named) Tracer::refuse("a cached function on what is no constant");
  if (tracer.trace.has_effects() &&
      !questions.attr("is_cached")(cached, positional, named).cast<bool>()) {
    tracer.break_may_pass = true;
    Tracer::refuse("the first call of a cached function after an effect");
  }
  return ask_again_later(tracer, py::make_tuple(questions.attr("call"), cached, positional, named));
}

/// Each of `places` is a dict, a key and a value.
Var with_items(Trace& trace, std::span<const Var> places, Var body) {
  if (places.empty()) return body->call({});
  const Vars place = places.front()->items();
  return trace.with_item(place.at(0), place.at(1), place.at(2),
                         [&] { return with_items(trace, places.subspan(1), body); });
}

Var call_with_items(const NativeCall& call) {
  constexpr std::int64_t kMaxItems = 2000;
  if (call[0]->length() > kMaxItems) Tracer::refuse("replacing more than 2000 tensors of a module");
  return with_items(call.trace, call[0]->items(), call[1]);
}

constexpr auto kModelNatives = std::to_array<Native>({
    {"refuse", 1, 1, [](const NativeCall& c) -> Var { Tracer::refuse(c.tracer.string_of(c[0])); }},
    {"fold", 1, Native::kAny, fold_now},
    {"is_constant", 1, 1,
     [](const NativeCall& c) {
       return c.tracer.boolean(bool(c.tracer.snapshot(c[0], {.copies_containers = true})));
     }},
    {"compute", 2, 4, compute_number},
    {"contents", 1, 1, [](const NativeCall& c) { return c[0]->contents(); }},
    {"hidden", 2, 2, read_hidden},
    {"instance", 1, 2,
     [](const NativeCall& c) { return c.trace.instance(c[0], c.size() > 1 ? c[1] : Var()); }},
    {"same_or_equal", 2, 2,
     [](const NativeCall& c) { return c.tracer.boolean(is_same_or_equal(c.tracer, c[0], c[1])); }},
    {"is_virtual_subclass", 2, 2, is_virtual_subclass},
    {"call_cached", 3, 3, call_cached},
    {"call_later", 2, Native::kAny,
     [](const NativeCall& c) {
       for (const Var shown : c.from(2).positional) c.trace.show_later(shown);
       for (const auto& named : c.arguments.named) c.trace.show_later(named.second);
       call_after_the_graph(c.tracer, c[0], c.from(1));
       return c.tracer.none;
     }},
    {"with_items", 2, 2, call_with_items},
    {"write_count", 0, 0,
     [](const NativeCall& c) { return c.trace.constant(c.trace.write_count()); }},
    {"draw_count", 0, 0, [](const NativeCall& c) { return c.trace.constant(c.tracer.draws); }},
});

}  // namespace

std::span<const Native> model_natives() { return kModelNatives; }

const Native& native_named(std::string_view name) {
  for (const auto table :
       {object_natives(), container_natives(), model_natives(), torch_natives()}) {
    for (const Native& native : table) {
      if (native.name == name) return native;
    }
  }
  throw Error(ErrorKind::internal, "there is no native named " + std::string(name));
}

Var call_native(Tracer& tracer, const Meaning& meaning, Var callee,
                const CallArguments& arguments) {
  const Native& native = *meaning.native;
  const std::size_t count = arguments.positional.size();
  if (count < native.least || count > native.most ||
      (!arguments.named.empty() && native.most != Native::kAny))
    Tracer::refuse("`" + std::string(native.name) + "` on these arguments");
  return native.run({tracer, tracer.trace, meaning, callee, arguments});
}

}  // namespace symshape::python::jit
