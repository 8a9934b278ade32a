// Sums of products over chosen dimensions. Eager reduces an `einsum` to batched matrix products
// between permuted operands, and the result keeps the layout of the last of them.

#include <algorithm>
#include <utility>

#include "ops/linalg/einsum_equation.hpp"
#include "ops/linalg/families.hpp"
#include "ops/linalg/product_costs.hpp"
#include "ops/operand_checks.hpp"
#include "ops/parts/stride_order.hpp"
#include "ops/view/views.hpp"

namespace symshape::ops {
namespace {

DType summed_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::int64; }

/// A view of `operand` with a dimension for each label, of size 1 where it lacks the label.
Tensor aligned(OpContext& op, Tensor operand, const Ints& labels, int64_t label_count) {
  Ints dim_of(label_count, -1);
  int64_t dim = 0;
  for (const int64_t label : labels) {
    const int64_t earlier = dim_of[label];
    if (earlier < 0) {
      dim_of[label] = dim++;
      continue;
    }
    op.require(operand.size(earlier) == operand.size(dim),
               "the dimensions of {} that share a letter must have one size", operand);
    operand = movedim(op, diagonal(op, operand, 0, earlier, dim), -1, earlier);
  }
  Layout layout = operand.layout();
  for (int64_t& place : dim_of) {
    if (place >= 0) continue;
    place = dim++;
    layout.insert(place, 1, 1);
  }
  return permute(op, operand.view(std::move(layout)), dim_of);
}

/// Contracts aligned operands pair by pair. A size that is 1 at the hints is the constant 1 here.
class Contraction {
 public:
  Contraction(OpContext& op, const Equation& equation, Tensors operands)
      : op_(op),
        result_rank_(equation.result_rank),
        operands_(std::move(operands)),
        holders_(equation.label_count, 0) {
    Dims sizes(equation.label_count, 1);
    for (Tensor& operand : operands_) {
      Layout layout = operand.layout();
      layout.sizes = detail::settled(op, layout.sizes);
      for (int64_t label = 0; label < layout.rank(); ++label) {
        SymInt& size = layout.sizes[label];
        if (size.is(1)) continue;
        if (holders_[label]++ == 0) sizes[label] = size;
        op.require(size == sizes[label], "operands have sizes {} and {} for one letter", size,
                   sizes[label]);
        size = sizes[label];
      }
      operand = operand.view(std::move(layout));
    }
    // Which kernels run, and so the dtype and the layout, depends on what is really summed.
    op.env().check(detail::is_generic(op, sizes.slice(result_rank_, sizes.size())));
  }

  /// Replaces two operands by their contraction, which goes last or first.
  void contract(int64_t i, int64_t j, bool goes_last) {
    if (j < i) std::swap(i, j);
    op_.require(i >= 0 && i < j && j < std::ssize(operands_),
                "path must name two different operands of the {} that are left", operands_.size());
    const Tensor result = contracted(operands_[i], operands_[j]);
    operands_.erase(operands_.begin() + j);
    operands_.erase(operands_.begin() + i);
    operands_.insert(goes_last ? operands_.end() : operands_.begin(), result);
  }

  Tensor result() const {
    Layout layout = operands_.front().layout();
    if (layout.rank() > result_rank_) {
      while (layout.rank() > result_rank_) layout.erase(result_rank_);
      layout.exact = layout.exact && has_no_unit_size(op_, layout.sizes);
    }
    return op_.empty_strided(std::move(layout), operands_.front().dtype());
  }

 private:
  /// `operand` summed over the labels that the result lacks and no other operand holds.
  Tensor without_own_labels(const Tensor& operand) {
    Dims sizes = operand.sizes();
    for (int64_t label = result_rank_; label < sizes.ssize(); ++label) {
      if (holders_[label] == 1) sizes[label] = 1;
    }
    return identical(sizes, operand.sizes()) ? operand
                                             : op_.empty(sizes, summed_dtype(operand.dtype()));
  }

  Tensor contracted(const Tensor& first, const Tensor& second) {
    const Tensor left = without_own_labels(first);
    const Tensor right = without_own_labels(second);
    Dims sizes = left.sizes();
    Ints shared, only_left, summed, others;
    for (int64_t label = 0; label < sizes.ssize(); ++label) {
      if (sizes[label].is(1)) {
        others.push_back(label);
        sizes[label] = right.size(label);
      } else if (right.size(label).is(1)) {
        only_left.push_back(label);
      } else if (--holders_[label] == 1 && label >= result_rank_) {
        summed.push_back(label);
        sizes[label] = 1;
      } else {
        shared.push_back(label);
      }
    }
    if (summed.empty()) {
      const DType dtype = promote(left.dtype(), right.dtype());
      return elementwise(op_, {left, right}, dtype, dtype);
    }
    op_.require(left.dtype() == right.dtype() && left.dtype() != DType::boolean,
                "operands that are summed together must have one dtype other than bool");
    // Eager swaps the factors if that puts the result's dimensions in order.
    const bool swaps = !only_left.empty() && !others.empty() && others.back() < only_left.front();
    if (swaps) std::swap(only_left, others);
    Ints order = shared;
    for (const Ints* group : {&only_left, &summed, &others}) order.append(*group);
    Layout layout = dense_layout(sizes, order);
    layout.exact = detail::is_generic(op_, sizes);
    if (swaps || !is_contiguous(layout).is(true)) op_.env().check(layout.exact);
    return op_.empty_strided(std::move(layout), left.dtype());
  }

