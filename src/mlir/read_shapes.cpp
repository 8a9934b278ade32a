#include <mlir/Dialect/Shape/IR/Shape.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>

#include <vector>

#include "mlir/read.hpp"

// Shapes as values: the shape dialect, and short tensors of integers.

namespace symshape::passes {

using namespace mlir;

namespace {

std::optional<std::vector<TermList>> all_extents(Values& values, ValueRange shapes) {
  std::vector<TermList> all;
  for (const Value shape : shapes) {
    std::optional<TermList> extents = values.elements(shape);
    if (!extents) return std::nullopt;
    all.push_back(std::move(*extents));
  }
  return all;
}

struct Broadcast {
  TermList extents;
  Term is_valid;
};

Broadcast broadcast_of(Values& values, const std::vector<TermList>& shapes) {
  Terms& terms = values.terms;
  const Term one = values.index(1);
  Broadcast result{{}, terms.truth(true)};
  for (TermList shape : shapes) {
    if (shape.size() > result.extents.size()) std::swap(shape, result.extents);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      Term& extent = result.extents[result.extents.size() - shape.size() + i];
      const Term stretches = terms.equal(extent, one);
      const Term yields =
          terms.binary(Code::bit_or, terms.equal(extent, shape[i]), terms.equal(shape[i], one));
      result.is_valid = terms.both(result.is_valid, terms.binary(Code::bit_or, stretches, yields));
      extent = terms.select(stretches, shape[i], extent);
    }
  }
  return result;
}

Term all_equal(Terms& terms, const std::vector<TermList>& shapes) {
  Term result = terms.truth(true);
  for (const TermList& shape : shapes) {
    if (shape.size() != shapes[0].size()) return terms.truth(false);
    for (std::size_t i = 0; i < shape.size(); ++i) {
      result = terms.both(result, terms.equal(shapes[0][i], shape[i]));
    }
  }
  return result;
}

std::optional<TermList> listed(Values& values, Operation& op) {
  if (isa<shape::ShapeOfOp>(op) && is_ranked(op.getOperand(0))) {
    return values.sizes(op.getOperand(0));
  }
  if (isa<tensor::CastOp, shape::ToExtentTensorOp, shape::FromExtentTensorOp>(op)) {
    return values.elements(op.getOperand(0));
  }
  if (isa<shape::BroadcastOp>(op) && isa<TensorType>(op.getResult(0).getType())) {
    const auto shapes = all_extents(values, op.getOperands());
    if (shapes) return broadcast_of(values, *shapes).extents;
  }
  auto list = dyn_cast<tensor::FromElementsOp>(op);
  if (list && list.getType().getRank() == 1 && values.width_of(list.getType().getElementType())) {
    TermList elements;
    for (const Value element : op.getOperands()) elements.push_back(values.term(element));
    return elements;
  }
  return std::nullopt;
}

std::optional<Term> shape_condition(Values& values, Operation& op) {
  if (isa<shape::CstrRequireOp, shape::AssumingAllOp>(op)) {
    Term all = values.terms.truth(true);
    for (const Value part : op.getOperands()) all = values.terms.both(all, values.term(part));
    return all;
  }
  const bool compares = isa<shape::CstrEqOp, shape::ShapeEqOp>(op);
  if (!compares && !isa<shape::CstrBroadcastableOp, shape::IsBroadcastableOp>(op)) {
    return std::nullopt;
  }
  const auto shapes = all_extents(values, op.getOperands());
  if (!shapes) return std::nullopt;
  return compares ? all_equal(values.terms, *shapes) : broadcast_of(values, *shapes).is_valid;
}

std::optional<Term> shape_number(Values& values, Operation& op) {
  if (!isa<tensor::ExtractOp, shape::GetExtentOp, shape::NumElementsOp, shape::RankOp>(op)) {
    return std::nullopt;
  }
  const std::optional<TermList> list = values.elements(op.getOperand(0));
  if (!list) return std::nullopt;
  if (isa<shape::RankOp>(op)) return values.index(static_cast<std::int64_t>(list->size()));
  if (isa<shape::NumElementsOp>(op)) {
    Term product = values.index(1);
    for (const Term extent : *list) product = values.index_step(Code::mul, product, extent);
    return product;
  }
  if (op.getNumOperands() != 2 || !isa<IndexType>(op.getOperand(1).getType())) return std::nullopt;
  const std::optional<Wide> place = values.terms.constant_of(values.term(op.getOperand(1)));
  if (!place || *place < 0 || *place >= Wide(list->size())) return std::nullopt;
  return (*list)[static_cast<std::size_t>(*place)];
}

}  // namespace

bool read_shapes(Values& values, Operation& op) {
  if (op.getNumResults() != 1) return false;
  const Value result = op.getResult(0);
  if (values.width_of(result.getType()) == 0) {
    if (std::optional<TermList> list = listed(values, op)) values.set_elements(result, *list);
    return false;
  }
  std::optional<Term> term = shape_condition(values, op);
  if (!term) term = shape_number(values, op);
  if (term) values.set_term(result, *term);
  return term.has_value();
}

}  // namespace symshape::passes
