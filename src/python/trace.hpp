#pragma once

#include <symshape/frontend/trace.hpp>

#include "python/values.hpp"
#include "python/variants.hpp"

namespace symshape::python {

class PythonTrace;

/// What Python holds of a variable. It is refused once its trace has ended.
struct PythonVariable {
  std::shared_ptr<PythonTrace> trace;
  frontend::Var variable;
};
using PythonVariables = std::vector<PythonVariable>;

/// One compilation. Meta values may outlive it; once it is installed they keep only its
/// environment alive.
class PythonTrace final : public CallTracer, public std::enable_shared_from_this<PythonTrace> {
 public:
  PythonTrace(const std::shared_ptr<Variants>& variants, const py::tuple& call);

  const SharedSession& session() const { return session_; }
  PythonHost& host() const { return variants_->host(); }

  /// Runs `step` on the trace. Nothing else may meanwhile, but for the trace's own callbacks.
  py::object with(const std::function<py::object(frontend::Trace&)>& step);
  /// Calls Python, which may go on with the trace.
  py::object call_back(const py::object& function, const py::tuple& arguments);

  /// Throws `misuse` for a variable of another trace.
  frontend::Var unwrap(const PythonVariable& variable) const;
  frontend::Vars unwrap(py::handle variables) const;
  frontend::CallArguments unwrap(py::handle positional, const py::dict& named) const;
  /// No variable is `None`.
  py::object wrap(frontend::Var variable);
  py::list wrap(const frontend::Vars& variables);
  /// A list and a dict.
  py::tuple wrap(const frontend::CallArguments& arguments);

  py::object fetch(const std::vector<Source>& sources);
  /// A `Compiled` of `symshape._adapter`, or `None` if there is no `result`.
  py::object finish(const std::optional<PythonVariable>& result);
  bool install(std::size_t number, const std::vector<Source>& inputs);

 private:
  struct Running;
  frontend::Var trace_call(frontend::Var callee, const frontend::CallArguments& arguments) override;
  frontend::Var trace_method(frontend::Var tensor, std::string_view name,
                             const frontend::CallArguments& arguments) override;
  void refuse_in_callback() const;

  std::shared_ptr<Variants> variants_;
  std::shared_ptr<Running> running_;
  std::shared_ptr<std::shared_ptr<void>> owner_;
  SharedSession session_;
  std::shared_ptr<ShapeEnv> finished_env_;
  bool calling_back_ = false;
};

/// `compiled` as the records of `symshape._adapter.compiled`.
py::object to_python(const PythonHost& host, const frontend::Compiled& compiled);

}  // namespace symshape::python
