// Powers, exponentials and condition numbers of matrices, and tensors that are taken as matrices.

#include <cmath>
#include <numeric>
#include <symshape/aten.hpp>

#include "ops/batching.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/matrices.hpp"
#include "ops/linalg/matrix_terms.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

void require_square(OpContext& op, const Tensor& self) {
  require_rank(op, self, "self", 2, kAnyRank);
  op.require(self.size(-2) == self.size(-1), "self must be square, but is {}", self);
}

Value matrix_power(FormulaContext& c, In self, int64_t n) {
  require_square(c, self.operand());
  if (n == 0 || n == 1) {
    const Term copy = fn::clone(self, MemoryFormat::contiguous);
    const Term identity = mat::eye(self->size(-1), self->size(-1), self->dtype());
    return (n == 1 ? copy : Term("aten.copy", {copy, identity})).value(c);
  }
  Term square = n < 0 ? Term("aten.linalg_inv", {self}) : self;
  Term power;
  for (int64_t left = n; left != 0; left /= 2) {
    if (left % 2 != 0) power = power.is_none() ? square : mat::times(power, square);
    square = mat::times(square, square);
  }
  return power.value(c);
}

Tensor matrix_exp(OpContext& op, const Tensor& self) {
  require_square(op, self);
  require_inexact(op, self, "self");
  if (self.rank() <= 3 || is_standard(op, self)) return new_inexact(op, self.sizes(), self.dtype());
  // Eager takes the exponentials of single numbers, and else sees the batch as one dimension.
  if (op.guard(self.size(-1) <= 1)) return elementwise(op, {self}, self.dtype());
  view(op, self, {product(drop_last(self.sizes(), 2)), self.size(-1), self.size(-1)});
  return new_inexact(op, self.sizes(), self.dtype());
}

Tensor matrix_exp_batch(BatchContext& batch, const Tensor& self) {
  const Tensor whole = batch.whole(self);
  const Dims sizes{product(drop_last(whole.sizes(), 2)), self.size(-1), self.size(-1)};
  return reshaped(batch, aten::linalg_matrix_exp(batch, reshaped(batch, whole, sizes)),
                  whole.sizes());
}

/// The derivative of the exponential at `a` along `direction` is a corner of the exponential of the
/// block matrix [[a, direction], [0, a]].
Term exponential_along(In a, In direction, const Tensor& like) {
  const SymInt side = like.size(-1);
  const Term top = fn::cat(fn::listed({a, direction}), -1);
  const Term bottom = fn::cat(fn::listed({fn::filled(like.sizes(), 0, like.dtype()), a}), -1);
  const Term blocks = fn::cat(fn::listed({top, bottom}), -2);
  const Term whole("aten.linalg_matrix_exp", {Term("aten.contiguous", {blocks})});
  return {"aten.narrow", {mat::first(whole, -2, side), -1, side, side}};
}

Value matrix_exp_jvp(JvpContext& c, const Tensor& self) {
  return exponential_along(self, c.tangent(self), self).value(c);
}

void matrix_exp_vjp(VjpContext& c, In self) {
  give(c, self, exponential_along(mat::adjoint(self), cotangent(c), self.operand()));
}

Value matrix_exp_backward(FormulaContext& c, In self, In grad) {
  require_square(c, self.operand());
  require_sizes(c, grad.operand(), "grad", self->sizes());
  const Term direction = fn::cast(grad, self->dtype());
  return exponential_along(mat::adjoint(self), direction, self.operand()).value(c);
}

/// `order` is a number or a name.
Value condition_number(FormulaContext& c, In self, const Value& order) {
  require_rank(c, self.operand(), "self", 2, kAnyRank);
  const bool is_named = order.kind() == Value::Kind::string;
  const double p = is_named || order.is_none() ? 2 : unbox(c, order, detail::As<double>{});
  if (is_named) {
    require_square(c, self.operand());
    require_choice(c, order.as_string(), {"fro", "nuc"}, "p");
  }
  c.require(std::abs(p) == 1 || std::abs(p) == 2 || std::isinf(p),
            "p must be 1, 2 or infinity, or the negative of one, but is {}", p);
  if (guard_corner(c, is_empty(self->sizes()))) {
    return fn::filled(drop_last(self->sizes(), 2), 0, to_real(self->dtype())).value(c);
  }
  if (!is_named && std::abs(p) == 2) {
    const Term values("aten.linalg_svdvals", {self});
    const Term largest = fn::select(values, -1, 0);
    const Term least = fn::select(values, -1, -1);
    return (p > 0 ? largest / least : least / largest).value(c);
  }
  const fn::Overload norm{is_named ? "aten.linalg_matrix_norm.str_ord" : "aten.linalg_matrix_norm"};
  const Term number = norm(Term("aten.linalg_inv_ex", {self})[0], order) * norm(self, order);
  return Term("aten.nan_to_num", {number, INFINITY, INFINITY, -INFINITY}).value(c);
}

Tensor tensorinv(FormulaContext& c, const Tensor& self, int64_t ind) {
  c.require(ind > 0 && ind <= self.rank(), "ind must be from 1 to the rank of self {}, but is {}",
            self, ind);
  const Dims rows = self.sizes().slice(0, ind);
  const Dims columns = take_last(self.sizes(), self.rank() - ind);
  c.require(product(rows) == product(columns),
            "the sizes {} and {} must hold as many elements as each other", rows, columns);
  const Tensor matrix = aten::reshape(c, self, {product(rows), product(columns)});
  return aten::reshape(c, aten::linalg_inv(c, matrix), joined(columns, rows));
}

Tensor tensorsolve(FormulaContext& c, Tensor self, const Tensor& other,
                   const std::optional<Ints>& dims) {
  if (dims) {
    Ints last(dims->size());
    std::iota(last.begin(), last.end(), self.rank() - dims->ssize());
    self = aten::movedim_intlist(c, self, *dims, last);
  }
  require_rank(c, self, "self", other.rank(), kAnyRank);
  const Dims unknowns = take_last(self.sizes(), self.rank() - other.rank());
  const SymInt count = other.numel();
  c.require(product(unknowns) == count, "other {} must have an element for each of {} unknowns",
            other, unknowns);
  const Tensor matrix = aten::reshape(c, self, {count, count});
  return aten::reshape(c, aten::linalg_solve(c, matrix, aten::reshape(c, other, {count})),
                       unknowns);
}

}  // namespace

void register_matrix_functions(Registry& registry) {
  Family family(registry, "aten");
  family.def("linalg_matrix_power", matrix_power);
  family.def("matrix_power", matrix_power);
  family.def("linalg_matrix_exp", matrix_exp)
      .jvp(matrix_exp_jvp)
      .vjp(matrix_exp_vjp)
      .batch(matrix_exp_batch);
  family.def("matrix_exp", same_as<"aten.linalg_matrix_exp">);
  family.def("matrix_exp_backward", matrix_exp_backward);
  family.def("linalg_cond", condition_number).out();
  family.def("linalg_cond.p_str", condition_number).out();
  family.def("linalg_tensorinv", tensorinv);
  family.def("linalg_tensorsolve", tensorsolve).out();
}

}  // namespace symshape::ops
