#pragma once

#include <optional>
#include <string_view>
#include <symshape/op_context.hpp>
#include <utility>

#include "env/quick_form.hpp"
#include "ops/onnx/tensors.hpp"

// What ONNX's rules ask and require of sizes. There are no hints, so none of this branches.

namespace symshape::onnx {

/// Integers of which some may be unknown.
using Entries = InlineVector<std::optional<SymInt>>;

/// The integers of an attribute or of a tensor, which older and newer opsets use for one thing.
/// Empty if it is absent. Throws `RankUnknown` if it is not known how many there are.
Entries entries_of(const Value& integers);
/// The same, if all of them are constants.
std::optional<Ints> constants_of(const Value& integers);
/// The one integer of an attribute or of a tensor.
std::optional<SymInt> integer_of(OpContext& op, const Value& integer);

/// `axis` in `0 .. rank - 1`, counted from the end if negative.
int64_t axis_in(OpContext& op, int64_t axis, int64_t rank);
/// The same for each of `axes`, which must differ.
Ints axes_in(OpContext& op, Ints axes, int64_t rank);
Ints all_axes(int64_t rank);
bool has_axis(const Ints& axes, int64_t axis);
/// The sizes of an input that must have this rank. They are new symbols if its rank is unknown.
Dims sizes_of_rank(OpContext& op, Input input, int64_t rank);

/// A size that only the data knows.
inline SymInt unknown_size(OpContext& op) { return op.unbacked_size(0, std::nullopt); }
Dims unknown_sizes(OpContext& op, int64_t rank);
/// `entry` as a size, which must not be negative.
SymInt size_from(OpContext& op, const std::optional<SymInt>& entry);

/// Unlike `ShapeEnv::bounds` it does not search, and so is quick enough for every node.
Bounds evident_bounds(ShapeEnv& env, SymInt value);
/// Whether the ranges of the facts prove `value >= least`.
bool evidently_at_least(OpContext& op, SymInt value, int64_t least);
/// `min` and `max`, without the operand that the facts rule out.
SymInt smaller(OpContext& op, SymInt a, SymInt b);
SymInt larger(OpContext& op, SymInt a, SymInt b);

/// The `a` and the constant `b` of `max(a, b)`, if `value` is that.
std::optional<std::pair<SymInt, SymInt>> as_floored(OpContext& op, SymInt value);

/// `what` names the number in an error.
void require_at_least(OpContext& op, SymInt value, int64_t least, std::string_view what);
/// Requires that two sizes are equal, and gives the plainer.
SymInt same_size(OpContext& op, SymInt a, SymInt b, std::string_view what);
/// The sizes that both broadcast to.
Dims broadcast(OpContext& op, Dims a, Dims b);
/// Requires that `input` has `sizes`, if it is present.
void require_sizes(OpContext& op, Input input, const Dims& sizes, std::string_view what);
/// Requires that `input` broadcasts to `sizes`, if it is present.
void require_fits(OpContext& op, Input input, const Dims& sizes, std::string_view what);
/// `total // parts`, which must leave nothing over.
SymInt exact_share(OpContext& op, SymInt total, SymInt parts, std::string_view what);
/// Requires what onnxruntime needs and the specification does not. A model that can never meet it
/// is for another runtime, and passes.
void require_for_runtime(OpContext& op, SymBool condition);

/// Where `condition` first fails for all the small values of its one symbol, rules those out. They
/// are the corners that keep a `min` or a `max` in it, as in the `max(1, h // 2)` of a pooling.
void rule_out_small_inputs(OpContext& op, SymBool condition);

}  // namespace symshape::onnx
