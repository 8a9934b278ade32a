#include "graph/infer/merge.hpp"

#include <algorithm>
#include <numeric>
#include <symshape/arithmetic.hpp>

#include "ops/layout_reliance.hpp"

namespace symshape::graph {
namespace {

[[noreturn]] void disagree(const Value& a, const Value& b) {
  throw Error(ErrorKind::invalid_argument,
              "the paths must give values of one type, dtype, device and rank, not " + a.str() +
                  " and " + b.str());
}

bool proves(ShapeEnv& env, SymBool condition) {
  return env.known(condition, Effort::built_in) == Truth::yes;
}

SymInt merge_int(ShapeEnv& env, const std::optional<SymBool>& condition, SymInt a, SymInt b) {
  if (a.identical(b) || proves(env, a == b)) return a;
  if (condition) return select(*condition, a, b);
  return env.unbacked("", {.min = min(a, b), .max = max(a, b)});
}

/// The order of dimensions in which both layouts are dense, if the hints suggest one.
std::optional<Ints> common_dense_order(ShapeEnv& env, const Layout& a, const Layout& b) {
  Ints order(a.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  const auto fits = [&](const Layout& layout) {
    return proves(env, equal(dense_layout(layout.sizes, order).strides, layout.strides));
  };
  if (fits(a) && fits(b)) return order;
  Ints hints;
  for (const SymInt stride : a.strides) hints.push_back(env.hint(stride).value_or(0));
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t i, std::size_t j) { return hints[i] > hints[j]; });
  return fits(a) && fits(b) ? std::optional(order) : std::nullopt;
}

Layout merge_layouts(ShapeEnv& env, const std::optional<SymBool>& condition, const Layout& a,
                     const Layout& b) {
  Layout merged;
  for (std::size_t i = 0; i < a.sizes.size(); ++i) {
    merged.sizes.push_back(merge_int(env, condition, a.sizes[i], b.sizes[i]));
  }
  std::optional<Ints> order;
  if (!identical(a.strides, b.strides)) order = common_dense_order(env, a, b);
  if (order) merged.strides = dense_layout(merged.sizes, *order).strides;
  for (std::size_t i = 0; !order && i < a.sizes.size(); ++i) {
    merged.strides.push_back(merge_int(env, condition, a.strides[i], b.strides[i]));
  }
  merged.offset = merge_int(env, condition, a.offset, b.offset);
  merged.exact = a.exact && b.exact;
  return merged;
}

}  // namespace

Value unknown_number(ShapeEnv& env, Value::Kind like) {
  if (like == Value::Kind::boolean) return env.unbacked("", {.min = 0, .max = 1}) == 1;
  if (like == Value::Kind::floating) return env.float_symbol("");
  return env.unbacked("");
}

Value merge(ShapeEnv& env, const std::optional<SymBool>& condition, const Value& then,
            const Value& otherwise) {
  if (then.kind() != otherwise.kind()) disagree(then, otherwise);
  if (then.is_none()) return then;
  if (then.kind() == Value::Kind::integer) {
    return merge_int(env, condition, then.as_int(), otherwise.as_int());
  }
  if (then.is_number()) {
    return condition ? compute(env, Arithmetic::select, Values{*condition, then, otherwise})
                     : unknown_number(env, then.kind());
  }
  const Tensor& a = then.as_tensor();
  const Tensor& b = otherwise.as_tensor();
  if (a == b) return then;
  if (a.dtype() != b.dtype() || a.device() != b.device() || a.rank() != b.rank()) {
    disagree(then, otherwise);
  }
  return detail::tensor_derived_from(env, merge_layouts(env, condition, a.layout(), b.layout()),
                                     {a, b});
}

}  // namespace symshape::graph
