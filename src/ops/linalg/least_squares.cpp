// Pseudo-inverses, ranks and least squares, which take matrices of any shape.

#include <algorithm>
#include <cctype>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/derivatives.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/target/target.hpp"

namespace symshape::ops {
namespace {

/// The batch of `self`, broadcast against the tolerances, which are the call's other tensors.
Dims tolerant_batch(OpContext& op, const Tensor& self, SymBool hermitian,
                    std::optional<Domain> if_empty = std::nullopt) {
  Dims batch = matrix_batch(op, self, "the input", if_empty);
  op.require(!hermitian || self.size(-2) == self.size(-1) || is_empty(self.sizes()),
             "a hermitian matrix must be square, unlike {}", self);
  for (const Value& argument : given_operands(op).subspan(1)) {
    if (!argument.is_tensor()) continue;
    const Tensor& tolerance = argument.as_tensor();
    require_domain(op, tolerance.dtype(), Domain::ordered, "a tolerance");
    // Eager does not look at the tolerances of an empty input.
    const Dims all = broadcast_sizes(op, batch, tolerance.sizes());
    if (!guard_corner(op, is_empty(self.sizes()) && !equal(all, batch))) batch = all;
  }
  return batch;
}

/// `kHermitian` is the place of that parameter.
template <std::size_t kHermitian>
Tensor pseudo_inverse(OpContext& op, const Tensor& self) {
  const Dims batch = tolerant_batch(op, self, op.arguments()[kHermitian].as_bool());
  return new_inexact(op, joined(batch, {self.size(-1), self.size(-2)}), self.dtype());
}

Tensor pinverse(FormulaContext& c, const Tensor& self, const Value& rcond) {
  return aten::linalg_pinv(c, self, rcond);
}

template <std::size_t kHermitian>
Tensor matrix_rank(OpContext& op, const Tensor& self) {
  // Only the default of the relative tolerance, which comes before it, depends on the dtype.
  const bool has_ratio = !op.arguments()[kHermitian - 1].is_none();
  const Dims batch = tolerant_batch(op, self, op.arguments()[kHermitian].as_bool(),
                                    has_ratio ? std::optional(Domain::any) : std::nullopt);
  return op.empty(batch, DType::int64);
}

template <int64_t kOwnRank>
Value tolerances_batch(BatchContext& batch, const Tensor& self) {
  const Dims own = drop_last(batch.example_result().sizes(), kOwnRank);
  const int64_t rank = own.ssize();
  const Dims all = batched_sizes(batch, joined(own, take_last(self.sizes(), 2)));
  Values arguments{fn::expand(aligned(batch, self, rank + 2), all).value(batch)};
  for (const Value& other : batch.arguments().subspan(1)) {
    arguments.push_back(other.is_tensor() ? aligned(batch, other.as_tensor(), rank) : other);
  }
  return batch.context().call(batch.called(), arguments);
}

/// The tangent of the pseudo-inverse `x` of `a`, as long as the rank stays.
Term pseudo_inverse_tangent(In a, In x, In da) {
  const Term back = mat::adjoint(da);
  const Term x_back = mat::adjoint(x);
  const Term off_columns = back - mat::times(back, a, x);
  const Term off_rows = back - mat::times(x, mat::times(a, back));
  return mat::times(x, mat::times(x_back, off_columns)) + mat::times(off_rows, x_back, x) -
         mat::times(x, da, x);
}

Value pseudo_inverse_jvp(JvpContext& c, const Tensor& self) {
  if (!c.has_tangent(self)) return {};
  return pseudo_inverse_tangent(self, c.result(), c.tangent(self)).value(c);
}

std::string lstsq_driver(OpContext& op, std::optional<std::string_view> given) {
  const bool has_one = target_of(op).has_accelerator_options();
  std::string driver(given.value_or(has_one ? "gels" : "gelsy"));
  std::ranges::transform(driver, driver.begin(), [](unsigned char c) { return std::tolower(c); });
  require_choice(op, driver, {"gels", "gelsy", "gelsd", "gelss"}, "driver");
  op.require(!has_one || driver == "gels", "this device has no other driver than gels");
  return driver;
}

/// A tall system has a residual for each right-hand side. The drivers that find the rank return
/// them only if it is full in all matrices.
Tensor lstsq_residuals(OpContext& op, const Tensor& a, const Dims& sizes, std::string_view driver) {
  const DType dtype = to_real(a.dtype());
  if (driver == "gelsy" || !op.guard(a.size(-2) > a.size(-1))) return omitted_factor(op, dtype);
  if (driver == "gels" || guard_corner(op, is_empty(a.sizes()))) return op.empty(sizes, dtype);
  if (sizes.size() > 1) {
    op.unsupported(
        "with driver {} the data decides whether the residuals have sizes {} or [0]; use gels or "
        "gelsy",
        driver, sizes);
  }
  return op.empty({op.unbacked_size(0, sizes[0])}, dtype);
}

Tensors lstsq_deciders(OpContext& op, const Tensor& a, Unused, Unused,
                       std::optional<std::string_view> given) {
  const std::string driver = lstsq_driver(op, given);
  const bool is_settled = driver == "gels" || driver == "gelsy" ||
                          (a.rank() >= 2 && !op.guard(a.size(-2) > a.size(-1)));
  return is_settled ? Tensors() : Tensors{a};
}

Tensors lstsq(OpContext& op, const Tensor& a, const Tensor& b, Unused,
              std::optional<std::string_view> given) {
  const Dims own = matrix_batch(op, a, "input");
  require_rank(op, b, "other", a.rank() - 1, a.rank());
  require_dtype(op, b, "other", a.dtype());
  const std::string driver = lstsq_driver(op, given);
  const bool vectors = b.rank() < a.rank();
  if (vectors && !holds_vectors(op, a, b)) {
    op.unsupported("other {} has fewer dimensions than input {}, but holds no vectors", b, a);
  }
  const Dims sides = vectors ? joined(b.sizes(), {1}) : b.sizes();
  op.require(sides[a.rank() - 2] == a.size(-2), "other {} must have the rows of input {}", b, a);
  const Dims batch = broadcast_sizes(op, own, drop_last(sides, 2));

  // The solution takes the place of the right-hand sides, which may be longer.
  const SymInt room = max(a.size(-2), a.size(-1));
  Layout solution = vectors ? dense_layout(joined(batch, {room}))
                            : target_of(op).factor_layout(joined(batch, {room, sides.back()}));
  solution.sizes[batch.size()] = a.size(-1);
  const DType real = to_real(a.dtype());
  return {op.empty_strided(std::move(solution), a.dtype()),
          lstsq_residuals(op, a, joined(batch, {sides.back()}), driver),
          driver == "gels" ? omitted_factor(op, DType::int64) : op.empty(own, DType::int64),
          driver == "gelsd" || driver == "gelss" ? op.empty(joined(own, {shorter_side(a)}), real)
                                                 : omitted_factor(op, real)};
}

Value lstsq_jvp(JvpContext& c, const Tensor& a, const Tensor& b) {
  const bool vectors = b.rank() < a.rank();
  const auto as_matrices = [&](In x) { return vectors ? mat::per_row(x) : x; };
  const Term sides = as_matrices(b);
  const Term solution = as_matrices(c.result(0));
  const Term inverse("aten.linalg_pinv.atol_rtol_tensor", {a});
  const Term misfit = fn::conj(mat::times(a, solution) - sides) * 2;
  // Residuals that were left out have no derivative.
  const bool has_residuals = c.result(1).rank() == a.rank() - 1 && !c.result(1).size(-1).is(0);
  if (has_residuals && !c.proves(c.result(1).size(-1) == (vectors ? 1 : b.size(-1)))) {
    c.unsupported("the derivative of residuals that the data may leave out is not modelled");
  }
  Tensor of_solution, of_residuals;
  const auto add_terms = [&](In solution_term, In misfit_term) {
    const Term term = vectors ? fn::squeeze(solution_term, Ints{-1}) : solution_term;
    of_solution = plus(c, of_solution, term.tensor(c));
    if (!has_residuals) return;
    of_residuals = plus(c, of_residuals, fn::real(fn::sum(misfit * misfit_term, -2)).tensor(c));
  };
  if (c.has_tangent(a)) {
    const Term da = c.tangent(a);
    add_terms(mat::times(pseudo_inverse_tangent(a, inverse, da), sides), mat::times(da, solution));
  }
  if (c.has_tangent(b)) {
    const Term db = as_matrices(c.tangent(b));
    add_terms(mat::times(inverse, db), -db);
  }
  return Tensors{of_solution, of_residuals};
}

}  // namespace

void register_least_squares(Registry& registry) {
  Family family(registry, "aten");
  for (Definition inverse : {family.def("linalg_pinv", pseudo_inverse<2>),
                             family.def("linalg_pinv.rcond_tensor", pseudo_inverse<2>),
                             family.def("linalg_pinv.atol_rtol_float", pseudo_inverse<3>),
                             family.def("linalg_pinv.atol_rtol_tensor", pseudo_inverse<3>)}) {
    inverse.jvp(pseudo_inverse_jvp).batch(tolerances_batch<2>).out();
  }
  family.def("pinverse", pinverse);
  for (Definition rank : {family.def("linalg_matrix_rank", matrix_rank<2>),
                          family.def("linalg_matrix_rank.tol_tensor", matrix_rank<2>),
                          family.def("linalg_matrix_rank.atol_rtol_float", matrix_rank<3>),
                          family.def("linalg_matrix_rank.atol_rtol_tensor", matrix_rank<3>)}) {
    rank.batch(tolerances_batch<0>).differentiable(0);
  }
  family.def("linalg_lstsq", lstsq)
      .jvp(lstsq_jvp)
      .batch(batch_by_stacking)
      .differentiable(0b11)
      .data_dependent(lstsq_deciders);
}

}  // namespace symshape::ops
