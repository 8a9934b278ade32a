#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Index/IR/IndexAttrs.h>
#include <mlir/Dialect/Index/IR/IndexOps.h>

#include "mlir/read.hpp"

namespace symshape::passes {

using namespace mlir;

namespace {

using CodeTable = llvm::DenseMap<TypeID, Code>;

template <class... Ops>
void enter_code(CodeTable& table, Code code) {
  (table.try_emplace(TypeID::get<Ops>(), code), ...);
}

CodeTable binary_codes() {
  CodeTable table;
  enter_code<arith::AddIOp, index::AddOp>(table, Code::add);
  enter_code<arith::SubIOp, index::SubOp>(table, Code::sub);
  enter_code<arith::MulIOp, index::MulOp>(table, Code::mul);
  enter_code<arith::DivSIOp, index::DivSOp>(table, Code::divs);
  enter_code<arith::DivUIOp, index::DivUOp>(table, Code::divu);
  enter_code<arith::FloorDivSIOp, index::FloorDivSOp>(table, Code::floordivs);
  enter_code<arith::CeilDivSIOp, index::CeilDivSOp>(table, Code::ceildivs);
  enter_code<arith::CeilDivUIOp, index::CeilDivUOp>(table, Code::ceildivu);
  enter_code<arith::RemSIOp, index::RemSOp>(table, Code::rems);
  enter_code<arith::RemUIOp, index::RemUOp>(table, Code::remu);
  enter_code<arith::MinSIOp, index::MinSOp>(table, Code::mins);
  enter_code<arith::MaxSIOp, index::MaxSOp>(table, Code::maxs);
  enter_code<arith::MinUIOp, index::MinUOp>(table, Code::minu);
  enter_code<arith::MaxUIOp, index::MaxUOp>(table, Code::maxu);
  enter_code<arith::AndIOp, index::AndOp>(table, Code::bit_and);
  enter_code<arith::OrIOp, index::OrOp>(table, Code::bit_or);
  enter_code<arith::XOrIOp, index::XOrOp>(table, Code::bit_xor);
  return table;
}

NoWrap no_wrap_of(const Values& values, Operation& op) {
  NoWrap no_wrap{.as_signed =
                     values.options.index_never_wraps && isa<IndexType>(op.getResult(0).getType())};
  if (auto flags = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op)) {
    no_wrap.as_signed |= flags.hasNoSignedWrap();
    no_wrap.as_unsigned = flags.hasNoUnsignedWrap();
  }
  return no_wrap;
}

std::optional<Term> compared(Values& values, Operation& op, arith::CmpIPredicate predicate) {
  using enum arith::CmpIPredicate;
  Terms& terms = values.terms;
  Term a = values.term(op.getOperand(0));
  Term b = values.term(op.getOperand(1));
  if (terms[a].width == 1) {
    a = terms.resize(a, 2, Code::sign_extend);
    b = terms.resize(b, 2, Code::sign_extend);
  }
  const auto is = [&](auto... any) { return ((predicate == any) || ...); };
  if (is(sgt, sle, ugt, ule)) std::swap(a, b);
  const Code code = is(eq, ne) ? Code::eq : is(slt, sle, sgt, sge) ? Code::lts : Code::ltu;
  const Term test = terms.binary(code, a, b);
  return is(ne, sle, sge, ule, uge) ? terms.negation(test) : test;
}

/// A shift by a constant is a product or a quotient.
std::optional<Term> shifted(Values& values, Operation& op, Code code, unsigned width) {
  const std::optional<Wide> count = values.terms.constant_of(values.term(op.getOperand(1)));
  if (!count || *count < 0 || *count + (code == Code::divu ? 0 : 1) >= width || width == 1) {
    return std::nullopt;
  }
  const Term a = values.term(op.getOperand(0));
  return values.terms.binary(code, a, values.terms.constant(Wide(1) << *count, width),
                             code == Code::mul ? no_wrap_of(values, op) : NoWrap());
}

std::optional<Term> folded(Values& values, Code code, AffineMap map, ValueRange operands) {
  std::optional<Term> result;
  for (const Term next : values.terms_of(map, operands)) {
    result = result ? values.terms.binary(code, *result, next) : next;
  }
  return result;
}

std::optional<Term> arithmetic_term(Values& values, Operation& op, unsigned width) {
  Terms& terms = values.terms;
  const auto operand = [&](unsigned i) { return values.term(op.getOperand(i)); };
  if (const std::optional<Code> code = binary_code(op)) {
    if (width == 1 && *code < Code::bit_and) return std::nullopt;
    const Term a = operand(0);
    return terms.binary(*code, a, operand(1),
                        *code <= Code::mul ? no_wrap_of(values, op) : NoWrap());
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    return values.terms_of(apply.getAffineMap(), op.getOperands())[0];
  }
  if (auto min = dyn_cast<affine::AffineMinOp>(op)) {
    return folded(values, Code::mins, min.getMap(), op.getOperands());
  }
  if (auto max = dyn_cast<affine::AffineMaxOp>(op)) {
    return folded(values, Code::maxs, max.getMap(), op.getOperands());
  }
  if (op.getNumOperands() == 0 || values.width_of(op.getOperand(0).getType()) == 0) {
    return std::nullopt;
  }
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    return compared(values, op, compare.getPredicate());
  }
  if (auto compare = dyn_cast<index::CmpOp>(op)) {
    const StringRef name = index::stringifyIndexCmpPredicate(compare.getPred());
    return compared(values, op, *arith::symbolizeCmpIPredicate(name));
  }
  if (isa<arith::SelectOp>(op)) {
    const Term test = operand(0);
    const Term then = operand(1);
    return terms.select(test, then, operand(2));
  }
  if (isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp, index::CastSOp>(op)) {
    return terms.resize(operand(0), width, Code::sign_extend);
  }
  if (isa<arith::ExtUIOp, arith::IndexCastUIOp, index::CastUOp>(op)) {
    return terms.resize(operand(0), width, Code::zero_extend);
  }
  if (isa<arith::ShLIOp, index::ShlOp>(op)) return shifted(values, op, Code::mul, width);
  if (isa<arith::ShRSIOp, index::ShrSOp>(op)) return shifted(values, op, Code::floordivs, width);
  if (isa<arith::ShRUIOp, index::ShrUOp>(op)) return shifted(values, op, Code::divu, width);
  return std::nullopt;
}

}  // namespace

