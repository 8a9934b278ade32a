#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

/// An object with lazy attributes and tracked writes. What its class does on a read or a write is
/// inlined, since on the host's object it would not see the writes that are pending.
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
  void delete_item(Var key) override;
  Var call(const CallArguments& arguments) override;
  Recipe recipe() override;

  /// Calls a method that only the class can supply, such as `__len__`.
  Var call_special(std::string_view name, const CallArguments& arguments);
  /// What its `__dict__` has under `name` now, or no variable.
  Var stored(std::string_view name);
  /// Writes to its `__dict__`, past all hooks. Without a value it deletes.
  void store(std::string_view name, Var value);

 protected:
  /// What the trace has written under `name`: nothing if it has not, no variable if it deleted it.
  std::optional<Var> written(std::string_view name) const;
  /// Notes a write or a deletion, without an effect.
  void remember(std::string_view name, Var value);

 private:
  /// What a class's member does about the attribute of its name.
  enum class Member : std::uint8_t {
    missing,
    plain,
    slot,    ///< The host's own code keeps the value.
    getter,  ///< It computes the value, unless the `__dict__` has one.
    owner,   ///< It does all reads and writes, as a property does.
  };

  Member member(std::string_view name);
  bool defines(std::string_view name);
  /// The host's hooks on such a module only file its parts away in dicts, so they are not inlined.
  bool is_outside_module() const { return kind() == HostKind::module; }
  Var from_class(std::string_view name);
  Var from_host(std::string_view name);
  /// All but `__getattr__`.
  Var find(std::string_view name);
  void write(std::string_view name, Var value);
  void write_through(std::string_view name, Var value);
  void require_plain_module_write(std::string_view hook);
  void replay(std::string_view name, Var value);

  Var type_;
  std::vector<std::pair<std::string, Var>> writes_;
  std::size_t born_;
  bool dict_was_read_ = false;
};

/// The `__dict__` of `object`, which sees its pending writes.
Var make_attribute_view(Trace& trace, ObjectVariable& object);

}  // namespace symshape::frontend
