#include <functional>
#include <symshape/branch.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

/// A `with` block that holds a C++ scope.
class Scope {
 public:
  using Begin = std::function<std::shared_ptr<void>(const Session::Use&)>;
  /// What `with ... as` gets, given the C++ scope.
  using Answer = py::object (*)(void*);

  Scope(Session& session, Begin begin, Answer answer = nullptr)
      : session_(session.shared_from_this()), begin_(std::move(begin)), answer_(answer) {}

  py::object enter() {
    const Session::Use use(*session_);
    if (!open_.expired()) throw Error(ErrorKind::misuse, "this scope has begun already");
    std::shared_ptr<void> scope = begin_(use);
    open_ = scope;
    session_->open(scope);
    return answer_ != nullptr ? answer_(scope.get()) : py::none();
  }

  void exit() {
    const Session::Use use(*session_);
    if (!open_.expired()) session_->close(open_);
  }

 private:
  SharedSession session_;
  Begin begin_;
  Answer answer_;
  std::weak_ptr<void> open_;
};

Scope assume(Session& self, py::handle condition) {
  const SymBool fact = expression(Session::Use(self), condition).as_bool();
  return {self, [fact](const Session::Use& use) {
            return std::make_shared<ShapeEnv::Assume>(use.env(), fact);
          }};
}

Scope branch(Session& self, py::handle condition) {
  const SymBool fact = expression(Session::Use(self), condition).as_bool();
  return {
      self, [fact](const Session::Use& use) { return std::make_shared<Branch>(use.env(), fact); },
      [](void* open) -> py::object { return py::bool_(!static_cast<Branch*>(open)->is_dead()); }};
}

template <class Kind>
Scope plain_scope(Session& self) {
  return {self, [](const Session::Use& use) { return std::make_shared<Kind>(use.env()); }};
}

Scope modes(Session& self, std::optional<bool> grad, std::optional<bool> inference,
            const std::optional<std::string>& autocast,
            const std::optional<std::string>& autocast_device) {
  return {self, [=](const Session::Use& use) {
            Modes modes = use.context().modes();
            modes.grad = grad.value_or(modes.grad);
            modes.inference = inference.value_or(modes.inference);
            if (autocast)
              modes.autocast = *autocast == "off"
                                   ? std::nullopt
                                   : std::optional(parse_name(parse_dtype, *autocast, "dtype"));
            if (autocast) modes.autocast_device.reset();
            if (autocast_device)
              modes.autocast_device = parse_name(parse_device, *autocast_device, "device").type;
            return std::make_shared<Context::ModeScope>(use.context(), modes);
          }};
}

}  // namespace

void bind_scopes(py::module_& module, SessionClass& session) {
  py::class_<Scope>(module, "Scope", py::is_final(),
                    "A block that changes an environment until it ends.")
      .def("__enter__", [](Scope& self) { return self.enter(); })
      .def("__exit__", [](Scope& self, const py::args&) { self.exit(); });
  session.def("assume", assume, "condition"_a, "A block in which the condition is a fact.")
      .def("branch", branch, "condition"_a,
           "Like assume, but gives False where the facts rule the condition out. No guard or check "
           "outlasts such a block.")
      .def("suppress_guards", plain_scope<ShapeEnv::SuppressGuards>,
           "A block that records no guards.")
      .def("trial", plain_scope<ShapeEnv::Transaction>,
           "A block whose symbols, facts and guards are undone at its end.")
      .def("modes", modes, py::kw_only(), "grad"_a = py::none(), "inference"_a = py::none(),
           "autocast"_a = py::none(), "autocast_device"_a = py::none(),
           "A block with other modes. autocast is a dtype or 'off', and holds on every device "
           "unless one is named.");
}

}  // namespace symshape::python
