#pragma once

#include <cstddef>
#include <cstdint>
#include <symshape/transforms.hpp>
#include <vector>

// Control flow on the interpreter stack. A level turns it into control flow of the level below, by
// transforming its regions. Those are functions that read no tensor but their inputs, and write to
// none of them.

namespace symshape::transform {

struct Control {
  enum class Kind : std::uint8_t {
    cond,        ///< The regions are `then` and `else`.
    scan,        ///< The body gives the carried values, then rows. With none carried it is a map.
    while_loop,  ///< The regions are the test and the body.
  };

  Kind kind = Kind::cond;
  std::vector<Function> regions;
  /// Of a `cond`: a boolean or a tensor.
  Value predicate;
  /// What is carried, then the tensors of which each trip gets one row, then the other operands.
  /// Only a carried value may be a number.
  Values inputs;
  std::size_t carried = 0;
  std::size_t rows = 0;

  bool is_row(std::size_t input) const { return input >= carried && input < carried + rows; }
  std::string_view name() const;
};

/// Passes control flow to the top of the stack. Its tensor results are new and contiguous.
Values dispatch(Context& context, const Control& control);

/// New plain tensors and numbers like those that a region of `control` gets.
Values region_inputs(ShapeEnv& env, const Control& control);

/// Calls a region, and may watch it.
using RegionRunner = std::function<Values(const Function& region, const Values& inputs)>;
/// The results of control flow on plain tensors. It gives each region to `run` once, in order.
Values infer_control(Context& context, const Control& control, const RegionRunner& run);

/// `tensor`, or a contiguous copy if it is not evidently contiguous.
Tensor made_contiguous(Context& context, const Tensor& tensor);

}  // namespace symshape::transform
