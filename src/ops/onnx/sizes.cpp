#include "ops/onnx/sizes.hpp"

#include <algorithm>
#include <numeric>
#include <symshape/inspect.hpp>
#include <symshape/rule_parts.hpp>

#include "env/access.hpp"
#include "ops/onnx/factors.hpp"

namespace symshape::onnx {
namespace {

using detail::Expr;
using detail::SymAccess;

bool has_choice(Expr expr) {
  using enum detail::Kind;
  const auto operands = expr->operands();
  return expr->kind == min || expr->kind == max || expr->kind == select ||
         std::any_of(operands.begin(), operands.end(), has_choice);
}

bool is_from_data(OpContext& op, SymInt value) {
  return op.env().dependence(value) == Dependence::data;
}

/// Whether `cut` is `min(size, limit)`, as when a table of positions is sliced to fit. The two
/// broadcast just if nothing was cut off, and this requires that.
bool require_uncut(OpContext& op, SymInt cut, SymInt size) {
  if (cut.is_concrete() || size.is_concrete() || cut.identical(size)) return false;
  const int64_t limit = evident_bounds(op.env(), cut).max.value_or(0);
  if (limit < 2 || !min(size, limit).identical(cut)) return false;
  op.require(size <= limit, "sizes {} and {} do not broadcast", cut, size);
  return true;
}

bool are_equal_areas(OpContext& op, SymInt a, SymInt b) {
  if (a.is_concrete() || b.is_concrete() || a.identical(b)) return false;
  const std::optional<SymBool> same = equal_by_symbol(op, {a}, {b});
  return same && op.proves(*same);
}

std::uint32_t weight_of(OpContext& op, SymInt value) {
  return value.is_concrete() ? 0 : SymAccess::node(SymAccess::env(op.env()), value)->weight;
}

}  // namespace

Entries entries_of(const Value& integers) {
  Entries entries;
  if (integers.is_none()) return entries;
  const std::span<const Value> items =
      integers.is_list() ? integers.as_list() : Input(integers.as_tensor()).elements();
  for (const Value& item : items) {
    entries.push_back(item.is_none() ? std::nullopt : std::optional(item.as_int()));
  }
  if (!entries.empty() || integers.is_list()) return entries;
  constexpr int64_t kMaxUnknown = 4096;
  const std::optional<int64_t> count = product(Input(integers.as_tensor()).sizes()).concrete();
  if (!count || *count > kMaxUnknown) throw RankUnknown();
  return Entries(*count);
}

std::optional<Ints> constants_of(const Value& integers) {
  Ints constants;
  for (const std::optional<SymInt>& entry : entries_of(integers)) {
    if (!entry || !entry->is_concrete()) return std::nullopt;
    constants.push_back(*entry->concrete());
  }
  return constants;
}

std::optional<SymInt> integer_of(OpContext& op, const Value& integer) {
  if (integer.is_number()) return integer.as_int();
  const Input input = integer.as_tensor();
  if (input.ranked()) same_size(op, product(input.sizes()), 1, "the elements of a scalar");
  if (input.elements().empty() || input.elements()[0].is_none()) return std::nullopt;
  return input.elements()[0].as_int();
}

int64_t axis_in(OpContext& op, int64_t axis, int64_t rank) {
  op.require(axis >= -rank && axis < rank, "there is no axis {} among {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Ints axes_in(OpContext& op, Ints axes, int64_t rank) {
  op.require(rank <= kMaxRank, "a tensor cannot have {} dimensions", rank);
  for (int64_t* axis = axes.begin(); axis != axes.end(); ++axis) {
    *axis = axis_in(op, *axis, rank);
    op.require(std::find(axes.begin(), axis, *axis) == axis, "axis {} is named twice", *axis);
  }
  return axes;
}

Ints all_axes(int64_t rank) {
  Ints axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

bool has_axis(const Ints& axes, int64_t axis) {
  return std::find(axes.begin(), axes.end(), axis) != axes.end();
}

Dims sizes_of_rank(OpContext& op, Input input, int64_t rank) {
  if (!input.ranked()) return unknown_sizes(op, rank);
  if (input.rank() != rank) op.fail("{} must have {} dimensions", input.tensor(), rank);
  return input.sizes();
}

Dims unknown_sizes(OpContext& op, int64_t rank) {
  op.require(rank >= 0 && rank <= kMaxRank, "a tensor cannot have {} dimensions", rank);
  Dims sizes;
  while (sizes.ssize() < rank) sizes.push_back(unknown_size(op));
  return sizes;
}

SymInt size_from(OpContext& op, const std::optional<SymInt>& entry) {
  if (!entry) return unknown_size(op);
  require_at_least(op, *entry, 0, "a size");
  return *entry;
}

Bounds evident_bounds(ShapeEnv& shapes, SymInt value) {
  if (value.is_concrete()) return {value.concrete(), value.concrete()};
  detail::Env& env = SymAccess::env(shapes);
  const detail::Range range = env.solver().range(SymAccess::node(env, value));
  const auto end = [](detail::Wide wide) {
    return detail::fits_int64(wide) ? std::optional(static_cast<int64_t>(wide)) : std::nullopt;
  };
  return {end(range.min), end(range.max)};
}

bool evidently_at_least(OpContext& op, SymInt value, int64_t least) {
  const std::optional<int64_t> min =
      value.is_concrete() ? value.concrete() : evident_bounds(op.env(), value).min;
  return min && *min >= least;
}

SymInt smaller(OpContext& op, SymInt a, SymInt b) {
  if (a.identical(b)) return a;
  const SymInt least = min(a, b);
  if (a.is_concrete() || b.is_concrete() || least.identical(a) || least.identical(b)) return least;
  return op.proves(a <= b) ? a : (op.proves(b <= a) ? b : least);
}

SymInt larger(OpContext& op, SymInt a, SymInt b) {
  if (a.identical(b)) return a;
  const SymInt most = max(a, b);
  if (most.is_concrete() || most.identical(a) || most.identical(b)) return most;
  return op.proves(a >= b) ? a : most;
}

std::optional<std::pair<SymInt, SymInt>> as_floored(OpContext& op, SymInt value) {
  if (value.is_concrete()) return std::nullopt;
  detail::Env& env = SymAccess::env(op.env());
  const Expr node = SymAccess::node(env, value);
  if (node->kind != detail::Kind::max || node->size != 2) return std::nullopt;
  const SymInt first = SymAccess::make_int(env, node->operand(0));
  const SymInt second = SymAccess::make_int(env, node->operand(1));
  if (first.is_concrete()) return std::pair(second, first);
  return second.is_concrete() ? std::optional(std::pair(first, second)) : std::nullopt;
}

void require_at_least(OpContext& op, SymInt value, int64_t least, std::string_view what) {
  if (evidently_at_least(op, value, least)) return;
  op.require(value >= least, "{} must be at least {}, but is {}", what, least, value);
}

SymInt same_size(OpContext& op, SymInt a, SymInt b, std::string_view what) {
  if (a.identical(b)) return a;
  rule_out_small_inputs(op, a == b);
  a = detail::quick_form(a);
  b = detail::quick_form(b);
  const bool first_is_data = is_from_data(op, a);
  const bool second_is_data = is_from_data(op, b);
  op.require(a == b, "{} must agree, but are {} and {}", what, a, b);
  if (first_is_data != second_is_data) return first_is_data ? b : a;
  return weight_of(op, b) < weight_of(op, a) ? b : a;
}

Dims broadcast(OpContext& op, Dims a, Dims b) {
  for (std::size_t back = 1; back <= a.size() && back <= b.size(); ++back) {
    SymInt& left = a[a.size() - back];
    SymInt& right = b[b.size() - back];
    if (left.identical(right) || left.is(1) || right.is(1)) continue;
    left = detail::quick_form(left);
    right = detail::quick_form(right);
    if (are_equal_areas(op, left, right)) right = left;
    if (require_uncut(op, left, right)) left = right;
    if (require_uncut(op, right, left)) right = left;
    // The shared rule takes a size from data not to be stretched, as PyTorch does.
    if (left.identical(right) || (!is_from_data(op, left) && !is_from_data(op, right))) continue;
    op.require(left == right || left == 1 || right == 1, "sizes {} and {} do not broadcast", left,
               right);
    left = right =
        op.proves(right != 1) ? right : detail::quick_form(select(left == 1, right, left));
  }
  return broadcast_sizes(op, a, b);
}

void require_sizes(OpContext& op, Input input, const Dims& sizes, std::string_view what) {
  if (!input.present() || !input.ranked() || identical(input.sizes(), sizes)) return;
  op.require(equal(input.sizes(), sizes), "{} must have sizes {}", what, sizes);
}

void require_fits(OpContext& op, Input input, const Dims& sizes, std::string_view what) {
  if (input.present() && input.ranked()) require_broadcasts_to(op, input.sizes(), sizes, what);
}

SymInt exact_share(OpContext& op, SymInt total, SymInt parts, std::string_view what) {
  if (parts.is(1)) return total;
  require_at_least(op, parts, 1, "a divisor");
  const SymInt share = floordiv(total, parts);
  if (!(share * parts).identical(total)) {
    op.require(total % parts == 0, "{}, {}, must be a multiple of {}", what, total, parts);
  }
  return share;
}

void require_for_runtime(OpContext& op, SymBool condition) {
  if (!condition.is_concrete()) op.env().try_check(condition);
}

void rule_out_small_inputs(OpContext& op, SymBool condition) {
  constexpr int64_t kMostTried = 256;
  constexpr std::uint32_t kHeaviest = 400;
  if (condition.is_concrete()) return;
  detail::Env& env = SymAccess::env(op.env());
  const Expr node = env.simplify(SymAccess::node(env, condition));
  if (node->sole_symbol == nullptr || node->sole_symbol->type != detail::Type::integer ||
      node->weight > kHeaviest || !has_choice(node)) {
    return;
  }
  const SymInt symbol = SymAccess::make_int(env, node->sole_symbol);
  const std::optional<int64_t> least = evident_bounds(op.env(), symbol).min;
  if (!least || *least > kMostTried) return;
  const SymBool simple = SymAccess::make_bool(env, node);
  Assignment at{{symbol.str(), *least}};
  int64_t& value = std::get<int64_t>(at[0].value);
  while (value < kMostTried && !accepts(simple, at)) ++value;
  if (value > *least) op.env().try_check(symbol >= value);
}

}  // namespace symshape::onnx
