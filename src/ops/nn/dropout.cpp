// Dropouts, which return their very input when they have nothing to drop.

#include <cmath>

#include "ops/nn/families.hpp"
#include "ops/operand_checks.hpp"
#include "ops/term.hpp"

namespace symshape::ops {
namespace {

enum class Dropped : std::uint8_t { elements, channels };

bool is_idle(OpContext& op, const Tensor& input, double p, bool train) {
  op.require(p >= 0 && p <= 1, "p must be a probability, but is {}", p);
  return p == 0 || !train || guard_corner(op, is_empty(input.sizes()));
}

Dims channel_noise_sizes(const Tensor& input) {
  return joined(input.sizes().slice(0, 2), Dims(input.rank() - 2, 1));
}

template <Dropped kUnit>
Tensor dropout(OpContext& op, const Tensor& input, double p, bool train) {
  if (is_idle(op, input, p, train)) return input;
  if (p == 1) return elementwise(op, {input, op.empty({}, input.dtype())}, input.dtype());
  require_floating(op, input, "input");
  if (kUnit == Dropped::elements)
    return elementwise(op, {input, new_like(op, input)}, input.dtype());
  require_rank(op, input, "input", 2, kAnyRank);
  return elementwise(op, {input, op.empty(channel_noise_sizes(input), input.dtype())},
                     input.dtype());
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

/// CUDA's older kernels take the chance of keeping an element, and a mask of bytes.
Tensors fused_dropout(OpContext& op, const Tensor& self) {
  require_floating(op, self, "self");
  Layout layout = like_layout(op, self.layout());
  layout.promised = false;
  return {op.empty_strided(layout, self.dtype()), op.empty_strided(layout, DType::uint8)};
}

Tensor masked_scale(OpContext& op, const Tensor& self, const Tensor& mask) {
  require_dtype(op, mask, "mask", DType::uint8);
  require_broadcasts_to(op, mask.sizes(), self.sizes(), "mask");
  return fused_dropout(op, self)[0];
}

/// Ones for what is kept, and zeros for what is dropped.
Term kept_with(OpContext& op, double chance, const Dims& sizes, DType dtype) {
  const Term shape("aten.empty.memory_format", {sizes, dtype, Value(), op.device()});
  return {"aten.bernoulli.p", {shape, chance}};
}

double dropout_scale(double p, std::optional<bool> train) {
  if (!train.value_or(true)) return 1;
  return p == 1 ? 0 : 1 / (1 - p);
}

/// With `kAlpha`, dropped elements take the limit of SELU, and mean and variance are kept.
template <Dropped kUnit, bool kAlpha>
Tensor dropout_by_noise(FormulaContext& c, In input, double p, bool train) {
  if (is_idle(c, input.operand(), p, train)) return input.operand();
  if (p == 1) return (input * false).tensor(c);
  if (kUnit == Dropped::elements && !kAlpha) {
    return Term("aten.native_dropout", {input, p, true})[0].tensor(c);
  }
  const Dims sizes =
      kUnit == Dropped::elements ? input->sizes() : channel_noise_sizes(input.operand());
  const Term kept = kept_with(c, 1 - p, sizes, input->dtype());
  if (!kAlpha) return (input * (kept / (1 - p))).tensor(c);
  constexpr double kLimit = 1.7580993408473766;
  const double scale = 1 / std::sqrt((kLimit * kLimit * p + 1) * (1 - p));
  return (input * (kept * scale) + (kept + (p - 1)) * (kLimit * scale)).tensor(c);
}

Value native_dropout_by_mask(FormulaContext& c, In input, double p, std::optional<bool> train) {
  if (guard_corner(c, is_empty(input->sizes())))
    return fn::listed({input, fn::clone(input)}).value(c);
  if (!train.value_or(true)) {
    return fn::listed({fn::clone(input), fn::filled(input->sizes(), true, DType::boolean)})
        .value(c);
  }
  const Term mask = kept_with(c, 1 - p, input->sizes(), DType::boolean);
  return fn::listed({input * mask * dropout_scale(p, train), mask}).value(c);
}

Value fused_dropout_by_mask(FormulaContext& c, In self, double chance) {
  const Term mask = kept_with(c, chance, self->sizes(), DType::uint8);
  return fn::listed({self * mask / chance, mask}).value(c);
}

Tensor masked_and_scaled(FormulaContext& c, In self, In mask, In scale) {
  return (self * mask * scale).tensor(c);
}

void native_dropout_vjp(VjpContext& c, In input, double p, std::optional<bool> train) {
  give(c, input,
       {"aten.native_dropout_backward", {cotangent(c), outcome(c, 1), dropout_scale(p, train)}});
}

void dropout_backward_vjp(VjpContext& c, In g, In mask) {
  withhold(c, mask, "mask");
  give(c, g, again(c, cotangent(c)));
}

template <Dropped kUnit, bool kAlpha>
void define_dropout(Family& family, const std::string& name) {
  family.def(name, dropout<kUnit>)
      .decomposition(dropout_by_noise<kUnit, kAlpha>)
      .random(dropout_draws);
  family.def(name + "_", dropout_in_place<kUnit>)
      .twin("aten." + name + ".default")
      .random(dropout_draws);
}

}  // namespace

void register_dropouts(Registry& registry) {
  Family family(registry, "aten");
  define_dropout<Dropped::elements, false>(family, "dropout");
  define_dropout<Dropped::elements, true>(family, "alpha_dropout");
  define_dropout<Dropped::channels, false>(family, "feature_dropout");
  define_dropout<Dropped::channels, true>(family, "feature_alpha_dropout");
  family.def("native_dropout", native_dropout)
      .differentiable(0b1)
      .random(native_dropout_draws)
      .decomposition(native_dropout_by_mask)
      .vjp(native_dropout_vjp);
  family.def("_fused_dropout", fused_dropout).random().decomposition(fused_dropout_by_mask);
  family.def("_masked_scale", masked_scale).decomposition(masked_and_scaled);

  Family(registry, "aten", kPointwise)
      .def("native_dropout_backward", native_dropout_backward)
      .vjp(dropout_backward_vjp);
}

}  // namespace symshape::ops
