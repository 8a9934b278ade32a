#pragma once

#include "ops/onnx/rule.hpp"

namespace symshape::onnx {

/// The sizes of queries, keys or values, split into heads.
struct Heads {
  SymInt batch;
  SymInt count;
  SymInt length;
  SymInt width;

  /// Of `[batch, count, length, width]`, or of `[batch, length, count * width]` with `count` given.
  Heads(OpContext& op, Input input, std::optional<SymInt> count);
  Heads(SymInt batch, SymInt count, SymInt length, SymInt width)
      : batch(batch), count(count), length(length), width(width) {}

  Dims split() const { return {batch, count, length, width}; }
  Dims merged() const { return {batch, length, count * width}; }
  /// These heads after those of `past`, which may be absent.
  Heads after(OpContext& op, Input past) const;
};

/// Requires that `query` can attend to `key` and `value`, which may have fewer heads.
void require_attends(OpContext& op, const Heads& query, const Heads& key, const Heads& value);

}  // namespace symshape::onnx
