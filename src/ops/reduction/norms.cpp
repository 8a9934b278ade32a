// Norms of vectors and of matrices.

#include <cmath>

#include "ops/reduction/reductions.hpp"

namespace symshape::ops {
namespace {

Tensor vector_norm(OpContext& op, const Tensor& self, Scalar order, const std::optional<Ints>& dims,
                   bool keepdim, std::optional<DType> given) {
  require_domain(op, self.dtype(), Domain::inexact, "self");
  require_domain(op, dtype_of_number(order), Domain::ordered, "ord");
  const DType dtype = given.value_or(self.dtype());
  op.require(category(dtype) == category(self.dtype()) && promote(dtype, self.dtype()) == dtype,
             "dtype {} must be of the kind of {} and at least as wide", dtype, self);
  const AxisSet axes = reduced_axes(op, self, dims.value_or(Ints{}));
  // These orders take a minimum or a maximum, which has no identity.
  if (op.guard(order.as_float() < 0.0 || order.as_float() == HUGE_VAL)) {
    require_elements(op, self, axes);
  }
  return reduce(op, self, axes, keepdim, to_real(dtype));
}

Tensor norm_as(OpContext& op, const Tensor& self, Scalar order, const Ints& dims, bool keepdim,
               std::optional<DType> dtype) {
  if (dtype) require_domain(op, *dtype, Domain::floating, "the result");
  return vector_norm(op, self, order.is_none() ? 2 : order, dims, keepdim, dtype);
}

Tensor norm(OpContext& op, const Tensor& self, Scalar order, const Ints& dims, bool keepdim) {
  return norm_as(op, self, order, dims, keepdim, std::nullopt);
}

Tensor norm_all(OpContext& op, const Tensor& self, Scalar order) {
  return norm(op, self, order, {}, false);
}

/// `order` is `fro`, `nuc`, or 1, 2 or infinity with either sign.
Tensor matrix_norm(OpContext& op, const Tensor& self, Scalar order, const Ints& dims, bool keepdim,
                   std::optional<DType> given) {
  op.require(self.rank() >= 2 && dims.size() == 2, "dim {} must name a plane of {}", dims, self);
  bool is_spectral = false;
  if (order.kind() == Value::Kind::string) {
    require_choice(op, order.as_string(), {"fro", "nuc"}, "ord");
    is_spectral = order.as_string() == "nuc";
  } else {
    require_domain(op, dtype_of_number(order), Domain::ordered, "ord");
    const double number = op.env().guard(order.as_float());
    const double size = std::abs(number);
    op.require(size == 1 || size == 2 || size == HUGE_VAL, "a matrix has no norm of order {}",
               order);
    is_spectral = size == 2;
    // A negative order takes a minimum, which has no identity.
    if (number < 0) {
      const Ints compared = is_spectral ? dims : Ints{dims[size == 1 ? 1 : 0]};
      require_elements(op, self, AxisSet(op, compared, self.rank()));
    }
  }
  Tensor norms = vector_norm(op, self, 2, dims, keepdim, given);
  if (!is_spectral) return norms;

  for (const DType part : {to_real(self.dtype()), norms.dtype()}) {
    op.require(part == DType::float32 || part == DType::float64,
               "singular values need single or double precision, not {}", part);
  }
  Layout layout = norms.layout();
  layout.exact = has_no_unit_size(op, layout.sizes);
  return op.empty_strided(std::move(layout), norms.dtype());
}

/// `linalg.norm`: that of a matrix if it is given an order and two dimensions.
Tensor any_norm(OpContext& op, const Tensor& self, Scalar order, const std::optional<Ints>& dims,
                bool keepdim, std::optional<DType> dtype) {
  const int64_t count = dims ? dims->ssize() : self.rank();
  op.require(count == 1 || count == 2 || (!dims && order.is_none()),
             "a norm of {} takes one or two dimensions, not {}", self, count);
  if (order.kind() == Value::Kind::string || (count == 2 && !order.is_none())) {
    return matrix_norm(op, self, order, dims.value_or(Ints{0, 1}), keepdim, dtype);
  }
  return vector_norm(op, self, order.is_none() ? 2 : order, dims, keepdim, dtype);
}

Tensor renorm(OpContext& op, const Tensor& self, Scalar p, int64_t dim, Scalar limit) {
  op.require(self.rank() >= 2, "self must have at least 2 dimensions, but is {}", self);
  require_domain(op, self.dtype(), Domain::inexact, "self");
  require_domain(op, dtype_of_number(p), Domain::ordered, "p");
  require_domain(op, dtype_of_number(limit), Domain::ordered, "maxnorm");
  op.require(p.as_float() > 0.0 && limit.as_float() >= 0.0,
             "p must be positive and maxnorm not negative, but they are {} and {}", p, limit);
  Ints others;
  const int64_t kept = op.axis(dim, self.rank());
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (axis != kept) others.push_back(axis);
  }
  vector_norm(op, self, p, others, true, std::nullopt);
  return op.empty(self.sizes(), self.dtype());
}

}  // namespace

void register_norm_rules(Registry& registry) {
  Family family(registry, "aten",
                {.batching = Batching::along_dims, .saves = Saves::inputs_and_outputs});
  family.def("linalg_vector_norm", vector_norm).out_same_dtype().overlap(kIterated);
  family.def("norm.Scalar", norm_all).batching(Batching::general);
  family.def("norm.ScalarOpt_dim", norm);
  family.def("norm.ScalarOpt_dim_dtype", norm_as);

  Family composites(registry, "aten", {.saves = Saves::inputs_and_outputs});
  const std::string rest = ", bool keepdim=False, *, ScalarType? dtype=None) -> Tensor";
  composites.def("linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None" + rest, any_norm);
  composites.def("linalg_norm.ord_str(Tensor self, str ord, int[1]? dim=None" + rest, any_norm);
  composites.def("linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1]" + rest,
                 matrix_norm);
  composites.def("linalg_matrix_norm.str_ord(Tensor self, str ord='fro', int[] dim=[-2, -1]" + rest,
                 matrix_norm);
  composites.def("renorm", renorm).saves(Saves::inputs).in_place();
}

}  // namespace symshape::ops
