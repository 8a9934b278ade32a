#pragma once

#include "frontend/descent.hpp"

// How to make each kind of variable. A `build_` function is a row of the builder.

namespace symshape::frontend {

using Build = Var(Trace& trace, const HostValue& value, const Source& source);

Build build_literal, build_named_constant, build_named_object, build_number, build_tensor,
    build_sequence, build_iterator, build_slice, build_mapping, build_type, build_function,
    build_method, build_cell, build_object, build_module, build_optimizer, build_higher_order,
    build_autograd_function, build_autograd_apply, build_autograd_context, build_array_function,
    build_debugging, build_logger, build_unknown;

Var make_lazy(Trace& trace, const Source& source);
/// A constant if `number` is concrete, else the graph's value `id`.
Var make_number(Trace& trace, const Value& number, ValueId id);
/// `kind` is `tensor` or `array`.
Var make_tensor(Trace& trace, const Tensor& meta, ValueId id, HostKind kind = HostKind::tensor);
Var make_named_tuple(Trace& trace, Vars items, std::vector<std::string> fields);
/// A sequence of the kind and type of `sequence`.
Var with_items(Var sequence, Vars items);
/// The sequence that an iterator over a dict or its view reads; else no variable.
Var make_pass(Var iterable);
Var make_handle(Trace& trace, HostKind kind, ValueId id);
/// An attribute that is a method call if it is called, and else a node. One that the class has as
/// anything but a method breaks, unless it is a tensor's property with an operator.
Var make_deferred(Trace& trace, Var object, std::string_view name);
Var make_format(Trace& trace, Var text, const CallArguments& arguments);
Var make_exception(Trace& trace, Var type, const CallArguments& arguments);

/// The operator that computes a tensor's attribute, such as `T`; or nothing.
std::string_view property_operator(std::string_view attribute);
/// Makes the elements of `meta` unknown, under any wrappers.
void forget_elements(Tensor meta);
/// Whether a tensor's `__torch_function__` must see its operators.
bool overrides_operators(Variable& variable);

/// Whether the class `type` has `name`, as anything but the host's built-in code.
bool class_defines(Trace& trace, const HostValue& type, std::string_view name);
/// The class itself comes first.
const HostValues& ancestors_of(Trace& trace, const HostValue& type);
/// What `body` gives, or no variable if it raises this `fault`.
template <class Body>
Var unless_raised(Fault fault, Body body) {
  try {
    return body();
  } catch (const Raised& raised) {
    if (raised.fault() != fault) throw;
    return {};
  }
}

/// The value of an integer or a boolean, guarded if it is symbolic.
std::int64_t to_index(Trace& trace, Var number);
bool is_callable(HostKind kind);
/// Breaks if `count` steps are too many to unroll.
void require_unrollable(std::int64_t count, const Source& source);
CallArguments with_first(Var first, CallArguments arguments);
bool all_constant(const CallArguments& arguments);
/// Appends the values of all arguments to `values`, and gives the names of the named ones.
std::vector<std::string> spread(const CallArguments& arguments, Vars& values);
/// Fills in a node's arguments.
void add_operands(Node& node, const CallArguments& arguments);
/// Whether a call has `least` to `most` positional arguments, and no named ones.
bool takes(const CallArguments& arguments, std::size_t least, std::size_t most);
std::string in_backticks(std::string_view name);

}  // namespace symshape::frontend
