#include <optional>
#include <symshape/error.hpp>
#include <symshape/storage_guard.hpp>
#include <unordered_map>

#include "convert/storages.hpp"

namespace symshape {
namespace {

/// That of the tensor under any wrappers of transforms.
std::optional<HostStorage> real_storage(const HostTensor& tensor, std::int64_t depth = 0) {
  if (depth < kMaxDescriptionDepth && tensor.metadata().wrapper) {
    for (const HostPart& part : tensor.parts()) {
      if (part.role == PartRole::unwrapped) return real_storage(*part.tensor, depth + 1);
    }
  }
  return tensor.storage();
}

}  // namespace

bool StorageGuard::accepts(std::span<const HostTensor* const> tensors) const {
  if (tensors.size() != inputs.size()) {
    throw Error(ErrorKind::misuse, "the storage guard has " + std::to_string(inputs.size()) +
                                       " inputs, not " + std::to_string(tensors.size()));
  }
  // An address names a storage only while its identity lives.
  std::vector<HostIdentity> identities;
  std::unordered_map<const void*, std::size_t> first_at;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const Input& input = inputs[n];
    const std::optional<HostStorage> storage = real_storage(*tensors[n]);
    if (!storage) return false;
    if (input.room > 0 && detail::spare_bytes(tensors[n]->metadata(), storage->bytes) < input.room)
      return false;
    identities.push_back(storage->identity);
    const std::size_t first = first_at.try_emplace(storage->identity.get(), n).first->second;
    if ((input.written || inputs[first].written) && first != input.first_sharer) return false;
  }
  return true;
}

std::vector<std::string> StorageGuard::texts() const {
  std::vector<std::string> lines(inputs.size());
  for (const Input& input : inputs) {
    std::string& line = lines[input.first_sharer];
    if (input.written) line += (line.empty() ? "" : ", ") + input.source.str();
  }
  std::erase(lines, "");
  for (std::string& line : lines) line = "one storage holds " + line + ", and no other input";
  for (const Input& input : inputs) {
    if (input.room == 0) continue;
    lines.push_back("the storage of " + input.source.str() + " has " + std::to_string(input.room) +
                    " bytes past its end");
  }
  return lines;
}

}  // namespace symshape
