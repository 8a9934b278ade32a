// Random tensors. A generator does not change their metadata, so no rule reads it.

#include "ops/factory/factories.hpp"
#include "ops/parts/facts.hpp"

namespace symshape::ops {
namespace {

/// The kernels do not look at the dtype of an empty tensor.
Tensor drawn_from(OpContext& op, Domain domain, const Tensor& result) {
  if (!in_domain(result.dtype(), domain)) {
    op.require(is_empty(result.sizes()), "this distribution has no values of dtype {}",
               result.dtype());
  }
  return result;
}

Tensor rand(OpContext& op, const Dims& sizes, OptionalDType dtype, OptionalKind kind) {
  return drawn_from(op, Domain::inexact,
                    make_tensor(op, sizes, dtype.value_or(kDefaultFloat), kind));
}

Tensor rand_with_generator(OpContext& op, const Dims& sizes, Unused, OptionalDType dtype,
                           OptionalKind kind) {
  return rand(op, sizes, dtype, kind);
}

Tensor rand_like(OpContext& op, const Tensor& self, OptionalDType dtype, OptionalKind kind,
                 Unused device, Unused pin_memory, OptionalFormat format) {
  return drawn_from(op, Domain::inexact,
                    empty_like(op, self, dtype, kind, device, pin_memory, format));
}

/// Requires that the integers from `low` up to `high` can be drawn into `result`.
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
  return rand(op, sizes, dtype, kind);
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

/// The schema of a functional operator whose last parameter is a generator.
std::string drawing(std::string_view head) {
  return std::string(head).append(", *, Generator? generator=None) -> Tensor");
}

void register_factories(Family& family) {
  for (const std::string name : {"rand", "randn"}) {
    family.def(factory_schema(name + "(SymInt[] size, *"), rand);
    family.def(factory_schema(name + ".generator(SymInt[] size, *, Generator? generator"),
               rand_with_generator);
    family.def(factory_schema(name + "_like(Tensor self, *", kFormatParameter), rand_like);
  }
  family.def("randint", randint);
  family.def("randint.low", randint_from);
  family.def("randint_like", randint_like);
  family.def("randint_like.low_dtype", randint_like_from);
  family.def("randperm", randperm);
  family.def("normal.float_float", normal_of_size);
}

void register_distributions(Family& family) {
  family.def(drawing("uniform(Tensor self, float from=0, float to=1"), uniform).in_place();
  family.def(drawing("normal_functional(Tensor self, float mean=0, float std=1"), normal_functional)
      .in_place("normal_");
  family.def(drawing("exponential(Tensor self, float lambd=1"), exponential).in_place();
  family.def(drawing("cauchy(Tensor self, float median=0, float sigma=1"), cauchy).in_place();
  family.def(drawing("log_normal(Tensor self, float mean=1, float std=2"), log_normal).in_place();
  family.def(drawing("geometric(Tensor self, float p"), geometric).in_place();
  family.def(drawing("random(Tensor self"), redrawn).in_place();
  family.def(drawing("random.to(Tensor self, int to"), random_below).in_place();
  family.def(drawing("random.from(Tensor self, int from, int? to"), random_from).in_place();

  family.def(drawing("normal.Tensor_float(Tensor mean, float std=1"), normal_around);
  family.def(drawing("normal.float_Tensor(float mean, Tensor std"), normal_scaled);
  family.def(drawing("normal.Tensor_Tensor(Tensor mean, Tensor std"), normal);
  family.def("poisson", drawn_by_element);
  family.def(drawing("bernoulli(Tensor self"), drawn_by_element);
  family.def(drawing("bernoulli.p(Tensor self, float p"), bernoulli_by_number);
  family.def("bernoulli_.float", bernoulli_in_place).twin("aten.bernoulli.p");
  family.def(drawing("bernoulli.Tensor(Tensor self, Tensor p"), bernoulli_by_tensor)
      .in_place()
      .overlap(kIterated);
  family
      .def(drawing("multinomial(Tensor self, SymInt num_samples, bool replacement=False"),
           multinomial)
      .out_same_dtype();
}

}  // namespace

void register_random_rules(Registry& registry) {
  Family family(registry, "aten", {.saves = Saves::nothing, .differentiable = 0, .random = true});
  register_factories(family);
  register_distributions(family);
}

}  // namespace symshape::ops
