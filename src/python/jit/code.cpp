#include "python/jit/code.hpp"

#include <opcode.h>

#include <algorithm>
#include <array>

namespace symshape::python::jit {
namespace {

/// Each number has six bits in a byte, most significant first, and bit 6 says that more follow.
std::vector<Handler> read_handlers(std::string_view table) {
  const auto number = [&] {
    int value = 0;
    for (bool more = true; more && !table.empty(); table.remove_prefix(1)) {
      value = value << 6 | (table.front() & 63);
      more = (table.front() & 64) != 0;
    }
    return value;
  };
  std::vector<Handler> handlers;
  while (!table.empty()) {
    Handler& handler = handlers.emplace_back();
    handler.first = number();
    handler.end = handler.first + number();
    handler.target = number();
    const int depth_and_flag = number();
    handler.depth = depth_and_flag >> 1;
    handler.wants_place = (depth_and_flag & 1) != 0;
  }
  return handlers;
}

/// An operator on valid arguments raises none of these.
bool is_foreign_to_operators(std::string_view exception) {
  static constexpr std::array<std::string_view, 6> kNames = {
      "AttributeError", "GeneratorExit", "ImportError", "KeyError", "StopIteration", "TypeError"};
  return std::ranges::find(kNames, exception) != kNames.end();
}

}  // namespace

Code::Code(py::object code)
    : object_(std::move(code)),
      bytecode_(owned(PyCode_GetCode(reinterpret_cast<PyCodeObject*>(object_.ptr())))),
      bytes_(bytecode_),
      handlers_(read_handlers(py::bytes(borrowed(raw().co_exceptiontable)))) {
  constants.resize(PyTuple_GET_SIZE(raw().co_consts));
}

Step Code::step_at(int place) const {
  const auto byte = [&](int at) { return static_cast<unsigned char>(bytes_.at(at)); };
  Step step{.next = place};
  do {
    step.opcode = byte(2 * step.next);
    step.argument = step.argument << 8 | byte(2 * step.next + 1);
    ++step.next;
  } while (step.opcode == EXTENDED_ARG);
  while (2 * step.next < std::ssize(bytes_) && bytes_[2 * step.next] == CACHE) ++step.next;
  return step;
}

int Code::line_at(int place) const {
  return PyCode_Addr2Line(reinterpret_cast<PyCodeObject*>(object_.ptr()), 2 * place);
}

const Handler* Code::handler_at(int place) const {
  for (const Handler& handler : handlers_) {
    if (handler.first <= place && place < handler.end) return &handler;
  }
  return nullptr;
}

// A clause loads its classes, tests them, and jumps to the next clause. A bare one drops the
// exception. Anything else is the end of the clauses, or a `finally`.
bool Code::clauses_catch(int place) const {
  Step step = step_at(place);
  if (step.opcode == POP_TOP) return true;
  for (bool may_match = false;; step = step_at(step.next)) {
    switch (step.opcode) {
      case LOAD_GLOBAL:
        may_match = may_match || !is_foreign_to_operators(name(step.argument >> 1));
        break;
      case LOAD_ATTR:
      case LOAD_FAST:
      case LOAD_DEREF:
        may_match = true;
        break;
      case BUILD_TUPLE:
      case NOP:
        break;
      case CHECK_EXC_MATCH: {
        const Step jump = step_at(step.next);
        return may_match || clauses_catch(jump.next + jump.argument);
      }
      default:
        return false;
    }
  }
}

Surroundings Code::surroundings(int place) const {
  Surroundings around;
  // A handler's own code lies within the handlers around it.
  const Handler* handler = handler_at(place);
  for (std::size_t left = handlers_.size(); handler != nullptr && left > 0;
       handler = handler_at(handler->target), --left) {
    const Step first = step_at(handler->target);
    if (first.opcode != PUSH_EXC_INFO) continue;
    around.has_block = true;
    if (step_at(first.next).opcode == WITH_EXCEPT_START) {
      around.exits.push_back(handler->depth - 1);
    } else if (clauses_catch(first.next)) {
      around.catches = true;
    }
  }
  return around;
}

bool Code::returns_nothing() const {
  const auto is_nothing = [&](int index) {
    const PyObject* constant = PyTuple_GET_ITEM(raw().co_consts, index);
    return constant == Py_None || constant == Py_False;
  };
  for (Step last, step; 2 * last.next < std::ssize(bytes_); last = step) {
    step = step_at(last.next);
    if (step.opcode == RETURN_VALUE && (last.opcode != LOAD_CONST || !is_nothing(last.argument)))
      return false;
#ifdef RETURN_CONST
    if (step.opcode == RETURN_CONST && !is_nothing(step.argument)) return false;
#endif
  }
  return true;
}

}  // namespace symshape::python::jit
