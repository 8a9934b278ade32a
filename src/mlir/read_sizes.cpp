#include <mlir/Dialect/MemRef/IR/MemRef.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/Interfaces/DestinationStyleOpInterface.h>

#include "mlir/read.hpp"

namespace symshape::passes {

using namespace mlir;

namespace {

/// The sizes of the result's type, with `dynamic` in the place of each `?`.
TermList filled_sizes(Values& values, Value result, ValueRange dynamic) {
  TermList sizes;
  auto next = dynamic.begin();
  for (const std::int64_t size : cast<ShapedType>(result.getType()).getShape()) {
    sizes.push_back(ShapedType::isDynamic(size) ? values.term(*next++) : values.index(size));
  }
  return sizes;
}

TermList without(const TermList& list, const llvm::SmallBitVector& dropped) {
  TermList kept;
  for (unsigned i = 0; i < list.size(); ++i) {
    if (!dropped.test(i)) kept.push_back(list[i]);
  }
  return kept;
}

TermList collapsed(Values& values, Value source, ArrayRef<ReassociationIndices> groups) {
  const TermList parts = values.sizes(source);
  TermList sizes;
  for (const ReassociationIndices& group : groups) {
    Term size = parts[group.front()];
    for (const std::int64_t i : llvm::drop_begin(group)) {
      size = values.size_step(Code::mul, size, parts[i]);
    }
    sizes.push_back(size);
  }
  return sizes;
}

template <class Expand>
TermList expanded(Values& values, Expand op) {
  Builder builder(op.getContext());
  return values.terms_of(getMixedValues(op.getStaticOutputShape(), op.getOutputShape(), builder));
}

TermList padded(Values& values, tensor::PadOp op) {
  TermList sizes = values.sizes(op.getSource());
  const TermList low = values.terms_of(op.getMixedLowPad());
  const TermList high = values.terms_of(op.getMixedHighPad());
  for (unsigned i = 0; i < sizes.size(); ++i) {
    sizes[i] = values.size_step(Code::add, values.size_step(Code::add, sizes[i], low[i]), high[i]);
  }
  return sizes;
}

TermList concatenated(Values& values, tensor::ConcatOp op) {
  TermList sizes = values.sizes(op.getInputs().front());
  for (const Value input : op.getInputs().drop_front()) {
    const TermList next = values.sizes(input);
    for (unsigned i = 0; i < sizes.size(); ++i) {
      if (i == op.getDim()) {
        sizes[i] = values.size_step(Code::add, sizes[i], next[i]);
      } else if (!cast<ShapedType>(input.getType()).isDynamicDim(i)) {
        sizes[i] = next[i];
      }
    }
  }
  return sizes;
}

std::optional<TermList> reshaped(Values& values, Value shape) {
  std::optional<TermList> sizes = values.elements(shape);
  const bool holds_indices = isa<IndexType>(getElementTypeOrSelf(shape));
  return holds_indices ? sizes : std::nullopt;
}

std::optional<TermList> sizes_of_result(Values& values, Operation& op) {
  const Value result = op.getResult(0);
  if (isa<tensor::EmptyOp, tensor::GenerateOp>(op)) {
    return filled_sizes(values, result, op.getOperands());
  }
  if (auto splat = dyn_cast<tensor::SplatOp>(op)) {
    return filled_sizes(values, result, splat.getDynamicSizes());
  }
  if (auto alloc = dyn_cast<memref::AllocOp>(op)) {
    return filled_sizes(values, result, alloc.getDynamicSizes());
  }
  if (auto alloc = dyn_cast<memref::AllocaOp>(op)) {
    return filled_sizes(values, result, alloc.getDynamicSizes());
  }
  if (auto view = dyn_cast<memref::ViewOp>(op))
    return filled_sizes(values, result, view.getSizes());
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
    return without(values.terms_of(slice.getMixedSizes()), slice.getDroppedDims());
  }
  if (auto view = dyn_cast<memref::SubViewOp>(op)) {
    return without(values.terms_of(view.getMixedSizes()), view.getDroppedDims());
  }
  if (auto view = dyn_cast<memref::ReinterpretCastOp>(op)) {
    return values.terms_of(view.getMixedSizes());
  }
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op)) {
    return collapsed(values, collapse.getSrc(), collapse.getReassociationIndices());
  }
  if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    return collapsed(values, collapse.getSrc(), collapse.getReassociationIndices());
  }
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) return expanded(values, expand);
  if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) return expanded(values, expand);
  if (auto pad = dyn_cast<tensor::PadOp>(op)) return padded(values, pad);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) return concatenated(values, concat);
  if (auto reshape = dyn_cast<tensor::ReshapeOp>(op)) return reshaped(values, reshape.getShape());
  if (isa<tensor::CastOp, memref::CastOp, memref::MemorySpaceCastOp>(op) ||
      OpTrait::hasElementwiseMappableTraits(&op)) {
    const auto source = llvm::find_if(op.getOperands(), is_ranked);
    if (source != op.getOperands().end()) return values.sizes(*source);
  }
  return std::nullopt;
}

