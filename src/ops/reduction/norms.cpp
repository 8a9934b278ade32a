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

Tensor norm_all_as(OpContext& op, const Tensor& self, Scalar order, DType dtype) {
  return norm_as(op, self, order, {}, false, dtype);
}

Tensor power_sum(OpContext& op, const Tensor& self, Scalar order, const std::optional<Ints>& dims,
                 bool keepdim, std::optional<DType> dtype) {
  require_domain(op, dtype_of_number(order), Domain::ordered, "ord");
  const DType computed = dtype.value_or(self.dtype());
  if (!is_inexact(computed) || is_complex(computed) != is_complex(self.dtype())) {
    op.unsupported("a sum of powers of {} in {} is not modelled", self, computed);
  }
  return reduce(op, self, reduced_axes(op, self, dims.value_or(Ints{})), keepdim,
                to_real(computed));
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

Ints axes_besides(OpContext& op, const Tensor& self, int64_t dim) {
  Ints others;
  const int64_t kept = op.axis(dim, self.rank());
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (axis != kept) others.push_back(axis);
  }
  return others;
}

Tensor renorm(OpContext& op, const Tensor& self, Scalar p, int64_t dim, Scalar limit) {
  op.require(self.rank() >= 2, "self must have at least 2 dimensions, but is {}", self);
  require_domain(op, self.dtype(), Domain::inexact, "self");
  require_domain(op, dtype_of_number(p), Domain::ordered, "p");
  require_domain(op, dtype_of_number(limit), Domain::ordered, "maxnorm");
  op.require(p.as_float() > 0.0 && limit.as_float() >= 0.0,
             "p must be positive and maxnorm not negative, but they are {} and {}", p, limit);
  vector_norm(op, self, p, axes_besides(op, self, dim), true, std::nullopt);
  return op.empty(self.sizes(), self.dtype());
}

/// Where the norm has a kink, its gradient is the subgradient of least length.
void vector_norm_vjp(VjpContext& c, In self, std::optional<double> order, const Value& dims,
                     bool keepdim) {
  const double p = order.value_or(2);
  if (p == 0) return;
  const Reduced reduced(c, self.operand(), dims, keepdim);
  const Term gradient = reduced.restored(cotangent(c));
  const Term length = reduced.restored(outcome(c));
  const Term sizes = fn::abs(self);
  if (p == 1) return give(c, self, gradient * fn::sgn(self));
  if (p == 2) return give(c, self, gradient * fn::over_nonzero(self, length));
  if (std::isinf(p)) {
    const Term largest =
        p > 0 ? fn::amax(sizes, reduced.axes(), true) : fn::amin(sizes, reduced.axes(), true);
    const Term chosen = sizes == largest || fn::isnan(sizes);
    return give(c, self, reduced.shared(cotangent(c), chosen) * fn::sgn(self));
  }
  const Term powers = p > 2 ? self * fn::pow(sizes, p - 2) : fn::sgn(self) * fn::pow(sizes, p - 1);
  const Term scale = fn::pow(length, p - 1);
  give(
      c, self,
      gradient * (p < 1 ? fn::zeroed(powers / scale, self == 0) : fn::over_nonzero(powers, scale)));
}

Tensor norm_over_all(FormulaContext& c, In self, In order) {
  const Term dtype = c.arguments().size() > 2 ? c.arguments()[2] : Value();
  return fn::vector_norm(self, order.is_none() ? 2 : order, Value(), false, dtype).tensor(c);
}

Tensor power_sum_by_terms(FormulaContext& c, In self, In order, In dims, In keepdim,
                          std::optional<DType> dtype) {
  const Term sizes = fn::abs(fn::cast(self, dtype.value_or(self->dtype())));
  return fn::sum(fn::pow(sizes, order), dims, keepdim).tensor(c);
}

Tensor matrix_norm_by_parts(FormulaContext& c, In self, Scalar order, const Ints& dims,
                            bool keepdim, std::optional<DType> dtype) {
  const Term matrix = fn::cast(self, dtype.value_or(self->dtype()));
  const bool is_named = order.kind() == Value::Kind::string;
  if (is_named && order.as_string() == "fro") {
    return fn::vector_norm(matrix, 2, dims, keepdim).tensor(c);
  }
  const double number = is_named ? 2 : c.env().guard(order.as_float());
  const fn::Overload& combine = is_named ? fn::sum : number > 0 ? fn::amax : fn::amin;
  Term norms;
  if (std::abs(number) == 2) {
    const Term planes("aten.movedim.intlist", {matrix, dims, Ints{-2, -1}});
    norms = combine(Term("aten.linalg_svdvals", {planes}), Ints{-1});
  } else {
    const Ints summed{dims[std::abs(number) == 1 ? 0 : 1]};
    norms = combine(fn::vector_norm(matrix, 1, summed, true), dims);
  }
  const AxisSet axes(c, dims, self->rank());
  return fn::reshape(norms, reduce(c, self.operand(), axes, keepdim, self->dtype()).sizes())
      .tensor(c);
}

