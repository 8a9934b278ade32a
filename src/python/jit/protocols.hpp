#pragma once

#include "python/jit/tracer.hpp"

// Python's rules for attributes, items, operators and texts, on variables.

namespace symshape::python::jit {

/// Breaks for a value whose class is not known.
HostValue class_of_value(Tracer& tracer, Var value);
bool is_instance(Tracer& tracer, Var value, Var type);
bool is_subclass(Tracer& tracer, Var type, Var ancestor);

/// No variable if there is none.
Var find_attribute(Tracer& tracer, Var object, std::string_view name);
Var attribute(Tracer& tracer, Var object, std::string_view name);
void set_attribute(Tracer& tracer, Var object, std::string_view name, Var value);
/// Calls a method of the object's class. No variable if the class has none.
Var try_special(Tracer& tracer, Var object, std::string_view name, const CallArguments& arguments);
Var call_special(Tracer& tracer, Var object, std::string_view name, const CallArguments& arguments);

bool truth(Tracer& tracer, Var value);
Var length(Tracer& tracer, Var value);
/// `operator.index`
Var index_of(Tracer& tracer, Var value);
/// Advance the result with `next`.
Var iterate(Tracer& tracer, Var iterable);
Vars all_items(Tracer& tracer, Var iterable);
Var item(Tracer& tracer, Var container, Var key);
/// Without a value it deletes.
void set_item(Tracer& tracer, Var container, Var key, Var value);
bool contains(Tracer& tracer, Var container, Var wanted);
/// Whether a container takes the two as the same item.
bool is_same_or_equal(Tracer& tracer, Var a, Var b);
/// The keys and values of any mapping, as `**` reads them.
std::vector<std::pair<Var, Var>> pairs_of(Tracer& tracer, Var mapping);

/// In the order of CPython's `BINARY_OP`, and then in that of its comparisons.
enum class Binary : std::uint8_t {
  add,
  bit_and,
  floordiv,
  lshift,
  matmul,
  mul,
  mod,
  bit_or,
  pow,
  rshift,
  sub,
  truediv,
  bit_xor,
  lt,
  le,
  eq,
  ne,
  gt,
  ge,
};
enum class Unary : std::uint8_t { neg, pos, invert };

Var binary(Tracer& tracer, Binary operation, Var a, Var b, bool in_place = false);
Var unary(Tracer& tracer, Unary operation, Var value);

/// `str` for `s`, `repr` for `r` and `ascii` for `a`.
Var convert_to_text(Tracer& tracer, Var value, char conversion);
Var format_value(Tracer& tracer, Var value, Var spec);
Var join_texts(Tracer& tracer, const Vars& texts);

/// `id(value)`. Only its comparison with another, or returning it, needs no guard.
Var make_id(Tracer& tracer, Var value);

}  // namespace symshape::python::jit
