#pragma once

#include <string>
#include <string_view>
#include <symshape/context.hpp>
#include <vector>

#include "support/errors.hpp"

namespace symshape::test {

using Lines = std::vector<std::string>;

/// An environment and a context, for tests that call operators.
struct Calls {
  ShapeEnv env;
  Context context{env};

  SymInt symbol(std::string_view name, std::int64_t hint, std::int64_t min = 2) {
    return env.symbol(name, {.min = min, .hint = hint});
  }
  /// Calls `aten.NAME`.
  Value call(std::string_view name, const Values& positional,
             const std::vector<NamedValue>& named = {}) {
    return context.call("aten." + std::string(name), positional, named);
  }
  Tensor run(std::string_view name, const Values& positional,
             const std::vector<NamedValue>& named = {}) {
    return call(name, positional, named).as_tensor();
  }
  /// What the call throws, as `kind: message`.
  std::string refusal(std::string_view name, const Values& positional,
                      const std::vector<NamedValue>& named = {}) {
    return error_of([&] { call(name, positional, named); });
  }
  Lines guards() { return texts(env.guards()); }
  Lines asserts() { return texts(env.asserts()); }

 private:
  static Lines texts(const std::vector<Guard>& list) {
    Lines lines;
    for (const Guard& guard : list) lines.push_back(guard.text);
    return lines;
  }
};

inline Tensor tensor(const Dims& sizes, DType dtype = DType::float32) {
  return {dense_layout(sizes), dtype};
}

inline Tensor channels_last(const Dims& sizes) {
  return {dense_layout(sizes, MemoryFormat::channels_last), DType::float32};
}

inline Tensor strided(const Dims& sizes, const Dims& strides, SymInt offset = 0) {
  return {Layout{sizes, strides, offset}, DType::float32};
}

/// `[2, 3] by [3, 1]`, and `at 4` after it for an offset.
inline std::string layout_of(const Tensor& tensor) {
  const SymInt offset = tensor.storage_offset();
  return str(tensor.sizes()) + " by " + str(tensor.strides()) +
         (offset.is(0) ? "" : " at " + offset.str());
}

}  // namespace symshape::test
