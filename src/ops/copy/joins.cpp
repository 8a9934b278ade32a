// Concatenation, and what is built on it.

#include <algorithm>
#include <symshape/aten.hpp>

#include "env/sum.hpp"
#include "ops/copy/copies.hpp"
#include "ops/folds.hpp"
#include "ops/parts/stride_order.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

/// Whether a tensor of this rank can lie in a channels-last format.
bool has_formats(int64_t rank) { return rank == 4 || rank == 5; }

void require_some(OpContext& op, const Tensors& tensors) {
  op.require(!tensors.empty(), "tensors must not be empty");
  for (const Tensor& tensor : tensors) op.require(tensor.defined(), "tensors must not hold None");
}

}  // namespace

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

/// `self` with `size` elements along `axis`. The offset is of no concern to its callers.
Tensor part_of(const Tensor& self, int64_t axis, SymInt size) {
  Layout layout = self.layout();
  layout.sizes[axis] = size;
  return self.view(std::move(layout));
}

/// Each shift concatenates two parts, which decides the memory format.
Tensor roll(OpContext& op, const Tensor& self, const Dims& shifts, const Ints& dims) {
  op.require(!shifts.empty(), "shifts must not be empty");
  if (dims.empty() && shifts.size() == 1) return op.empty(self.sizes(), self.dtype());
  op.require(shifts.size() == dims.size(), "shifts {} and dims {} differ in length", shifts, dims);
  for (const int64_t dim : dims) {
    if (dim >= -self.rank() && dim < self.rank()) continue;
    op.require(is_empty(self.sizes()), "dimension {} is out of range for {}", dim, self);
    return op.empty(self.sizes(), self.dtype());
  }
  if (!has_formats(self.rank()) || op.proves(is_contiguous(self.layout()))) {
    return op.empty(self.sizes(), self.dtype());
  }
  Tensor rolled = self;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const int64_t axis = op.axis(dims[i], self.rank());
    const SymInt size = self.sizes()[axis];
    const SymInt start = -shifts[i] % max(size, 1);
    const Layout layout = suggested_layout(
        op, self.sizes(), {part_of(rolled, axis, size - start), part_of(rolled, axis, start)},
        Vote::all);
    rolled = op.empty_strided(layout, self.dtype());
  }
  return rolled;
}

/// Moves the middle of each of `dim` to its start, or with `kBack` undoes that.
template <bool kBack>
Tensor fft_shift(FormulaContext& c, const Tensor& self, const std::optional<Ints>& dim) {
  Ints dims = dim.value_or(Ints());
  for (int64_t axis = 0; !dim && axis < self.rank(); ++axis) dims.push_back(axis);
  Dims shifts;
  for (const int64_t axis : dims) shifts.push_back(floordiv(self.size(axis) + (kBack ? 1 : 0), 2));
  return aten::roll(c, self, shifts, dims);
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

Tensor diff(OpContext& op, const Tensor& self, int64_t n, int64_t dim, const Tensor& prepend,
            const Tensor& append) {
  op.require(self.rank() > 0, "self must not be 0-d");
  op.require(n >= 0, "n must not be negative, but is {}", n);
  const int64_t axis = op.axis(dim, self.rank());
  Tensors parts;
  for (const Tensor& part : {prepend, self, append}) {
    if (!part.defined()) continue;
    op.require(part.rank() == self.rank(), "prepend and append must have the rank of {}, unlike {}",
               self, part);
    parts.push_back(part);
  }
  const Tensor joined = parts.size() == 1 ? self : cat(op, parts, axis);
  if (n == 0) return clone(op, self);
  const SymInt size = joined.sizes()[axis];
  if (joined == self && guard_corner(op, size == 0)) return self;
  if (joined.layout().exact.is(true) &&
      detail::has_standard_strides(op, joined.layout(), MemoryFormat::contiguous)) {
    return op.empty(part_of(joined, axis, max(size - n, 0)).sizes(), joined.dtype());
  }
  const Tensor first = part_of(joined, axis, max(size - 1, 0));
  const Tensor once = elementwise(op, {first}, joined.dtype());
  if (n == 1) return once;
  return elementwise(op, {part_of(once, axis, max(size - n, 0))}, joined.dtype());
}

}  // namespace

void register_join_rules(Registry& registry) {
  Family joining(registry, "aten",
                 {.saves = Saves::nothing, .autocast = Autocast::widest, .overlap = kApart});
  for (const std::string name : {"cat", "concat", "concatenate"}) {
    joining.def(name + "(Tensor[] tensors, int dim=0) -> Tensor", cat).fold(fold_join).out();
  }
  joining.def("stack", stack).fold(fold_join);
  joining.def("hstack", hstack).out();
  joining.def("vstack", vstack).out();
  joining.def("row_stack", vstack).out();
  joining.def("dstack", dstack).out();
  joining.def("column_stack", column_stack).out();

  Family family(registry, "aten", kCopy);
  family.def("roll", roll);
  family.def("fft_fftshift", fft_shift<false>);
  family.def("fft_ifftshift", fft_shift<true>);
  family.def("block_diag", block_diag);
  family.def("diff", diff);
}

}  // namespace symshape::ops
