// Unary and binary operators, and comparisons.

#include <array>

#include "python/jit/protocols.hpp"
#include "python/jit/sets.hpp"

namespace symshape::python::jit {
namespace {

struct BinaryRow {
  const char* method;
  const char* reflected;
  const char* in_place;
  std::optional<Arithmetic> arithmetic;
  PyObject* (*run)(PyObject*, PyObject*);
};

template <int kComparison>
PyObject* compare_objects(PyObject* a, PyObject* b) {
  return PyObject_RichCompare(a, b, kComparison);
}

PyObject* power_of_objects(PyObject* a, PyObject* b) { return PyNumber_Power(a, b, Py_None); }

const auto kBinaryRows = std::to_array<BinaryRow>({
    {"__add__", "__radd__", "__iadd__", Arithmetic::add, PyNumber_Add},
    {"__and__", "__rand__", "__iand__", Arithmetic::bit_and, PyNumber_And},
    {"__floordiv__", "__rfloordiv__", "__ifloordiv__", Arithmetic::floordiv, PyNumber_FloorDivide},
    {"__lshift__", "__rlshift__", "__ilshift__", Arithmetic::lshift, PyNumber_Lshift},
    {"__matmul__", "__rmatmul__", "__imatmul__", std::nullopt, PyNumber_MatrixMultiply},
    {"__mul__", "__rmul__", "__imul__", Arithmetic::mul, PyNumber_Multiply},
    {"__mod__", "__rmod__", "__imod__", Arithmetic::mod, PyNumber_Remainder},
    {"__or__", "__ror__", "__ior__", Arithmetic::bit_or, PyNumber_Or},
    {"__pow__", "__rpow__", "__ipow__", Arithmetic::pow, power_of_objects},
    {"__rshift__", "__rrshift__", "__irshift__", Arithmetic::rshift, PyNumber_Rshift},
    {"__sub__", "__rsub__", "__isub__", Arithmetic::sub, PyNumber_Subtract},
    {"__truediv__", "__rtruediv__", "__itruediv__", Arithmetic::truediv, PyNumber_TrueDivide},
    {"__xor__", "__rxor__", "__ixor__", Arithmetic::bit_xor, PyNumber_Xor},
    {"__lt__", "__gt__", nullptr, Arithmetic::lt, compare_objects<Py_LT>},
    {"__le__", "__ge__", nullptr, Arithmetic::le, compare_objects<Py_LE>},
    {"__eq__", "__eq__", nullptr, Arithmetic::eq, compare_objects<Py_EQ>},
    {"__ne__", "__ne__", nullptr, Arithmetic::ne, compare_objects<Py_NE>},
    {"__gt__", "__lt__", nullptr, Arithmetic::gt, compare_objects<Py_GT>},
    {"__ge__", "__le__", nullptr, Arithmetic::ge, compare_objects<Py_GE>},
});

/// The address of an object, which is fixed only if the trace needs the number.
class IdVariable final : public Variable {
 public:
  IdVariable(Trace& trace, Var object, Var function)
      : Variable(trace, HostKind::integer), object_(object), function_(function) {}

  Var object() const { return object_; }
  bool truth() override { return true; }
  HostValue constant() override { return trace().host().make(meta()); }
  Operand operand() override { return {.constant = meta()}; }

  Value meta() override {
    if (!object_->source() || is_literal(object_))
      Tracer::refuse("the `id` of a literal, or of an object that the function makes");
    trace().guard(object_->source(), Check::identity);
    return reinterpret_cast<std::intptr_t>(object_->example()->address());
  }

  Recipe recipe() override {
    return {.kind = Recipe::Kind::call, .parts = {recipe_of(function_), recipe_of(object_)}};
  }

