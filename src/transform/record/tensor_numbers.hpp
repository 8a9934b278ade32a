#pragma once

#include <cstddef>
#include <symshape/recorder.hpp>
#include <unordered_map>
#include <vector>

namespace symshape::transform {

/// Numbers the tensors of a recording in the order in which they first appear.
class TensorNumbers {
 public:
  explicit TensorNumbers(const Recording& recording) { add(recording); }

  struct Entry {
    Tensor tensor;
    /// Its layout when it first appeared, if a call has changed that since.
    const Layout* first_layout = nullptr;
  };

  std::size_t operator[](const Tensor& tensor) const { return numbers_.at(tensor.identity()); }
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  void add(const Recording& recording);
  void add(Arguments values);

  std::unordered_map<const void*, std::size_t> numbers_;
  std::vector<Entry> entries_;
};

}  // namespace symshape::transform
