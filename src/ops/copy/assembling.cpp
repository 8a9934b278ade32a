// Seldom used composites that assemble one tensor of several, or take one apart.

#include <algorithm>

#include "ops/copy/copies.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

Tensor stack_by_cat(FormulaContext& c, Tensors tensors, int64_t dim) {
  require_some(c, tensors);
  const Dims sizes = tensors[0].sizes();
  for (Tensor& tensor : tensors) {
    require_sizes(c, tensor, "each tensor", sizes);
    tensor = aten::unsqueeze(c, tensor, dim);
  }
  return aten::cat(c, tensors, dim);
}

Tensor chunk_cat(FormulaContext& c, Tensors tensors, int64_t dim, int64_t chunks) {
  require_some(c, tensors);
  c.require(chunks > 0, "num_chunks must be positive, but is {}", chunks);
  const Tensor first = tensors[0];
  if (std::ranges::all_of(tensors, [&](const Tensor& t) { return t.rank() == first.rank(); })) {
    dim = c.axis(dim, first.rank());
  }
  for (Tensor& tensor : tensors) {
    c.require(dim >= 0 && dim < tensor.rank(), "{} has no dimension {}", tensor, dim);
    require_dtype(c, tensor, "each tensor", first.dtype());
    require_filled(c, tensor, "each tensor", 0);
    const SymInt length = ceildiv(tensor.size(dim), chunks);
    const SymInt missing = length * chunks - tensor.size(dim);
    const SymInt inner = product(tensor.sizes().slice(dim + 1, tensor.rank()));
    const Dims sizes = joined(tensor.sizes().slice(0, dim), {chunks, length * inner});
    // Only a result that can be channels-last shows whether eager made these copies.
    const bool shows = has_formats(dim + 2) && !c.proves(is_contiguous(tensor.layout()));
    if (shows ? c.guard(missing > 0) : !missing.is(0)) {
      Dims padded = tensor.sizes();
      padded[dim] += missing;
      tensor = aten::slice_backward(c, tensor, padded, dim, 0, tensor.size(dim), 1);
    }
    tensor = shows ? aten::reshape(c, tensor, sizes) : reshaped(c, tensor, sizes);
  }
  return aten::cat(c, tensors, dim + 1);
}

Tensor cartesian_prod(FormulaContext& c, const Tensors& tensors) {
  require_some(c, tensors);
  for (const Tensor& tensor : tensors) require_rank(c, tensor, "each tensor", 1);
  if (tensors.size() == 1) return tensors[0];
  Tensors columns = aten::meshgrid(c, tensors);
  for (Tensor& column : columns) column = flattened(c, column);
  return aten::stack(c, columns, 1);
}

Tensor combinations(OpContext& op, const Tensor& self, int64_t r, bool with_replacement) {
  require_rank(op, self, "self", 1);
  op.require(r >= 0 && r <= kMaxRank, "r must be from 0 to {}, but is {}", kMaxRank, r);
  if (r == 0) return op.empty({0}, self.dtype());
  SymInt count = 1;
  for (int64_t taken = 0; taken < r; ++taken) {
    const SymInt choices = with_replacement ? self.size(0) + taken : max(self.size(0) - taken, 0);
    count = floordiv(count * choices, taken + 1);
  }
  return op.empty({count, r}, self.dtype());
}

Tensor combinations_by_index(FormulaContext& c, const Tensor& self, int64_t r, bool repeats) {
  const Dims sizes = combinations(c, self, r, repeats).sizes();
  if (r == 0) return blank(c, sizes, self.dtype());
  Tensor ordered = aten::ones(c, {self.size(0)}, DType::boolean, {}, c.device());
  for (int64_t place = 1; place < r; ++place) {
    const Tensor earlier = counting(c, self.size(0), place);
    const Tensor later = counting(c, self.size(0), place - 1);
    const Tensor rises = repeats ? aten::le(c, earlier, later) : aten::lt(c, earlier, later);
    ordered = aten::logical_and(c, ordered, rises);
  }
  return aten::index(c, self, {aten::nonzero_static(c, ordered, sizes[0])});
}

/// The sizes that `sequence` is copied into.
Dims padded_sequence_part(const Tensors& sequences, const Tensor& sequence) {
  Dims sizes = sequences[0].sizes();
  sizes[0] = sequence.size(0);
  return sizes;
}

