#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

/// A class: a constant whose attributes are its members and those of its own class. Calling it
/// makes an instance.
class TypeVariable : public Variable {
 public:
  using Variable::Variable;

  bool is_constant() override { return true; }
  bool truth() override;
  Var attribute(std::string_view name) override;
  bool has_attribute(std::string_view name) override { return bool(find_attribute(name)); }
  Var find_attribute(std::string_view name) override;
  Var call(const CallArguments& arguments) override;

 private:
  /// What the host's own code gives for this attribute.
  Var from_host(std::string_view name);
};

}  // namespace symshape::frontend
