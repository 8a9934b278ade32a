#include <algorithm>
#include <symshape/describer.hpp>
#include <symshape/error.hpp>
#include <unordered_map>
#include <utility>

#include "convert/torch_names.hpp"
#include "convert/weak_ids.hpp"
#include "convert/write_json.hpp"

namespace symshape {

class Describer::Impl {
 public:
  explicit Impl(DescriberOptions options) : options_(std::move(options)) {}

  SharedDescription describe_input(const HostTensor& host, const Source& source) {
    Seen seen;
    const HostIdentity identity = host.identity();
    detail::WeakIds::Entry& entry = tensors.find_or_add(identity);
    const SharedDescription tensor = describe(host, entry, seen, 0, /*with_parts=*/true);
    if (options_.log && source && !entry.logged_sources.contains(source)) {
      log("describe_source", DescribedInput{source, tensor});
      entry.logged_sources.insert(source);
    }
    return tensor;
  }

  detail::WeakIds tensors;
  detail::WeakIds storages;

 private:
  /// The tensors of one call by id; null while their parts are being described.
  using Seen = std::unordered_map<std::int64_t, SharedDescription>;

  SharedDescription describe(const HostTensor& host, detail::WeakIds::Entry& entry, Seen& seen,
                             std::int64_t depth, bool with_parts) {
    auto tensor = std::make_shared<TensorDescription>();
    tensor->id = entry.id;
    tensor->metadata = host.metadata();
    if (const std::optional<HostStorage> storage = host.storage()) {
      tensor->storage = describe(*storage);
    }
    for (const HostPart& part : with_parts ? host.parts() : std::vector<HostPart>()) {
      seen.emplace(entry.id, nullptr);
      tensor->parts.push_back({part.role, describe(part, seen, depth + 1), part.name});
    }
    if (options_.log && !entry.logged) {
      log("describe_tensor", *tensor);
      entry.logged = true;
    }
    return tensor;
  }

  SharedDescription describe(const HostPart& part, Seen& seen, std::int64_t depth) {
    if (!part.tensor) throw Error(ErrorKind::misuse, "a host's part has no tensor");
    if (depth > kMaxDescriptionDepth) {
      throw Error(ErrorKind::limit, "a tensor has a chain of more than " +
                                        std::to_string(kMaxDescriptionDepth) + " parts");
    }
    const HostIdentity identity = part.tensor->identity();
    detail::WeakIds::Entry& entry = tensors.find_or_add(identity);
    if (detail::is_sparse_array(part.role)) {
      return describe(*part.tensor, entry, seen, depth, /*with_parts=*/false);
    }
    if (const auto found = seen.find(entry.id); found != seen.end()) {
      if (found->second) return found->second;
      throw Error(ErrorKind::invalid_argument,
                  "tensor " + std::to_string(entry.id) + " is a part of itself");
    }
    SharedDescription tensor = describe(*part.tensor, entry, seen, depth, /*with_parts=*/true);
    seen[entry.id] = tensor;
    return tensor;
  }

  StorageDescription describe(const HostStorage& host) {
    if (host.bytes < 0) throw Error(ErrorKind::misuse, "a host's storage has a negative size");
    detail::WeakIds::Entry& entry = storages.find_or_add(host.identity);
    StorageDescription storage{entry.id, host.bytes, nullptr};
    if (options_.copy_data && (host.data != nullptr || host.bytes == 0)) {
      // Many views of one large storage share a copy, as long as the data stays the same.
      const auto* first = static_cast<const std::byte*>(host.data);
      const std::byte* last = first + host.bytes;
      storage.data = entry.last_copy.lock();
      if (!storage.data || !std::equal(first, last, storage.data->begin(), storage.data->end())) {
        storage.data = std::make_shared<const std::vector<std::byte>>(first, last);
        entry.last_copy = storage.data;
      }
    }
    if (options_.log && !entry.logged) {
      log("describe_storage", storage);
      entry.logged = true;
    }
    return storage;
  }

  template <class Described>
  void log(std::string_view key, const Described& described) const {
    std::string line;
    io::JsonWriter out(line);
    detail::write_entry(out.begin_object().key(key), described, options_.id);
    out.end_object();
    options_.log(line);
  }

  DescriberOptions options_;
};

Describer::Describer(DescriberOptions options)
    : impl_(std::make_unique<Impl>(std::move(options))) {}

Describer::~Describer() = default;

SharedDescription Describer::describe(const HostTensor& tensor, const Source& source) {
  return impl_->describe_input(tensor, source);
}

std::size_t Describer::live_tensors() { return impl_->tensors.sweep(); }

std::size_t Describer::live_storages() { return impl_->storages.sweep(); }

}  // namespace symshape
