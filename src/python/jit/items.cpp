// Truth, length, iteration and items.

#include <cmath>

#include "python/jit/calls.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

constexpr std::size_t kMaxUnrolledItems = std::size_t{1} << 20;

/// The frontend's own variable answers for these, and their classes override nothing.
bool is_container(Var value) {
  const HostKind kind = value->kind();
  return kind == HostKind::list || kind == HostKind::tuple || kind == HostKind::dict ||
         kind == HostKind::range || kind == kSet || (kind == HostKind::object && !value->type());
}

bool is_sequence(Var value) {
  return value->kind() == HostKind::list || value->kind() == HostKind::tuple;
}

Var sequence_key(Tracer& tracer, Var key) {
  if (key->kind() != HostKind::slice) return index_of(tracer, key);
  const auto part = [&](const char* name) {
    const Var value = key->attribute(name);
    return value->kind() == HostKind::none ? value : index_of(tracer, value);
  };
  return tracer.trace.slice(part("start"), part("stop"), part("step"));
}

/// A key that is a string of the trace's making must be known now.
Var dict_key(Tracer& tracer, Var key) {
  return is_literal(key) && !key->is_constant() ? tracer.constant(object_of(key->constant())) : key;
}

Var fold_operator(Tracer& tracer, const char* name, Vars operands) {
  const Snapshot how{.fixes_symbols = true, .copies_containers = true, .takes_classes = true};
  const Var result =
      fold(tracer, py::module_::import("operator").attr(name), {std::move(operands)}, how);
  if (!result) Tracer::refuse("`" + std::string(name) + "` of a constant and what is no constant");
  return result;
}

bool is_nan(Var value) {
  return value->kind() == HostKind::floating && value->is_constant() &&
         std::isnan(value->meta().as_float().concrete().value_or(0));
}

}  // namespace

bool truth(Tracer& tracer, Var value) {
  switch (value->kind()) {
    case HostKind::tensor:
    case HostKind::array:
      return call_special(tracer, value, "__bool__", {})->truth();
    case HostKind::scalar:
    case HostKind::literal:
    case HostKind::constant_like: {
      const py::object constant = object_of(value->constant());
      return tracer.as_the_program([&] { return static_cast<bool>(py::bool_(constant)); });
    }
    default:
      return value->truth();
  }
}

Var length(Tracer& tracer, Var value) {
  if (is_container(value)) return tracer.trace.constant(value->length());
  return index_of(tracer, call_special(tracer, value, "__len__", {}));
}

Var index_of(Tracer& tracer, Var value) {
  if (value->kind() == HostKind::integer) return value;
  return call_special(tracer, value, "__index__", {});
}

Var iterate(Tracer& tracer, Var iterable) {
  if (iterable->kind() == HostKind::iterator) return iterable;
  if (is_container(iterable)) return tracer.trace.iterator(iterable);
  if (is_literal(iterable)) {
    const Var items = fold(tracer, handle_of(PyTuple_Type), {{iterable}}, {.fixes_symbols = true});
    return tracer.trace.iterator(items);
  }
  if (const Var iterator = try_special(tracer, iterable, "__iter__", {})) return iterator;
  if (!tracer.trace.member(iterable->type(), "__getitem__"))
    tracer.raise(PyExc_TypeError, iterable->type()->name() + " is not iterable");
  return tracer.call_model("items_by_index", {iterable});
}

Vars all_items(Tracer& tracer, Var iterable) {
  if (is_container(iterable)) return iterable->items();
  const Var iterator = iterate(tracer, iterable);
  Vars items;
  while (const Var next = iterator->next()) {
    items.push_back(next);
    if (items.size() > kMaxUnrolledItems) Tracer::refuse("an iterator with so many items");
  }
  return items;
}

Var item(Tracer& tracer, Var container, Var key) {
  if (is_sequence(container)) return container->item(sequence_key(tracer, key));
  if (container->kind() == HostKind::dict) return container->item(dict_key(tracer, key));
  if (is_literal(container) || container->kind() == HostKind::range ||
      container->kind() == HostKind::annotation) {
    return fold_operator(tracer, "getitem", {container, key});
  }
  if (const Var value = try_special(tracer, container, "__getitem__", {{key}})) return value;
  if (is_class(container)) return attribute(tracer, container, "__class_getitem__")->call({{key}});
  tracer.raise(PyExc_TypeError, container->type()->name() + " has no items");
}

void set_item(Tracer& tracer, Var container, Var key, Var value) {
  const HostKind kind = container->kind();
  if (kind == HostKind::list && key->kind() == HostKind::slice) {
    tracer.call_model("change_slice", value ? Vars{container, key, value} : Vars{container, key});
  } else if (kind == HostKind::list || kind == HostKind::dict) {
    key = kind == HostKind::list ? index_of(tracer, key) : dict_key(tracer, key);
    value ? container->set_item(key, value) : container->delete_item(key);
  } else if (value) {
    call_special(tracer, container, "__setitem__", {{key, value}});
  } else {
    call_special(tracer, container, "__delitem__", {{key}});
  }
}

bool is_same_or_equal(Tracer& tracer, Var a, Var b) {
  if (&*a == &*b) return true;
  if (is_nan(a) && is_nan(b)) Tracer::refuse("comparing containers that hold NaN");
  const bool is_by_value = is_literal(a) || a->kind() == HostKind::tuple;
  return (!is_by_value && tracer.trace.is_same(a, b)) ||
         truth(tracer, binary(tracer, Binary::eq, a, b));
}

bool contains(Tracer& tracer, Var container, Var wanted) {
  if (container->kind() == HostKind::dict) return container->contains(dict_key(tracer, wanted));
  if (container->kind() == HostKind::range)
    return fold_operator(tracer, "contains", {container, wanted})->truth();
  if (is_container(container) && !is_sequence(container)) return container->contains(wanted);
  if (!is_sequence(container)) {
    if (const Var answer = try_special(tracer, container, "__contains__", {{wanted}}))
      return truth(tracer, answer);
  }
  const Var iterator = iterate(tracer, container);
  while (const Var next = iterator->next()) {
    if (is_same_or_equal(tracer, next, wanted)) return true;
  }
  return false;
}

std::vector<std::pair<Var, Var>> pairs_of(Tracer& tracer, Var mapping) {
  if (mapping->kind() != HostKind::dict) mapping = tracer.call_model("as_dict", {mapping});
  std::vector<std::pair<Var, Var>> pairs;
  for (const Var key : mapping->items()) pairs.emplace_back(key, mapping->item(key));
  return pairs;
}

}  // namespace symshape::python::jit
