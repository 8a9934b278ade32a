// Concatenation, and what is built on it.

#include <algorithm>
#include <symshape/aten.hpp>

#include "env/sum.hpp"
#include "ops/copy/copies.hpp"
#include "ops/folds.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {

void require_some(OpContext& op, const Tensors& tensors) {
  op.require(!tensors.empty(), "tensors must not be empty");
  for (const Tensor& tensor : tensors) op.require(tensor.defined(), "tensors must not hold None");
}

Tensor cat(OpContext& op, const Tensors& tensors, int64_t dim) {
  require_some(op, tensors);
  // A tensor of sizes [0] is skipped whatever the others' rank, so it does not decide the rank.
  const auto other_rank = std::find_if(tensors.begin(), tensors.end(),
                                       [](const Tensor& tensor) { return tensor.rank() != 1; });
  const Tensor& first = other_rank == tensors.end() ? tensors.front() : *other_rank;
  const int64_t rank = first.rank();
  op.require(rank > 0, "a 0-d tensor cannot be concatenated");
  const bool lacks_dim = rank == 1 && dim != 0 && dim != -1;
  const int64_t axis = lacks_dim ? 0 : op.axis(dim, rank);

  Dims sizes = first.sizes();
  Dims lengths;
  bool skips = false;
  for (const Tensor& tensor : tensors) {
    if (lacks_dim) {
      op.require(tensor.size(0) == 0, "dimension {} is out of range for {}", dim, tensor);
    } else if (tensor.rank() != rank) {
      op.require(tensor.rank() == 1 ? tensor.size(0) == 0 : false,
                 "tensors must have one rank, but hold {} and {}", first, tensor);
      skips = true;
    } else {
      for (int64_t other = 0; other < rank; ++other) {
        op.require(other == axis ? true : tensor.sizes()[other] == sizes[other],
                   "tensors may differ in dimension {} alone, but hold {} and {}", axis, first,
                   tensor);
      }
      lengths.push_back(tensor.sizes()[axis]);
    }
  }
  sizes[axis] = detail::sum_of({lengths.data(), lengths.size()});
  const DType dtype = result_type(tensors);
  if (skips || !has_formats(rank)) return op.empty(sizes, dtype);
  return op.empty_strided(suggested_layout(op, sizes, tensors, Vote::all), dtype);
}

Tensor stack(OpContext& op, const Tensors& tensors, int64_t dim) {
  require_some(op, tensors);
  const Tensor& first = tensors.front();
  const int64_t axis = op.axis(dim, first.rank() + 1);
  for (const Tensor& tensor : tensors) {
    op.require(equal(tensor.sizes(), first.sizes()),
               "tensors must have equal sizes, but hold {} and {}", first, tensor);
  }
  Dims sizes = first.sizes();
  sizes.insert_at(axis, tensors.size());

  // The kernel concatenates along an existing dimension if it can, and else along a new one.
  const bool appends = axis == first.rank();
  if (!has_formats(first.rank() + appends)) return op.empty(sizes, result_type(tensors));
  if (appends) {
    Tensors columns;
    for (const Tensor& tensor : tensors) columns.push_back(unsqueeze(op, tensor, axis));
    return cat(op, columns, axis);
  }
  const Tensor joined = cat(op, tensors, axis);
  Layout split = joined.layout();
  split.insert(axis, sizes[axis], split.strides[axis] * max(sizes[axis + 1], 1));
  split.sizes = sizes;
  if (!identical(split.strides, dense_layout(sizes).strides)) {
    split.exact = split.exact && has_no_unit_size(op, sizes);
  }
  return op.empty_strided(std::move(split), joined.dtype());
}

