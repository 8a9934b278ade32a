// Padding. `padding` holds a pair for each of the last dimensions, the very last first, and a
// negative amount crops.

#include <array>

#include "ops/copy/copies.hpp"
#include "ops/operand_checks.hpp"
#include "ops/overlap_checks.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// What is added to one dimension.
struct Margins {
  int64_t axis;
  SymInt size;
  SymInt before;
  SymInt after;

  SymInt padded() const { return size + before + after; }
  /// What cropping leaves of the input.
  SymInt kept() const { return size + min(before, 0) + min(after, 0); }
};

InlineVector<Margins> margins_of(OpContext& op, const Tensor& self, const Dims& padding) {
  op.require(padding.size() % 2 == 0, "the padding {} must consist of pairs", padding);
  op.require(padding.ssize() <= 2 * self.rank(),
             "the padding {} has more pairs than {} has dimensions", padding, self);
  InlineVector<Margins> margins;
  for (int64_t pair = 0; 2 * pair < padding.ssize(); ++pair) {
    const int64_t axis = self.rank() - 1 - pair;
    margins.push_back({axis, self.sizes()[axis], padding[2 * pair], padding[2 * pair + 1]});
  }
  return margins;
}

/// `padded` if cropping `self` would order the dimensions in the same way, so that the result does
/// not depend on whether anything is added. Only the strides of dimensions of size 1 may differ.
std::optional<Layout> shared_with_cropping(OpContext& op, const Tensor& self, const Dims& sizes) {
  for (const MemoryFormat format : {MemoryFormat::contiguous, MemoryFormat::channels_last}) {
    if (format == MemoryFormat::channels_last && self.rank() != 4) break;
    if (!op.proves(is_contiguous(self.layout(), format))) continue;
    Layout padded = suggested_layout(op, sizes, {self});
    if (identical(padded.strides, dense_layout(sizes, format).strides)) return padded;
  }
  return std::nullopt;
}

}  // namespace

Tensor constant_pad(OpContext& op, const Tensor& self, const Dims& padding, Scalar value) {
  Dims sizes = self.sizes();
  Layout cropped = self.layout();
  SymBool adds = false;
  for (const Margins& margins : margins_of(op, self, padding)) {
    op.require(margins.kept() >= 0, "the padding {} crops more than there is of {}", padding, self);
    sizes[margins.axis] = margins.padded();
    cropped.sizes[margins.axis] = margins.kept();
    adds = adds || margins.before > 0 || margins.after > 0;
  }
  require_fits(op, value, self.dtype(), "value", !adds);
  if (!adds.is_concrete()) {
    if (std::optional<Layout> layout = shared_with_cropping(op, self, sizes)) {
      layout->exact = layout->exact && (adds || has_no_unit_size(op, sizes));
      return op.empty_strided(*std::move(layout), self.dtype());
    }
  }
  if (!op.env().guard_layout(adds)) return op.empty_strided(like_layout(op, cropped), self.dtype());
  return op.empty_strided(suggested_layout(op, sizes, {self}), self.dtype());
}

