#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

class ObjectVariable;

/// A dict: the writes of the trace, over the host's dict if there is one. Only iterating guards all
/// of its keys.
class MappingVariable final : public Variable {
 public:
  explicit MappingVariable(Trace& trace, const Source& source = {},
                           const HostValue& example = nullptr)
      : Variable(trace, HostKind::dict, source, example) {}

  bool truth() override { return length() != 0; }
  bool contains(Var key) override { return static_cast<bool>(find(key_of(key))); }
  Var attribute(std::string_view name) override { return make_deferred(trace(), self(), name); }
  std::int64_t length() override;
  Vars items() override;
  Var item(Var variable) override;
  void set_item(Var key, Var value) override { write(key_of(key), value); }
  void delete_item(Var variable) override;
  Var call_method(std::string_view name, const CallArguments& arguments) override;
  Recipe recipe() override;

  /// In order.
  const std::vector<Key>& keys();
  /// The value, or no variable.
  Var find(const Key& key);
  /// How many keys have come or gone.
  std::size_t key_changes();
  /// What `keys`, `values` or `items` gives. It sees later writes.
  Var view(std::string_view method);
  /// Deletes the key if there is no value.
  void write(const Key& key, Var value);
  /// What makes that write after the graph.
  PendingEffect effect_of(const Key& key, Var value);
  /// See `Trace::with_item`.
  Var with_item(Var variable, Var value, const std::function<Var()>& body);

  /// Its items are the attributes of `owner`, whose host need not have a dict for them.
  void belong_to(ObjectVariable& owner);
  /// Its items are the frame's globals.
  void hold_globals() { holds_globals_ = true; }

  /// Whether it is a part of an instance of a subclass.
  bool is_contents = false;

 private:
  Key key_of(Var variable);
  Source source_of(const Key& key);
  bool may_be_globals() const;

  ObjectVariable* owner_ = nullptr;
  bool is_outside_ = static_cast<bool>(source());
  bool holds_globals_ = false;
  /// What the host's dict has, as far as it was read. No variable is a missing key.
  std::unordered_map<std::string, Var> read_;
  std::unordered_map<std::string, Var> latest_;
  /// The writes that `order_` has not seen yet; false for a deletion.
  std::vector<std::pair<Key, bool>> unordered_;
  std::vector<Key> order_;
  std::unordered_set<std::string> present_;
  bool has_outside_keys_ = false;
  std::size_t key_changes_ = 0;
  std::size_t writes_ = 0;
  std::size_t born_ = region();
};

}  // namespace symshape::frontend
