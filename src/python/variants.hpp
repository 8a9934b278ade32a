#pragma once

#include "python/host_values.hpp"

namespace symshape::python {

/// One call, as the tuple `(locals, globals, grad, inference, autocast, transforms)`.
class PythonFrame : public frontend::Frame {
 public:
  PythonFrame(PythonHost& host, const py::tuple& call);

  frontend::HostValue root(const Source& source) const override;
  Modes modes() const override { return modes_; }
  std::int64_t settings() const override { return transforms_; }

 private:
  PythonHost& host_;
  py::dict locals_;
  py::dict globals_;
  std::int64_t transforms_;
  Modes modes_;
};

/// The history and the variants of one function.
class Variants {
 public:
  /// The options are attributes of `adapter`.
  explicit Variants(const py::object& adapter);

  /// Reading a value can run Python, which must not come back into the same variants.
  class Turn {
   public:
    explicit Turn(Variants& variants);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { variants_.busy_ = false; }

   private:
    Variants& variants_;
  };

  PythonHost& host() const { return *host_; }
  frontend::TracedFunction& function() { return function_; }

  /// The number of the variant that accepts `call` and its inputs, or `None`.
  py::object find(const py::tuple& call);
  std::vector<std::string> explain_miss(const py::tuple& call);
  /// The caller has the turn.
  py::list fetch(const PythonFrame& frame, const std::vector<Source>& sources) const;

 private:
  std::shared_ptr<PythonHost> host_;
  frontend::TracedFunction function_;
  bool busy_ = false;
};

}  // namespace symshape::python
