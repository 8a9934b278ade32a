#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SmallVector.h>
#include <mlir/IR/AffineMap.h>
#include <mlir/IR/OpDefinition.h>

#include <cstdint>
#include <optional>
#include <symshape/mlir.hpp>
#include <unordered_map>

#include "mlir/terms.hpp"

namespace symshape::passes {

using TermList = llvm::SmallVector<Term, 4>;

struct Strides {
  Term offset;
  TermList strides;
};

/// What a symbol stands for: a value, or a number that describes one.
struct Origin {
  enum class Part : std::uint8_t { itself, size, stride, offset };

  mlir::Value value;
  Part part = Part::itself;
  unsigned dimension = 0;
};

/// The terms of one function's values. What nobody has described gets new symbols when it is first
/// asked for.
class Values {
 public:
  Values(Terms& table, const MlirOptions& settings, mlir::Block& entry)
      : terms(table), options(settings), entry_(entry) {}

  /// 0 for a type that has no terms. A witness of the shape dialect is a condition.
  unsigned width_of(mlir::Type type) const;

  Term term(mlir::Value value);
  /// An attribute is taken for an index.
  Term term(mlir::OpFoldResult value);
  TermList terms_of(llvm::ArrayRef<mlir::OpFoldResult> list);
  TermList terms_of(mlir::AffineMap map, mlir::ValueRange operands);
  /// Of a ranked tensor or memref.
  TermList sizes(mlir::Value shaped);
  /// Nothing unless it is a strided memref.
  std::optional<Strides> strides(mlir::Value memref);
  /// Of a shape or of a short tensor of integers, if they are known.
  std::optional<TermList> elements(mlir::Value list);
  std::optional<Origin> origin(Term symbol) const;
  bool is_argument(mlir::Value value) const;

  void set_term(mlir::Value value, Term term) { terms_[value] = term; }
  /// Gives an operation that was written to replace `original` the term of that.
  void inherit_term(mlir::Value replacement, mlir::Value original);
  /// What the type fixes overrides `sizes`, as it does `strides`.
  void set_sizes(mlir::Value shaped, TermList sizes);
  void set_strides(mlir::Value memref, Strides strides);
  void set_elements(mlir::Value list, TermList elements) { elements_[list] = std::move(elements); }
  /// Gives `value` a symbol of its own, which no fact will name unless through `value`.
  void set_bounded(mlir::Value value, Interval range);
  /// The range of such a symbol, or of one that stands for an unknown value.
  std::optional<Interval> range_if_unrelated(mlir::Value value);
  /// Gives `value` a symbol called `i0`, `i1`, ...
  Term new_loop_variable(mlir::Value value);
  /// Call it before an operation is erased, since another value may get the same address.
  void forget(mlir::Value value) { terms_.erase(value); }

  Term index(std::int64_t value) { return terms.constant(value, options.index_width); }
  /// Wraps, unless the pipeline has promised that it does not.
  Term index_step(Code code, Term a, Term b) {
    return terms.binary(code, a, b, {.as_signed = options.index_never_wraps});
  }
  /// A step towards a size, which fits an index or is no size.
  Term size_step(Code code, Term a, Term b) {
    return terms.binary(code, a, b, {.as_signed = true});
  }

  Terms& terms;
  const MlirOptions options;

 private:
  Term new_symbol(const Origin& origin);
  Term affine_term(mlir::AffineExpr expr, mlir::ValueRange dimensions, mlir::ValueRange symbols);

  mlir::Block& entry_;
  llvm::DenseMap<mlir::Value, Term> terms_;
  llvm::DenseMap<mlir::Value, TermList> sizes_;
  llvm::DenseMap<mlir::Value, Strides> strides_;
  llvm::DenseMap<mlir::Value, TermList> elements_;
  std::unordered_map<Term, Origin> origins_;
  llvm::DenseSet<mlir::Value> loop_variables_;
};

}  // namespace symshape::passes
