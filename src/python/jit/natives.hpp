#pragma once

#include <span>

#include "python/jit/tracer.hpp"

// The built-in functions that are traced in C++. The rest are models, written in Python on top of
// these. `symshape._jit.meanings` says which callable is which.

namespace symshape::python::jit {

struct NativeCall {
  Var operator[](std::size_t place) const { return arguments.positional[place]; }
  std::size_t size() const { return arguments.positional.size(); }
  /// The arguments from `first` on.
  CallArguments from(std::size_t first) const {
    return {{arguments.positional.begin() + first, arguments.positional.end()}, arguments.named};
  }

  Tracer& tracer;
  Trace& trace;
  const Meaning& meaning;
  Var callee;
  const CallArguments& arguments;
};

struct Native {
  /// As `most`, it also allows named arguments.
  static constexpr std::size_t kAny = -1;

  std::string_view name;
  std::size_t least;
  std::size_t most;
  Var (*run)(const NativeCall& call);
};

std::span<const Native> object_natives();
std::span<const Native> container_natives();
std::span<const Native> model_natives();
std::span<const Native> torch_natives();

const Native& native_named(std::string_view name);
Var call_native(Tracer& tracer, const Meaning& meaning, Var callee, const CallArguments& arguments);

}  // namespace symshape::python::jit
