#include "convert/weak_ids.hpp"

#include <symshape/error.hpp>

namespace symshape::detail {

WeakIds::Entry& WeakIds::find_or_add(const HostIdentity& identity) {
  if (!identity || identity.use_count() == 0) {
    throw Error(ErrorKind::misuse, "a host's identity needs an address and an owner");
  }
  if (until_sweep_ == 0) sweep();
  Entry& entry = entries_[identity.get()];
  auto& owners = entry.owners;
  while (!owners.empty() && owners.begin()->expired()) owners.erase(owners.begin());
  if (owners.empty()) {
    entry = {};
    entry.id = next_id_++;
  }
  if (owners.insert(identity).second) --until_sweep_;
  return entry;
}

std::size_t WeakIds::sweep() {
  // The next sweep comes when the owners have doubled, so each costs a constant on average.
  constexpr std::size_t kLeastInterval = 16;
  until_sweep_ = kLeastInterval;
  for (auto place = entries_.begin(); place != entries_.end();) {
    auto& owners = place->second.owners;
    std::erase_if(owners, [](const auto& owner) { return owner.expired(); });
    until_sweep_ += owners.size();
    place = owners.empty() ? entries_.erase(place) : std::next(place);
  }
  return entries_.size();
}

}  // namespace symshape::detail
