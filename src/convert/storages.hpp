#pragma once

#include <cstdint>
#include <memory>
#include <symshape/description.hpp>
#include <unordered_map>
#include <vector>

namespace symshape::detail {

/// The meta storages of one converter, by id. Changes can be undone until they are committed.
class Storages {
 public:
  explicit Storages(bool copy_data) : copy_data_(copy_data) {}

  /// The storage of `tensor`, which has one and will have `layout`. `base` is its meta base, if
  /// any.
  Storage find_or_add(const TensorDescription& tensor, const Source& source, const Layout& layout,
                      const Tensor& base);

  std::size_t mark() const { return undo_.size(); }
  void roll_back(std::size_t mark);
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

  bool copy_data_;
  std::unordered_map<std::int64_t, Storage> storages_;
  std::vector<Undo> undo_;
};

}  // namespace symshape::detail
