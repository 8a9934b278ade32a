#pragma once

#include <cstdint>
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

  std::uint64_t hash() const;
  bool operator==(const CallKey&) const = default;

 private:
  bool add_value(const Value& value);
  bool add_tensor(const Tensor& tensor);
  void add_integer(SymInt value);
  void add_condition(SymBool value);
  /// Each part must fit a byte.
  template <class... Parts>
  void add_bytes(Parts... parts);

  std::vector<std::uint64_t> words_;
};

}  // namespace symshape::detail
