#pragma once

#include "python/jit/objects.hpp"

namespace symshape::python::jit {

/// The local under which sources find the traced function.
inline constexpr std::string_view kFunctionLocal = "<function>";

/// One call of a Python function, with PyTorch's switches as they are now.
class PythonFrame final : public Frame {
 public:
  /// `locals` is a dict with a value for each parameter.
  PythonFrame(py::handle function, py::handle locals);

  HostValue root(const Source& source) const override;
  /// `name` is that of `source`, interned.
  py::object root(const Source& source, py::handle name) const;
  Modes modes() const override { return modes_; }
  std::vector<LevelState> transforms() const override { return transforms_; }
  /// Not 0 under a switch that the rules of the operators know nothing of.
  std::int64_t settings() const override { return settings_; }
  /// Says which.
  std::string unmodelled_switch() const;

 private:
  void read_switches();

  py::object function_;
  py::object locals_;
  Modes modes_;
  std::vector<LevelState> transforms_;
  std::int64_t settings_ = 0;
};

}  // namespace symshape::python::jit
