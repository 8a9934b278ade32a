#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <symshape/frontend/traced_function.hpp>

#include "python/torch_tensor.hpp"

namespace symshape::python {

/// Shows Python's objects to the frontend. What is not needed on every call is asked of
/// `symshape._host`. Use and destroy it, and its values, only with the GIL.
class PythonHost : public frontend::Host, public std::enable_shared_from_this<PythonHost> {
 public:
  PythonHost();

  frontend::HostValue adapt(pybind11::object object);
  /// The object of a value that `adapt` made.
  static const pybind11::object& object_of(const frontend::HostObject& value);
  /// Tensors keep their identities, and so stay alive, while a trace holds this.
  std::shared_ptr<TorchDescriber> describer();

  frontend::HostValue make(const Value& value) override;
  frontend::HostValue type_of(frontend::HostKind kind) override;
  frontend::HostValue call(const frontend::HostValue& callee, const frontend::HostValues& arguments,
                           const std::vector<std::string>& keywords) override;

 private:
  class Object;
  pybind11::object made(const Value& value) const;

  pybind11::object helpers_;
  pybind11::object tensor_facts_;
  std::weak_ptr<TorchDescriber> describer_;
};

}  // namespace symshape::python
