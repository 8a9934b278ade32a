#include "mlir/write.hpp"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Shape/IR/Shape.h>

#include <unordered_map>

namespace symshape::passes {

using namespace mlir;

namespace {

struct Writer {
  OpBuilder& builder;
  Location location;

  template <class Op, class... Arguments>
  Value make(Arguments... arguments) {
    return builder.create<Op>(location, arguments...);
  }

  Value converted(Value value, Type type, bool is_signed) {
    const Type from = value.getType();
    if (from == type) return value;
    if (from.isIndex() || type.isIndex()) {
      return is_signed ? make<arith::IndexCastOp>(type, value)
                       : make<arith::IndexCastUIOp>(type, value);
    }
    if (from.getIntOrFloatBitWidth() > type.getIntOrFloatBitWidth()) {
      return make<arith::TruncIOp>(type, value);
    }
    return is_signed ? make<arith::ExtSIOp>(type, value) : make<arith::ExtUIOp>(type, value);
  }

  /// The remainder of a truncating division, moved to the divisor's side of zero.
  Value floor_remainder(Value a, Value b) {
    const Value zero = write_constant(builder, location, a.getType(), 0);
    const Value rest = make<arith::RemSIOp>(a, b);
    const Value signs = make<arith::XOrIOp>(rest, b);
    const Value differ = make<arith::CmpIOp>(arith::CmpIPredicate::slt, signs, zero);
    const Value is_left = make<arith::CmpIOp>(arith::CmpIPredicate::ne, rest, zero);
    const Value moves = make<arith::AndIOp>(differ, is_left);
    return make<arith::AddIOp>(rest, make<arith::SelectOp>(moves, b, zero));
  }

  Value binary(Code code, Value a, Value b) {
    switch (code) {
      case Code::add:
        return make<arith::AddIOp>(a, b);
      case Code::sub:
        return make<arith::SubIOp>(a, b);
      case Code::mul:
        return make<arith::MulIOp>(a, b);
      case Code::divu:
        return make<arith::DivUIOp>(a, b);
      case Code::remu:
        return make<arith::RemUIOp>(a, b);
      case Code::floordivs:
        return make<arith::FloorDivSIOp>(a, b);
      case Code::mod:
        return floor_remainder(a, b);
      case Code::mins:
        return make<arith::MinSIOp>(a, b);
      case Code::maxs:
        return make<arith::MaxSIOp>(a, b);
      case Code::bit_and:
        return make<arith::AndIOp>(a, b);
      case Code::bit_or:
        return make<arith::OrIOp>(a, b);
      case Code::bit_xor:
        return make<arith::XOrIOp>(a, b);
      case Code::eq:
        return make<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
      case Code::lts:
        return make<arith::CmpIOp>(arith::CmpIPredicate::slt, a, b);
      default:
        llvm_unreachable("lowering makes no other operation");
    }
  }
};

/// Null if that is not affine. An unsigned division was shown to have no negative operand.
AffineExpr affine_step(Code code, AffineExpr a, AffineExpr b) {
  const bool by_constant = isa<AffineConstantExpr>(b);
  switch (code) {
    case Code::add:
      return a + b;
    case Code::sub:
      return a - b;
    case Code::mul:
      return by_constant || isa<AffineConstantExpr>(a) ? a * b : AffineExpr();
    case Code::divu:
    case Code::floordivs:
      return by_constant ? a.floorDiv(b) : AffineExpr();
    case Code::remu:
    case Code::mod:
      return by_constant ? a % b : AffineExpr();
    default:
      return {};
  }
}

}  // namespace

Value write_constant(OpBuilder& builder, Location location, Type type, Wide value) {
  if (isa<shape::WitnessType>(type)) {
    return builder.create<shape::ConstWitnessOp>(location, value != 0);
  }
  const std::uint64_t words[] = {static_cast<std::uint64_t>(value),
                                 static_cast<std::uint64_t>(value >> 64)};
  const unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return builder.create<arith::ConstantOp>(
      location, builder.getIntegerAttr(type, APInt(128, words).sextOrTrunc(width)));
}

Value write_arithmetic(OpBuilder& builder, Location location, const Terms& terms, Term root,
                       Type type, SymbolValues symbols) {
  Writer writer{builder, location};
  std::unordered_map<Term, Value> written;
  const auto type_of = [&](Term term) -> Type {
    const unsigned width = terms[term].width;
    return width == terms[root].width ? type : builder.getIntegerType(width);
  };
  // A symbol's own value may be an `index` where an integer of that width is wanted.
  const auto use = [&](Term term) {
    return written[term] = writer.converted(written[term], type_of(term), true);
  };
  for (const Term term : terms.parts(root)) {
    const Node& node = terms[term];
    Value value;
    if (node.code == Code::constant) {
      value = write_constant(builder, location, type_of(term), node.value);
    } else if (node.code == Code::symbol) {
      value = symbols(term);
    } else if (node.arity == 1) {
      value = writer.converted(use(node.operand[0]), type_of(term), node.code != Code::zero_extend);
    } else {
      const Value a = use(node.operand[0]);
      const Value b = use(node.operand[1]);
      value = node.arity == 2 ? writer.binary(node.code, a, b)
                              : writer.make<arith::SelectOp>(a, b, use(node.operand[2]));
    }
    written[term] = value;
  }
  return use(root);
}

Value write_affine(OpBuilder& builder, Location location, const Terms& terms, Term root,
                   SymbolValues symbols) {
  std::unordered_map<Term, AffineExpr> written;
  SmallVector<Value> dimensions;
  SmallVector<Value> parameters;
  for (const Term term : terms.parts(root)) {
    const Node& node = terms[term];
    AffineExpr expr;
    if (node.code == Code::constant) {
      expr = builder.getAffineConstantExpr(static_cast<std::int64_t>(node.value));
    } else if (node.code == Code::symbol) {
      const Value value = symbols(term);
      if (!value.getType().isIndex()) return nullptr;
      const bool is_parameter = affine::isValidSymbol(value);
      expr = is_parameter ? builder.getAffineSymbolExpr(parameters.size())
                          : builder.getAffineDimExpr(dimensions.size());
      (is_parameter ? parameters : dimensions).push_back(value);
    } else if (node.arity == 2) {
      expr = affine_step(node.code, written[node.operand[0]], written[node.operand[1]]);
    }
    if (!expr) return nullptr;
    written[term] = expr;
  }
  const AffineMap map = AffineMap::get(dimensions.size(), parameters.size(), written[root]);
  dimensions.append(parameters);
  return builder.create<affine::AffineApplyOp>(location, map, dimensions);
}

}  // namespace symshape::passes
