// The built-in functions on containers and iterators.

#include <array>

#include "python/jit/generators.hpp"
#include "python/jit/natives.hpp"
#include "python/jit/protocols.hpp"
#include "python/jit/sets.hpp"

namespace symshape::python::jit {
namespace {

[[noreturn]] void stop_iteration(Tracer& tracer, Var iterator) {
  const auto* generator = dynamic_cast<Generator*>(&*iterator);
  const bool has_value = generator != nullptr && generator->result()->kind() != HostKind::none;
  tracer.raise(
      tracer.class_of(PyExc_StopIteration)->call({has_value ? Vars{generator->result()} : Vars()}));
}

Var next_item(const NativeCall& call) {
  if (const Var next = call[0]->next()) return next;
  if (call.size() == 2) return call[1];
  stop_iteration(call.tracer, call[0]);
}

Generator& generator_of(Var value) {
  auto* generator = dynamic_cast<Generator*>(&*value);
  if (generator == nullptr) Tracer::refuse("a generator that the function has not made");
  return *generator;
}

template <bool kThrows>
Var resume_generator(const NativeCall& call) {
  Generator& generator = generator_of(call[0]);
  if (const Var next =
          kThrows ? generator.send(call.tracer.none, call[1]) : generator.send(call[1]))
    return next;
  stop_iteration(call.tracer, call[0]);
}

Var make_tuple_of_items(const NativeCall& call) {
  if (call.size() == 0) return call.trace.tuple({});
  const bool is_one =
      call[0]->kind() == HostKind::tuple && call[0]->type()->address() == &PyTuple_Type;
  return is_one ? call[0] : call.trace.tuple(all_items(call.tracer, call[0]));
}

Var new_tuple(const NativeCall& call) {
  const HostValue type = call[0]->constant();
  for (const char* hook :
       {"__getitem__", "__iter__", "__len__", "__contains__", "__bool__", "__del__"}) {
    const Var member = call.trace.member(type, hook);
    if (member && member->kind() != HostKind::builtin)
      Tracer::refuse(std::string("a tuple with its own ") + hook);
  }
  return call.trace.tuple(call.size() > 1 ? all_items(call.tracer, call[1]) : Vars(), type);
}

Var make_range(const NativeCall& call) {
  const auto part = [&](std::size_t place) { return index_of(call.tracer, call[place]); };
  if (call.size() == 1)
    return call.trace.range(call.trace.constant(0), part(0), call.trace.constant(1));
  return call.trace.range(part(0), part(1), call.size() > 2 ? part(2) : call.trace.constant(1));
}

Var make_slice(const NativeCall& call) {
  const Var none = call.tracer.none;
  if (call.size() == 1) return call.trace.slice(none, call[0], none);
  return call.trace.slice(call[0], call[1], call.size() > 2 ? call[2] : none);
}

/// A method that the frontend's list or dict has under the name that is the subject.
Var container_method(const NativeCall& call) {
  const Var container = call[0]->contents();
  const std::string_view name = text_of(call.meaning.subject);
  CallArguments rest = call.from(1);
  for (Var& each : rest.positional) {
    if (name == "extend") each = call.trace.tuple(all_items(call.tracer, each));
  }
  return container->call_method(name, rest);
}

Var set_method(const NativeCall& call) {
  if (!call.arguments.named.empty()) Tracer::refuse("named arguments to a method of sets");
  return call_on_sets(call.tracer, call.meaning.callable, text_of(call.meaning.subject),
                      call.arguments.positional);
}

constexpr auto kContainerNatives = std::to_array<Native>({
    {"len", 1, 1, [](const NativeCall& c) { return length(c.tracer, c[0]); }},
    {"iter", 1, 1, [](const NativeCall& c) { return iterate(c.tracer, c[0]); }},
    {"next", 1, 2, next_item},
    {"send", 2, 2, resume_generator<false>},
    {"throw", 2, 2, resume_generator<true>},
    {"close", 1, 1,
     [](const NativeCall& c) {
       generator_of(c[0]).close();
       return c.tracer.none;
     }},
    {"tuple", 0, 1, make_tuple_of_items},
    {"tuple.__new__", 1, 2, new_tuple},
    {"list", 0, 1,
     [](const NativeCall& c) {
       return c.trace.list(c.size() > 0 ? all_items(c.tracer, c[0]) : Vars());
     }},
    {"range", 1, 3, make_range},
    {"slice", 1, 3, make_slice},
    {"container method", 1, 3, container_method},
    {"set method", 0, Native::kAny, set_method},
});

}  // namespace

std::span<const Native> container_natives() { return kContainerNatives; }

}  // namespace symshape::python::jit
