// CPython's bytecode, of versions 3.11 and 3.12, on the frontend's variables.

#include <opcode.h>

#include "python/jit/calls.hpp"
#include "python/jit/generators.hpp"
#include "python/jit/imports.hpp"
#include "python/jit/protocols.hpp"
#include "python/jit/sets.hpp"

namespace symshape::python::jit {
namespace {

constexpr bool kIs312 = PY_VERSION_HEX >= 0x030C0000;
constexpr std::size_t kMaxSteps = std::size_t{1} << 21;
constexpr std::size_t kStepsBetweenSignals = std::size_t{1} << 12;
constexpr std::string_view kCellContents = "cell_contents";

class BytecodeRun {
 public:
  BytecodeRun(Tracer& tracer, Activation& activation)
      : tracer_(tracer),
        trace_(tracer.trace),
        activation_(activation),
        code_(*activation.callee->code),
        stack_(activation.stack) {
    tracer.running.push_back(&activation);
  }
  BytecodeRun(const BytecodeRun&) = delete;
  BytecodeRun& operator=(const BytecodeRun&) = delete;
  ~BytecodeRun() { tracer_.running.pop_back(); }

  Var run(Var thrown) {
    activation_.is_suspended = false;
    while (true) {
      try {
        if (thrown) raise_inside(std::exchange(thrown, {}));
        while (!result_) step();
        return result_;
      } catch (const Raised& raised) {
        note_failure(raised.exception());
        if (!enter_handler(raised)) throw;
      } catch (const Error&) {
        note_failure({});
        throw;
      }
    }
  }

