#pragma once

#include <memory>
#include <symshape/frontend/traced_function.hpp>

#include "python/facts_reader.hpp"
#include "python/kind_cache.hpp"
#include "python/torch_tensor.hpp"

namespace symshape::python {

/// Whoever answers the calls that the frontend cannot trace itself.
class CallTracer {
 public:
  virtual frontend::Var trace_call(frontend::Var callee,
                                   const frontend::CallArguments& arguments) = 0;
  virtual frontend::Var trace_method(frontend::Var tensor, std::string_view name,
                                     const frontend::CallArguments& arguments) = 0;

 protected:
  ~CallTracer() = default;
};

/// Shows Python's objects to the frontend. What is not needed on every call is asked of an
/// `Adapter` of `symshape._adapter`. It must outlive its values. Use and destroy all of them only
/// with the GIL.
class PythonHost : public frontend::Host {
 public:
  explicit PythonHost(const py::object& adapter)
      : adapter_(adapter), kinds_(adapter), facts_(adapter) {}

  const py::object& adapter() const { return adapter_; }
  frontend::HostValue adapt(py::object object);
  /// The object of a value that `adapt` made.
  static const py::object& object_of(const frontend::HostObject& value);
  /// The object of a concrete value.
  py::object made(const Value& value) const;
  /// Tensors keep their identities, and so stay alive, while a trace holds this.
  std::shared_ptr<TorchDescriber> describer();
  /// Calls go to `tracer` from now on.
  void attend(CallTracer& tracer) { tracer_ = &tracer; }

  frontend::HostValue make(const Value& value) override;
  frontend::HostValue type_of(frontend::HostKind kind) override;
  frontend::HostValue size_type() override;
  frontend::HostValue call(const frontend::HostValue& callee, const frontend::HostValues& arguments,
                           const std::vector<std::string>& keywords) override;
  frontend::Var trace_call(frontend::Trace&, frontend::Var callee,
                           const frontend::CallArguments& arguments) override {
    return tracer_->trace_call(callee, arguments);
  }
  frontend::Var trace_method(frontend::Trace&, frontend::Var tensor, std::string_view name,
                             const frontend::CallArguments& arguments) override {
    return tracer_->trace_method(tensor, name, arguments);
  }

 private:
  class Object;

  py::object adapter_;
  KindCache kinds_;
  FactsReader facts_;
  std::weak_ptr<TorchDescriber> describer_;
  CallTracer* tracer_ = nullptr;
};

}  // namespace symshape::python
