#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

/// A class: a constant whose attributes have sources. Calling it makes an instance.
class TypeVariable : public Variable {
 public:
  using Variable::Variable;

  bool is_constant() override { return true; }
  bool truth() override { return true; }
  Var attribute(std::string_view name) override;
  bool has_attribute(std::string_view name) override;
  Var call(const CallArguments& arguments) override;
};

}  // namespace symshape::frontend
