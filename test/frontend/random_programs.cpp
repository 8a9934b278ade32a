#include "random_programs.hpp"

#include <array>
#include <stdexcept>
#include <utility>

#include "compiler.hpp"

namespace symshape::test {
namespace {

using Tape = std::vector<unsigned>;

Value literal_number(unsigned n) {
  const std::array<Value, 8> literals = {0, 1, 2, true, 1.0, 2.5, "x", Value()};
  return literals.at(n % literals.size());
}
std::string name_number(unsigned n) { return n % 2 == 0 ? "x" : "y"; }
bool is_sequence(HostKind kind) { return kind == HostKind::list || kind == HostKind::tuple; }
bool is_number(HostKind kind) { return kind == HostKind::integer || kind == HostKind::floating; }

/// The values of a call. Each choice has its own place on the tape, so that one changed number
/// gives a frame that differs in one thing.
class World {
 public:
  World(const Tape& tape, const Obj& type) : tape_(tape), type_(type) {
    static const Obj to_y = property(
        [](Trace& trace, Var, const Vars& in) {
          return in[0]->has_attribute("y") ? in[0]->attribute("y") : trace.constant(0);
        },
        [](Trace&, Var, const Vars& in) {
          in[0]->set_attribute("y", in[1]);
          return in[1];
        });
    define(type, "x", std::array{Obj(), Obj(), scalar("of the class"), to_y}.at(tape[0] % 4));
    for (std::size_t place = 1; place <= 4; ++place) roots.push_back(value(place));
    // The second argument is often the first one again, or its twin.
    if (tape[1] % 3 != 0) roots[1] = tape[1] % 3 == 1 ? roots[0] : value(1);
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() {
    for (const Obj& object : made) *object = Object();
  }

  /// Three arguments and a global.
  Objs roots;
  /// All that may be in a cycle.
  Objs made;

 private:
  Obj value(std::size_t place) {
    const unsigned choice = tape_[2 * place];
    const unsigned detail = tape_[2 * place + 1];
    Objs parts;
    const unsigned sort = choice % (place <= 4 ? 8 : 5);
    for (unsigned i = 0; sort >= 4 && place <= 4 && i < detail % 3; ++i)
      parts.push_back(value(3 + 2 * place + i));
    if (sort == 0) return scalar(literal_number(detail));
    if (sort == 1) return scalar(detail % 4);
    if (sort == 2 && !made.empty()) return made[detail % made.size()];
    if (sort <= 3) return made.emplace_back(tensor({1 + detail % 4}, 1 + detail / 4 % 3));
    if (sort == 7) return tuple_of(parts);
    const Obj object = sort == 4 ? list_of(parts) : sort == 5 ? dict_of({}) : instance(type_);
    for (unsigned i = 0; i < parts.size(); ++i) {
      if (sort == 5) object->put(scalar(literal_number(detail / 3 + 5 * i)), parts[i]);
      if (sort == 6) object->attributes[name_number(detail / 3 + i)] = parts[i];
    }
    return made.emplace_back(object);
  }

  const Tape& tape_;
  Obj type_;
};

/// Tells apart all that a program could, sharing included.
std::string describe(const Obj& object, std::map<Obj, std::size_t>& seen) {
  if (object->sort <= HostKind::scalar) return object->value.str();
  std::string text = "<" + std::to_string(static_cast<int>(object->sort));
  if (object->sort != HostKind::tuple) {
    const auto [place, is_new] = seen.try_emplace(object, seen.size());
    if (!is_new) return "#" + std::to_string(place->second);
  }
  if (object->sort == HostKind::tensor)
    text += " " + object->text() + std::to_string(object->metadata.sizes[0].value);
  for (const Obj& item : object->items) text += " " + describe(item, seen);
  for (const auto& [key, item] : object->entries)
    text += " " + key->label + ": " + describe(item, seen);
  for (const auto& [name, item] : object->attributes)
    text += " " + name + "=" + describe(item, seen);
  return text + ">";
}

enum class Op : std::uint8_t {
  literal,
  read,
  write,
  remove,
  length,
  items,
  combine,
  branch,
  build,
  global,
  step,
  count
};

struct Instruction {
  Op op;
  unsigned first;
  unsigned second;
  unsigned k;
};

/// Each instruction adds a value to the registers, and a false branch skips the next one.
template <class Machine, class Register>
std::vector<Register> run_program(const std::vector<Instruction>& program, Machine& machine,
                                  std::vector<Register> registers) {
  bool skip = false;
  for (const auto& [op, first, second, k] : program) {
    if (std::exchange(skip, false)) continue;
    const Register a = registers[first % registers.size()];
    const Register b = registers[second % registers.size()];
    if (op == Op::branch) skip = !machine.truth(a);
    if (op == Op::branch) continue;
    if (const Register made = machine.run(op, a, b, k)) registers.push_back(made);
  }
  return registers;
}

struct Traced {
  bool truth(Var a) const {
    if (a->kind() != HostKind::tensor) return a->truth();
    return t.trace.compute(Arithmetic::gt, {t.size(a, 0), t(2)})->truth();
  }