 private:
  Var object_;
  Var function_;
};

/// Whether the engine's arithmetic is Python's here. It guards what that depends on. What depends
/// on data is left to the engine's own checks.
bool is_ordinary(ShapeEnv& env, Binary operation, const Value& a, const Value& b) {
  const bool has_float = a.kind() == Value::Kind::floating || b.kind() == Value::Kind::floating;
  const auto holds = [&](SymBool condition) { return env.guard_or(condition, true); };
  // Python does not round an integer to compare or divide it.
  if (operation == Binary::truediv || (has_float && operation >= Binary::lt)) {
    constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
    for (const Value* each : {&a, &b}) {
      if (each->kind() == Value::Kind::integer &&
          !holds(-kLargestExact <= each->as_int() && each->as_int() <= kLargestExact)) {
        return false;
      }
    }
  }
  if (operation == Binary::truediv || operation == Binary::floordiv || operation == Binary::mod)
    return holds(symshape::truth(b));
  if (operation != Binary::pow) return true;
  // A negative base may give a complex number.
  if (b.kind() != Value::Kind::floating) return holds(b.as_int() >= 0) || holds(symshape::truth(a));
  return holds(a.kind() == Value::Kind::floating ? a.as_float() > 0.0 : a.as_int() > 0);
}

Var on_literals(Tracer& tracer, Binary operation, const BinaryRow& row, Var a, Var b) {
  if (!a->is_constant() || !b->is_constant()) {
    const auto* first = dynamic_cast<IdVariable*>(&*a);
    const auto* second = dynamic_cast<IdVariable*>(&*b);
    if (first != nullptr && second != nullptr &&
        (operation == Binary::eq || operation == Binary::ne)) {
      return tracer.boolean(tracer.trace.is_same(first->object(), second->object()) ==
                            (operation == Binary::eq));
    }
    if (is_number(a) && is_number(b) && row.arithmetic &&
        is_ordinary(tracer.trace.env(), operation, a->meta(), b->meta())) {
      return tracer.trace.compute(*row.arithmetic, {a, b});
    }
    const auto is_text = [](Var value) { return value->type()->address() == &PyUnicode_Type; };
    if (operation == Binary::add && is_text(a) && is_text(b)) return join_texts(tracer, {a, b});
    // No number is `None` or a string, whatever its value.
    const auto is_foreign = [&](Var value) {
      return value->kind() == HostKind::none || is_text(value);
    };
    if ((operation == Binary::eq || operation == Binary::ne) &&
        ((is_number(a) && is_foreign(b)) || (is_foreign(a) && is_number(b)))) {
      return tracer.boolean(operation == Binary::ne);
    }
  }
  const py::object left = object_of(a->constant());
  const py::object right = object_of(b->constant());
  return tracer.constant(
      tracer.as_the_program([&] { return owned(row.run(left.ptr(), right.ptr())); }));
}

Var by_methods(Tracer& tracer, Binary operation, const BinaryRow& row, Var a, Var b) {
  const auto attempt = [&](Var self, const char* name, Var other) {
    const Var result = try_special(tracer, self, name, {{other}});
    return result && !tracer.is(result, Py_NotImplemented) ? result : Var();
  };
  const HostValue left = class_of_value(tracer, a);
  const HostValue right = class_of_value(tracer, b);
  const bool compares = operation >= Binary::lt;
  const bool differ = left->address() != right->address();
  const auto overrides = [&] {
    const Var own = tracer.trace.member(right, row.reflected);
    const Var inherited = tracer.trace.member(left, row.reflected);
    return own && (!inherited || !tracer.trace.is_same(own, inherited));
  };
  const bool right_first =
      differ && tracer.trace.is_subclass(right, left) && (compares || overrides());
  if (const Var result = right_first ? attempt(b, row.reflected, a) : Var()) return result;
  if (const Var result = attempt(a, row.method, b)) return result;
  if (!right_first && (differ || compares)) {
    if (const Var result = attempt(b, row.reflected, a)) return result;
  }
  if (operation == Binary::eq || operation == Binary::ne)
    return tracer.boolean(tracer.trace.is_same(a, b) == (operation == Binary::eq));
  tracer.raise(PyExc_TypeError, left->name() + " has no " + row.method + " for " + right->name());
}

}  // namespace

Var binary(Tracer& tracer, Binary operation, Var a, Var b, bool in_place) {
  const BinaryRow& row = kBinaryRows.at(static_cast<std::size_t>(operation));
  if (is_literal(a) && is_literal(b)) return on_literals(tracer, operation, row, a, b);
  if (is_keys_view(a) || is_keys_view(b)) return on_keys_view(tracer, row.run, a, b);
  if (in_place) {
    const Var result = try_special(tracer, a, row.in_place, {{b}});
    if (result && !tracer.is(result, Py_NotImplemented)) return result;
  }
  return by_methods(tracer, operation, row, a, b);
}

Var unary(Tracer& tracer, Unary operation, Var value) {
  static constexpr std::array kMethods = {"__neg__", "__pos__", "__invert__"};
  if (!is_number(value) || value->is_constant() ||
      (operation == Unary::invert && value->kind() != HostKind::integer)) {
    return call_special(tracer, value, kMethods.at(static_cast<std::size_t>(operation)), {});
  }
  if (operation == Unary::invert)
    return tracer.trace.compute(Arithmetic::sub, {tracer.trace.constant(-1), value});
  return tracer.trace.compute(operation == Unary::neg ? Arithmetic::neg : Arithmetic::pos, {value});
}

Var make_id(Tracer& tracer, Var value) {
  const py::object function = py::module_::import("builtins").attr("id");
  return tracer.trace.make<IdVariable>(value, tracer.constant(function));
}

}  // namespace symshape::python::jit
