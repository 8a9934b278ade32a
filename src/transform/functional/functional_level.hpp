#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "transform/functional/memory.hpp"
#include "transform/level.hpp"

namespace symshape::transform {

/// A level of `functionalize`. A wrapper has the layout that eager would give it, and holds its
/// contents, which nothing ever writes to. It gets new ones when it is next used after a write.
class FunctionalLevel final : public Level {
 public:
  FunctionalLevel(const Context& context, Removal removal)
      : Level(context, WrapperKind::functional), removal_(removal) {}

  std::string_view kind() const override { return "functionalize"; }
  std::string_view setting() const override { return suspended ? "suspended" : name(removal_); }
  Values apply(Context& context, const SharedFunction& function, const Values& inputs) override;
  Values control(Context& context, const Control& given) override;
  Removal removal() const { return removal_; }

  Tensor wrap_input(const Tensor& input);
  /// These run below this level.
  Tensor contents(Context& context, const Tensor& tensor) const;
  std::vector<InputChange> changes() const;

  bool suspended = false;

 private:
  struct State;
  struct Rehearsal;
  struct Input {
    Tensor given;
    Tensor wrapper;
    std::shared_ptr<Memory> memory;
  };

  Value process(Context& context, const Operator& op, Arguments arguments) override;
  bool can_keep_whole(const Operator& op) const override;
  std::shared_ptr<Membership> adopt(Context& context, const Tensor& wrapper) override;

  static State& state_of(const Tensor& wrapper);
  std::shared_ptr<State> new_state(std::shared_ptr<Memory> memory, SharedPath path) const;
  std::shared_ptr<State> add_input(const Tensor& input);
  Tensor wrap_new(const Tensor& contents, const Tensor& owner) const;
  Values lower(Context& context, Arguments arguments) const;

  /// The plain tensor whose storage stands for the memory of `tensor`.
  const Tensor& owner_of(const Tensor& tensor) const;
  /// That for a rehearsed `result` on a new storage, which may be an argument's after all.
  Tensor new_owner(const Rehearsal& rehearsal, const Tensor& result) const;

  Rehearsal rehearse(Context& context, const Operator& op, Arguments arguments) const;
  Value compute(Context& context, const Operator& op, Arguments arguments,
                const Rehearsal& rehearsal) const;
  Tensor make_view(Context& context, const ViewCall& call, std::size_t index,
                   const Tensor& source) const;
  Value change_layout(Context& context, const Operator& op, Arguments arguments) const;
  Value mutate(Context& context, const Operator& op, Arguments arguments,
               const Rehearsal& rehearsal) const;
  void write(Context& context, const Tensor& wrapper, const Tensor& rehearsed,
             const Tensor& contents) const;

  Removal removal_;
  std::vector<Input> inputs_;
};

}  // namespace symshape::transform
