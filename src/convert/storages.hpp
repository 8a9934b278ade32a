#pragma once

#include <cstdint>
#include <memory>
#include <symshape/description.hpp>
#include <symshape/storage_guard.hpp>
#include <unordered_map>
#include <vector>

namespace symshape::detail {

/// How many of a storage's `bytes` lie past the last element of a strided tensor.
std::int64_t spare_bytes(const TensorMetadata& metadata, std::int64_t bytes);

/// The meta storages of one converter, by id. Changes can be undone until they are committed.
class Storages {
 public:
  explicit Storages(bool copy_data) : copy_data_(copy_data) {}

  /// The storage of `tensor`, which has one and will have `layout`. `base` is its meta base, if
  /// any.
  Storage find_or_add(const TensorDescription& tensor, const Source& source, const Layout& layout,
                      const Tensor& base);

  /// Notes that the input at `source` lies in `storage`, which has been added.
  void note_input(const TensorMetadata& metadata, const StorageDescription& storage,
                  const Source& source);
  StorageGuard guard() const;

  struct Mark {
    std::size_t changes;
    std::size_t inputs;
  };
  Mark mark() const { return {undo_.size(), inputs_.size()}; }
  void roll_back(Mark mark);
  void commit() { undo_.clear(); }

 private:
  using Data = std::shared_ptr<const std::vector<std::byte>>;
  /// How to take back the making of storage `id`, or else its growth from `bytes` and `data`.
  struct Undo {
    std::int64_t id;
    bool made;
    SymInt bytes;
    Data data;
  };

  struct Input {
    Source source;
    std::int64_t storage;
    std::int64_t spare_bytes;
  };

  bool copy_data_;
  std::vector<Input> inputs_;
  std::unordered_map<std::int64_t, Storage> storages_;
  std::vector<Undo> undo_;
};

}  // namespace symshape::detail
