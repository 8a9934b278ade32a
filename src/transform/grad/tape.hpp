#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <symshape/context.hpp>
#include <vector>

namespace symshape::transform {

/// The derivative of one call, in tensors of the level below. An undefined tensor stands for zeros.
class Step {
 public:
  virtual ~Step() = default;
  /// The tangents of its outputs, given those of its inputs.
  virtual Tensors push(Context& context, const Tensors& tangents) const = 0;
  /// The gradients of its inputs, given those of its outputs.
  virtual Tensors pull(Context& context, const Tensors& cotangents) const = 0;
};

/// Names a gradient in a backward pass.
using Slot = std::int32_t;
inline constexpr Slot kNoSlot = -1;
using Slots = InlineVector<Slot>;

/// The steps of a forward pass, in order.
class Tape {
 public:
  /// The first of `count` new slots.
  Slot add_slots(std::size_t count);
  /// Gives the first of the slots of the step's `outputs`.
  Slot add(std::unique_ptr<const Step> step, Slots inputs, std::size_t outputs);

  struct Seed {
    Slot slot;
    Tensor cotangent;
  };
  /// The gradient in each of `wanted`, or an undefined one. Only the steps between the seeds and
  /// those run.
  Tensors backward(Context& context, const std::vector<Seed>& seeds,
                   const std::vector<Slot>& wanted) const;

 private:
  struct Entry {
    std::unique_ptr<const Step> step;
    Slots inputs;
    Slot first_output;
    Slot outputs_end;
  };

  std::vector<Entry> entries_;
  Slot slot_count_ = 0;
};

}  // namespace symshape::transform
