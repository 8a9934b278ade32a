#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <symshape/tensor.hpp>

#include "analysis/tally.hpp"

namespace symshape::analysis {

std::size_t hash_of(const Dims& sizes);

/// Measures the memory that tensors lie on. Models repeat their layouts, so it remembers them.
class StorageSizes {
 public:
  /// It keeps a pointer into `tensor`, which must outlive this.
  Amount bytes_of(const Tensor& tensor);

 private:
  struct Key {
    const Layout* layout;
    bool operator==(const Key& other) const;
  };
  struct Hash {
    std::size_t operator()(const Key& key) const { return hash_of(key.layout->sizes); }
  };

  SymInt extent_of(const Layout& layout);

  boost::unordered_flat_map<Key, SymInt, Hash> extents_;
};

}  // namespace symshape::analysis
