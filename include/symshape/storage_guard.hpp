#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <symshape/describer.hpp>
#include <symshape/export.hpp>
#include <symshape/source.hpp>
#include <vector>

namespace symshape {

/// What a trace depends on in the storages of its inputs, which no size, stride or offset shows.
/// An input that was written must share its storage with just the inputs that it did. One whose
/// storage was addressed, as by `as_strided`, must have as much room past its last element.
struct SYMSHAPE_API StorageGuard {
  struct Input {
    Source source;
    /// The place in `inputs` of the first one that had the same storage.
    std::size_t first_sharer = 0;
    bool written = false;
    /// The bytes past its end that the trace may have used.
    std::int64_t room = 0;

    bool operator==(const Input&) const = default;
  };

  /// Whether other `tensors`, one for each of `inputs`, will do.
  bool accepts(std::span<const HostTensor* const> tensors) const;
  /// A sentence for each thing that it asks.
  std::vector<std::string> texts() const;
  bool operator==(const StorageGuard&) const = default;

  /// Empty if the trace depends on nothing of the kind.
  std::vector<Input> inputs;
};

}  // namespace symshape
