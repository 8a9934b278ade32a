#pragma once

#include "frontend/variables/kinds.hpp"

namespace symshape::frontend {

/// A dict: the writes of the trace, over the host's dict if there is one. Only iterating guards all
/// of its keys.
class MappingVariable final : public Variable {
 public:
  struct Key {
    std::string name;  ///< From `KeyNames`.
    Var variable;
    HostValue value;
  };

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

 private:
  Key key_of(Var variable);
  Source source_of(const HostValue& key);
  bool may_be_globals() const;
  /// Deletes the key if there is no value.
  void write(const Key& key, Var value);

  std::unordered_map<std::string, Var> latest_;
  /// The writes that `order_` has not seen yet; false for a deletion.
  std::vector<std::pair<Key, bool>> unordered_;
  std::vector<Key> order_;
  std::unordered_set<std::string> present_;
  bool has_outside_keys_ = false;
  std::size_t key_changes_ = 0;
  std::size_t born_ = state_of(trace()).graph.block();
};

}  // namespace symshape::frontend
