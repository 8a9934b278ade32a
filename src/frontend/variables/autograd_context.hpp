#pragma once

#include "frontend/variables/object.hpp"

namespace symshape::frontend {

/// The `ctx` of an autograd function.
class ContextVariable final : public ObjectVariable {
 public:
  using ObjectVariable::ObjectVariable;
  ContextVariable(Trace& trace, const std::vector<bool>& needs_input_grad);

  Var find_attribute(std::string_view name) override;
  Var call_method(std::string_view name, const CallArguments& arguments) override;

  const Vars& dirty() const { return dirty_; }
  const Vars& non_differentiable() const { return non_differentiable_; }

 private:
  Vars dirty_;
  Vars non_differentiable_;
};

}  // namespace symshape::frontend
