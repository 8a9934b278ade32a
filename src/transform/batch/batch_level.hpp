#pragma once

#include <symshape/transforms.hpp>

#include "transform/batch/batched_call.hpp"
#include "transform/level.hpp"

namespace symshape::transform {

/// A level of `vmap`. Its wrappers hide one dimension of the tensors below. Those that it makes
/// itself hide the first, so that no rule has to look for it.
class BatchLevel final : public Level {
 public:
  BatchLevel(const Context& context, SymInt batch_size, Randomness randomness);

  std::string_view kind() const override { return "vmap"; }
  std::string_view setting() const override { return name(randomness_); }
  Values apply(Context& context, const SharedFunction& function, const Values& inputs) override;
  Values control(Context& context, const Control& given) override;

  /// These run below this level. `dim` counts from the end if negative.
  Tensor wrap_input(Context& context, const Tensor& batch, std::int64_t dim) const;
  Tensor stack(Context& context, const Tensor& example, std::int64_t dim) const;

 private:
  Value process(Context& context, const Operator& op, Arguments arguments) override;
  bool can_keep_whole(const Operator& op) const override;
  std::shared_ptr<Membership> adopt(Context& context, const Tensor& wrapper) override;

  Tensor wrap(std::shared_ptr<Membership> membership, const Tensor& batch) const;
  void require_batch_size(Context& context, const Tensor& batch, std::int64_t dim) const;
  /// What is under `tensor`, with the batch first.
  Tensor lower(Context& context, const Tensor& tensor) const;
  void check_call(ShapeEnv& env, const Operator& op, Arguments arguments, bool draws) const;
  Value change_layout(Context& context, const Operator& op, Arguments arguments);
  /// The call as other calls at this level, if its definition allows that.
  std::optional<Value> restate(Context& context, const Operator& op, Arguments arguments);
  /// One draw for all examples, if it does not depend on their elements.
  std::optional<Value> draw_once(Context& context, const Operator& op, Arguments arguments) const;
  Values wrap_outputs(Context& context, const CustomFunction& function,
                      const BatchedOutputs& batched) const;

  SymInt batch_size_;
  Randomness randomness_;
  /// A batched tensor has no state of its own, so wrappers share these.
  std::shared_ptr<Membership> inputs_ = new_member<Membership>();
  std::shared_ptr<Membership> results_ = new_member<Membership>();
};

}  // namespace symshape::transform
