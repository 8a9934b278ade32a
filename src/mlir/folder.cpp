#include "mlir/folder.hpp"

#include <mlir/Dialect/Affine/IR/AffineOps.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/Shape/IR/Shape.h>

#include "mlir/read.hpp"
#include "mlir/write.hpp"

namespace symshape::passes {

using namespace mlir;

namespace {

/// How many earlier sizes each is compared with.
constexpr std::size_t kMaxComparedSizes = 64;
constexpr unsigned kMaxCostedDepth = 16;

Value constant_before(Operation& op, Type type, Wide value) {
  OpBuilder builder(&op);
  return write_constant(builder, op.getLoc(), type, value);
}

/// The affine dialect takes only some values as operands.
bool may_stand_for(Value replacement, Value original) {
  if (replacement.getType() != original.getType()) return false;
  if (!original.getType().isIndex() || affine::isValidSymbol(replacement)) return true;
  return !affine::isValidSymbol(original) &&
         (affine::isValidDim(replacement) || !affine::isValidDim(original));
}

AffineMap map_of(Operation& op) {
  const bool has_map = isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(op);
  return has_map ? cast<AffineMapAttr>(*op.getInherentAttr("map")).getValue() : AffineMap();
}

unsigned cost_of_map(AffineMap map) {
  unsigned cost = map.getNumResults() - 1;
  map.walkExprs([&](AffineExpr expr) {
    const auto step = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!step || (expr.getKind() == AffineExprKind::Mul && step.getRHS() == -1)) return;
    const bool divides = expr.getKind() > AffineExprKind::Mul;
    cost += cost_of(divides ? Code::mod : Code::add);
  });
  return cost;
}

}  // namespace

void Folder::fold_use(OpOperand& use) {
  const Value value = use.get();
  const Term term = values_.term(value);
  if (terms_.constant_of(term)) return;
  const std::optional<Wide> fixed =
      terms_[term].width == 1 ? std::optional<Wide>(reasoner_.truth(term)) : reasoner_.fixed(term);
  if (fixed) use.set(constant_before(*use.getOwner(), value.getType(), *fixed));
}

void Folder::fold_size(Value size) {
  Operation& op = *size.getDefiningOp();
  const Term term = values_.term(size);
  if (const std::optional<Wide> fixed = reasoner_.fixed(term)) {
    if (!size.use_empty()) size.replaceAllUsesWith(constant_before(op, size.getType(), *fixed));
    return;
  }
  const auto stands_in = [&](Value other) {
    return dominance_.properlyDominates(other, &op) && reasoner_.same(values_.term(other), term) &&
           may_stand_for(other, size);
  };
  const auto recent = ArrayRef(sizes_).take_back(kMaxComparedSizes);
  if (const auto* earlier = llvm::find_if(recent, stands_in); earlier != recent.end()) {
    size.replaceAllUsesWith(*earlier);
  } else {
    sizes_.push_back(size);
    sizes_by_term_[term].push_back(size);
  }
}

Value Folder::available(Term symbol, Operation& user) {
  const std::optional<Origin> origin = values_.origin(symbol);
  if (origin && origin->part == Origin::Part::itself) {
    const bool is_number = origin->value.getType().isIntOrIndex();
    return is_number && dominance_.properlyDominates(origin->value, &user) ? origin->value
                                                                           : Value();
  }
  for (const Value size : llvm::reverse(sizes_by_term_[symbol])) {
    if (dominance_.properlyDominates(size, &user)) return size;
  }
  return nullptr;
}

Value Folder::folded_condition(Operation& op) {
  const Value result = op.getResult(0);
  const bool is_witness = isa<shape::WitnessType>(result.getType());
  const Term term = values_.term(result);
  const auto truth = is_witness ? reasoner_.truth_at_length(term) : reasoner_.truth(term);
  // A constraint that fails keeps its message.
  if (!truth || (is_witness && !*truth)) return nullptr;
  return constant_before(op, result.getType(), *truth);
}

Value Folder::chosen_operand(Operation& op) {
  if (isa<arith::SelectOp>(op)) {
    const std::optional<bool> truth = reasoner_.truth(values_.term(op.getOperand(0)));
    return truth ? op.getOperand(*truth ? 1 : 2) : Value();
  }
  const std::optional<Code> code = binary_code(op);
  if (!code) return nullptr;
  const bool is_logical = op.getResult(0).getType().isInteger(1);
  if (is_logical ? *code == Code::bit_xor : *code < Code::mins || *code > Code::maxu)
    return nullptr;
  for (unsigned side = 0; side < 2; ++side) {
    Term kept = values_.term(op.getOperand(side));
    Term other = values_.term(op.getOperand(1 - side));
    if (is_logical) {
      if (reasoner_.truth(other) == (*code == Code::bit_and)) return op.getOperand(side);
      continue;
    }
    if (*code == Code::maxs || *code == Code::maxu) std::swap(kept, other);
    const Code less = *code <= Code::maxs ? Code::lts : Code::ltu;
    if (reasoner_.truth(terms_.binary(less, other, kept)) == false) return op.getOperand(side);
  }
  return nullptr;
}

