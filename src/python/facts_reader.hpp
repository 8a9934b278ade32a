#pragma once

#include <memory>
#include <symshape/frontend/host.hpp>

#include "python/lookups.hpp"

namespace symshape::python {

/// Reads what guards compare of a tensor or an array. A dense tensor of PyTorch is read through the
/// C exchange interface of DLPack, which makes no Python object; any other by the adapter.
class FactsReader {
 public:
  explicit FactsReader(py::object adapter);
  FactsReader(const FactsReader&) = delete;
  FactsReader& operator=(const FactsReader&) = delete;
  ~FactsReader();

  void read(py::handle tensor, frontend::TensorFacts& facts);

 private:
  struct Exchange;
  bool read_exported(py::handle tensor, frontend::TensorFacts& facts);
  void read_in_python(py::handle tensor, frontend::TensorFacts& facts) const;

  py::object adapter_;
  std::unique_ptr<Exchange> exchange_;
  /// A refusal costs a C++ exception, so none is tried after the first.
  bool exports_ = true;
};

}  // namespace symshape::python