Tensor pad_sequence(OpContext& op, const Tensors& sequences, bool batch_first, Scalar value,
                    std::string_view side) {
  require_some(op, sequences);
  require_choice(op, side, {"left", "right"}, "padding_side");
  require_fits(op, value, sequences[0].dtype(), "padding_value");
  Dims sizes = sequences[0].sizes();
  for (const Tensor& sequence : sequences) {
    require_rank(op, sequence, "each sequence", 1, kAnyRank);
    require_broadcasts_to(op, sequence.sizes(), padded_sequence_part(sequences, sequence),
                          "each sequence");
    sizes[0] = max(sizes[0], sequence.size(0));
  }
  sizes.insert_at(batch_first ? 0 : 1, sequences.size());
  return op.empty(sizes, sequences[0].dtype());
}

Tensor pad_sequence_by_stack(FormulaContext& c, const Tensors& sequences, bool batch_first,
                             Scalar value, std::string_view side) {
  const Tensor like = pad_sequence(c, sequences, batch_first, value, side);
  const SymInt longest = like.size(batch_first ? 1 : 0);
  Tensors rows;
  for (const Tensor& sequence : sequences) {
    const Tensor part = stretched_to(c, in_dtype(c, sequence, like.dtype()),
                                     padded_sequence_part(sequences, sequence));
    Dims sizes = part.sizes();
    sizes[0] = longest - sizes[0];
    const Tensor filler = aten::full(c, sizes, value, like.dtype(), {}, c.device());
    rows.push_back(aten::cat(c, side == "left" ? Tensors{filler, part} : Tensors{part, filler}));
  }
  return aten::stack(c, rows, batch_first ? 0 : 1);
}

Tensor flatten_dense_tensors(FormulaContext& c, Tensors tensors) {
  require_some(c, tensors);
  if (tensors.size() == 1) return aten::ravel(c, tensors[0]);
  for (Tensor& tensor : tensors) tensor = flattened(c, tensor);
  return aten::cat(c, tensors);
}

Tensors unflatten_dense_tensors(FormulaContext& c, const Tensor& flat, Tensors tensors) {
  SymInt start = 0;
  for (Tensor& tensor : tensors) {
    const Dims sizes = tensor.sizes();
    const SymInt count = product(sizes);
    tensor = guard_corner(c, count == 0)
                 ? blank(c, sizes, flat.dtype())
                 : aten::view(c, aten::narrow(c, flat, 0, start, count), sizes);
    start += count;
  }
  return tensors;
}

/// All are checked before any is written, so that a refusal changes nothing.
void copy_pieces(FormulaContext& c, const Tensors& pieces, const Tensors& out, bool resizes) {
  c.require(pieces.size() == out.size(), "out must hold {} tensors, not {}", pieces.size(),
            out.size());
  InlineVector<bool> fits;
  for (std::size_t n = 0; n < out.size(); ++n) {
    c.require(out[n].defined(), "out must not hold None");
    if (resizes) require_dtype(c, out[n], "out", pieces[n].dtype());
    if (!resizes) require_broadcasts_to(c, pieces[n].sizes(), out[n].sizes(), "each piece");
    fits.push_back(!resizes || c.guard(equal(pieces[n].sizes(), out[n].sizes())));
    if (fits.back()) require_writable(c, out[n]);
  }
  for (std::size_t n = 0; n < out.size(); ++n) {
    if (!fits[n]) aten::resize_(c, out[n], pieces[n].sizes());
    aten::copy_(c, out[n], pieces[n]);
  }
}

void split_into(FormulaContext& c, const Tensor& self, SymInt length, int64_t dim,
                const Tensors& out) {
  copy_pieces(c, aten::split(c, self, length, dim), out, false);
}

void split_with_sizes_into(FormulaContext& c, const Tensor& self, const Dims& lengths, int64_t dim,
                           const Tensors& out) {
  copy_pieces(c, aten::split_with_sizes(c, self, lengths, dim), out, true);
}

void unbind_into(FormulaContext& c, const Tensor& self, int64_t dim, const Tensors& out) {
  copy_pieces(c, aten::unbind_int(c, self, dim), out, true);
}

}  // namespace

void register_assembling_rules(Registry& registry) {
  Family family(registry, "aten");
  family.def("_stack", stack_by_cat).out();
  family.def("_chunk_cat", chunk_cat).overlap(kApart).out();
  family.def("cartesian_prod", cartesian_prod);
  family.def("combinations", combinations).decomposition(combinations_by_index);
  family.def("pad_sequence", pad_sequence).decomposition(pad_sequence_by_stack);
  family.def("flatten_dense_tensors", flatten_dense_tensors);
  family.def("unflatten_dense_tensors", unflatten_dense_tensors).shape_only("tensors");
  family.def("split_copy.Tensor_out", split_into);
  family.def("split_with_sizes_copy.out", split_with_sizes_into);
  family.def("unbind_copy.int_out", unbind_into);
}

}  // namespace symshape::ops
