#include "interpreter.hpp"

#include <doctest/doctest.h>
#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlowOps.h>
#include <mlir/Dialect/Func/IR/FuncOps.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Tensor/IR/Tensor.h>
#include <mlir/IR/IntegerSet.h>

#include <optional>

namespace symshape::test {
namespace {

using namespace mlir;
using llvm::APInt;
using llvm::APIntOps::RoundingSDiv;
using Rounding = APInt::Rounding;

/// Nothing is poison.
using Bits = std::optional<APInt>;

class Interpreter {
 public:
  explicit Interpreter(Machine machine) : machine_(machine) {}

  Run call(func::FuncOp function, const std::vector<std::int64_t>& arguments) {
    for (const BlockArgument argument : function.getArguments()) {
      values_[argument] = number(arguments[argument.getArgNumber()], argument.getType());
    }
    run_block(function.front());
    return run_;
  }

 private:
  static constexpr int kMaxSteps = 1500;

  bool is_running() const { return run_.is_defined && run_.failure.empty(); }
  Bits undefined() {
    run_.is_defined = false;
    return std::nullopt;
  }
  unsigned width(Type type) const {
    return isa<IntegerType>(type) ? type.getIntOrFloatBitWidth() : machine_.index_width;
  }
  APInt number(std::int64_t value, Type type) const {
    return APInt(64, value, true).sextOrTrunc(width(type));
  }
  std::int64_t needed(const Bits& bits) {
    if (!bits) undefined();
    return bits ? bits->getSExtValue() : 0;
  }
  std::int64_t needed(Value value) { return needed(values_[value]); }

  void run_block(Block& block) {
    for (Operation& op : block) {
      if (--steps_ < 0) undefined();
      if (!is_running()) return;
      run_operation(op);
    }
  }

  void run_branch(Operation& op, bool test) {
    Region& taken = op.getRegion(test ? 0 : 1);
    if (taken.empty()) return;
    run_block(taken.front());
    for (const OpResult result : op.getResults()) {
      const Bits yielded = values_[taken.front().back().getOperand(result.getResultNumber())];
      values_[result] = yielded;
    }
  }

  void run_loop(Block& body, __int128 begin, std::int64_t end, std::int64_t step) {
    if (step <= 0) undefined();
    for (__int128 i = begin; i < end && is_running(); i += step) {
      const Value counter = body.getArgument(0);
      values_[counter] = number(static_cast<std::int64_t>(i), counter.getType());
      run_block(body);
    }
  }

  void run_operation(Operation& op) {
    if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      if (needed(assertion.getArg()) == 0) run_.failure = assertion.getMsg().str();
    } else if (isa<func::CallOp>(op)) {
      for (const Value operand : op.getOperands()) run_.seen.push_back(needed(operand));
    } else if (isa<scf::IfOp>(op)) {
      run_branch(op, needed(op.getOperand(0)) != 0);
    } else if (auto branch = dyn_cast<affine::AffineIfOp>(op)) {
      const IntegerSet set = branch.getIntegerSet();
      const std::int64_t side = needed(affine(set.getConstraint(0), op, set.getNumDims()));
      run_branch(op, set.isEq(0) ? side == 0 : side >= 0);
    } else if (auto loop = dyn_cast<scf::ForOp>(op)) {
      run_loop(*loop.getBody(), needed(loop.getLowerBound()), needed(loop.getUpperBound()),
               needed(loop.getStep()));
    } else if (op.getNumResults() == 1) {
      const Bits result = compute(op, op.getResult(0).getType());
      values_[op.getResult(0)] = result;
    }
  }

  Bits ring(char sign, const APInt& a, const APInt& b, bool is_index, Operation* op) {
    bool as_signed = false;
    bool as_unsigned = false;
    const auto pick = [&](auto sum, auto difference, auto product, bool& wraps) {
      return (a.*(sign == '+' ? sum : sign == '-' ? difference : product))(b, wraps);
    };
    const APInt result = pick(&APInt::sadd_ov, &APInt::ssub_ov, &APInt::smul_ov, as_signed);
    (void)pick(&APInt::uadd_ov, &APInt::usub_ov, &APInt::umul_ov, as_unsigned);
    if (as_signed && is_index && machine_.index_never_wraps) return undefined();
    auto flags = dyn_cast_if_present<arith::ArithIntegerOverflowFlagsInterface>(op);
    const bool is_poison = flags && ((as_signed && flags.hasNoSignedWrap()) ||
                                     (as_unsigned && flags.hasNoUnsignedWrap()));
    return is_poison ? Bits() : result;
  }

