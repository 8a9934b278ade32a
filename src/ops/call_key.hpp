#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <symshape/context.hpp>
#include <vector>

namespace symshape::detail {

/// All that the result of a built-in rule that writes to nothing can depend on, as a row of words.
class CallKey {
 public:
  /// False for a tensor with more to it than a key holds, such as contents.
  static bool can_describe(const Tensor& tensor);
  /// Becomes the key of this call. False if it has none.
  bool describe(const Context& context, const Operator& op, Arguments arguments);

  std::span<const std::uint64_t> words() const { return {buffer_.data(), size_}; }

 private:
  bool add_values(Arguments values);
  bool add_value(const Value& value);
  bool add_tensor(const Tensor& tensor);
  /// Where to write up to `count` more words. `end_at` then says where they end.
  std::uint64_t* room_for(std::size_t count);
  void end_at(const std::uint64_t* end) { size_ = end - buffer_.data(); }

  std::vector<std::uint64_t> buffer_;
  std::size_t size_ = 0;
};

}  // namespace symshape::detail
