// Eager reduces an `einsum` to batched matrix products between permuted operands, and the result
// keeps the layout of the last of them.

#include <algorithm>
#include <utility>

#include "ops/linalg/contraction_calls.hpp"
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
Tensor in_label_order(OpContext& op, Tensor operand, const Ints& labels, int64_t label_count) {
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
    operands.push_back(in_label_order(op, tensors[i], equation.operands[i], equation.label_count));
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

Tensor einsum_calls(FormulaContext& c, std::string_view text, const Tensors& tensors) {
  return contract_by_calls(c, parse_equation(c, text, tensors), tensors);
}

}  // namespace

void register_einsum(Registry& registry) {
  Family(registry, "aten").def("einsum", einsum).decomposition(einsum_calls).cost(einsum_cost);
}

}  // namespace symshape::ops
