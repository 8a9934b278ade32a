#pragma once

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace symshape::ops {

/// What a target says of some operators. Each row has names, between spaces and without `aten.`:
/// `mm.default` is one overload, and `mm` all that are not named.
template <class Entry>
class OperatorTable {
 public:
  /// The names must outlive the table.
  OperatorTable(std::initializer_list<std::pair<Entry, std::string_view>> rows) {
    for (auto [entry, names] : rows) {
      while (!names.empty()) {
        const std::size_t end = std::min(names.find(' '), names.size());
        entries_.emplace(names.substr(0, end), entry);
        names.remove_prefix(std::min(end + 1, names.size()));
      }
    }
  }

  /// `Entry()` for an overload, such as `aten.mm.default`, that no row names.
  Entry find(std::string_view name) const {
    constexpr std::string_view kSpace = "aten.";
    if (name.starts_with(kSpace)) name.remove_prefix(kSpace.size());
    auto found = entries_.find(name);
    if (found == entries_.end()) found = entries_.find(name.substr(0, name.rfind('.')));
    return found != entries_.end() ? found->second : Entry();
  }

 private:
  std::unordered_map<std::string_view, Entry> entries_;
};

}  // namespace symshape::ops