namespace {

enum class Edge : std::uint8_t { reflect, replicate };

Tensor pad_from_edges(OpContext& op, const Tensor& self, const Dims& padding, int64_t spatial,
                      Edge edge) {
  op.require(padding.ssize() == 2 * spatial, "padding must have {} items, but is {}", 2 * spatial,
             padding);
  const int64_t leading = self.rank() - spatial;
  op.require(leading == 1 || leading == 2, "self must have {} or {} dimensions, but is {}",
             spatial + 1, spatial + 2, self);
  for (int64_t axis = leading - 1; axis < self.rank(); ++axis) {
    op.require(self.sizes()[axis] > 0, "only the batch of {} may be empty", self);
  }
  Dims sizes = self.sizes();
  SymBool any_left = false;
  for (const Margins& margins : margins_of(op, self, padding)) {
    if (edge == Edge::reflect) {
      op.require(margins.before < margins.size && margins.after < margins.size,
                 "the padding {} must be less than dimension {} of {}", padding, margins.axis,
                 self);
    }
    op.require(margins.padded() >= 0, "the padding {} crops more than there is of {}", padding,
               self);
    sizes[margins.axis] = margins.padded();
    any_left = any_left || margins.padded() > 0;
  }
  op.require(any_left, "the padding {} leaves nothing of {}", padding, self);
  if (spatial == 1) return op.empty(sizes, self.dtype());
  return op.empty_strided(suggested_layout(op, sizes, {self}), self.dtype());
}

template <int64_t kSpatial, Edge kEdge>
Tensor edge_pad(OpContext& op, const Tensor& self, const Dims& padding) {
  return pad_from_edges(op, self, padding, kSpatial, kEdge);
}

/// Eager copies what is kept of `self` into `padded`, and then each margin from the far side. Where
/// a margin is wider than what is kept, those slices may not fit or may overlap.
void require_wrapping_copies(OpContext& op, const Tensor& self, const Tensor& padded,
                             const InlineVector<Margins>& all) {
  constexpr std::string_view kWhat = "what the padding keeps";
  Tensor kept = self;
  Tensor middle = padded;
  for (const auto& [axis, size, before, after] : all) {
    kept = slice(op, kept, axis, max(-before, 0), size - max(-after, 0), 1);
    middle = slice(op, middle, axis, max(before, 0), padded.size(axis) - max(after, 0), 1);
  }
  require_broadcasts_to(op, kept.sizes(), middle.sizes(), kWhat);
  const auto wrap = [&](int64_t axis, SymInt to, SymInt from, SymInt width) {
    const Tensor target = slice(op, padded, axis, to, to + width, 1);
    const Tensor source = slice(op, padded, axis, from, from + width, 1);
    const SymBool fits = source.size(axis) == target.size(axis) || source.size(axis) == 1;
    op.require(width <= 0 || (fits && !detail::overlap_in_part(op, target, source)),
               "a margin of {} is wider than {} of dimension {}", width, kWhat, axis);
  };
  for (const Margins& margins : all) {
    const SymInt end = margins.padded();
    wrap(margins.axis, 0, end - margins.before - max(margins.after, 0), margins.before);
    wrap(margins.axis, end - margins.after, max(margins.before, 0), margins.after);
  }
}

Tensor circular_pad(OpContext& op, const Tensor& self, const Dims& padding) {
  const int64_t leading = self.rank() - padding.ssize() / 2;
  op.require(leading == 1 || leading == 2,
             "the padding {} must leave one or two leading dimensions of {}", padding, self);
  Dims sizes = self.sizes();
  const InlineVector<Margins> all = margins_of(op, self, padding);
  bool keeps_enough = true;
  for (const Margins& margins : all) {
    op.require(margins.before <= margins.size && margins.after <= margins.size,
               "the padding {} wraps around dimension {} of {} more than once", padding,
               margins.axis, self);
    op.require(margins.padded() >= 0, "the padding {} crops more than there is of {}", padding,
               self);
    sizes[margins.axis] = margins.padded();
    keeps_enough = keeps_enough && op.proves(max(margins.before, margins.after) <= margins.kept());
  }
  Tensor padded = op.empty(sizes, self.dtype());
  if (!keeps_enough) require_wrapping_copies(op, self, padded, all);
  return padded;
}

Tensor pad(OpContext& op, const Tensor& self, const Dims& padding, std::string_view mode,
           Scalar value) {
  require_choice(op, mode, {"constant", "reflect", "replicate", "circular"}, "mode");
  if (mode == "constant") return constant_pad(op, self, padding, value);
  op.require(value.is_none() ? true : value.as_float() == 0.0, "mode {} takes no value", mode);

  const int64_t spatial = padding.ssize() / 2;
  op.require(spatial >= 1 && spatial <= 3, "mode {} takes 1 to 3 pairs, not {}", mode, padding);
  if (mode == "circular") return circular_pad(op, self, padding);
  return pad_from_edges(op, self, padding, spatial,
                        mode == "reflect" ? Edge::reflect : Edge::replicate);
}

/// The name of a kernel that pads from the edges, followed by `suffix`.
std::string edge_kernel(Edge edge, int64_t spatial, std::string_view suffix = {}) {
  const std::string kind = edge == Edge::reflect ? "aten.reflection_pad" : "aten.replication_pad";
  return (kind + std::to_string(spatial) + "d").append(suffix);
}

Tensor pad_by_kernel(FormulaContext& c, const Tensor& self, const Dims& padding,
                     std::string_view mode, Scalar value) {
  if (mode == "constant")
    return aten::constant_pad_nd(c, self, padding, value.is_none() ? 0 : value);
  if (mode == "circular") return aten::_pad_circular(c, self, padding);
  const Edge edge = mode == "reflect" ? Edge::reflect : Edge::replicate;
  return c.context().call(edge_kernel(edge, padding.ssize() / 2), {self, padding}).as_tensor();
}

Tensor pad_by_number(FormulaContext& c, const Tensor& self, const Dims& padding, int64_t mode,
                     Scalar value) {
  constexpr std::array kModes{"reflect", "replicate", "circular", "constant"};
  c.require(mode >= 0 && mode < std::ssize(kModes), "mode must be from 0 to 3, not {}", mode);
  return aten::pad(c, self, padding, kModes.at(mode), value);
}

Tensor wrap_by_index(FormulaContext& c, Tensor self, const Dims& padding) {
  for (const Margins& margins : margins_of(c, self, padding)) {
    const Tensor moved = aten::sub(c, counting(c, margins.padded()), max(margins.before, 0));
    const Tensor wrapped = aten::remainder_Scalar(c, moved, max(margins.kept(), 1));
    self =
        aten::index_select(c, self, margins.axis, aten::add(c, wrapped, max(-margins.before, 0)));
  }
  return self;
}

Tensor constant_pad_jvp(JvpContext& c, const Tensor& self, const Value& padding) {
  return aten::constant_pad_nd(c, c.tangent(self), padding);
}

void constant_pad_vjp(VjpContext& c, const Tensor& self, Dims padding) {
  for (SymInt& amount : padding) amount = -amount;
  c.give(self, aten::constant_pad_nd(c, c.cotangent(), padding));
}

template <int64_t kCount, Edge kEdge>
Tensor edge_pad_backward(OpContext& op, const Tensor& grad_output, const Tensor& self,
                         const Dims& padding) {
  op.require(padding.ssize() == 2 * kCount, "padding must have {} items, but is {}", 2 * kCount,
             padding);
  require_rank(op, self, "self", kCount + 1, kCount + 2);
  require_inexact(op, self, "self");
  require_filled(op, self, "self", self.rank() - kCount - 1);
  Dims padded = self.sizes();
  for (const Margins& margins : margins_of(op, self, padding)) {
    op.require(kEdge != Edge::reflect || max(margins.before, margins.after) < margins.size,
               "padding {} must be less than the sizes of self {}", padding, self);
    padded[margins.axis] = margins.padded();
  }
  require_sizes(op, grad_output, "grad_output", padded);
  require_dtype(op, grad_output, "grad_output", self.dtype());
  return new_in_format_of(op, self, self.sizes());
}

template <Edge kEdge>
void transpose_edge_pad(TransposeContext& c, const Tensor& self, const Dims& padding) {
  const std::string kernel = edge_kernel(kEdge, padding.ssize() / 2, "_backward");
  c.give(self, call_sibling(c, kernel, {c.cotangent()}, 0));
}

template <Edge kEdge>
void transpose_edge_pad_backward(TransposeContext& c, const Tensor& grad_output, Unused,
                                 const Dims& padding) {
  c.give(grad_output, call_sibling(c, edge_kernel(kEdge, padding.ssize() / 2), {c.cotangent()}, 2));
}

template <int64_t kCount, Edge kEdge>
void define_edge_padding(Family& family) {
  const std::string name = edge_kernel(kEdge, kCount).substr(std::string_view("aten.").size());
  Definition forward = family.def(name, edge_pad<kCount, kEdge>)
                           .transpose(transpose_edge_pad<kEdge>)
                           .batch(batch_samples<kCount + 2>);
  Definition backward = family.def(name + "_backward", edge_pad_backward<kCount, kEdge>)
                            .shape_only("self")
                            .transpose(transpose_edge_pad_backward<kEdge>)
                            .batch(batch_samples<kCount + 2>);
  // The kernels of more dimensions give new strides even to an `out` that fits.
  if (kCount > 1) return;
  forward.out_same_dtype();
  backward.out_same_dtype();
}

}  // namespace

void register_padding_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("constant_pad_nd", constant_pad)
      .jvp(constant_pad_jvp)
      .vjp(constant_pad_vjp)
      .batching(Batching::leading);
  family.def("pad", pad).decomposition(pad_by_kernel);
}

void register_seldom_padding_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("_pad_circular", circular_pad).decomposition(wrap_by_index);
  family.def("_pad_enum", pad_by_number);
  define_edge_padding<1, Edge::reflect>(family);
  define_edge_padding<2, Edge::reflect>(family);
  define_edge_padding<3, Edge::reflect>(family);
  define_edge_padding<1, Edge::replicate>(family);
  define_edge_padding<2, Edge::replicate>(family);
  define_edge_padding<3, Edge::replicate>(family);
}

}  // namespace symshape::ops
