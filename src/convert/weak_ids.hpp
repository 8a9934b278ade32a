#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <symshape/describer.hpp>
#include <unordered_map>
#include <unordered_set>

namespace symshape::detail {

/// Numbers a host's objects without keeping them alive.
class WeakIds {
 public:
  struct Entry {
    std::int64_t id = 0;
    /// Several owners may share one object, as DLPack tensors do a storage.
    std::set<std::weak_ptr<const void>, std::owner_less<>> owners;
    bool logged = false;
    std::unordered_set<Source> logged_sources;
    std::weak_ptr<const std::vector<std::byte>> last_copy;
  };

  /// The entry stays valid while `identity` lives.
  Entry& find_or_add(const HostIdentity& identity);
  /// Drops the entries of dead objects, and returns how many are left.
  std::size_t sweep();

 private:
  std::unordered_map<const void*, Entry> entries_;
  std::int64_t next_id_ = 0;
  std::size_t until_sweep_ = 0;
};

}  // namespace symshape::detail