std::optional<Code> binary_code(Operation& op) {
  static const CodeTable table = binary_codes();
  const auto found = table.find(op.getName().getTypeID());
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

bool read_arithmetic(Values& values, Operation& op) {
  const unsigned width = op.getNumResults() == 1 ? values.width_of(op.getResult(0).getType()) : 0;
  const std::optional<Term> term = width == 0 ? std::nullopt : arithmetic_term(values, op, width);
  if (term) values.set_term(op.getResult(0), *term);
  return term.has_value();
}

bool read_clamp(Values& values, Operation& op) {
  const bool is_min = isa<arith::MinSIOp, index::MinSOp>(op);
  if (!is_min && !isa<arith::MaxSIOp, index::MaxSOp>(op)) return false;
  if (values.width_of(op.getResult(0).getType()) <= 1) return false;
  for (unsigned side = 0; side < 2; ++side) {
    const Value clamped = op.getOperand(side);
    std::optional<Interval> range = values.range_if_unrelated(clamped);
    if (!range || !clamped.hasOneUse()) continue;
    const auto limit = values.terms.constant_of(values.term(op.getOperand(1 - side)));
    if (!limit || *limit <= range->min || *limit >= range->max) continue;
    (is_min ? range->max : range->min) = *limit;
    values.set_bounded(op.getResult(0), *range);
    return true;
  }
  return false;
}

}  // namespace symshape::passes
