#pragma once

#include <pybind11/pybind11.h>

#include <memory>
#include <symshape/describer.hpp>
#include <unordered_map>

namespace symshape::python {

/// Describes live PyTorch tensors. It reads them through `symshape.torch._reading`, so building
/// needs nothing of PyTorch. It keeps alive each tensor and storage that it has seen, so that their
/// ids hold as long as it lives. Use and destroy it only with the GIL.
class TorchDescriber {
 public:
  /// Runs Python, so call it outside any transaction. Raises `TypeError` for what is no tensor, and
  /// `unsupported` for a tensor that has no description.
  SharedDescription describe(pybind11::handle tensor, const Source& source = {});
  /// The tensor as another describer reads it. It is valid as long as this object.
  std::shared_ptr<const HostTensor> read(pybind11::handle tensor);

 private:
  class Reading;
  HostIdentity identity(pybind11::handle object);

  Describer describer_;
  std::unordered_map<PyObject*, std::shared_ptr<pybind11::object>> seen_;
};

}  // namespace symshape::python