  Var on_object(Op op, Var a, Var b, const std::string& name) const {
    if (op == Op::read) return a->has_attribute(name) ? a->attribute(name) : Var();
    if (op == Op::write) a->set_attribute(name, b);
    if (op == Op::remove && a->attribute("__dict__")->contains(t("y"))) a->delete_attribute("y");
    return {};
  }

  Var on_dict(Op op, Var a, Var b, unsigned k) const {
    const Var key = k % 3 == 0 && b->kind() <= HostKind::scalar ? b : t(literal_number(k));
    if (op == Op::read) return a->call_method("get", {{key}});
    if (op == Op::remove) return a->call_method("pop", {{key, b}});
    if (op == Op::length) return t(a->length());
    if (op == Op::items)
      return t.trace.list(a->call_method(k % 2 == 0 ? "keys" : "values", {})->items());
    if (op == Op::write) a->set_item(key, b);
    return {};
  }

  Var on_sequence(Op op, Var a, Var b, unsigned k) const {
    const bool is_list = a->kind() == HostKind::list;
    if (op == Op::length) return t(a->length());
    if (op == Op::items) return t.trace.list(a->items());
    if (op == Op::step) return t.trace.iterator(a);
    if (op == Op::write && is_list && k % 2 == 0) a->call_method("append", {{b}});
    if (a->length() == 0) return {};
    const Var index = t(k % a->length());
    if (op == Op::write && is_list && k % 2 == 1) a->set_item(index, b);
    if (op == Op::remove && is_list) return a->call_method("pop", {{index}});
    return op == Op::read ? a->item(index) : Var();
  }

  Var combine(Var a, Var b) const {
    if (is_number(a->kind()) && is_number(b->kind()))
      return t.trace.compute(Arithmetic::add, {a, b});
    if (a->kind() != HostKind::tensor) return {};
    if (is_number(b->kind())) return t.mul(a, b);
    const bool fits = b->kind() == HostKind::tensor &&
                      t.trace.compute(Arithmetic::eq, {t.size(a, 0), t.size(b, 0)})->truth();
    return fits ? t.add(a, b) : Var();
  }

  Var run(Op op, Var a, Var b, unsigned k) const {
    if (op == Op::literal) return t(literal_number(k));
    if (op == Op::combine) return combine(a, b);
    if (op == Op::global && k % 2 == 0) t.trace.set_global("g", a);
    if (op == Op::global) return t.global("g");
    if (op == Op::build) {
      return k % 3 == 0   ? t.trace.list({a})
             : k % 3 == 1 ? t.trace.dict({{t(1), a}})
                          : t.trace.instance(t.global("type"));
    }
    if (is_sequence(a->kind())) return on_sequence(op, a, b, k);
    if (a->kind() == HostKind::dict) return on_dict(op, a, b, k);
    if (a->kind() == HostKind::object) return on_object(op, a, b, name_number(k));
    if (a->kind() == HostKind::iterator) return a->next();
    return a->kind() == HostKind::tensor ? t.size(a, 0) : Var();
  }

  const Tracer& t;
};

/// The same operations, on the host's values themselves.
struct Eager {
  static double real(const Obj& a) { return a->value.as_float().concrete().value(); }
  static std::int64_t size(const Obj& a) { return a->metadata.sizes[0].value; }

  static bool truth(const Obj& a) {
    if (a->sort == HostKind::tensor) return size(a) > 2;
    if (is_sequence(a->sort) || a->sort == HostKind::dict) return a->length() != 0;
    return a->value.is_number() ? real(a) != 0 : a->sort != HostKind::none;
  }

  Obj on_object(Op op, const Obj& a, const Obj& b, const std::string& name) const {
    const bool is_property = type->get(name) && type->get(name)->sort == HostKind::property;
    if (op == Op::read && is_property) return a->get("y") ? a->get("y") : scalar(0);
    if (op == Op::write) a->attributes[is_property ? "y" : name] = b;
    if (op == Op::remove) a->attributes.erase("y");
    return op == Op::read ? a->get(name) : nullptr;
  }

  static Obj on_dict(Op op, const Obj& a, const Obj& b, unsigned k) {
    const Obj key = k % 3 == 0 && b->sort <= HostKind::scalar ? b : scalar(literal_number(k));
    const Obj found = a->at(*key);
    if (op == Op::read) return found ? found : scalar(Value());
    if (op == Op::write || (op == Op::remove && found)) a->put(key, op == Op::write ? b : nullptr);
    if (op == Op::remove) return found ? found : b;
    if (op == Op::length) return scalar(a->length());
    Objs items;
    for (const auto& entry : a->entries) items.push_back(k % 2 == 0 ? entry.first : entry.second);
    return op == Op::items ? list_of(items) : nullptr;
  }

