#include "ops/rule_file/functions.hpp"

#include <array>
#include <symshape/arithmetic.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/layout_reliance.hpp"

namespace symshape::rule_file {
namespace {

constexpr std::int64_t kLongestRange = 10'000;

const Tensor& tensor_in(const Value& value) {
  if (!value.is_tensor()) throw Error(ErrorKind::invalid_argument, value.str() + " is no tensor");
  return value.as_tensor();
}

Values all_items(Arguments arguments) {
  return flatten(Value(Values(arguments.begin(), arguments.end())));
}

Dims counts_in(OpContext& op, const Value& list) {
  if (std::ssize(list.as_list()) > kMaxRank) {
    throw Error(ErrorKind::limit, "a tensor has at most 64 dimensions");
  }
  Dims counts;
  for (const Value& item : list.as_list()) {
    counts.push_back(item.as_int());
    op.require(counts.back() >= 0, "{} must not be negative", item);
  }
  return counts;
}

Value new_empty(OpContext& op, Arguments x) {
  return op.empty(counts_in(op, x[0]), x[1].as_dtype());
}

Value new_strided(OpContext& op, Arguments x) {
  Layout layout{counts_in(op, x[0]), counts_in(op, x[1])};
  op.require(layout.sizes.size() == layout.strides.size(), "each size needs a stride");
  return op.empty_strided(std::move(layout), x[2].as_dtype());
}

Value new_like(OpContext& op, Arguments x) {
  const Tensor& model = tensor_in(x[0]);
  return op.empty_strided(like_layout(op, model.layout()),
                          x[1].is_none() ? model.dtype() : x[1].as_dtype());
}

Value new_unbacked(OpContext& op, Arguments x) {
  return op.unbacked_size(x[0].is_none() ? 0 : x[0].as_int(),
                          x[1].is_none() ? std::nullopt : std::optional(x[1].as_int()));
}

Value broadcast_all(OpContext& op, Arguments x) {
  Dims sizes;
  for (const Value& shape : x) sizes = broadcast_sizes(op, sizes, counts_in(op, shape));
  return sizes;
}

Value promoted_dtype(OpContext&, Arguments x) {
  Tensors tensors;
  for (const Value& item : all_items(x)) tensors.push_back(tensor_in(item));
  if (tensors.empty()) throw Error(ErrorKind::invalid_argument, "there is no tensor");
  return result_type(tensors);
}

Value counting_up(OpContext& op, Arguments x) {
  const std::int64_t count = op.env().guard(x[0].as_int());
  if (count > kLongestRange) throw Error(ErrorKind::limit, "a range has at most 10,000 items");
  Values items;
  for (std::int64_t i = 0; i < count; ++i) items.emplace_back(i);
  return items;
}

template <Arithmetic kOperation>
Value computed(OpContext& op, Arguments x) {
  return compute(op.env(), kOperation, x);
}

template <Arithmetic kOperation, auto... kStart>
Value reduced(OpContext& op, Arguments x) {
  Values items = all_items(x);
  (items.insert(items.begin(), kStart), ...);
  if (items.empty()) throw Error(ErrorKind::invalid_argument, "the list is empty");
  Value total = items[0];
  for (const Value& item : Arguments(items).subspan(1)) {
    total = compute(op.env(), kOperation, Values{total, item});
  }
  return total;
}

Value length_of(OpContext&, Arguments x) { return x[0].as_list().size(); }
Value shape_of(OpContext&, Arguments x) { return tensor_in(x[0]).sizes(); }
Value rank_of(OpContext&, Arguments x) { return tensor_in(x[0]).rank(); }
Value dtype_of(OpContext&, Arguments x) { return tensor_in(x[0]).dtype(); }
Value numel_of(OpContext&, Arguments x) { return tensor_in(x[0]).numel(); }

Value size_of(OpContext& op, Arguments x) {
  if (x[1].is_none()) return shape_of(op, x);
  return tensor_in(x[0]).size(op.env().guard(x[1].as_int()));
}

/// A size or a requirement may come to depend on it.
const Layout& relied_layout(OpContext& op, const Value& tensor) {
  const Layout& layout = tensor_in(tensor).layout();
  detail::compute_from_layouts(op);
  return layout;
}

Value stride_of(OpContext& op, Arguments x) {
  const Layout& layout = relied_layout(op, x[0]);
  if (!op.guard(layout.exact)) op.unsupported("the strides of dimensions of size 1 are not known");
  if (x[1].is_none()) return layout.strides;
  return tensor_in(x[0]).stride(op.env().guard(x[1].as_int()));
}

Value contiguity_of(OpContext& op, Arguments x) { return is_contiguous(relied_layout(op, x[0])); }

constexpr auto kFunction = RuleFunction::Written::as_function;
constexpr auto kMethod = RuleFunction::Written::as_method;
constexpr auto kAttribute = RuleFunction::Written::as_attribute;

constexpr auto kRuleFunctions = std::to_array<RuleFunction>({
    {"empty", kFunction, "sizes dtype", 2, new_empty},
    {"empty_like", kFunction, "tensor dtype", 1, new_like},
    {"empty_strided", kFunction, "sizes strides dtype", 3, new_strided},
    {"unbacked", kFunction, "min max", 0, new_unbacked, true},
    {"broadcast_shapes", kFunction, "*", 1, broadcast_all},
    {"result_type", kFunction, "*", 1, promoted_dtype},
    {"select", kFunction, "condition then otherwise", 3, computed<Arithmetic::select>},
    {"len", kFunction, "list", 1, length_of},
    {"range", kFunction, "count", 1, counting_up},
    {"min", kFunction, "*", 1, reduced<Arithmetic::min>},
    {"max", kFunction, "*", 1, reduced<Arithmetic::max>},
    {"sum", kFunction, "list", 1, reduced<Arithmetic::add, 0>},
    {"prod", kFunction, "list", 1, reduced<Arithmetic::mul, 1>},
    {"all", kFunction, "list", 1, reduced<Arithmetic::logical_and, true>},
    {"any", kFunction, "list", 1, reduced<Arithmetic::logical_or, false>},
    {"abs", kFunction, "x", 1, computed<Arithmetic::abs>},
    {"int", kFunction, "x", 1, computed<Arithmetic::trunc>},
    {"float", kFunction, "x", 1, computed<Arithmetic::to_float>},
    {"round", kFunction, "x", 1, computed<Arithmetic::round>},
    {"floor", kFunction, "x", 1, computed<Arithmetic::floor>},
    {"ceil", kFunction, "x", 1, computed<Arithmetic::ceil>},
    {"sqrt", kFunction, "x", 1, computed<Arithmetic::sqrt>},
    {"size", kMethod, "self dim", 1, size_of},
    {"stride", kMethod, "self dim", 1, stride_of},
    {"dim", kMethod, "self", 1, rank_of},
    {"numel", kMethod, "self", 1, numel_of},
    {"is_contiguous", kMethod, "self", 1, contiguity_of},
    {"shape", kAttribute, "self", 1, shape_of},
    {"ndim", kAttribute, "self", 1, rank_of},
    {"dtype", kAttribute, "self", 1, dtype_of},
});

}  // namespace

const RuleFunction* find_function(std::string_view name, RuleFunction::Written written) {
  for (const RuleFunction& function : kRuleFunctions) {
    if (function.name == name && function.written == written) return &function;
  }
  return nullptr;
}

std::string function_names(RuleFunction::Written written) {
  std::string names;
  for (const RuleFunction& function : kRuleFunctions) {
    if (function.written == written) names.append(names.empty() ? "" : ", ").append(function.name);
  }
  return names;
}

}  // namespace symshape::rule_file
