#pragma once

#include <cstdint>
#include <symshape/guard_program.hpp>
#include <vector>

namespace symshape::test {

/// Owns the numbers of a `TensorRecord`.
struct RecordedTensor {
  std::vector<std::int64_t> sizes;
  std::vector<std::int64_t> strides;
  std::int64_t offset = 0;
  std::uint32_t tag = 0;
};

/// Owns the inputs of a `Call`, which is valid until the next one is made.
struct RecordedCall {
  std::vector<RecordedTensor> tensors;
  std::vector<std::int64_t> ints;
  std::vector<double> floats;
  mutable std::vector<TensorRecord> records;

  operator Call() const {
    records.clear();
    for (const RecordedTensor& tensor : tensors) {
      records.push_back({tensor.sizes.data(), tensor.strides.data(), tensor.offset,
                         static_cast<std::int32_t>(tensor.sizes.size()), tensor.tag});
    }
    return {records, ints, floats};
  }
};

inline RecordedCall ints(std::vector<std::int64_t> values) { return {.ints = std::move(values)}; }

}  // namespace symshape::test
