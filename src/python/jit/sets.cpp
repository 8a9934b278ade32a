#include "python/jit/sets.hpp"

#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

constexpr Snapshot kAsKey{.fixes_symbols = true, .takes_classes = true};

bool is_hashed_by_identity(Tracer& tracer, Var value) {
  const HostKind kind = value->kind();
  if (kind == HostKind::tensor || kind == HostKind::function) return true;
  if ((kind != HostKind::object && kind != HostKind::module) || !value->type()) return false;
  const auto is_inherited = [&](const char* name) {
    return tracer.is(tracer.trace.member(value->type(), name),
                     handle_of(PyBaseObject_Type).attr(name));
  };
  return is_inherited("__hash__") && is_inherited("__eq__");
}

py::object key_of(Tracer& tracer, Var value) {
  if (py::object constant = tracer.snapshot(value, kAsKey)) {
    if (PyFloat_Check(constant.ptr()) && !constant.equal(py::float_(constant.cast<double>())))
      Tracer::refuse("NaN in a set");
    return constant;
  }
  if (!is_hashed_by_identity(tracer, value)) Tracer::refuse("such a member of a set");
  py::object& key = tracer.set_keys[&*value];
  if (!key) {
    tracer.trace.guard(value->source(), Check::identity);
    key = value->example() ? object_of(value->example()) : handle_of(PyBaseObject_Type)();
    tracer.set_members[key.ptr()] = value;
  }
  return key;
}

Var member_of(Tracer& tracer, py::handle key) {
  const auto known = tracer.set_members.find(key.ptr());
  return known != tracer.set_members.end() ? known->second : tracer.constant(key);
}

class SetVariable final : public Variable {
 public:
  SetVariable(Trace& trace, py::object keys, const Source& source = {},
              const HostValue& example = nullptr)
      : Variable(trace, kSet, source, example), keys_(std::move(keys)) {}

  const py::object& keys() const { return keys_; }
  HostValue type() override { return adapt(py::type::handle_of(keys_)); }
  bool truth() override { return length() != 0; }
  std::int64_t length() override { return PySet_GET_SIZE(keys_.ptr()); }

  bool contains(Var value) override {
    Tracer& tracer = Tracer::current();
    const py::object key = key_of(tracer, value);
    return tracer.as_the_program([&] { return keys_.contains(key); });
  }

  Vars items() override {
    if (source() && !keys_.is(object_of(example()))) refuse("iteration after a write");
    Vars members;
    for (const py::handle key : keys_) members.push_back(member_of(Tracer::current(), key));
    return members;
  }

  /// The method `name` is about to change it.
  void prepare_write(Tracer& tracer, std::string_view name, const Vars& arguments) {
    require_writable(born_);
    if (!source()) return;
    if (name != "add" && name != "discard" && name != "remove" && name != "clear")
      refuse("the method `" + std::string(name) + "`");
    if (name == "remove" && !contains(arguments.back()))
      tracer.raise(PyExc_KeyError, "no such member");
    write_later(name, {arguments.begin() + 1, arguments.end()});
    if (keys_.is(object_of(example()))) keys_ = keys_.attr("copy")();
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    return {
        .kind = Recipe::Kind::call,
        .parts = {recipe_of(trace().class_variable(type())), recipe_of(trace().tuple(items()))}};
  }

 private:
  py::object keys_;
  std::size_t born_ = region();
};

/// What a method of sets gets for an iterable.
py::object keys_of(Tracer& tracer, Var iterable) {
  if (const auto* set = dynamic_cast<SetVariable*>(&*iterable)) return set->keys();
  if (is_literal(iterable)) return object_of(iterable->constant());
  py::list keys;
  for (const Var item : all_items(tracer, iterable)) keys.append(key_of(tracer, item));
  // A set makes room for all keys of a dict at once, which decides its order.
  const bool is_dict = iterable->kind() == HostKind::dict;
  return is_dict ? handle_of(PyDict_Type).attr("fromkeys")(keys) : std::move(keys);
}

bool is_set(Var value) {
  return value->kind() == kSet ||
         (is_literal(value) && value->type()->address() == &PyFrozenSet_Type);
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

}  // namespace

Var build_set(Trace& trace, const HostValue& value, const Source& source) {
  Tracer& tracer = Tracer::current();
  trace.guard(source, Check::keys);
  for (const HostValue& member : value->keys()) {
    if (member->kind() <= HostKind::constant_like) continue;
    // This makes a variable of each object, and breaks for one that compares by its own code.
    key_of(tracer, trace.wrap(trace.hold(member)));
  }
  return trace.make<SetVariable>(object_of(value), source, value);
}

Var make_set(Tracer& tracer, py::object keys) {
  if (kind_of(keys) == HostKind::literal) return tracer.constant(keys);
  return tracer.trace.make<SetVariable>(std::move(keys));
}

Var call_on_sets(Tracer& tracer, py::handle callable, std::string_view name,
                 const Vars& arguments) {
  const bool takes_member = is_one_of(name, {"add", "discard", "remove", "__contains__"});
  const bool is_operator = name.starts_with("__") && !takes_member;
  if (!name.empty() && (arguments.empty() || !is_set(arguments[0])))
    Tracer::refuse("a method of sets on no set");
  py::list keys;
  for (const Var argument : arguments) {
    const bool is_self = !name.empty() && keys.empty();
    if (!is_self && is_operator && !is_set(argument)) return tracer.constant(Py_NotImplemented);
    keys.append(takes_member && !is_self ? key_of(tracer, argument) : keys_of(tracer, argument));
  }
  const bool writes = name.ends_with("update") || (name.starts_with("__i") && name != "__iter__") ||
                      is_one_of(name, {"add", "discard", "remove", "clear", "pop"});
  if (auto* set = writes ? dynamic_cast<SetVariable*>(&*arguments[0]) : nullptr) {
    set->prepare_write(tracer, name, arguments);
    keys[0] = set->keys();
  }
  const py::object result = tracer.as_the_program([&] { return callable(*keys); });
  if (!keys.empty() && result.is(keys[0])) return arguments[0];
  return name == "pop" ? member_of(tracer, result) : tracer.constant(result);
}

bool is_keys_view(Var value) { return value->kind() == HostKind::object && !value->type(); }

Var on_keys_view(Tracer& tracer, PyObject* (*operation)(PyObject*, PyObject*), Var a, Var b) {
  const auto operand = [&](Var value) -> py::object {
    if (is_set(value)) return keys_of(tracer, value);
    if (!is_keys_view(value)) Tracer::refuse("an operator on a view of a dict and what is no set");
    return keys_of(tracer, value->contents()).attr("keys")();
  };
  const py::object left = operand(a);
  const py::object right = operand(b);
  return tracer.constant(
      tracer.as_the_program([&] { return owned(operation(left.ptr(), right.ptr())); }));
}

}  // namespace symshape::python::jit