// Drops the results of an `affine.min` or `affine.max` that others hide.
Value Folder::narrowed_extremum(Operation& op) {
  const bool is_min = isa<affine::AffineMinOp>(op);
  if (!is_min && !isa<affine::AffineMaxOp>(op)) return nullptr;
  AffineMap map = map_of(op);
  TermList results = values_.terms_of(map, op.getOperands());
  for (auto i = static_cast<unsigned>(results.size()); i-- > 0;) {
    const auto hides = [&](const Term& other) {
      if (&other == &results[i]) return false;
      const Term beats = is_min ? terms_.less(results[i], other) : terms_.less(other, results[i]);
      return reasoner_.truth(beats) == false;
    };
    if (llvm::none_of(results, hides)) continue;
    results.erase(results.begin() + i);
    map = map.dropResult(i);
  }
  op.setAttr("map", AffineMapAttr::get(map));
  if (results.size() > 1) return nullptr;
  const Value result = op.getResult(0);
  values_.set_term(result, results[0]);
  if (const Value cheaper = cheaper_form(op)) return cheaper;
  return OpBuilder(&op).create<affine::AffineApplyOp>(op.getLoc(), map, op.getOperands());
}

unsigned Folder::cost_of_tree(Operation& op, unsigned depth) {
  const AffineMap map = map_of(op);
  const std::optional<Code> code = binary_code(op);
  if (!map && !code && !isa<arith::SelectOp, arith::CmpIOp>(op)) return depth == 0 ? 1 : 0;
  unsigned cost = map ? cost_of_map(map) : cost_of(code.value_or(Code::select));
  for (const Value operand : op.getOperands()) {
    Operation* source = operand.getDefiningOp();
    if (source != nullptr && operand.hasOneUse() && depth < kMaxCostedDepth) {
      cost += cost_of_tree(*source, depth + 1);
    }
  }
  return cost;
}

Value Folder::cheaper_form(Operation& op) {
  const Value result = op.getResult(0);
  const bool never_wraps = values_.options.index_never_wraps && result.getType().isIndex();
  const std::optional<Term> simple = reasoner_.simplest(values_.term(result), never_wraps);
  if (!simple) return nullptr;
  unsigned cost = 0;
  for (const Term part : terms_.parts(*simple)) {
    if (terms_[part].code == Code::symbol && !available(part, op)) return nullptr;
    cost += cost_of(terms_[part].code);
  }
  if (cost != 0 && cost >= cost_of_tree(op, 0)) return nullptr;

  OpBuilder builder(&op);
  const auto symbols = [&](Term symbol) { return available(symbol, op); };
  Value written;
  if (cost != 0 && map_of(op)) {
    written = write_affine(builder, op.getLoc(), terms_, *simple, symbols);
  }
  if (!written) {
    written = write_arithmetic(builder, op.getLoc(), terms_, *simple, result.getType(), symbols);
  }
  return written == result ? Value() : written;
}

// Rewriting the sides of a comparison that stays gains little, and they are most of some programs.
bool Folder::feeds_only_conditions(Operation& op) {
  const bool only =
      llvm::all_of(op.getUsers(), [&](Operation* user) { return condition_parts_.contains(user); });
  if (only) condition_parts_.insert(&op);
  return only;
}

void Folder::fold_arithmetic(Operation& op) {
  Value result = op.getResult(0);
  const bool is_witness = isa<shape::WitnessType>(result.getType());
  if (!result.use_empty() || is_witness) {
    const bool is_condition = values_.width_of(result.getType()) == 1;
    if (is_condition) condition_parts_.insert(&op);
    const bool is_worth_rewriting = !is_condition && !feeds_only_conditions(op);
    Value replacement = is_condition ? folded_condition(op) : narrowed_extremum(op);
    if (!replacement) replacement = chosen_operand(op);
    if (!replacement && is_worth_rewriting) replacement = cheaper_form(op);
    if (!replacement || !may_stand_for(replacement, result)) return;
    values_.inherit_term(replacement, result);
    result.replaceAllUsesWith(replacement);
  }
  condition_parts_.erase(&op);
  values_.forget(result);
  op.erase();
}

}  // namespace symshape::passes