Tensor any_norm_by_parts(FormulaContext& c, In self, In order, const std::optional<Ints>& dims,
                         bool keepdim, std::optional<DType> dtype) {
  const bool of_plane = (dims ? dims->ssize() : self->rank()) == 2 && !order.is_none();
  if (of_plane) {
    return matrix_norm_by_parts(c, self, order.known(), dims.value_or(Ints{0, 1}), keepdim, dtype);
  }
  const Arguments given = c.arguments();
  return fn::vector_norm(self, order.is_none() ? 2 : order, given[2], keepdim, given[4]).tensor(c);
}

Tensor renorm_by_scaling(FormulaContext& c, In self, In p, int64_t dim, In limit) {
  const Term norms = fn::vector_norm(self, p, axes_besides(c, self.operand(), dim), true);
  return (self * fn::where(norms > limit, limit / (norms + 1e-7), 1)).tensor(c);
}

Tensor frobenius_norm(FormulaContext& c, In self, const Ints& dims, bool keepdim) {
  c.require(dims.size() <= 2, "dim must name at most two dimensions, but is {}", dims);
  return fn::vector_norm(self, 2, dims, keepdim).tensor(c);
}

Tensor nuclear_norm_of_planes(FormulaContext& c, In self, In dims, In keepdim) {
  return Term("aten.linalg_matrix_norm.str_ord", {self, "nuc", dims, keepdim}).tensor(c);
}

Tensor nuclear_norm(FormulaContext& c, In self, In keepdim) {
  return nuclear_norm_of_planes(c, self, Ints{-2, -1}, keepdim);
}

Tensor dist(FormulaContext& c, In self, In other, In p) {
  return fn::vector_norm(self - other, p).tensor(c);
}

Tensor norm_except_dim(FormulaContext& c, In self, In p, int64_t dim) {
  if (dim == -1) return fn::vector_norm(self, p).tensor(c);
  c.require(self->size(dim) > 0, "dimension {} of {} must not be empty", dim, self.known());
  // An empty list would mean all dimensions.
  if (self->rank() == 1) return fn::vector_norm(fn::unsqueeze(self, 1), p, Ints{1}).tensor(c);
  return fn::vector_norm(self, p, axes_besides(c, self.operand(), dim), true).tensor(c);
}

}  // namespace

void register_norm_rules(Registry& registry) {
  Family family(registry, "aten", kAlongDims);
  const auto of_vectors = [&](const char* name, auto rule) {
    return family.def(name, rule).batch(batch_all_dims).vjp(vector_norm_vjp);
  };
  of_vectors("linalg_vector_norm", vector_norm).out_same_dtype().overlap(kIterated);
  of_vectors("norm.ScalarOpt_dim", norm);
  of_vectors("norm.ScalarOpt_dim_dtype", norm_as);

  Family composites(registry, "aten");
  composites.def("norm.Scalar", norm_all).decomposition(norm_over_all);
  composites.def("norm.ScalarOpt_dtype", norm_all_as).decomposition(norm_over_all);
  for (const char* name : {"linalg_norm", "linalg_norm.ord_str"}) {
    composites.def(name, any_norm).decomposition(any_norm_by_parts);
  }
  for (const char* name : {"linalg_matrix_norm", "linalg_matrix_norm.str_ord"}) {
    composites.def(name, matrix_norm).decomposition(matrix_norm_by_parts);
  }
  composites.def("linalg__powsum", power_sum).decomposition(power_sum_by_terms);
  composites.def("renorm", renorm).decomposition(renorm_by_scaling).in_place();
  composites.def("frobenius_norm.dim", frobenius_norm);
  composites.def("nuclear_norm", nuclear_norm);
  composites.def("nuclear_norm.dim", nuclear_norm_of_planes);
  composites.def("dist", dist);
  composites.def("norm_except_dim", norm_except_dim);
}

}  // namespace symshape::ops
