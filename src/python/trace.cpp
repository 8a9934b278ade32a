#include "python/trace.hpp"

#include <utility>

namespace symshape::python {
namespace {

class FlagSetting {
 public:
  FlagSetting(bool& flag, bool value) : flag_(flag), before_(std::exchange(flag, value)) {}
  FlagSetting(const FlagSetting&) = delete;
  FlagSetting& operator=(const FlagSetting&) = delete;
  ~FlagSetting() { flag_ = before_; }

 private:
  bool& flag_;
  bool before_;
};

const PythonVariable& as_variable(py::handle object) {
  if (!py::isinstance<PythonVariable>(object)) throw py::type_error("expected a variable");
  return object.cast<const PythonVariable&>();
}

}  // namespace

/// A trace with all that it refers to. It holds the call's values.
struct PythonTrace::Running {
  Running(std::shared_ptr<Variants> owner, const py::tuple& call)
      : variants(std::move(owner)),
        describer(variants->host().describer()),
        frame(variants->host(), call),
        trace(variants->function(), frame) {}

  std::shared_ptr<Variants> variants;
  std::shared_ptr<TorchDescriber> describer;
  PythonFrame frame;
  frontend::Trace trace;
};

PythonTrace::PythonTrace(const std::shared_ptr<Variants>& variants, const py::tuple& call)
    : variants_(variants),
      running_(std::make_shared<Running>(variants, call)),
      owner_(std::make_shared<std::shared_ptr<void>>(running_)),
      session_(
          std::make_shared<Session>(std::shared_ptr<ShapeEnv>(owner_, &running_->trace.env()))) {}

py::object PythonTrace::with(const std::function<py::object(frontend::Trace&)>& step) {
  const Session::Use use(*session_);
  std::optional<Variants::Turn> turn;
  if (!calling_back_) turn.emplace(*variants_);
  if (!running_) throw Error(ErrorKind::misuse, "this trace has ended");
  const FlagSetting inside(calling_back_, false);
  host().attend(*this);
  return step(running_->trace);
}

py::object PythonTrace::call_back(const py::object& function, const py::tuple& arguments) {
  const FlagSetting outside(calling_back_, true);
  return session_->call_back(function, arguments);
}

frontend::Var PythonTrace::unwrap(const PythonVariable& variable) const {
  if (variable.trace.get() != this)
    throw Error(ErrorKind::misuse, "a variable of another trace was given");
  return variable.variable;
}

frontend::Vars PythonTrace::unwrap(py::handle variables) const {
  frontend::Vars unwrapped;
  for (const py::handle each : variables) unwrapped.push_back(unwrap(as_variable(each)));
  return unwrapped;
}

frontend::CallArguments PythonTrace::unwrap(py::handle positional, const py::dict& named) const {
  frontend::CallArguments arguments{unwrap(positional), {}};
  for (const auto& [name, value] : named)
    arguments.named.emplace_back(name.cast<std::string>(), unwrap(as_variable(value)));
  return arguments;
}

py::object PythonTrace::wrap(frontend::Var variable) {
  return variable ? py::cast(PythonVariable{shared_from_this(), variable}) : py::none();
}

py::list PythonTrace::wrap(const frontend::Vars& variables) {
  py::list list;
  for (const frontend::Var variable : variables) list.append(wrap(variable));
  return list;
}

py::tuple PythonTrace::wrap(const frontend::CallArguments& arguments) {
  py::dict named;
  for (const auto& [name, value] : arguments.named) named[py::str(name)] = wrap(value);
  return py::make_tuple(wrap(arguments.positional), named);
}

frontend::Var PythonTrace::trace_call(frontend::Var callee,
                                      const frontend::CallArguments& arguments) {
  const py::tuple given = wrap(arguments);
  return unwrap(as_variable(call_back(host().adapter().attr("trace_call"),
                                      py::make_tuple(wrap(callee), given[0], given[1]))));
}

frontend::Var PythonTrace::trace_method(frontend::Var tensor, std::string_view name,
                                        const frontend::CallArguments& arguments) {
  const py::tuple given = wrap(arguments);
  return unwrap(as_variable(call_back(host().adapter().attr("trace_method"),
                                      py::make_tuple(wrap(tensor), name, given[0], given[1]))));
}

void PythonTrace::refuse_in_callback() const {
  if (calling_back_) throw Error(ErrorKind::misuse, "a trace cannot end inside a traced call");
}

py::object PythonTrace::fetch(const std::vector<Source>& sources) {
  return with([&](frontend::Trace&) { return variants_->fetch(running_->frame, sources); });
}

py::object PythonTrace::finish(const std::optional<PythonVariable>& result) {
  refuse_in_callback();
  return with([&](frontend::Trace& trace) -> py::object {
    const frontend::Compiled compiled = trace.finish(result ? unwrap(*result) : trace.constant({}));
    finished_env_ = compiled.env;
    return result ? to_python(host(), compiled) : py::none();
  });
}

bool PythonTrace::install(std::size_t number, const std::vector<Source>& inputs) {
  refuse_in_callback();
  const py::object added = with([&](frontend::Trace& trace) {
    if (!finished_env_)
      throw Error(ErrorKind::misuse, "a trace must finish before it is installed");
    return py::bool_(trace.install(std::make_shared<std::size_t>(number), inputs));
  });
  const std::shared_ptr<Running> ended = std::move(running_);
  *owner_ = finished_env_;
  return added.cast<bool>();
}

}  // namespace symshape::python