  static Obj on_sequence(Op op, const Obj& a, const Obj& b, unsigned k) {
    const bool is_list = a->sort == HostKind::list;
    if (op == Op::length) return scalar(a->length());
    if (op == Op::items) return list_of(a->items);
    if (op == Op::step) return iterator_over(a);
    if (op == Op::write && is_list && k % 2 == 0) a->items.push_back(b);
    if (a->items.empty()) return nullptr;
    const auto place = a->items.begin() + k % a->length();
    const Obj item = *place;
    if (op == Op::write && is_list && k % 2 == 1) *place = b;
    if (op == Op::remove && is_list) a->items.erase(place);
    return op == Op::read || (op == Op::remove && is_list) ? item : nullptr;
  }

  static Obj combine(const Obj& a, const Obj& b) {
    if (a->sort == HostKind::integer && b->sort == HostKind::integer)
      return scalar(a->value.as_int() + b->value.as_int());
    if (is_number(a->sort) && is_number(b->sort)) return scalar(real(a) + real(b));
    if (a->sort != HostKind::tensor) return nullptr;
    if (is_number(b->sort)) return tensor({size(a)}, a->fill * real(b));
    const bool fits = b->sort == HostKind::tensor && size(a) == size(b);
    return fits ? tensor({size(a)}, a->fill + b->fill) : nullptr;
  }

  static Obj next(const Obj& a) {
    const auto place = static_cast<std::int64_t>(real(a->get("place")));
    if (place >= a->get("over")->length()) {
      a->attributes = iterator_over(tuple_of({}))->attributes;
      return nullptr;
    }
    advance(*a);
    return a->get("over")->items[place];
  }

  Obj run(Op op, const Obj& a, const Obj& b, unsigned k) {
    if (op == Op::literal) return scalar(literal_number(k));
    if (op == Op::combine) return combine(a, b);
    if (op == Op::global) return global = k % 2 == 0 ? a : global;
    if (op == Op::build)
      return k % 3 == 0 ? list_of({a}) : k % 3 == 1 ? dict_of({{1, a}}) : instance(type);
    if (is_sequence(a->sort)) return on_sequence(op, a, b, k);
    if (a->sort == HostKind::dict) return on_dict(op, a, b, k);
    if (a->sort == HostKind::object) return on_object(op, a, b, name_number(k));
    if (a->sort == HostKind::iterator) return next(a);
    return a->sort == HostKind::tensor ? scalar(size(a)) : nullptr;
  }

  Obj type;
  Obj global;
};

/// Describes what a call has left, and has `world` free it.
std::string outcome(World& world, const Obj& results, const Obj& global) {
  std::map<Obj, std::size_t> seen;
  const std::string text = describe(tuple_of({tuple_of(world.roots), results, global}), seen);
  for (const auto& [object, number] : seen) world.made.push_back(object);
  return text;
}

}  // namespace

Tally run_random_program(const std::function<unsigned()>& draw) {
  const bool is_dynamic = draw() % 4 == 0;
  std::vector<Instruction> program(2 + draw() % 14);
  // Most instructions work on the frame's own values.
  for (Instruction& each : program) {
    each = {static_cast<Op>(draw() % static_cast<unsigned>(Op::count)), draw(), draw(), draw()};
    if (draw() % 3 != 0) each.first %= 3;
  }
  const Obj type = class_of("Box");
  Compiler f(
      [&](const Tracer& t) {
        Traced machine{t};
        return t.trace.tuple(
            run_program(program, machine, Vars{t.local(0), t.local(1), t.local(2), t.global("g")}));
      },
      {.dynamic = is_dynamic ? std::optional(true) : std::nullopt});
  Tape tape(26);
  for (unsigned& number : tape) number = draw();
  Tally tally;
  for (; tally.calls < 16; ++tally.calls) {
    World eager(tape, type);
    Eager machine{type, eager.roots[3]};
    const Obj results = tuple_of(run_program(program, machine, eager.roots));
    const std::string expected = outcome(eager, results, machine.global);

    World compiled(tape, type);
    f.frame.globals = {{"g", compiled.roots[3]}, {"type", type}};
    const int before = f.count();
    try {
      const Obj made = f({compiled.roots.begin(), compiled.roots.end() - 1});
      const std::string got = outcome(compiled, made, f.frame.globals["g"]);
      if (got != expected) throw std::logic_error("a variant gives " + got + ", not " + expected);
      if (f.count() == before) ++tally.hits;
    } catch (const Break& refusal) {
      if (refusal.reason() != BreakReason::not_rebuildable) throw;
      ++tally.breaks;
    }
    const std::size_t changed = draw() % (tally.calls % 2 == 1 ? 10 : tape.size());
    tape[changed] = draw();
  }
  return tally;
}

}  // namespace symshape::test
