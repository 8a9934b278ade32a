#include "python/jit/calls.hpp"

#include "python/jit/generators.hpp"
#include "python/jit/natives.hpp"
#include "python/jit/operator_calls.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

/// Gives each parameter of a function its value.
class ParameterBinder {
 public:
  ParameterBinder(Tracer& tracer, const Callee& callee)
      : tracer_(tracer),
        callee_(callee),
        code_(callee.code->raw()),
        locals_(code_.co_nlocalsplus) {}

  Vars bind(const CallArguments& arguments) {
    const Vars& given = arguments.positional;
    const auto taken = std::min<std::ptrdiff_t>(std::ssize(given), code_.co_argcount);
    std::copy_n(given.begin(), taken, locals_.begin());
    int next = named_count();
    if ((code_.co_flags & CO_VARARGS) != 0) {
      locals_[next++] = tracer_.trace.tuple({given.begin() + taken, given.end()});
    } else if (taken < std::ssize(given)) {
      fail("too many arguments");
    }
    Var others;
    if ((code_.co_flags & CO_VARKEYWORDS) != 0) others = locals_[next] = tracer_.trace.dict({});
    for (const auto& [name, value] : arguments.named) bind_keyword(name, value, others);
    for (auto i = static_cast<int>(taken); i < named_count(); ++i) {
      if (!locals_[i]) locals_[i] = default_of(i);
    }
    return std::move(locals_);
  }

 private:
  int named_count() const { return code_.co_argcount + code_.co_kwonlyargcount; }

  [[noreturn]] void fail(const std::string& what) const {
    throw Break(BreakReason::raises, {}, std::string(text_of(code_.co_qualname)) + " gets " + what);
  }

  void bind_keyword(const std::string& name, Var value, Var others) {
    for (int i = code_.co_posonlyargcount; i < named_count(); ++i) {
      if (callee_.code->local_name(i) != name) continue;
      if (std::exchange(locals_[i], value)) fail("`" + name + "` twice");
      return;
    }
    if (!others) fail("the unknown argument `" + name + "`");
    others->set_item(tracer_.trace.constant(name), value);
  }

  Var default_of(int parameter) {
    const bool is_positional = parameter < code_.co_argcount;
    const Var defaults =
        callee_.function->find_attribute(is_positional ? "__defaults__" : "__kwdefaults__");
    const std::string_view name = callee_.code->local_name(parameter);
    if (defaults && defaults->kind() != HostKind::none) {
      const std::int64_t from_end = parameter - code_.co_argcount;
      const Var key = tracer_.trace.constant(is_positional ? Value(from_end) : Value(name));
      if (is_positional ? -from_end <= defaults->length() : defaults->contains(key))
        return defaults->item(key);
    }
    fail("no `" + std::string(name) + "`");
  }

  Tracer& tracer_;
  const Callee& callee_;
  const PyCodeObject& code_;
  Vars locals_;
};

std::string qualified_name(const Meaning& meaning) {
  return jit_module("meanings").attr("name_of")(meaning.callable).cast<std::string>();
}

/// A class that is written in C, but whose instances the trace can make.
Var construct_plainly(Tracer& tracer, Var type, const CallArguments& arguments) {
  const Var made = attribute(tracer, type, "__new__")->call(with_first(type, arguments));
  call_special(tracer, made, "__init__", arguments);
  return made;
}

Var run_pure(Tracer& tracer, const Meaning& meaning, Var callee, const CallArguments& arguments) {
  const Snapshot how{
      .fixes_symbols = true, .copies_containers = true, .takes_classes = !meaning.name.empty()};
  const py::object function = callee->example() ? object_of(callee->example()) : meaning.callable;
  if (const Var result = fold(tracer, function, arguments, how)) return result;
  Tracer::refuse("`" + qualified_name(meaning) + "` on what is no constant");
}

Var run_query(Tracer& tracer, const Meaning& meaning, const CallArguments& arguments) {
  py::list call;
  call.append(meaning.callable);
  for (const Var argument : arguments.positional) {
    const py::object constant = tracer.snapshot(argument, {.fixes_symbols = true});
    if (constant) call.append(constant);
  }
  if (call.size() != 1 + arguments.positional.size() + arguments.named.size())
    Tracer::refuse("`" + qualified_name(meaning) + "` on these arguments");
  return ask_again_later(tracer, call);
}

/// A copy of the lists and dicts in `value`, which nothing changes before it is shown.
Var as_it_is_now(Tracer& tracer, Var value, int depth = 0) {
  const HostKind kind = value->kind();
  const bool is_plain = kind >= HostKind::list && kind <= HostKind::dict && depth < 20 &&
                        object_of(value->type()).is(object_of(tracer.trace.host().type_of(kind)));
  if (!is_plain || (kind != HostKind::list && kind != HostKind::dict)) {
    tracer.trace.show_later(value);
    return value;
  }
  const Var copy = kind == HostKind::list ? tracer.trace.list({}) : tracer.trace.dict({});
  for (const Var item : value->items()) {
    const Var shown = as_it_is_now(tracer, item, depth + 1);
    if (kind == HostKind::list) copy->call_method("append", {{shown}});
    if (kind == HostKind::dict)
      copy->set_item(shown, as_it_is_now(tracer, value->item(item), depth + 1));
  }
  return copy;
}

