#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

/// An object with lazy attributes and tracked writes.
class ObjectVariable : public Variable {
 public:
  /// An object from outside.
  ObjectVariable(Trace& trace, const HostValue& value, const Source& source);
  /// One that the trace makes. Without a `type` it has no methods, and cannot be rebuilt.
  ObjectVariable(Trace& trace, HostKind kind, Var type);

  HostValue type() override;
  bool truth() override;
  Var attribute(std::string_view name) override;
  bool has_attribute(std::string_view name) override;
  void set_attribute(std::string_view name, Var value) override;
  void delete_attribute(std::string_view name) override;
  std::int64_t length() override;
  Vars items() override;
  Var item(Var key) override;
  bool contains(Var key) override;
  void set_item(Var key, Var value) override;
  Var call(const CallArguments& arguments) override;
  Recipe recipe() override;

  /// What the trace has written under `name`: nothing if it has not, no variable if it deleted it.
  std::optional<Var> written(std::string_view name) const;

 protected:
  /// Notes a write or a deletion, without an effect.
  void remember(std::string_view name, Var value);

 private:
  /// Whether the class has a member `name` of this kind. Adds no guard.
  bool class_has(std::string_view name, HostKind member);
  Var find(std::string_view name);
  void write(std::string_view name, Var value);

  Var type_;
  std::vector<std::pair<std::string, Var>> writes_;
  std::size_t born_;
};

/// The `__dict__` of `object`, which sees its pending writes.
Var make_attribute_view(Trace& trace, ObjectVariable& object);

}  // namespace symshape::frontend