namespace {

/// Each operand gives a block of its elements in turn, for each position before the `dim`.
Value fold_join(ResultContext& op, const Value& tensors, int64_t dim) {
  std::vector<Values> operands;
  for (const Value& operand : tensors.as_list()) {
    const std::optional<Values> known = contents(operand.as_tensor());
    if (known) {
      operands.push_back(*known);
    } else if (const std::optional<int64_t> count = operand.as_tensor().numel().concrete()) {
      operands.emplace_back(*count);
    } else {
      return {};
    }
  }
  const Dims& sizes = op.result().sizes();
  const int64_t rows = product(sizes.slice(0, op.axis(dim, sizes.ssize()))).concrete().value();
  Values joined;
  for (int64_t row = 0; row < rows; ++row) {
    for (const Values& elements : operands) {
      const int64_t block = std::ssize(elements) / rows;
      joined.insert(joined.end(), elements.begin() + row * block,
                    elements.begin() + (row + 1) * block);
    }
  }
  const auto is_unknown = [](const Value& element) { return element.is_none(); };
  return std::all_of(joined.begin(), joined.end(), is_unknown) ? Value() : Value(std::move(joined));
}

/// `tensors`, each with dimensions of size 1 added as `atleast_1d` and its kin add them.
Tensors with_rank(FormulaContext& c, Tensors tensors, int64_t rank) {
  require_some(c, tensors);
  for (Tensor& tensor : tensors) {
    while (tensor.rank() < rank) tensor = aten::unsqueeze(c, tensor, tensor.rank() == 2 ? 2 : 0);
  }
  return tensors;
}

Tensor hstack(FormulaContext& c, const Tensors& tensors) {
  const Tensors raised = with_rank(c, tensors, 1);
  return aten::cat(c, raised, raised.front().rank() == 1 ? 0 : 1);
}

Tensor vstack(FormulaContext& c, const Tensors& tensors) {
  return aten::cat(c, with_rank(c, tensors, 2), 0);
}

Tensor dstack(FormulaContext& c, const Tensors& tensors) {
  return aten::cat(c, with_rank(c, tensors, 3), 2);
}

Tensor column_stack(FormulaContext& c, const Tensors& tensors) {
  Tensors columns = with_rank(c, tensors, 1);
  for (Tensor& column : columns) {
    if (column.rank() == 1) column = aten::unsqueeze(c, column, 1);
  }
  return aten::cat(c, columns, 1);
}

Tensor block_diag(OpContext& op, const Tensors& tensors) {
  if (tensors.empty()) return op.empty({1, 0}, kDefaultFloat);
  require_some(op, tensors);
  Dims sizes{0, 0};
  DType dtype = tensors[0].dtype();
  for (const Tensor& block : tensors) {
    op.require(block.rank() <= 2, "a block has at most 2 dimensions, unlike {}", block);
    sizes[0] += block.rank() == 2 ? block.size(0) : 1;
    sizes[1] += block.rank() > 0 ? block.size(-1) : 1;
    dtype = promote(dtype, block.dtype());
  }
  return op.empty(sizes, dtype);
}

Tensor block_diag_by_rows(FormulaContext& c, const Tensors& tensors) {
  const Tensor like = block_diag(c, tensors);
  Tensors rows;
  SymInt start = 0;
  for (const Tensor& block : with_rank(c, tensors, 2)) {
    const SymInt end = start + block.size(1);
    rows.push_back(aten::slice_backward(c, in_dtype(c, block, like.dtype()),
                                        {block.size(0), like.size(1)}, 1, start, end, 1));
    start = end;
  }
  return aten::cat(c, rows);
}

void cat_vjp(VjpContext& c, const Tensors& tensors, int64_t dim) {
  const Tensor gradient = c.cotangent();
  if (dim < -gradient.rank() || dim >= gradient.rank()) return;  // All are empty.
  SymInt start = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.rank() != gradient.rank()) continue;
    if (c.wants(tensor)) c.give(tensor, aten::narrow(c, gradient, dim, start, tensor.size(dim)));
    start += tensor.size(dim);
  }
}

void stack_vjp(VjpContext& c, const Tensors& tensors, int64_t dim) {
  for (std::size_t n = 0; n < tensors.size(); ++n) {
    if (c.wants(tensors[n])) c.give(tensors[n], aten::select_int(c, c.cotangent(), dim, n));
  }
}

/// An empty vector that `cat` skips still has its say in the dtype.
template <bool kStacks>
Value batch_join(BatchContext& batch, const Tensors& tensors, const Value& dim) {
  const Tensor& like = batch.example_result();
  const Value shifted = shifted_dims(dim, like.rank());
  Tensors wholes;
  for (const Tensor& tensor : tensors) {
    if (kStacks || tensor.rank() == like.rank()) wholes.push_back(stacked(batch, tensor));
  }
  const Value all =
      batch.context().call(batch.called(), Values{wholes, shifted.is_none() ? 1 : shifted});
  return in_dtype(batch, all.as_tensor(), like.dtype());
}

void define_cat(Definition join) {
  join.out().fold(fold_join).jvp(move_tangents).vjp(cat_vjp).batch(batch_join<false>);
}

}  // namespace

void register_join_rules(Registry& registry) {
  Family joining(registry, "aten", {.overlap = kApart});
  for (const char* name : {"cat", "concat", "concatenate"}) define_cat(joining.def(name, cat));
  joining.def("stack", stack)
      .fold(fold_join)
      .jvp(move_tangents)
      .vjp(stack_vjp)
      .batch(batch_join<true>);
}

void register_seldom_join_rules(Registry& registry) {
  Family joining(registry, "aten", {.overlap = kApart});
  joining.def("hstack", hstack).out();
  joining.def("vstack", vstack).out();
  joining.def("row_stack", vstack).out();
  joining.def("dstack", dstack).out();
  joining.def("column_stack", column_stack).out();
  joining.def("block_diag", block_diag).decomposition(block_diag_by_rows);
}

}  // namespace symshape::ops