Var run_deferred(Tracer& tracer, const Meaning& meaning, Var callee, CallArguments arguments) {
  // The first argument of a method is the logger, and a file is only written to.
  for (std::size_t i = meaning.name == "method" ? 1 : 0; i < arguments.positional.size(); ++i)
    arguments.positional[i] = as_it_is_now(tracer, arguments.positional[i]);
  for (auto& [name, value] : arguments.named) {
    if (name != "file" || value->kind() != HostKind::unknown) value = as_it_is_now(tracer, value);
  }
  call_after_the_graph(tracer, callee, arguments);
  return tracer.none;
}

}  // namespace

const Callee& callee_of(Tracer& tracer, Var function) {
  if (const auto known = tracer.callees.find(&*function); known != tracer.callees.end())
    return known->second;
  Code& code = tracer.code_of(object_of(function->attribute("__code__")->constant()));
  Callee callee{.code = &code, .function = function};
  if (code.meaning == nullptr || tracer.running.empty()) {
    callee.globals = function->attribute("__globals__");
    if (code.raw().co_nfreevars > 0) callee.cells = function->attribute("__closure__")->items();
  }
  return tracer.callees.emplace(&*function, std::move(callee)).first->second;
}

Var activate(Tracer& tracer, const Callee& callee, Vars locals) {
  const PyCodeObject& code = callee.code->raw();
  if ((code.co_flags & (CO_COROUTINE | CO_ASYNC_GENERATOR)) != 0) Tracer::refuse("`async def`");
  Activation activation{.callee = &callee, .locals = std::move(locals)};
  activation.stack.reserve(code.co_stacksize);
  const Var result = resume(tracer, activation);
  return activation.is_suspended ? tracer.trace.make<Generator>(tracer, std::move(activation))
                                 : result;
}

Var trace_callable(Tracer& tracer, Var callee, const CallArguments& arguments) {
  if (callee->kind() != HostKind::function)
    return trace_meaning(tracer, tracer.meaning_of(object_of(callee->constant())), callee,
                         arguments);
  const Callee& inlined = callee_of(tracer, callee);
  if (inlined.code->meaning != nullptr)
    return trace_meaning(tracer, *inlined.code->meaning, callee, arguments);
  return activate(tracer, inlined, ParameterBinder(tracer, inlined).bind(arguments));
}

Var trace_meaning(Tracer& tracer, const Meaning& meaning, Var callee,
                  const CallArguments& arguments) {
  if (const Var folded = meaning.folds ? fold(tracer, meaning.callable, arguments, {}) : Var())
    return folded;
  switch (meaning.sort) {
    case Meaning::Sort::native:
      return call_native(tracer, meaning, callee, arguments);
    case Meaning::Sort::model: {
      const Var result = tracer.trace.sourceless(adapt(meaning.subject))->call(arguments);
      auto* generator = is_class(callee) ? dynamic_cast<Generator*>(&*result) : nullptr;
      if (generator != nullptr) generator->pass_for(callee->constant());
      return result;
    }
    case Meaning::Sort::pure:
      return run_pure(tracer, meaning, callee, arguments);
    case Meaning::Sort::slot: {
      const Var folded = fold(tracer, meaning.callable, arguments, {.fixes_symbols = true});
      return folded ? folded : tracer.constant(Py_NotImplemented);
    }
    case Meaning::Sort::query:
      return run_query(tracer, meaning, arguments);
    case Meaning::Sort::deferred:
      return run_deferred(tracer, meaning, callee, arguments);
    case Meaning::Sort::aten:
      return call_operator(tracer, meaning, arguments);
    default:
      if (is_class(callee)) return construct_plainly(tracer, callee, arguments);
      Tracer::refuse("`" + qualified_name(meaning) + "`");
  }
}

Var fold(Tracer& tracer, py::handle callable, const CallArguments& arguments, const Snapshot& how) {
  py::list positional;
  py::dict named;
  for (const Var argument : arguments.positional) {
    const py::object constant = tracer.snapshot(argument, how);
    if (!constant) return {};
    positional.append(constant);
  }
  for (const auto& [name, argument] : arguments.named) {
    const py::object constant = tracer.snapshot(argument, how);
    if (!constant) return {};
    named[py::str(name)] = constant;
  }
  return tracer.constant(tracer.as_the_program([&] {
    return owned(PyObject_Call(callable.ptr(), py::tuple(positional).ptr(), named.ptr()));
  }));
}

Var ask_again_later(Tracer& tracer, const py::tuple& call) {
  const Source question = tracer.trace.hold(adapt(py::object(call)));
  const Var answer = tracer.read(question.attribute("<result>"));
  if (!answer) Tracer::refuse("a question to a library that raises");
  return answer;
}

void call_after_the_graph(Tracer& tracer, Var function, const CallArguments& arguments) {
  py::list lines;
  for (const auto& [callee, place] : tracer.places()) {
    lines.append(py::make_tuple(callee->code->object(), callee->code->line_at(place),
                                object_of(callee->globals->example())));
  }
  const py::object relay = jit_module("epilogue").attr("relay")(lines);
  tracer.trace.defer(tracer.trace.sourceless(adapt(relay)), with_first(function, arguments));
}

}  // namespace symshape::python::jit
