#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

class MappingVariable;

/// What a class's member does about the attribute of its name.
enum class Access : std::uint8_t {
  missing,
  plain,  ///< It gives the value, unless the `__dict__` has one.
  slot,   ///< The host's own code keeps the value.
  owner,  ///< It does all reads and writes, as a property does.
};

/// `member` may be no variable.
Access access_of(Trace& trace, Var member);

/// An object with lazy attributes and tracked writes. What its class does on a read or a write is
/// inlined, since on the host's object it would not see the writes that are pending.
class ObjectVariable : public Variable {
 public:
  /// An object from outside. One that `is_named` is a constant, as a namespace module is.
  ObjectVariable(Trace& trace, const HostValue& value, const Source& source, bool is_named = false);
  /// One that the trace makes. Without a `type` it has no methods, and cannot be rebuilt.
  ObjectVariable(Trace& trace, HostKind kind, HostValue type, Var contents = {});

  HostValue type() override { return type_; }
  bool is_constant() override { return is_named_; }
  bool truth() override;
  Var attribute(std::string_view name) override;
  bool has_attribute(std::string_view name) override { return bool(find_attribute(name)); }
  Var find_attribute(std::string_view name) override;
  void set_attribute(std::string_view name, Var value) override;
  void delete_attribute(std::string_view name) override;
  std::int64_t length() override;
  Vars items() override;
  Var item(Var key) override;
  bool contains(Var key) override;
  void set_item(Var key, Var value) override;
  void delete_item(Var key) override;
  Var next() override;
  Var contents() override;
  Var call(const CallArguments& arguments) override;
  Recipe recipe() override;

  /// Calls a method that only the class can supply, such as `__len__`.
  Var call_special(std::string_view name, const CallArguments& arguments);
  /// These go past the hooks of its class. Without a value, the second deletes.
  Var plain_attribute(std::string_view name);
  void set_plain_attribute(std::string_view name, Var value);

  /// The source of one attribute; none if the trace made the object.
  Source source_of(std::string_view name) const { return root_.attribute(name); }
  /// Whether the host reads the attribute just as it reads the item of the `__dict__`.
  bool reads_plainly(std::string_view name);
  /// Likewise for a write that goes past `__setattr__`.
  bool writes_plainly(std::string_view name);

 protected:
  /// Gives the attribute a value that comes before any other, without an effect.
  void remember(std::string_view name, Var value);

 private:
  Var member(std::string_view name) { return type_ ? trace().member(type_, name) : Var(); }
  bool defines(std::string_view name) { return class_defines(trace(), type_, name); }
  MappingVariable& attributes();
  /// What `remember` has under `name`, where no variable is a deletion; or null.
  const Var* remembered(std::string_view name) const;
  Var read_slot(std::string_view name);
  Var fall_back(std::string_view name);
  void write(std::string_view name, Var value);
  void write_through(Var owner, std::string_view name, Var value);

  HostValue type_;
  Source root_;
  bool is_named_ = false;
  MappingVariable* attributes_ = nullptr;
  Var contents_;
  std::vector<std::pair<std::string, Var>> slots_;
  std::size_t born_;
};

}  // namespace symshape::frontend
