#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <symshape/shape_env.hpp>
#include <symshape/tensor.hpp>
#include <utility>
#include <vector>

#include "io/json.hpp"
#include "io/json_writer.hpp"

// The one JSON form of a tensor:
//
//     {"sizes": ["n", 3], "strides": [3, 1], "storage_offset": 0, "dtype": "float32",
//      "device": "cpu"}
//
// with `"requires_grad": true`, `"layout": "sparse_coo"`, `"strides_promised": false` and
// `"may_fail": true` where they apply. An integer is a number if it is concrete, and else its
// expression as a string.

namespace symshape::detail {

class TensorWriter {
 public:
  using Print = std::function<std::string(SymInt)>;
  explicit TensorWriter(io::JsonWriter& out, Print print = &SymInt::str)
      : out_(out), print_(std::move(print)) {}

  /// Writes the members into an object that is open, to which the caller may add its own.
  void members(const Tensor& tensor) { members(tensor, tensor.layout()); }
  /// For a tensor that had `layout` at the time in question.
  void members(const Tensor& tensor, const Layout& layout);
  void integer(SymInt value);
  void integers(std::string_view key, const Dims& values);

 private:
  io::JsonWriter& out_;
  Print print_;
  /// A few expressions make up most of a program's layouts, and printing one is slow.
  std::vector<std::pair<SymInt, std::string>> printed_;
};

SymInt read_integer(ShapeEnv& env, io::Json value);
/// A tensor on a storage of its own. Only `sizes` must be given. It checks that no number of the
/// layout is negative.
Tensor read_tensor(ShapeEnv& env, io::Json tensor);

/// The value that `parse` gives for a name such as a dtype's. `what` is for the error.
template <class Parse>
auto read_name(io::Json value, Parse parse, std::string_view what) {
  const auto parsed = parse(value.as_string());
  if (!parsed) value.fail("is no " + std::string(what) + ": " + std::string(value.as_string()));
  return *parsed;
}

}  // namespace symshape::detail