  Bits affine(AffineExpr expr, Operation& op, unsigned dimensions) {
    if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
      return number(constant.getValue(), IndexType::get(op.getContext()));
    }
    if (auto one = dyn_cast<AffineDimExpr>(expr)) return values_[op.getOperand(one.getPosition())];
    if (auto one = dyn_cast<AffineSymbolExpr>(expr)) {
      return values_[op.getOperand(dimensions + one.getPosition())];
    }
    const Bits a = affine(cast<AffineBinaryOpExpr>(expr).getLHS(), op, dimensions);
    const Bits b = affine(cast<AffineBinaryOpExpr>(expr).getRHS(), op, dimensions);
    if (!a || !b) return std::nullopt;
    if (expr.getKind() == AffineExprKind::Add) return ring('+', *a, *b, true, nullptr);
    if (expr.getKind() == AffineExprKind::Mul) return ring('*', *a, *b, true, nullptr);
    if (!b->isStrictlyPositive()) return undefined();
    const bool is_up = expr.getKind() == AffineExprKind::CeilDiv;
    const APInt quotient = RoundingSDiv(*a, *b, is_up ? Rounding::UP : Rounding::DOWN);
    return expr.getKind() == AffineExprKind::Mod ? *a - quotient * *b : quotient;
  }

  Bits affine_map(Operation& op) {
    const AffineMap map = cast<AffineMapAttr>(*op.getInherentAttr("map")).getValue();
    Bits result;
    for (const AffineExpr expr : map.getResults()) {
      const Bits next = affine(expr, op, map.getNumDims());
      if (!next) return next;
      if (!result || next->slt(*result) == isa<affine::AffineMinOp>(op)) result = next;
    }
    return result;
  }

  Bits divide(StringRef name, const APInt& a, const APInt& b) {
    if (b.isZero()) return undefined();
    if (name == "divui") return a.udiv(b);
    if (name == "remui") return a.urem(b);
    if (name == "ceildivui") return llvm::APIntOps::RoundingUDiv(a, b, Rounding::UP);
    if (a.isMinSignedValue() && b.isAllOnes()) return undefined();
    if (name == "divsi") return a.sdiv(b);
    if (name == "remsi") return a.srem(b);
    return RoundingSDiv(a, b, name == "ceildivsi" ? Rounding::UP : Rounding::DOWN);
  }

  Bits binary(Operation& op, StringRef name, const APInt& a, const APInt& b) {
    const bool is_index = op.getOperand(0).getType().isIndex();
    if (name == "addi") return ring('+', a, b, is_index, &op);
    if (name == "subi") return ring('-', a, b, is_index, &op);
    if (name == "muli") return ring('*', a, b, is_index, &op);
    if (name == "minsi" || name == "maxsi") return a.slt(b) == (name == "minsi") ? a : b;
    if (name == "minui" || name == "maxui") return a.ult(b) == (name == "minui") ? a : b;
    if (name == "andi") return a & b;
    if (name == "ori") return a | b;
    if (name == "xori") return a ^ b;
    if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
      return APInt(1, arith::applyCmpPredicate(compare.getPredicate(), a, b));
    }
    if (b.uge(a.getBitWidth())) return std::nullopt;
    if (name == "shrsi") return a.ashr(b);
    if (name == "shrui") return a.lshr(b);
    REQUIRE(name.str() == "shli");
    const bool wraps = a.shl(b).ashr(b) != a;
    return wraps && is_index && machine_.index_never_wraps ? undefined() : a.shl(b);
  }

  Bits compute(Operation& op, Type type) {
    const StringRef name = op.getName().stripDialect();
    if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      return cast<IntegerAttr>(constant.getValue()).getValue().sextOrTrunc(width(type));
    }
    if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op)) {
      return affine_map(op);
    }
    if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op)) {
      const std::int64_t size =
          slice.isDynamicSize(0) ? needed(slice.getDynamicSize(0)) : slice.getStaticSize(0);
      return size < 0 ? undefined() : number(size, type);
    }
    const Bits a = values_[op.getOperand(0)];
    const bool divides = name.contains("div") || name.contains("rem");
    if (divides && !values_[op.getOperand(1)]) return undefined();
    if (!a || isa<tensor::DimOp, tensor::CastOp>(op)) return divides ? undefined() : a;
    if (name == "select") return values_[op.getOperand(a->isZero() ? 2 : 1)];
    if (name == "extui" || name == "index_castui") return a->zextOrTrunc(width(type));
    if (op.getNumOperands() == 1) return a->sextOrTrunc(width(type));
    const Bits b = values_[op.getOperand(1)];
    if (!b) return b;
    if (name == "concat") return (*a + *b).isNegative() ? undefined() : *a + *b;
    return divides ? divide(name, *a, *b) : binary(op, name, *a, *b);
  }

  Machine machine_;
  llvm::DenseMap<Value, Bits> values_;
  int steps_ = kMaxSteps;
  Run run_;
};

}  // namespace

Run interpret(ModuleOp module, const std::vector<std::int64_t>& arguments, Machine machine) {
  return Interpreter(machine).call(module.lookupSymbol<func::FuncOp>("f"), arguments);
}

}  // namespace symshape::test
