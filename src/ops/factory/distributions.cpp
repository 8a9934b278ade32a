// Draws from distributions, into a tensor or with a tensor of parameters.

#include "ops/batching.hpp"
#include "ops/elementwise/pointwise.hpp"
#include "ops/factory/factories.hpp"
#include "ops/parts/facts.hpp"

namespace symshape::ops {
namespace {

/// The result of a functional form such as `uniform`, which draws into a clone.
Tensor redrawn(OpContext& op, const Tensor& self) {
  if (!op.layout_matters()) return op.empty(self.sizes(), self.dtype());
  return op.empty_strided(like_layout(op, self.layout()), self.dtype());
}

void require_deviation(OpContext& op, SymFloat deviation) {
  op.require(deviation >= 0.0, "std must not be negative, but is {}", deviation);
}

Tensor uniform(OpContext& op, const Tensor& self, SymFloat from, SymFloat to) {
  op.require(from <= to || (is_complex(self.dtype()) && is_empty(self.sizes())),
             "from must not exceed to, but they are {} and {}", from, to);
  return drawn_from(op, Domain::inexact, redrawn(op, self));
}

Tensor normal_functional(OpContext& op, const Tensor& self, Unused, SymFloat deviation) {
  require_deviation(op, deviation);
  return drawn_from(op, Domain::inexact, redrawn(op, self));
}

Tensor exponential(OpContext& op, const Tensor& self, SymFloat rate) {
  op.require(rate > 0.0, "lambd must be positive, but is {}", rate);
  return drawn_from(op, Domain::floating, redrawn(op, self));
}

Tensor log_normal(OpContext& op, const Tensor& self, Unused, SymFloat scale) {
  op.require(scale > 0.0, "the scale must be positive, but is {}", scale);
  return drawn_from(op, Domain::floating, redrawn(op, self));
}

Tensor cauchy(OpContext& op, const Tensor& self, Unused median, SymFloat sigma) {
  require_domain(op, self.dtype(), Domain::floating, "self");
  return log_normal(op, self, median, sigma);
}

Tensor geometric(OpContext& op, const Tensor& self, SymFloat p) {
  op.require(p > 0.0 && p < 1.0, "p must lie strictly between 0 and 1, but is {}", p);
  return drawn_from(op, Domain::real, redrawn(op, self));
}

Tensor random_below(OpContext& op, const Tensor& self, SymInt to) {
  return drawn_between(op, 0, to, redrawn(op, self));
}

Tensor random_from(OpContext& op, const Tensor& self, SymInt from, std::optional<SymInt> to) {
  return drawn_between(op, from, to.value_or(from + 1), redrawn(op, self));
}

Tensor normal_around(OpContext& op, const Tensor& mean, SymFloat deviation) {
  require_deviation(op, deviation);
  require_sized_out(op, mean.sizes());
  return drawn_from(op, Domain::inexact, op.empty(mean.sizes(), mean.dtype()));
}

Tensor normal_scaled(OpContext& op, Scalar mean, const Tensor& deviation) {
  require_fits(op, mean, deviation.dtype(), "mean");
  require_domain(op, deviation.dtype(), Domain::ordered, "std");
  return drawn_from(op, Domain::inexact, op.empty(deviation.sizes(), deviation.dtype()));
}

Tensor normal(OpContext& op, const Tensor& mean, const Tensor& deviation) {
  require_domain(op, deviation.dtype(), Domain::ordered, "std");
  return drawn_from(op, Domain::inexact,
                    op.empty(broadcast_sizes(op, mean.sizes(), deviation.sizes()), mean.dtype()));
}

Tensor normal_of_size(OpContext& op, Unused, SymFloat deviation, const Dims& sizes, Unused,
                      OptionalDType dtype, OptionalKind kind) {
  require_deviation(op, deviation);
  return drawn_from(op, Domain::inexact,
                    make_tensor(op, sizes, dtype.value_or(kDefaultFloat), kind));
}

/// `bernoulli` and `poisson`, whose operand holds the parameter of each element.
Tensor drawn_by_element(OpContext& op, const Tensor& self) {
  return op.empty(self.sizes(), self.dtype());
}

Tensor bernoulli_by_number(OpContext& op, const Tensor& self, SymFloat p) {
  op.require(p >= 0.0 && p <= 1.0, "p must lie between 0 and 1, but is {}", p);
  return op.empty(self.sizes(), self.dtype());
}

Tensor bernoulli_in_place(OpContext& op, const Tensor& self, SymFloat p) {
  bernoulli_by_number(op, self, p);
  require_writable(op, self);
  return self;
}

Tensor bernoulli_by_tensor(OpContext& op, const Tensor& self, const Tensor& p) {
  // The kernel returns from an empty tensor before it looks at `p`.
  const SymBool empty = is_empty(self.sizes());
  if (!detail::holds_now(op, empty) || !op.guard(empty))
    require_broadcasts_to(op, p.sizes(), self.sizes(), "p");
  return redrawn(op, self);
}

Tensor multinomial(OpContext& op, const Tensor& self, SymInt samples, bool replacement) {
  op.require(self.rank() == 1 || self.rank() == 2, "self must be 1-d or 2-d, but is {}", self);
  require_domain(op, self.dtype(), Domain::floating, "self");
  op.require(samples > 0, "num_samples must be positive, but is {}", samples);
  Dims sizes = self.sizes();
  op.require(sizes.back() >= (replacement ? 1 : samples),
             "{} has too few categories for {} samples", self, samples);
  sizes.back() = samples;
  return op.empty(sizes, DType::int64);
}

Tensor gamma_draws(OpContext& op, const Tensor& self) {
  require_domain(op, self.dtype(), Domain::floating, "self");
  return drawn_by_element(op, self);
}

Tensor binomial(OpContext& op, const Tensor& count, const Tensor& prob) {
  require_domain(op, count.dtype(), Domain::floating, "count");
  require_dtype(op, prob, "prob", count.dtype());
  if (op.guard(equal(broadcast_sizes(op, {count, prob}), count.sizes()))) {
    return drawn_by_element(op, count);
  }
  return elementwise(op, {count, prob}, count.dtype());
}

/// The slopes of draws by their parameters.
Tensor draw_slopes(OpContext& op, const Tensor& first) {
  for (const Value& other : op.arguments().subspan(1)) {
    require_dtype(op, other.as_tensor(), "each operand", first.dtype());
    require_broadcasts_to(op, other.as_tensor().sizes(), first.sizes(), "each operand");
  }
  return gamma_draws(op, first);
}

void gamma_vjp(VjpContext& c, In self) {
  give_slope(c, self, {"aten._standard_gamma_grad", {self, outcome(c)}});
}

// Where all examples are to get the same random numbers, those are drawn for one, and each
// example's parameters turn them into its own result.

Tensor events_below(BatchContext& batch, const Tensor& p) {
  const Tensor& result = batch.example_result();
  const Term draws = uniform_draws(batch, result.sizes(), math_dtype(to_inexact(p.dtype())));
  return fn::cast(draws < aligned(batch, p, result.rank()), result.dtype()).tensor(batch);
}

Value batch_bernoulli(BatchContext& batch, const Tensor& p) {
  return batch.shares_draws() ? events_below(batch, p) : batch_aligned(batch);
}

Value batch_bernoulli_by_tensor(BatchContext& batch, Unused, const Tensor& p) {
  return batch_bernoulli(batch, p);
}

Value batch_normal(BatchContext& batch, In mean, In deviation) {
  if (!batch.shares_draws()) return batch_aligned(batch);
  const Tensor& result = batch.example_result();
  const auto whole = [&](In given) {
    if (!given.known().is_tensor()) return given;
    return fn::cast(aligned(batch, given.operand(), result.rank()), result.dtype());
  };
  const Term draws("aten.randn", {result.sizes(), result.dtype(), Value(), batch.device()});
  return (draws * whole(deviation) + whole(mean)).value(batch);
}

Value batch_multinomial(BatchContext& batch, const Tensor& self, SymInt samples, bool replacement) {
  if (!batch.shares_draws()) {
    if (self.rank() == 2) return batch_by_folding(batch);
    return batch.context().call(batch.called(), batch.wholes());
  }
  const DType dtype = math_dtype(self.dtype());
  const Term weights = fn::cast(batch.whole(self), dtype);
  if (!replacement) {
    // The first arrivals of a race in which each category has its weight as its rate.
    const Term speeds = weights / -fn::log(uniform_draws(batch, self.sizes(), dtype));
    return Term("aten.topk", {speeds, samples})[1].value(batch);
  }
  const Term ends = fn::cumsum(weights, -1);
  const Term draws = uniform_draws(batch, batch.example_result().sizes(), dtype);
  const Term marks = draws * fn::amax(ends, Ints{-1}, true);
  return fn::clamp_max(fn::searchsorted(ends, marks, false, true), self.size(-1) - 1).value(batch);
}

/// These draw by rejection, so no shared numbers serve all parameters.
Value batch_by_rejection(BatchContext& batch) {
  batch.require(!batch.shares_draws(),
                "randomness `same` needs parameters which the examples share");
  return batch_aligned(batch);
}

void register_draws_into(Registry& registry) {
  Family family(
      registry, "aten",
      {.batching = Batching::pointwise, .differentiable = 0, .random = true, .shape_only = "self"});
  family.def("uniform", uniform).in_place();
  family.def("normal_functional", normal_functional).in_place("normal_");
  family.def("exponential", exponential).in_place();
  family.def("cauchy", cauchy).in_place();
  family.def("log_normal", log_normal).in_place();
  family.def("geometric", geometric).in_place();
  family.def("random", redrawn).in_place();
  family.def("random.to", random_below).in_place();
  family.def("random.from", random_from).in_place();
  family.def("bernoulli.p", bernoulli_by_number);
  family.def("bernoulli_.float", bernoulli_in_place).twin("aten.bernoulli.p");
  family.def("bernoulli.Tensor", bernoulli_by_tensor)
      .batching(Batching::general)
      .batch(batch_bernoulli_by_tensor)
      .in_place()
      .overlap(kIterated);
}

}  // namespace

void register_distribution_rules(Registry& registry) {
  register_draws_into(registry);
  Family family(registry, "aten", {.differentiable = 0, .random = true});
  family.def("normal.float_float", normal_of_size).batch(batch_by_size);
  family.def("normal.Tensor_float", normal_around).batch(batch_normal);
  family.def("normal.float_Tensor", normal_scaled).batch(batch_normal);
  family.def("normal.Tensor_Tensor", normal).batch(batch_normal);
  family.def("bernoulli", drawn_by_element).batch(batch_bernoulli);
  family.def("multinomial", multinomial).batch(batch_multinomial).out_same_dtype();
  family.def("poisson", drawn_by_element).batch(batch_by_rejection);
  family.def("binomial", binomial).batch(batch_by_rejection);
  family.def("_sample_dirichlet", gamma_draws).batch(batch_by_rejection);
  family.def("_standard_gamma", gamma_draws)
      .differentiable(0b1)
      .batch(batch_by_rejection)
      .vjp(gamma_vjp);

  Family slopes(registry, "aten");
  for (const char* name : {"_standard_gamma_grad", "_dirichlet_grad"}) {
    slopes.def(name, draw_slopes).batch(batch_aligned);
  }
}

}  // namespace symshape::ops
