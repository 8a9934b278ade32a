#include "graph/infer/stand_ins.hpp"

#include <unordered_set>

#include "tensor/tensor_impl.hpp"

namespace symshape::graph {

void StandIns::note(const Value& stand_in, const Value& original, std::size_t before) {
  if (!stand_in.is_tensor() || !original.is_tensor()) return;
  const Storage& storage = stand_in.as_tensor().storage();
  if (!storage || storage == original.as_tensor().storage()) return;
  Entry& entry = by_storage_[&detail::impl(storage)];
  entry.storage = storage;
  entry.originals.push_back({original.as_tensor(), before});
  originals_.emplace(original.as_tensor().identity(), original.as_tensor());
}

std::vector<StandIns::Original> StandIns::originals_of(const Tensor& tensor) const {
  std::vector<Original> found;
  if (by_storage_.empty()) return found;
  std::unordered_set<const void*> seen;
  const auto add_originals = [&](const Storage& storage) {
    const auto entry = storage ? by_storage_.find(&detail::impl(storage)) : by_storage_.end();
    if (entry == by_storage_.end() || !seen.insert(entry->first).second) return;
    found.insert(found.end(), entry->second.originals.begin(), entry->second.originals.end());
  };
  add_originals(tensor.storage());
  for (std::size_t next = 0; next < found.size(); ++next)
    add_originals(Storage(found[next].tensor.storage()));
  return found;
}

}  // namespace symshape::graph