std::optional<Strides> strides_of_result(Values& values, Operation& op) {
  if (auto cast = dyn_cast<memref::CastOp>(op)) return values.strides(cast.getSource());
  if (auto view = dyn_cast<memref::ReinterpretCastOp>(op)) {
    return Strides{values.term(view.getMixedOffsets()[0]), values.terms_of(view.getMixedStrides())};
  }
  auto view = dyn_cast<memref::SubViewOp>(op);
  std::optional<Strides> layout = view ? values.strides(view.getSource()) : std::nullopt;
  if (!layout) return std::nullopt;
  const TermList offsets = values.terms_of(view.getMixedOffsets());
  const TermList steps = values.terms_of(view.getMixedStrides());
  for (unsigned i = 0; i < offsets.size(); ++i) {
    const Term skipped = values.index_step(Code::mul, offsets[i], layout->strides[i]);
    layout->offset = values.index_step(Code::add, layout->offset, skipped);
    layout->strides[i] = values.index_step(Code::mul, layout->strides[i], steps[i]);
  }
  layout->strides = without(layout->strides, view.getDroppedDims());
  return layout;
}

void read_metadata(Values& values, memref::ExtractStridedMetadataOp op) {
  const auto describe = [&](ValueRange results, const TermList& terms) {
    for (unsigned i = 0; i < terms.size(); ++i) values.set_term(results[i], terms[i]);
  };
  describe(op.getSizes(), values.sizes(op.getSource()));
  if (const std::optional<Strides> layout = values.strides(op.getSource())) {
    values.set_term(op.getOffset(), layout->offset);
    describe(op.getStrides(), layout->strides);
  }
}

bool read_dimension(Values& values, Operation& op) {
  if (!is_ranked(op.getOperand(0))) return false;
  const TermList sizes = values.sizes(op.getOperand(0));
  const std::optional<Wide> place = values.terms.constant_of(values.term(op.getOperand(1)));
  if (!place || *place < 0 || *place >= Wide(sizes.size())) return false;
  values.set_term(op.getResult(0), sizes[static_cast<std::size_t>(*place)]);
  return true;
}

}  // namespace

bool is_ranked(Value value) { return isa<RankedTensorType, MemRefType>(value.getType()); }

bool read_sizes(Values& values, Operation& op) {
  if (isa<tensor::DimOp, memref::DimOp>(op)) return read_dimension(values, op);
  if (auto metadata = dyn_cast<memref::ExtractStridedMetadataOp>(op)) {
    read_metadata(values, metadata);
  } else if (op.getNumResults() == 0 || !is_ranked(op.getResult(0))) {
    return false;
  } else if (auto writer = dyn_cast<DestinationStyleOpInterface>(op)) {
    for (const OpResult result : op.getResults()) {
      const Value destination = writer.getTiedOpOperand(result)->get();
      if (is_ranked(destination)) values.set_sizes(result, values.sizes(destination));
    }
  } else {
    if (auto sizes = sizes_of_result(values, op)) values.set_sizes(op.getResult(0), *sizes);
    if (auto strides = strides_of_result(values, op)) values.set_strides(op.getResult(0), *strides);
  }
  return false;
}

}  // namespace symshape::passes