 private:
  void push(Var value) { stack_.push_back(value); }
  /// The top is 1.
  Var& peek(int depth) { return stack_.at(stack_.size() - depth); }
  Var pop() {
    const Var top = peek(1);
    stack_.pop_back();
    return top;
  }
  Vars pop(int count) {
    if (count > 0) peek(count);
    Vars top(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return top;
  }
  void jump_if(bool condition, int distance) { activation_.next += condition ? distance : 0; }
  bool pop_truth() { return truth(tracer_, pop()); }
  bool pop_none() { return trace_.is_same(pop(), tracer_.none); }
  Var name_key(int index) { return trace_.constant(code_.name(index)); }

  void suspend(Var value) {
    activation_.is_suspended = true;
    result_ = value;
  }

  void raise_inside(Var exception) {
    const Step next = code_.step_at(activation_.next);
    if (next.opcode == RESUME && next.argument >= 2) Tracer::refuse("throwing into `yield from`");
    tracer_.raise(exception);
  }

  /// Keeps the place where a failure arose while it passes through the callers.
  void note_failure(Var exception) {
    const bool is_raised_again = exception && &*exception == tracer_.failed_with;
    if (tracer_.failed_at_step != tracer_.steps && !is_raised_again)
      tracer_.failed_at = tracer_.places();
    tracer_.failed_at_step = tracer_.steps;
  }

  Var exception_of(const Raised& raised) {
    if (raised.exception()) return raised.exception();
    PyObject* type = raised.fault() == Fault::attribute ? PyExc_AttributeError
                     : raised.fault() == Fault::key     ? PyExc_KeyError
                                                        : PyExc_IndexError;
    return tracer_.class_of(type)->call({{trace_.unknown("the text of a built-in error")}});
  }

  bool enter_handler(const Raised& raised) {
    const Handler* handler = code_.handler_at(activation_.place);
    if (handler == nullptr) return false;
    const Var exception = exception_of(raised);
    tracer_.failed_with = &*exception;
    stack_.resize(handler->depth);
    if (handler->wants_place) push(tracer_.none);
    push(exception);
    activation_.next = handler->target;
    keywords_ = nullptr;
    return true;
  }

  Var constant(int index) {
    Var& known = code_.constants.at(index);
    if (!known) known = tracer_.constant(PyTuple_GET_ITEM(code_.raw().co_consts, index));
    return known;
  }

  Var local(int index) {
    const Var value = activation_.locals.at(index);
    if (!value) tracer_.raise(PyExc_UnboundLocalError, std::string(code_.local_name(index)));
    return value;
  }

  Var global(int index) {
    const Var key = name_key(index);
    for (const Var names : {activation_.callee->globals, tracer_.builtins}) {
      if (names->contains(key)) return names->item(key);
    }
    tracer_.raise(PyExc_NameError, std::string(code_.name(index)));
  }

  void call(int count) {
    CallArguments arguments{pop(count)};
    Var callee = pop();
    if (const Var method = pop())
      arguments = with_first(std::exchange(callee, method), std::move(arguments));
    if (PyObject* names = std::exchange(keywords_, nullptr)) {
      const auto first = arguments.positional.end() - PyTuple_GET_SIZE(names);
      for (auto value = first; value != arguments.positional.end(); ++value)
        arguments.named.emplace_back(text_of(PyTuple_GET_ITEM(names, value - first)), *value);
      arguments.positional.erase(first, arguments.positional.end());
    }
    push(callee->call(arguments));
  }

  void call_with_stars(bool has_keywords) {
    CallArguments arguments;
    if (has_keywords) {
      for (const auto& [key, value] : pairs_of(tracer_, pop()))
        arguments.named.emplace_back(tracer_.string_of(key), value);
    }
    arguments.positional = all_items(tracer_, pop());
    const Var callee = pop();
    peek(1) = callee->call(arguments);
  }

  void make_function(int parts) {
    const HostValue code = pop()->constant();
    const Var function = trace_.closure(code, (parts & 8) != 0 ? pop()->items() : Vars());
    function->set_attribute("__globals__", activation_.callee->globals);
    if ((parts & 4) != 0) function->set_attribute("__annotations__", dict_of(pop()->items()));
    if ((parts & 2) != 0) function->set_attribute("__kwdefaults__", pop());
    if ((parts & 1) != 0) function->set_attribute("__defaults__", pop());
    push(function);
  }

  /// Keys and values take turns.
  Var dict_of(const Vars& parts) {
    const Var dict = trace_.dict({});
    for (std::size_t i = 0; i < parts.size(); i += 2)
      set_item(tracer_, dict, parts[i], parts[i + 1]);
    return dict;
  }

  void merge(int depth, bool may_repeat) {
    for (const auto& [key, value] : pairs_of(tracer_, pop())) {
      if (!may_repeat && peek(depth)->contains(key))
        Tracer::refuse("a keyword that is given twice");
      peek(depth)->set_item(key, value);
    }
  }

  void change_set(const char* method, int depth) {
    const Var operand = pop();
    call_on_sets(tracer_, handle_of(PySet_Type).attr(method), method, {peek(depth), operand});
  }

  /// With a `starred` target, `before` and `after` targets stand around it.
  void unpack(int before, bool starred, int after) {
    const Var iterable = pop();
    Vars items;
    if (starred || iterable->kind() == HostKind::tuple) {
      items = all_items(tracer_, iterable);
    } else {
      const Var iterator = iterate(tracer_, iterable);
      for (Var next; std::ssize(items) <= before && (next = iterator->next());)
        items.push_back(next);
    }
    if (starred ? std::ssize(items) < before + after : std::ssize(items) != before)
      tracer_.raise(PyExc_ValueError, "the wrong number of values to unpack");
    stack_.insert(stack_.end(), items.rbegin(), items.rbegin() + after);
    if (starred) push(trace_.list({items.begin() + before, items.end() - after}));
    stack_.insert(stack_.end(), items.rend() - before, items.rend());
  }

  void advance_loop(int distance) {
    if (const Var next = peek(1)->next()) return push(next);
    pop();
    activation_.next += distance;
    if (kIs312) activation_.next = code_.step_at(activation_.next).next;
  }

  void send(int distance) {
    const Var value = pop();
    auto* generator = dynamic_cast<Generator*>(&*peek(1));
    if (generator == nullptr && value->kind() != HostKind::none)
      Tracer::refuse("sending to an iterator");
    if (const Var next = generator != nullptr ? generator->send(value) : peek(1)->next())
      return push(next);
    if (peek(1)->kind() != HostKind::iterator)
      Tracer::refuse("`yield from` an object with `__next__`");
    if (!kIs312) pop();
    push(generator != nullptr ? generator->result() : tracer_.none);
    activation_.next += distance;
  }

  void enter_block() {
    const Var manager = pop();
    const HostValue type = class_of_value(tracer_, manager);
    const Var exit = trace_.member(type, "__exit__");
    if (!exit) tracer_.raise(PyExc_TypeError, type->name() + " is no context manager");
    push(trace_.bind(exit, manager, type));
    push(call_special(tracer_, manager, "__enter__", {}));
  }

  void leave_block_by_exception() {
    const Var exception = peek(1);
    const Var type = trace_.class_variable(exception->type());
    push(peek(4)->call({{type, exception, trace_.unknown("a traceback")}}));
  }

  [[noreturn]] void raise(int count) {
    const Vars given = pop(count);
    if (given.empty() && tracer_.handled->kind() == HostKind::none)
      Tracer::refuse("`raise` outside a handler");
    tracer_.raise(given.empty() ? tracer_.handled : given[0]);
  }

  void format(int flags) {
    const Var spec = (flags & FVS_MASK) == FVS_HAVE_SPEC ? pop() : trace_.constant("");
    Var value = pop();
    if ((flags & FVC_MASK) != FVC_NONE)
      value = convert_to_text(tracer_, value, " sra"[flags & FVC_MASK]);
    push(format_value(tracer_, value, spec));
  }

  void operate(Binary operation, bool in_place = false) {
    const Var right = pop();
    const Var left = pop();
    push(binary(tracer_, operation, left, right, in_place));
  }

  Var slice_of(const Vars& parts) {
    return trace_.slice(parts[0], parts[1], parts.size() > 2 ? parts[2] : tracer_.none);
  }

  void has_flag(unsigned long flag) {
    const py::object type = object_of(class_of_value(tracer_, peek(1)));
    push(
        tracer_.boolean(PyType_HasFeature(reinterpret_cast<PyTypeObject*>(type.ptr()), flag) != 0));
  }

  void step() {
    if (++tracer_.steps % kStepsBetweenSignals == 0) {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (tracer_.steps >= kMaxSteps) Tracer::refuse("more than 2**21 instructions");
    }
    activation_.place = activation_.next;
    const auto [opcode, argument, next] = code_.step_at(activation_.place);
    activation_.next = next;
    if (!on_names(opcode, argument) && !on_control(opcode, argument) &&
        !on_values(opcode, argument) && !of_this_version(opcode, argument)) {
      const py::object names = py::module_::import("opcode").attr("opname");
      Tracer::refuse(opcode == LOAD_BUILD_CLASS
                         ? "a class statement"
                         : "the instruction " + find_index(names, opcode).cast<std::string>());
    }
  }

  bool on_names(int opcode, int argument);
  bool on_control(int opcode, int argument);
  bool on_values(int opcode, int argument);
  bool of_this_version(int opcode, int argument);

  Tracer& tracer_;
  Trace& trace_;
  Activation& activation_;
  Code& code_;
  Vars& stack_;
  PyObject* keywords_ = nullptr;
  Var result_;
};

bool BytecodeRun::on_names(int opcode, int argument) {
  Vars& locals = activation_.locals;
  switch (opcode) {
    case LOAD_CONST:
      push(constant(argument));
      break;
    case LOAD_FAST:
    case LOAD_CLOSURE:
      push(local(argument));
      break;
    case STORE_FAST:
      locals.at(argument) = pop();
      break;
    case DELETE_FAST:
      local(argument);
      locals.at(argument) = {};
      break;
    case MAKE_CELL:
      locals.at(argument) = trace_.cell(locals.at(argument));
      break;
    case COPY_FREE_VARS:
      std::ranges::copy(activation_.callee->cells, locals.end() - argument);
      break;
    case LOAD_DEREF:
      push(local(argument)->attribute(kCellContents));
      break;
    case STORE_DEREF:
      local(argument)->set_attribute(kCellContents, pop());
      break;
    case LOAD_GLOBAL:
      if ((argument & 1) != 0) push({});
      push(global(argument >> 1));
      break;
    case STORE_GLOBAL:
      activation_.callee->globals->set_item(name_key(argument), pop());
      break;
    case LOAD_ATTR: {
      const Var value = attribute(tracer_, pop(), code_.name(kIs312 ? argument >> 1 : argument));
      if (kIs312 && (argument & 1) != 0) push({});
      push(value);
      break;
    }
    case STORE_ATTR: {
      const Vars parts = pop(2);
      set_attribute(tracer_, parts[1], code_.name(argument), parts[0]);
      break;
    }
    case DELETE_ATTR:
      pop()->delete_attribute(code_.name(argument));
      break;
    case IMPORT_NAME: {
      const Vars parts = pop(2);
      push(import_module(tracer_, code_.name(argument), parts[0], parts[1]));
      break;
    }
    case IMPORT_FROM:
      push(import_from(tracer_, peek(1), code_.name(argument)));
      break;
    case LOAD_ASSERTION_ERROR:
      push(tracer_.class_of(PyExc_AssertionError));
      break;
    default:
      return false;
  }
  return true;
}

bool BytecodeRun::on_control(int opcode, int argument) {
  switch (opcode) {
    case NOP:
    case RESUME:
      break;
    case POP_TOP:
      pop();
      break;
    case PUSH_NULL:
      push({});
      break;
    case COPY:
      push(peek(argument));
      break;
    case SWAP:
      std::swap(peek(1), peek(argument));
      break;
    case KW_NAMES:
      keywords_ = PyTuple_GET_ITEM(code_.raw().co_consts, argument);
      break;
    case CALL:
      call(argument);
      break;
    case CALL_FUNCTION_EX:
      call_with_stars((argument & 1) != 0);
      break;
    case MAKE_FUNCTION:
      make_function(argument);
      break;
    case RETURN_VALUE:
      result_ = pop();
      break;
    case RETURN_GENERATOR:
      suspend(tracer_.none);
      break;
    case YIELD_VALUE:
      suspend(pop());
      break;
    case SEND:
      send(argument);
      break;
    case JUMP_FORWARD:
      activation_.next += argument;
      break;
    case JUMP_BACKWARD:
    case JUMP_BACKWARD_NO_INTERRUPT:
      activation_.next -= argument;
      break;
    case GET_ITER:
    case GET_YIELD_FROM_ITER:
      push(iterate(tracer_, pop()));
      break;
    case FOR_ITER:
      advance_loop(argument);
      break;
    case BEFORE_WITH:
      enter_block();
      break;
    case WITH_EXCEPT_START:
      leave_block_by_exception();
      break;
    case RAISE_VARARGS:
      raise(argument);
    case RERAISE:
      tracer_.raise(pop());
    case PUSH_EXC_INFO:
      push(peek(1));
      peek(2) = std::exchange(tracer_.handled, peek(1));
      break;
    case POP_EXCEPT:
      tracer_.handled = pop();
      break;
    case CHECK_EXC_MATCH:
      peek(1) = tracer_.boolean(trace_.is_instance(peek(2), peek(1)));
      break;
    default:
      return false;
  }
  return true;
}

bool BytecodeRun::on_values(int opcode, int argument) {
  constexpr int kOperators = static_cast<int>(Binary::lt);
  switch (opcode) {
    case BINARY_OP:
      operate(static_cast<Binary>(argument % kOperators), argument >= kOperators);
      break;
    case COMPARE_OP:
      operate(static_cast<Binary>(kOperators + (kIs312 ? argument >> 4 : argument)));
      break;
    case IS_OP:
    case CONTAINS_OP: {
      const Vars parts = pop(2);
      const bool holds = opcode == IS_OP ? trace_.is_same(parts[0], parts[1])
                                         : contains(tracer_, parts[1], parts[0]);
      push(tracer_.boolean(holds != (argument != 0)));
      break;
    }
    case UNARY_NOT:
      push(tracer_.boolean(!pop_truth()));
      break;
    case UNARY_NEGATIVE:
      push(unary(tracer_, Unary::neg, pop()));
      break;
    case UNARY_INVERT:
      push(unary(tracer_, Unary::invert, pop()));
      break;
    case BINARY_SUBSCR: {
      const Vars parts = pop(2);
      push(item(tracer_, parts[0], parts[1]));
      break;
    }
    case STORE_SUBSCR:
    case DELETE_SUBSCR: {
      const Vars parts = pop(2);
      set_item(tracer_, parts[0], parts[1], opcode == STORE_SUBSCR ? pop() : Var());
      break;
    }
    case BUILD_TUPLE:
      push(trace_.tuple(pop(argument)));
      break;
    case BUILD_LIST:
      push(trace_.list(pop(argument)));
      break;
    case BUILD_SET:
      push(call_on_sets(tracer_, handle_of(PySet_Type), "", {trace_.tuple(pop(argument))}));
      break;
    case BUILD_MAP:
      push(dict_of(pop(2 * argument)));
      break;
    case BUILD_CONST_KEY_MAP: {
      const Vars keys = pop()->items();
      const Vars values = pop(argument);
      push(trace_.dict({}));
      for (int i = 0; i < argument; ++i) peek(1)->set_item(keys.at(i), values[i]);
      break;
    }
    case BUILD_SLICE:
      push(slice_of(pop(argument)));
      break;
    case BUILD_STRING:
      push(join_texts(tracer_, pop(argument)));
      break;
    case FORMAT_VALUE:
      format(argument);
      break;
    case LIST_APPEND:
    case LIST_EXTEND: {
      const Var items = trace_.tuple(opcode == LIST_APPEND ? pop(1) : all_items(tracer_, pop()));
      peek(argument)->call_method("extend", {{items}});
      break;
    }
    case SET_ADD:
      change_set("add", argument);
      break;
    case SET_UPDATE:
      change_set("update", argument);
      break;
    case MAP_ADD: {
      const Vars parts = pop(2);
      set_item(tracer_, peek(argument), parts[0], parts[1]);
      break;
    }
    case DICT_UPDATE:
    case DICT_MERGE:
      merge(argument, opcode == DICT_UPDATE);
      break;
    case UNPACK_SEQUENCE:
      unpack(argument, false, 0);
      break;
    case UNPACK_EX:
      unpack(argument & 0xff, true, argument >> 8);
      break;
    case GET_LEN:
      push(length(tracer_, peek(1)));
      break;
    case MATCH_SEQUENCE:
      has_flag(Py_TPFLAGS_SEQUENCE);
      break;
    case MATCH_MAPPING:
      has_flag(Py_TPFLAGS_MAPPING);
      break;
    case MATCH_KEYS:
      push(tracer_.call_model("match_keys", {peek(2), peek(1)}));
      break;
    case MATCH_CLASS: {
      Vars parts = pop(3);
      parts.push_back(trace_.constant(argument));
      push(tracer_.call_model("match_class", std::move(parts)));
      break;
    }
    default:
      return false;
  }
  return true;
}

#if PY_VERSION_HEX >= 0x030C0000

bool BytecodeRun::of_this_version(int opcode, int argument) {
  constexpr int kEndOfGenerator = 3;
  constexpr int kUnaryPlus = 5;
  constexpr int kListToTuple = 6;
  switch (opcode) {
    case POP_JUMP_IF_FALSE:
      jump_if(!pop_truth(), argument);
      break;
    case POP_JUMP_IF_TRUE:
      jump_if(pop_truth(), argument);
      break;
    case POP_JUMP_IF_NONE:
      jump_if(pop_none(), argument);
      break;
    case POP_JUMP_IF_NOT_NONE:
      jump_if(!pop_none(), argument);
      break;
    case RETURN_CONST:
      result_ = constant(argument);
      break;
    case LOAD_FAST_CHECK:
      push(local(argument));
      break;
    case LOAD_FAST_AND_CLEAR:
      push(std::exchange(activation_.locals.at(argument), {}));
      break;
    case END_SEND:
      stack_.erase(stack_.end() - 2);
      break;
    case CLEANUP_THROW:
      tracer_.raise(pop());
    case LOAD_SUPER_ATTR: {
      const Vars parts = pop(3);
      const bool is_bare = (argument & 2) == 0 && !tracer_.is(parts[0], handle_of(PySuper_Type));
      const Var parent = parts[0]->call({is_bare ? Vars() : Vars{parts[1], parts[2]}});
      if ((argument & 1) != 0) push({});
      push(attribute(tracer_, parent, code_.name(argument >> 2)));
      break;
    }
    case BINARY_SLICE: {
      const Var key = slice_of(pop(2));
      push(item(tracer_, pop(), key));
      break;
    }
    case STORE_SLICE: {
      const Var key = slice_of(pop(2));
      const Vars parts = pop(2);
      set_item(tracer_, parts[1], key, parts[0]);
      break;
    }
    case CALL_INTRINSIC_1:
      if (argument == kUnaryPlus) push(unary(tracer_, Unary::pos, pop()));
      if (argument == kListToTuple) push(trace_.tuple(pop()->items()));
      return argument == kEndOfGenerator || argument == kUnaryPlus || argument == kListToTuple;
    default:
      return false;
  }
  return true;
}

#else

bool BytecodeRun::of_this_version(int opcode, int argument) {
  switch (opcode) {
    case PRECALL:
      break;
    case POP_JUMP_FORWARD_IF_FALSE:
      jump_if(!pop_truth(), argument);
      break;
    case POP_JUMP_FORWARD_IF_TRUE:
      jump_if(pop_truth(), argument);
      break;
    case POP_JUMP_FORWARD_IF_NONE:
      jump_if(pop_none(), argument);
      break;
    case POP_JUMP_FORWARD_IF_NOT_NONE:
      jump_if(!pop_none(), argument);
      break;
    case POP_JUMP_BACKWARD_IF_FALSE:
      jump_if(!pop_truth(), -argument);
      break;
    case POP_JUMP_BACKWARD_IF_TRUE:
      jump_if(pop_truth(), -argument);
      break;
    case POP_JUMP_BACKWARD_IF_NONE:
      jump_if(pop_none(), -argument);
      break;
    case POP_JUMP_BACKWARD_IF_NOT_NONE:
      jump_if(!pop_none(), -argument);
      break;
    case JUMP_IF_FALSE_OR_POP:
    case JUMP_IF_TRUE_OR_POP: {
      const bool jumps = truth(tracer_, peek(1)) == (opcode == JUMP_IF_TRUE_OR_POP);
      jump_if(jumps, argument);
      if (!jumps) pop();
      break;
    }
    case LOAD_METHOD: {
      const Var method = attribute(tracer_, pop(), code_.name(argument));
      push({});
      push(method);
      break;
    }
    case UNARY_POSITIVE:
      push(unary(tracer_, Unary::pos, pop()));
      break;
    case LIST_TO_TUPLE:
      push(trace_.tuple(pop()->items()));
      break;
    default:
      return false;
  }
  return true;
}

#endif

}  // namespace

Var resume(Tracer& tracer, Activation& activation, Var thrown) {
  // A chain of generators nests without any call.
  constexpr std::size_t kMaxRunning = 400;
  if (tracer.running.size() >= kMaxRunning) Tracer::refuse("calls that nest more than 400 deep");
  return BytecodeRun(tracer, activation).run(thrown);
}

}  // namespace symshape::python::jit
