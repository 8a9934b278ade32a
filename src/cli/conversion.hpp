#pragma once

#include <string>
#include <symshape/converter.hpp>
#include <unordered_map>
#include <vector>

#include "io/json_writer.hpp"

namespace symshape::cli {

/// The inputs of one record as meta tensors in a fresh environment, and the two ways to show them.
class Conversion {
 public:
  Conversion(const std::vector<DescribedInput>& inputs, const PolicyChooser& policies);

  void write(io::JsonWriter& out);
  std::string text();

 private:
  struct Converted {
    Tensor tensor;
    const TensorDescription* described;
    Source source;
  };

  std::size_t place(const Tensor& tensor) const { return places_.at(tensor.identity()); }
  void write_tensor(io::JsonWriter& out, const Converted& converted) const;
  void write_symbols(io::JsonWriter& out) const;
  std::string tensor_text(const Converted& converted) const;

  ShapeEnv env_;
  const std::vector<DescribedInput>& inputs_;
  std::vector<std::size_t> input_places_;
  std::vector<Converted> tensors_;
  std::unordered_map<const void*, std::size_t> places_;
};

}  // namespace symshape::cli
