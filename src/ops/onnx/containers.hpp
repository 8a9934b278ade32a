#pragma once

#include <optional>
#include <symshape/shape_env.hpp>

#include "ops/onnx/sizes.hpp"

// Sequences and optionals. Each is a `Tensor` of its own kind, which carries one of these.

namespace symshape::onnx {

/// What some tensors have in common. A size that is unknown may differ between them.
struct Pattern {
  bool ranked = false;
  Entries sizes;

  static Pattern of(Input tensor);
  /// Forgets what `other` does not share, and says whether there was any.
  bool widen(const Pattern& other);
  /// One such tensor.
  Tensor instance(ShapeEnv& env, DType dtype) const;
};

/// Says that a sequence is one tensor, cut along `axis` into parts of `size` and a smaller rest.
struct Chunks {
  int64_t axis;
  SymInt total;
  SymInt size;
};

struct Sequence {
  DType dtype;
  SymInt length = 0;
  /// Of all its items. None if it can have no item.
  std::optional<Pattern> pattern;
  /// The items, if they are known one by one.
  std::optional<Tensors> items;
  std::optional<Chunks> chunks;

  static Sequence of(DType dtype, Tensors items);
  /// Widens `pattern` to cover `other`, and says whether that changed it.
  bool admit(const std::optional<Pattern>& other);
  /// An item of which the place is not known.
  Tensor any_item(ShapeEnv& env) const { return pattern.value_or(Pattern()).instance(env, dtype); }
};

struct Optional {
  DType dtype;
  SymBool present;
  /// Undefined if it is never present.
  Tensor content;
};

Tensor boxed(Sequence sequence);
Tensor boxed(Optional optional);
/// Throws `invalid_argument` for any other value.
const Sequence& sequence_in(const Tensor& value);
/// Any other value is present, and an undefined one is absent.
Optional optional_in(const Tensor& value);

}  // namespace symshape::onnx
