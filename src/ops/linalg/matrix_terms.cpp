#include "ops/linalg/matrix_terms.hpp"

#include <symshape/aten.hpp>

#include "ops/linalg/product_formulas.hpp"

namespace symshape::ops::mat {
namespace {

Value make_matrix_product(FormulaContext& c, Arguments x) {
  return matrix_product(c, x[0].as_tensor(), x[1].as_tensor());
}

Value make_eye(FormulaContext& c, Arguments x) {
  return aten::eye_m(c, x[0], x[1], x[2], {}, c.device());
}

Value make_first(FormulaContext& c, Arguments x) {
  const SymInt size = x[0].as_tensor().size(x[1].as_int().concrete().value_or(0));
  return c.proves(size == x[2].as_int()) ? x[0] : aten::narrow(c, x[0], x[1], 0, x[2]);
}

// A padding that may be 0 or less needs a guard, since cutting keeps the order of the strides. So
// where that is open, one more is padded and then cut off.
Value make_resized(FormulaContext& c, Arguments x) {
  Tensor tensor = x[0].as_tensor();
  const Arguments sizes = x.subspan(1);
  Dims padding;
  bool pads = false;
  for (const Value& size : sizes) {
    const SymInt added = size.as_int() - tensor.size(-1 - padding.ssize() / 2);
    const bool grows = !c.proves(added <= 0);
    pads |= grows;
    padding.append({0, !grows ? 0 : c.proves(added > 0) ? added : max(added, 0) + 1});
  }
  if (pads) tensor = aten::constant_pad_nd(c, tensor, padding);
  for (int64_t n = 0; n < std::ssize(sizes); ++n) {
    tensor = first(tensor, -1 - n, sizes[n].as_int()).tensor(c);
  }
  return tensor;
}

// A lazy conjugate would let the strides of the matrix choose those of the solution.
Value make_resolved(FormulaContext& c, Arguments x) {
  return is_complex(x[0].as_tensor().dtype()) ? aten::resolve_conj(c, x[0]) : x[0];
}

}  // namespace

Term times(In left, In right) { return {make_matrix_product, {left, right}}; }
Term times(In left, In middle, In right) { return times(times(left, middle), right); }
Term transposed(In x) { return {"aten.transpose.int", {x, -2, -1}}; }
Term adjoint(In x) { return transposed(fn::conj(x)); }
Term adjoint_if(bool wanted, In x) { return wanted ? adjoint(x) : x; }
Term with_adjoint(In x) { return x + adjoint(x); }
Term eye(SymInt rows, SymInt columns, DType dtype) { return {make_eye, {rows, columns, dtype}}; }
Term per_row(In x) { return fn::unsqueeze(x, -1); }
Term per_column(In x) { return fn::unsqueeze(x, -2); }
Term first(In x, int64_t dim, SymInt length) { return {make_first, {x, dim, length}}; }
Term diagonal(In x) { return {"aten.diagonal", {x, 0, -2, -1}}; }

Term resized(In x, const Dims& sizes) {
  std::vector<Term> arguments{x};
  for (std::size_t n = sizes.size(); n-- > 0;) arguments.emplace_back(sizes[n]);
  return {make_resized, std::move(arguments)};
}

Term solve(In a, In b, bool left) { return Term("aten._linalg_solve_ex", {a, b, left})[0]; }

Term solve_triangular(In a, In b, bool upper, bool left, bool unit) {
  return {"aten.linalg_solve_triangular", {Term(make_resolved, {a}), b, upper, left, unit}};
}

}  // namespace symshape::ops::mat
