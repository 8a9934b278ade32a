#include "ops/linalg/product_costs.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "ops/linalg/einsum_equation.hpp"

namespace symshape::ops {
namespace {

/// That the dimensions of `batch` but `kept` lie as the rows of one matrix do.
SymBool folds_into_rows(const Tensor& batch, int64_t kept) {
  Layout rows = batch.layout();
  rows.erase(batch.rank() + kept);
  SymBool folds = true;
  for (int64_t dim = 0; dim + 1 < rows.rank(); ++dim) {
    folds = folds && rows.strides[dim] == rows.strides[dim + 1] * rows.sizes[dim + 1];
  }
  return folds;
}

/// An operand of an `einsum` as its size for each label, which is 1 where it lacks the label.
std::vector<Dims> sizes_by_label(const ResultContext& op, const Equation& equation,
                                 const Tensors& operands) {
  std::vector<Dims> all;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Dims& sizes = all.emplace_back(equation.label_count, 1);
    for (int64_t dim = 0; dim < operands[i].rank(); ++dim) {
      const SymInt size = operands[i].size(dim);
      if (!op.proves(size == 1)) sizes[equation.operands[i][dim]] = size;
    }
  }
  return all;
}

/// Makes `left` the contraction of the two, and gives its cost. The `others` come later.
SymInt contract_labels(Dims& left, const Dims& right, const std::vector<Dims>& others,
                       int64_t result_rank) {
  SymInt terms = 2;
  bool is_product = false;
  for (int64_t label = 0; label < left.ssize(); ++label) {
    const auto has_label = [&](const Dims& sizes) { return !sizes[label].is(1); };
    const bool is_kept = label < result_rank || std::ranges::any_of(others, has_label);
    const bool is_shared = has_label(left) && has_label(right);
    if (!has_label(left)) left[label] = right[label];
    if (is_kept || is_shared) terms *= left[label];
    is_product |= is_shared && !is_kept;
    if (!is_kept) left[label] = 1;
  }
  return is_product ? terms : 0;
}

}  // namespace

SymInt product_cost(ResultContext& op, const Tensor& left) {
  return op.result().numel() * (2 * left.size(-1));
}

SymInt added_product_cost(ResultContext& op, Unused, const Tensor& left) {
  return product_cost(op, left);
}

SymInt matmul_cost(ResultContext& op, const Tensor& left, const Tensor& right) {
  // A batch that eager can see as one matrix is multiplied by a vector as such.
  SymBool by_vector = false;
  if (right.rank() == 1) {
    by_vector = SymBool(right.requires_grad()) || folds_into_rows(left, -1);
  } else if (left.rank() == 1 && right.rank() > 2) {
    by_vector = SymBool(left.requires_grad()) || folds_into_rows(right, -2);
  }
  return select(by_vector, 0, product_cost(op, left));
}

// Eager takes the cheapest order.
SymInt multi_dot_cost(ResultContext&, const Tensors& factors) {
  Dims sides{factors.front().rank() == 1 ? 1 : factors.front().size(0)};
  for (const Tensor& factor : factors) {
    sides.push_back(factor.rank() == 1 && &factor == &factors.back() ? 1 : factor.size(-1));
  }
  const std::size_t count = factors.size();
  std::vector<Dims> least(count, Dims(count + 1, 0));
  for (std::size_t begin = count - 1; begin-- > 0;) {
    for (std::size_t end = begin + 2; end <= count; ++end) {
      for (std::size_t cut = begin + 1; cut < end; ++cut) {
        const SymInt cost =
            least[begin][cut] + least[cut][end] + 2 * sides[begin] * sides[cut] * sides[end];
        least[begin][end] = cut == begin + 1 ? cost : min(least[begin][end], cost);
      }
    }
  }
  return least[0][count];
}

SymInt einsum_cost(ResultContext& op, std::string_view text, const Tensors& operands,
                   const std::optional<Ints>& path) {
  const Equation equation = parse_equation(op, text, operands);
  std::vector<Dims> waiting = sizes_by_label(op, equation, operands);
  SymInt total = 0;
  for (std::size_t step = 0; waiting.size() > 1; ++step) {
    int64_t first = path ? (*path)[2 * step] : 0;
    int64_t second = path ? (*path)[2 * step + 1] : 1;
    if (second < first) std::swap(first, second);
    Dims left = waiting[first];
    const Dims right = waiting[second];
    waiting.erase(waiting.begin() + second);
    waiting.erase(waiting.begin() + first);
    total += contract_labels(left, right, waiting, equation.result_rank);
    waiting.insert(path ? waiting.end() : waiting.begin(), left);
  }
  return total;
}

SymInt tensordot_cost(ResultContext& op, const Tensor& self, const Tensor& other,
                      const Ints& dims_self, const Ints& dims_other) {
  if (op.result().rank() == 0) return 0;
  SymInt terms = 2 * op.result().numel();
  // A size that meets 1 is summed beforehand.
  for (std::size_t i = 0; i < dims_self.size(); ++i) {
    const SymInt a = self.size(dims_self[i]);
    const SymInt b = other.size(dims_other[i]);
    terms *= select(a == b, a, 1);
  }
  return terms;
}

SymInt inner_cost(ResultContext& op, const Tensor& self, const Tensor& other) {
  if (self.rank() == 0 || other.rank() == 0) return 0;
  return tensordot_cost(op, self, other, {-1}, {-1});
}

}  // namespace symshape::ops
