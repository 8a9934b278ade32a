#include "ops/view/inverses.hpp"

namespace symshape::ops {
namespace {

Values rest_of(const InverseContext& view) {
  return {view.arguments().begin() + 1, view.arguments().end()};
}

bool toggles(const InverseContext& view, TensorFlag flag) {
  return view.source().has(flag) != view.result().has(flag);
}

void add_own_inverse(InverseContext& view, std::string_view name) {
  view.add_step({view.partial(name), view.partial(name)});
}

void add_scattered(InverseContext& view, std::string_view name, std::string_view scatter,
                   const Values& rest) {
  view.add_step({view.partial(name, rest), view.partial(scatter, rest, 2), true});
}

void add_select(InverseContext& view, const Value& dim, const Value& index) {
  add_scattered(view, "aten.select.int", "aten.select_scatter.default", {dim, index});
}

void add_slice(InverseContext& view, const Values& rest) {
  add_scattered(view, "aten.slice.Tensor", "aten.slice_scatter.default", rest);
}

void add_slice_from(InverseContext& view, std::int64_t dim, SymInt start) {
  add_slice(view, {dim, start, start + view.result().size(dim), 1});
}

void add_complex_part(InverseContext& view, std::int64_t part) {
  if (view.source().has(TensorFlag::conj)) invert_conj(view);
  view.add_step({view.partial("aten.view_as_real.default"),
                 view.partial("aten.view_as_complex.default"), false, view.source().strides()});
  add_select(view, -1, part);
  if (toggles(view, TensorFlag::neg)) invert_neg(view);
}

}  // namespace

void invert_reshape(InverseContext& view) {
  view.add_step({view.partial("aten.view.default", {view.result().sizes()}),
                 view.partial("aten.view.default", {view.source().sizes()}), false,
                 view.source().strides()});
}

void invert_permutation(InverseContext& view) {
  // The rule itself tells the order, on a tensor whose strides number its dimensions.
  Layout numbered;
  for (std::int64_t dim = 0; dim < view.source().rank(); ++dim) numbered.insert(dim, 2, dim);
  const Dims order = view.view_of({std::move(numbered), view.source().dtype()}).strides();
  Dims back(order.size());
  for (std::int64_t dim = 0; dim < order.ssize(); ++dim) back[order[dim].concrete().value()] = dim;
  view.add_step({view.partial("aten.permute.default", {order}),
                 view.partial("aten.permute.default", {back})});
  if (toggles(view, TensorFlag::conj)) invert_conj(view);
}

void invert_expand(InverseContext& view) {
  view.add_step({view.partial("aten.expand.default", {view.result().sizes()})});
}

void invert_select(InverseContext& view, const Value&, const Value& dim, const Value& index) {
  add_select(view, dim, index);
}

void invert_unbind(InverseContext& view, const Value&, const Value& dim) {
  add_select(view, dim, view.index());
}

void invert_slice(InverseContext& view) { add_slice(view, rest_of(view)); }

void invert_narrow(InverseContext& view, const Tensor& self, std::int64_t dim, SymInt start) {
  add_slice_from(view, dim, select(start < 0, start + self.size(dim), start));
}

void invert_split(InverseContext& view, const Value&, const Value&, std::int64_t dim) {
  SymInt start = 0;
  for (const Value& earlier : view.results().as_list().first(view.index())) {
    start += earlier.as_tensor().size(dim);
  }
  add_slice_from(view, dim, start);
}

void invert_diagonal(InverseContext& view) {
  add_scattered(view, "aten.diagonal.default", "aten.diagonal_scatter.default", rest_of(view));
}

void invert_alias(InverseContext& view) { add_own_inverse(view, "aten.alias.default"); }

void invert_detach(InverseContext& view) {
  view.add_step({view.partial("aten.detach.default"), view.partial("aten.alias.default")});
}

void invert_conj(InverseContext& view) { add_own_inverse(view, "aten._conj.default"); }
void invert_neg(InverseContext& view) { add_own_inverse(view, "aten._neg_view.default"); }

void invert_view_dtype(InverseContext& view) {
  view.undo_with("aten.view.dtype", {view.source().dtype()});
}

void invert_view_as_real(InverseContext& view) { view.undo_with("aten.view_as_complex.default"); }
void invert_view_as_complex(InverseContext& view) { view.undo_with("aten.view_as_real.default"); }
void invert_real(InverseContext& view) { add_complex_part(view, 0); }
void invert_imag(InverseContext& view) { add_complex_part(view, 1); }

}  // namespace symshape::ops