  OpContext& op_;
  int64_t result_rank_;
  Tensors operands_;
  /// For each label, how many operands have it with a size other than 1.
  Ints holders_;
};

Tensor einsum(OpContext& op, std::string_view text, const Tensors& tensors,
              const std::optional<Ints>& path) {
  const Equation equation = parse_equation(op, text, tensors);
  const int64_t steps = std::ssize(tensors) - 1;
  op.require(!path || path->ssize() == std::max<int64_t>(2 * steps, 1),
             "path must name two operands for each of {} steps", steps);
  Tensors operands;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    operands.push_back(aligned(op, tensors[i], equation.operands[i], equation.label_count));
  }
  if (steps == 0) {
    if (equation.label_count == equation.result_rank) return operands[0];
    return op.empty(operands[0].sizes().slice(0, equation.result_rank),
                    summed_dtype(operands[0].dtype()));
  }
  Contraction contraction(op, equation, std::move(operands));
  for (int64_t step = 0; step < steps; ++step) {
    if (path) {
      contraction.contract((*path)[2 * step], (*path)[2 * step + 1], true);
    } else {
      contraction.contract(0, 1, false);
    }
  }
  return contraction.result();
}

/// The sizes of the dimensions of `operand` that `dims` do not name.
Dims free_sizes(OpContext& op, const Tensor& operand, const Ints& dims) {
  if (!dims.empty()) require_rank(op, operand, "an operand that is contracted", 1, kAnyRank);
  const AxisSet contracted(op, dims, operand.rank());
  Dims sizes;
  for (int64_t dim = 0; dim < operand.rank(); ++dim) {
    if (!contracted.contains(dim)) sizes.push_back(operand.size(dim));
  }
  return sizes;
}

Tensor tensordot(OpContext& op, const Tensor& self, const Tensor& other, const Ints& dims_self,
                 const Ints& dims_other) {
  op.require(dims_self.size() == dims_other.size(), "dims_self {} and dims_other {} must pair up",
             dims_self, dims_other);
  require_dtype(op, other, "other", self.dtype());
  op.require(self.dtype() != DType::boolean, "the operands must not be boolean");
  const Dims own = free_sizes(op, self, dims_self);
  const Dims sizes = joined(own, free_sizes(op, other, dims_other));
  op.require(sizes.ssize() <= kMaxRank, "the result would have too many dimensions");
  for (std::size_t i = 0; i < dims_self.size(); ++i) {
    const SymInt a = self.size(dims_self[i]);
    const SymInt b = other.size(dims_other[i]);
    op.require(a == b || a == 1 || b == 1, "dimension {} of self {} does not match {} of other {}",
               dims_self[i], self, dims_other[i], other);
  }
  return op.empty(sizes, self.dtype());
}

Tensor inner(OpContext& op, const Tensor& self, const Tensor& other) {
  if (self.rank() == 0 || other.rank() == 0) {
    const DType dtype = result_type({self, other});
    return elementwise(op, {self, other}, dtype, dtype);
  }
  op.require(self.size(-1) == other.size(-1), "self {} and other {} must have one last size", self,
             other);
  return tensordot(op, self, other, {-1}, {-1});
}

Tensor vecdot(OpContext& op, const Tensor& x, const Tensor& y, int64_t dim) {
  require_inexact(op, x, "x");
  require_dtype(op, y, "y", x.dtype());
  if (x.rank() == 1 && y.rank() == 1) return inner(op, x, y);
  Dims sizes = broadcast_sizes(op, {x, y});
  const int64_t axis = op.axis(dim, sizes.ssize());
  if (!sizes.empty()) sizes.erase_at(axis);
  return op.empty(sizes, x.dtype());
}

}  // namespace

void register_contractions(Registry& registry) {
  Family family(registry, "aten",
                {.saves = Saves::other_inputs, .autocast = Autocast::lower_precision});
  family.def("einsum", einsum).cost(einsum_cost);
  family.def("tensordot", tensordot).cost(tensordot_cost).out_same_dtype();
  family.def("inner", inner).cost(inner_cost).out_same_dtype();
  family.def("linalg_vecdot", vecdot).out_same_dtype();
}

}  // namespace symshape::ops
