// Random tensors of given sizes. A generator does not change their metadata, so no rule reads it.

#include "ops/batching.hpp"
#include "ops/factory/factories.hpp"
#include "ops/forms.hpp"

namespace symshape::ops {
namespace {

Tensor rand(OpContext& op, const Dims& sizes, OptionalDType dtype, OptionalKind kind) {
  return drawn_from(op, Domain::inexact,
                    make_tensor(op, sizes, dtype.value_or(kDefaultFloat), kind));
}

Tensor rand_like(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind,
                 Unused device, Unused pin_memory, OptionalFormat format) {
  return drawn_from(op, Domain::inexact,
                    empty_like(op, self, dtype, kind, device, pin_memory, format));
}

Tensor randint_from(OpContext& op, SymInt low, SymInt high, const Dims& sizes, OptionalDType dtype,
                    OptionalKind kind) {
  return drawn_between(op, low, high, make_tensor(op, sizes, dtype.value_or(kDefaultFloat), kind));
}

Tensor randint(OpContext& op, SymInt high, const Dims& sizes, OptionalDType dtype,
               OptionalKind kind) {
  return randint_from(op, 0, high, sizes, dtype, kind);
}

Tensor randint_like_from(OpContext& op, const Tensor& self, SymInt low, SymInt high,
                         OptionalDType dtype, OptionalKind kind, Unused device, Unused pin_memory,
                         OptionalFormat format) {
  return drawn_between(op, low, high,
                       empty_like(op, self, dtype, kind, device, pin_memory, format));
}

Tensor randint_like(OpContext& op, const Tensor& self, SymInt high, OptionalDType dtype,
                    OptionalKind kind, Unused device, Unused pin_memory, OptionalFormat format) {
  return randint_like_from(op, self, 0, high, dtype, kind, device, pin_memory, format);
}

Tensor randperm(OpContext& op, SymInt n, OptionalDType dtype, OptionalKind kind) {
  Tensor result = make_tensor(op, {n}, dtype.value_or(DType::int64), kind);
  require_fits(op, max(n - 1, 0), result.dtype(), "n - 1");
  op.require(dtype != DType::float16 || n <= 2049, "float16 cannot count up to {}", n);
  return result;
}

/// The bound is data.
Tensor randint_like_below(OpContext& op, const Tensor& self, const Tensor& high,
                          OptionalDType dtype, OptionalKind kind, Unused device, Unused pin_memory,
                          OptionalFormat format) {
  op.require(high.rank() == 0 && high.device().type == DeviceType::cpu,
             "high must be a 0-d tensor on the CPU, but is {}", high);
  return randint_like(op, self, 1, dtype, kind, device, pin_memory, format);
}

Tensor batch_randint_like_below(BatchContext& batch, const Tensor& self, const Tensor& high) {
  const Dims sizes = batch.shares_draws() ? self.sizes() : batched_sizes(batch, self.sizes());
  const Term limits = fn::cast(aligned(batch, high, self.rank()), DType::int64);
  const Term drawn("aten.floor", {uniform_draws(batch, sizes, DType::float64) * limits});
  return fn::cast(drawn, batch.example_result().dtype()).tensor(batch);
}

Tensor batch_randperm(BatchContext& batch, SymInt n) {
  const Term keys = uniform_draws(batch, {batch.batch_size(), n}, DType::float64);
  return fn::cast({"aten.argsort", {keys}}, batch.example_result().dtype()).tensor(batch);
}

/// The rule of an overload that is `plain` with a generator.
Value without_generator(OpContext& op, const char* plain) {
  Values arguments(op.arguments().begin(), op.arguments().end());
  arguments.erase(arguments.begin() + op.called().parameter_index("generator").value_or(0));
  OpContext inner(op.env(), Registry::aten().at(plain), arguments, op.device(),
                  &FormulaContext::dispatcher_of(op));
  return detail::run_rule(inner);
}

template <OverloadName kPlain>
Value as_without_generator(OpContext& op) {
  return without_generator(op, kPlain.text);
}

}  // namespace

/// The kernels do not look at the dtype of an empty tensor.
Tensor drawn_from(OpContext& op, Domain domain, const Tensor& result) {
  if (!in_domain(result.dtype(), domain)) {
    op.require(is_empty(result.sizes()), "this distribution has no values of dtype {}",
               result.dtype());
  }
  return result;
}

Tensor drawn_between(OpContext& op, SymInt low, SymInt high, const Tensor& result) {
  op.require(low < high, "low must be less than high, but they are {} and {}", low, high);
  const DType dtype = result.dtype();
  require_domain(op, dtype, Domain::ordered, "the result");
  if (dtype == DType::boolean || dtype == DType::uint8) {
    op.require(low >= 0 && high <= (dtype == DType::boolean ? 2 : 256),
               "{} cannot hold the integers from {} up to {}", dtype, low, high);
  } else {
    require_fits(op, low, dtype, "low");
    require_fits(op, high - 1, dtype, "high - 1");
  }
  return result;
}

Term uniform_draws(const OpContext& op, const Dims& sizes, DType dtype) {
  return {"aten.rand", {sizes, dtype, Value(), op.device()}};
}

void register_random_rules(Registry& registry) {
  Family family(registry, "aten", {.differentiable = 0, .random = true});
  const auto sized = [&](const char* name, detail::TypedFunction<OpContext> rule) {
    family.def(name, rule).batch(batch_by_size);
  };
  sized("rand", rand);
  sized("randn", rand);
  sized("randint", randint);
  sized("randint.low", randint_from);
  sized("rand.generator", as_without_generator<"aten.rand">);
  sized("randn.generator", as_without_generator<"aten.randn">);
  sized("randint.generator", as_without_generator<"aten.randint">);
  sized("randint.low_generator", as_without_generator<"aten.randint.low">);
  family.def("randperm", randperm).batch(batch_randperm);
  family.def("randperm.generator", as_without_generator<"aten.randperm">).batch(batch_randperm);

  Family like(registry, "aten", {.differentiable = 0, .random = true, .shape_only = "self"});
  const auto shaped = [&](const char* name, detail::TypedFunction<OpContext> rule) {
    like.def(name, rule).batch(batch_like);
  };
  shaped("rand_like", rand_like);
  shaped("randn_like", rand_like);
  shaped("randint_like", randint_like);
  shaped("randint_like.low_dtype", randint_like_from);
  shaped("rand_like.generator", as_without_generator<"aten.rand_like">);
  shaped("randn_like.generator", as_without_generator<"aten.randn_like">);
  shaped("randint_like.generator", as_without_generator<"aten.randint_like">);
  shaped("randint_like.low_generator_dtype", as_without_generator<"aten.randint_like.low_dtype">);
  like.def("randint_like.Tensor", randint_like_below).batch(batch_randint_like_below);
  like.def("randint_like.Tensor_generator", as_without_generator<"aten.randint_like.Tensor">)
      .batch(batch_randint_like_below);
}

}  // namespace symshape::ops
