#include "ops/linalg/contraction_calls.hpp"

#include <algorithm>
#include <numeric>
#include <symshape/aten.hpp>
#include <utility>

#include "ops/linalg/product_formulas.hpp"
#include "ops/operand_checks.hpp"
#include "ops/view/formula_calls.hpp"

namespace symshape::ops {
namespace {

/// A tensor with a label for each dimension.
struct Labelled {
  Tensor tensor;
  Ints labels;

  int64_t dim_of(int64_t label) const { return std::ranges::find(labels, label) - labels.begin(); }
  bool has(int64_t label) const { return dim_of(label) < labels.ssize(); }
};

Ints label_sequence(std::initializer_list<Ints> groups) {
  Ints labels;
  for (const Ints& group : groups) labels.append(group);
  return labels;
}

class ContractionCalls {
 public:
  ContractionCalls(FormulaContext& c, const Equation& equation, const Tensors& operands,
                   std::optional<DType> dtype)
      : c_(c),
        result_rank_(equation.result_rank),
        dtype_(dtype),
        extents_(equation.label_count, 1) {
    for (std::size_t n = 0; n < operands.size(); ++n) {
      const Labelled& operand =
          waiting_.emplace_back(diagonals({operands[n], equation.operands[n]}));
      for (int64_t dim = 0; dim < operand.labels.ssize(); ++dim) {
        SymInt& extent = extents_[operand.labels[dim]];
        extent = broadcast_sizes(c, Dims{extent}, Dims{operand.tensor.size(dim)})[0];
      }
    }
    for (Labelled& operand : waiting_) drop_stretched(operand);
    std::ranges::reverse(waiting_);
  }

  Tensor result() {
    Labelled total = next();
    while (!waiting_.empty()) total = multiplied(total, next());
    Ints order(result_rank_);
    std::iota(order.begin(), order.end(), 0);
    return arranged(summed_alone(total, {}), order);
  }

 private:
  Labelled next() {
    Labelled operand = std::move(waiting_.back());
    waiting_.pop_back();
    return operand;
  }

  /// `operand` with each label once.
  Labelled diagonals(Labelled operand) {
    for (int64_t dim = 0; dim < operand.labels.ssize(); ++dim) {
      const int64_t label = operand.labels[dim];
      const int64_t first = operand.dim_of(label);
      if (first == dim) continue;
      operand.tensor = aten::diagonal(c_, operand.tensor, 0, first, dim);
      operand.labels.erase_at(dim);
      operand.labels.erase_at(first);
      operand.labels.push_back(label);
      return diagonals(std::move(operand));
    }
    return operand;
  }

  void drop_stretched(Labelled& operand) {
    for (int64_t dim = operand.labels.ssize(); dim-- > 0;) {
      const SymInt size = operand.tensor.size(dim);
      if (!c_.proves(size == 1) && c_.guard(size == extents_[operand.labels[dim]])) continue;
      operand.tensor = aten::squeeze_dim(c_, operand.tensor, dim);
      operand.labels.erase_at(dim);
    }
  }

  bool is_needed_later(int64_t label) const {
    return label < result_rank_ ||
           std::ranges::any_of(waiting_, [&](const Labelled& later) { return later.has(label); });
  }

  /// `operand`, summed over the labels that neither `partner` nor a later step needs.
  Labelled summed_alone(const Labelled& operand, const Labelled& partner) {
    Ints dims, kept;
    for (const int64_t label : operand.labels) {
      if (partner.has(label) || is_needed_later(label)) {
        kept.push_back(label);
      } else {
        dims.push_back(operand.dim_of(label));
      }
    }
    if (dims.empty()) return operand;
    return {aten::sum_dim_IntList(c_, operand.tensor, dims, false, dtype_), kept};
  }

  /// `operand` with a dimension for each of `order`, of size 1 where it lacks the label.
  Tensor arranged(const Labelled& operand, const Ints& order) {
    Ints dims;
    for (const int64_t label : order) {
      if (operand.has(label)) dims.push_back(operand.dim_of(label));
    }
    Tensor tensor = operand.tensor;
    if (!std::ranges::is_sorted(dims)) tensor = aten::permute(c_, tensor, dims);
    for (int64_t dim = 0; dim < order.ssize(); ++dim) {
      if (!operand.has(order[dim])) tensor = aten::unsqueeze(c_, tensor, dim);
    }
    return tensor;
  }

  Dims extents_of(const Ints& labels) const {
    Dims sizes;
    for (const int64_t label : labels) sizes.push_back(extents_[label]);
    return sizes;
  }

  Tensor as_matrices(const Labelled& operand, const Ints& batch, const Ints& rows,
                     const Ints& columns) {
    const Dims sides{product(extents_of(rows)), product(extents_of(columns))};
    return reshaped(c_, arranged(operand, label_sequence({batch, rows, columns})),
                    joined(extents_of(batch), sides));
  }

  Labelled multiplied(const Labelled& first, const Labelled& second) {
    const Labelled left = summed_alone(first, second);
    const Labelled right = summed_alone(second, first);
    Ints batch, rows, inner, columns;
    for (const int64_t label : left.labels) {
      (!right.has(label) ? rows : is_needed_later(label) ? batch : inner).push_back(label);
    }
    for (const int64_t label : right.labels) {
      if (!left.has(label)) columns.push_back(label);
    }
    const Ints order = label_sequence({batch, rows, columns});
    if (inner.empty()) {
      const Tensor scales = arranged(left, order);
      return {aten::mul(c_, scales, arranged(right, order)), order};
    }
    const Tensor matrices = as_matrices(left, batch, rows, inner);
    const Tensor whole = matrix_product(c_, matrices, as_matrices(right, batch, inner, columns));
    return {reshaped(c_, whole, extents_of(order)), order};
  }

  FormulaContext& c_;
  int64_t result_rank_;
  std::optional<DType> dtype_;
  Dims extents_;
  /// The next operand is the last.
  std::vector<Labelled> waiting_;
};

}  // namespace

Tensor contract_by_calls(FormulaContext& c, const Equation& equation, const Tensors& operands,
                         std::optional<DType> dtype) {
  const Tensor result = ContractionCalls(c, equation, operands, dtype).result();
  // Eager multiplies operands of one rank, so one without dimensions promotes as any other.
  DType common = result.dtype();
  for (const Tensor& operand : operands) common = promote(common, operand.dtype());
  return in_dtype(c, result, common);
}

}  // namespace symshape::ops
