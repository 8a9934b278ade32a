// Dropouts, which return their very input when they have nothing to drop.

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

enum class Dropped : std::uint8_t { elements, channels };

bool is_idle(OpContext& op, const Tensor& input, double p, bool train) {
  op.require(p >= 0 && p <= 1, "p must be a probability, but is {}", p);
  return p == 0 || !train || guard_corner(op, is_empty(input.sizes()));
}

template <Dropped kUnit>
Tensor dropout(OpContext& op, const Tensor& input, double p, bool train) {
  if (is_idle(op, input, p, train)) return input;
  if (p == 1) return elementwise(op, {input, op.empty({}, input.dtype())}, input.dtype());
  require_floating(op, input, "input");
  if (kUnit == Dropped::elements)
    return elementwise(op, {input, new_like(op, input)}, input.dtype());
  require_rank(op, input, "input", 2, kAnyRank);
  const Dims noise = joined(input.sizes().slice(0, 2), Dims(input.rank() - 2, 1));
  return elementwise(op, {input, op.empty(noise, input.dtype())}, input.dtype());
}

template <Dropped kUnit>
Tensor dropout_in_place(OpContext& op, const Tensor& self, double p, bool train) {
  op.set_layout_matters(false);
  if (dropout<kUnit>(op, self, p, train) != self) require_writable(op, self);
  return self;
}

Tensors native_dropout(OpContext& op, const Tensor& input, double p, std::optional<bool> train) {
  if (guard_corner(op, is_empty(input.sizes()))) return {input, new_like(op, input)};
  const Tensor mask = op.empty_strided(like_layout(op, input.layout()), DType::boolean);
  if (!train.value_or(true)) return {new_like(op, input), mask};
  op.require(p >= 0 && p <= 1, "p must be a probability, but is {}", p);
  require_inexact(op, input, "input");
  return {elementwise(op, {input, mask}, input.dtype(), input.dtype()), mask};
}

Tensor native_dropout_backward(OpContext& op, const Tensor& grad_output, const Tensor& mask) {
  const DType dtype = result_type({grad_output, mask});
  const Tensor masked = elementwise(op, {grad_output, mask}, dtype, dtype);
  const DType scaled = to_inexact(dtype);
  return elementwise(op, {masked, op.empty({}, scaled)}, scaled, scaled);
}

/// These keep all or drop all without drawing.
bool dropout_draws(OpContext&, Unused, SymFloat p, Unused train) {
  return may_be_set(train) && may_be_set(p) && p.concrete() != 1.0;
}

bool native_dropout_draws(OpContext&, Unused, Unused, Unused train) { return may_be_set(train); }

template <Dropped kUnit>
void define(Family& family, const std::string& name) {
  family.def(name + "(Tensor input, float p, bool train) -> Tensor", dropout<kUnit>)
      .random(dropout_draws);
  family
      .def(name + "_(Tensor(a!) self, float p, bool train) -> Tensor(a!)", dropout_in_place<kUnit>)
      .twin("aten." + name + ".default")
      .random(dropout_draws);
}

}  // namespace

void register_dropouts(Registry& registry) {
  Family family(registry, "aten", {.saves = Saves::nothing});
  define<Dropped::elements>(family, "dropout");
  define<Dropped::elements>(family, "alpha_dropout");
  define<Dropped::channels>(family, "feature_dropout");
  define<Dropped::channels>(family, "feature_alpha_dropout");
  family.def("native_dropout", native_dropout)
      .random(native_dropout_draws)
      .saved_results(kLaterResults);

  Family(registry, "aten", kPointwise).def("native_dropout_backward", native_dropout_backward);
}

}  // namespace symshape::ops
