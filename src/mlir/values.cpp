#include "mlir/values.hpp"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Shape/IR/Shape.h>
#include <mlir/Dialect/Utils/StaticValueUtils.h>

#include <string>

namespace symshape::passes {

using namespace mlir;

namespace {

constexpr std::int64_t kMaxElements = 64;

std::string name_of_argument(const Origin& origin) {
  const std::string name = "arg" + std::to_string(cast<BlockArgument>(origin.value).getArgNumber());
  switch (origin.part) {
    case Origin::Part::size:
      return name + "_size" + std::to_string(origin.dimension);
    case Origin::Part::stride:
      return name + "_stride" + std::to_string(origin.dimension);
    case Origin::Part::offset:
      return name + "_offset";
    default:
      return name;
  }
}

Attribute constant_behind(Value value) {
  if (auto constant = value.getDefiningOp<arith::ConstantOp>()) return constant.getValue();
  return dyn_cast<Attribute>(getAsOpFoldResult(value));
}

}  // namespace

unsigned Values::width_of(Type type) const {
  if (const auto integer = dyn_cast<IntegerType>(type)) {
    const unsigned width = integer.getWidth();
    return width <= 64 && integer.isSignless() ? width : 0;
  }
  return isa<IndexType>(type) ? options.index_width : isa<shape::WitnessType>(type) ? 1 : 0;
}

bool Values::is_argument(Value value) const {
  const auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner() == &entry_;
}

Term Values::new_symbol(const Origin& origin) {
  std::string name = is_argument(origin.value) ? name_of_argument(origin) : "";
  const unsigned width =
      origin.part == Origin::Part::itself ? width_of(origin.value.getType()) : options.index_width;
  const Term symbol = origin.part == Origin::Part::size
                          ? terms.symbol(width, {{0, Interval::of_signed(width).max}, name})
                          : terms.unknown(width, name);
  origins_[symbol] = origin;
  return symbol;
}

std::optional<Origin> Values::origin(Term symbol) const {
  const auto found = origins_.find(symbol);
  return found == origins_.end() ? std::nullopt : std::optional(found->second);
}

Term Values::term(Value value) {
  if (const auto found = terms_.find(value); found != terms_.end()) return found->second;
  if (const auto integer = dyn_cast_if_present<IntegerAttr>(constant_behind(value))) {
    return terms.constant(integer.getValue().getSExtValue(), width_of(value.getType()));
  }
  return terms_[value] = new_symbol({value});
}

Term Values::term(OpFoldResult value) {
  if (const auto dynamic = dyn_cast<Value>(value)) return term(dynamic);
  return index(cast<IntegerAttr>(value.get<Attribute>()).getInt());
}

TermList Values::terms_of(ArrayRef<OpFoldResult> list) {
  TermList result;
  for (const OpFoldResult value : list) result.push_back(term(value));
  return result;
}

TermList Values::terms_of(AffineMap map, ValueRange operands) {
  TermList result;
  for (const AffineExpr expr : map.getResults()) {
    result.push_back(affine_term(expr, operands.take_front(map.getNumDims()),
                                 operands.drop_front(map.getNumDims())));
  }
  return result;
}

// Step by step, as `--lower-affine` computes it.
Term Values::affine_term(AffineExpr expr, ValueRange dimensions, ValueRange symbols) {
  if (const auto constant = dyn_cast<AffineConstantExpr>(expr)) return index(constant.getValue());
  if (const auto dimension = dyn_cast<AffineDimExpr>(expr)) {
    return term(dimensions[dimension.getPosition()]);
  }
  if (const auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    return term(symbols[symbol.getPosition()]);
  }
  const auto binary = cast<AffineBinaryOpExpr>(expr);
  const Term a = affine_term(binary.getLHS(), dimensions, symbols);
  const Term b = affine_term(binary.getRHS(), dimensions, symbols);
  switch (expr.getKind()) {
    case AffineExprKind::Add:
      return index_step(Code::add, a, b);
    case AffineExprKind::Mul:
      return index_step(Code::mul, a, b);
    case AffineExprKind::Mod:
      return terms.binary(Code::mod, a, b);
    case AffineExprKind::FloorDiv:
      return terms.binary(Code::floordivs, a, b);
    default:
      return terms.binary(Code::ceildivs, a, b);
  }
}

void Values::inherit_term(Value replacement, Value original) {
  const Term inherited = term(original);
  if (!constant_behind(replacement)) terms_.try_emplace(replacement, inherited);
}

void Values::set_bounded(Value value, Interval range) {
  const Term symbol = terms.symbol(width_of(value.getType()), {range});
  terms_[value] = symbol;
  origins_[symbol] = {value};
}

std::optional<Interval> Values::range_if_unrelated(Value value) {
  const Term symbol = term(value);
  if (terms[symbol].code != Code::symbol || loop_variables_.contains(value)) return std::nullopt;
  const std::optional<Origin> from = origin(symbol);
  if (!from || from->value != value) return std::nullopt;
  return terms.symbol_of(symbol).range;
}

Term Values::new_loop_variable(Value value) {
  const Term symbol =
      terms.unknown(width_of(value.getType()), "i" + std::to_string(loop_variables_.size()));
  loop_variables_.insert(value);
  origins_[symbol] = {value};
  return terms_[value] = symbol;
}

TermList Values::sizes(Value shaped) {
  if (const auto found = sizes_.find(shaped); found != sizes_.end()) return found->second;
  TermList result;
  for (const std::int64_t size : cast<ShapedType>(shaped.getType()).getShape()) {
    const auto dimension = static_cast<unsigned>(result.size());
    result.push_back(ShapedType::isDynamic(size)
                         ? new_symbol({shaped, Origin::Part::size, dimension})
                         : index(size));
  }
  return sizes_[shaped] = result;
}

void Values::set_sizes(Value shaped, TermList sizes) {
  const auto type = cast<ShapedType>(shaped.getType());
  if (!type.hasRank() || type.getShape().size() != sizes.size()) return;
  for (unsigned i = 0; i < sizes.size(); ++i) {
    if (!type.isDynamicDim(i)) sizes[i] = index(type.getDimSize(i));
  }
  sizes_[shaped] = std::move(sizes);
}

std::optional<Strides> Values::strides(Value memref) {
  if (const auto found = strides_.find(memref); found != strides_.end()) return found->second;
  const auto type = dyn_cast<MemRefType>(memref.getType());
  SmallVector<std::int64_t> fixed;
  std::int64_t offset = 0;
  if (!type || failed(getStridesAndOffset(type, fixed, offset))) return std::nullopt;
  Strides result{
      ShapedType::isDynamic(offset) ? new_symbol({memref, Origin::Part::offset}) : index(offset),
      TermList(fixed.size())};
  const TermList extents = sizes(memref);
  for (auto i = static_cast<unsigned>(fixed.size()); i-- > 0;) {
    if (!ShapedType::isDynamic(fixed[i])) {
      result.strides[i] = index(fixed[i]);
    } else if (type.getLayout().isIdentity() && i + 1 < fixed.size()) {
      result.strides[i] = index_step(Code::mul, result.strides[i + 1], extents[i + 1]);
    } else {
      result.strides[i] = new_symbol({memref, Origin::Part::stride, i});
    }
  }
  return strides_[memref] = result;
}

void Values::set_strides(Value memref, Strides strides) {
  const auto type = dyn_cast<MemRefType>(memref.getType());
  SmallVector<std::int64_t> fixed;
  std::int64_t offset = 0;
  if (!type || failed(getStridesAndOffset(type, fixed, offset))) return;
  if (fixed.size() != strides.strides.size()) return;
  if (!ShapedType::isDynamic(offset)) strides.offset = index(offset);
  for (unsigned i = 0; i < fixed.size(); ++i) {
    if (!ShapedType::isDynamic(fixed[i])) strides.strides[i] = index(fixed[i]);
  }
  strides_[memref] = std::move(strides);
}

std::optional<TermList> Values::elements(Value list) {
  if (const auto found = elements_.find(list); found != elements_.end()) return found->second;
  const auto dense = dyn_cast_if_present<DenseIntElementsAttr>(constant_behind(list));
  if (!dense || dense.getType().getRank() != 1 || dense.size() > kMaxElements) return std::nullopt;
  const unsigned width = width_of(dense.getElementType());
  if (width == 0) return std::nullopt;
  TermList result;
  for (const APInt& element : dense) {
    result.push_back(terms.constant(element.getSExtValue(), width));
  }
  return result;
}

}  // namespace symshape::passes
