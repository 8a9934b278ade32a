#include "crossref/agreement.hpp"

#include <algorithm>
#include <symshape/metadata_difference.hpp>

namespace symshape::test {
namespace {

template <class Symbolic>
bool is_backed(Symbolic value, const Assignment& point) {
  const std::vector<std::string> names = free_symbols(value);
  return std::all_of(names.begin(), names.end(), [&](const std::string& name) {
    return std::any_of(point.begin(), point.end(),
                       [&](const SymbolValue& given) { return given.name == name; });
  });
}

/// `value` at `point`, which is -1 where it has none. If either side is unbacked, `counterpart`.
SymInt read(SymInt value, const Assignment& point, SymInt counterpart) {
  if (!counterpart.is_concrete() || !is_backed(value, point)) return counterpart;
  return evaluate(value, point).value_or(-1);
}

std::string tensor_disagreement(ShapeEnv& env, const Tensor& symbolic, const Assignment& point,
                                const Tensor& concrete) {
  const Layout& real = concrete.layout();
  Layout layout = symbolic.layout();
  if (layout.rank() != real.rank()) return "the ranks differ";
  for (std::int64_t dim = 0; dim < real.rank(); ++dim) {
    layout.sizes[dim] = read(layout.sizes[dim], point, real.sizes[dim]);
    layout.strides[dim] = read(layout.strides[dim], point, real.strides[dim]);
  }
  layout.offset = read(layout.offset, point, real.offset);
  const Tensor at_point(symbolic.storage(), layout, symbolic.dtype(), symbolic.device());
  for (const TensorFlag flag : {TensorFlag::requires_grad, TensorFlag::conj, TensorFlag::neg}) {
    at_point.set(flag, symbolic.has(flag));
  }
  // A result whose sizes depend on data may be empty, so only its sizes are compared.
  const bool sized = product(real.sizes).is_concrete();
  const MetadataChecks checks{.strides = sized, .offset = sized, .structure = false};
  if (const auto difference = first_difference(env, at_point, concrete, checks)) {
    return difference->str();
  }
  const bool both_exact = sized && real.exact.is(true) && is_backed(layout.exact, point) &&
                          accepts(layout.exact, point);
  if (both_exact && is_empty(real.sizes).is(false) && !identical(layout.strides, real.strides)) {
    return "both claim exact strides, which are " + str(layout.strides) + " and " +
           str(real.strides);
  }
  return {};
}

bool numbers_agree(const Value& symbolic, const Assignment& point, const Value& concrete) {
  if (symbolic.kind() == Value::Kind::integer) {
    return read(symbolic.as_int(), point, concrete.as_int()).identical(concrete.as_int());
  }
  if (symbolic.kind() != Value::Kind::boolean) return true;
  const SymBool real = concrete.as_bool();
  return !real.is_concrete() || !is_backed(symbolic.as_bool(), point) ||
         real.is(accepts(symbolic.as_bool(), point));
}

/// The first earlier value that `values[at]` is, or else that it shares a storage with.
std::string alias_of(const Values& values, std::size_t at) {
  const Tensor& tensor = values[at].as_tensor();
  for (std::size_t other = 0; other < at; ++other) {
    if (values[other].is_tensor() && values[other].as_tensor() == tensor) {
      return "value " + std::to_string(other);
    }
  }
  for (std::size_t other = 0; other < at; ++other) {
    if (values[other].is_tensor() && values[other].as_tensor().may_share_storage(tensor)) {
      return "an alias of value " + std::to_string(other);
    }
  }
  return "new";
}

}  // namespace

std::string disagreement(ShapeEnv& env, const Values& symbolic, const Assignment& point,
                         const Values& concrete) {
  if (symbolic.size() != concrete.size()) return "the numbers of results differ";
  for (std::size_t at = 0; at < symbolic.size(); ++at) {
    std::string fault;
    if (symbolic[at].kind() != concrete[at].kind()) {
      fault = "the kinds differ";
    } else if (!symbolic[at].is_tensor()) {
      if (!numbers_agree(symbolic[at], point, concrete[at])) fault = "the numbers differ";
    } else if (alias_of(symbolic, at) != alias_of(concrete, at)) {
      fault = "it is " + alias_of(symbolic, at) + " and " + alias_of(concrete, at);
    } else {
      fault = tensor_disagreement(env, symbolic[at].as_tensor(), point, concrete[at].as_tensor());
    }
    if (fault.empty()) continue;
    return with_layouts(symbolic[at]) + " is really " + with_layouts(concrete[at]) + ": " + fault;
  }
  return {};
}

std::string impossibility(const Values& concrete) {
  for (const Value& value : concrete) {
    if (!value.is_tensor() || value.as_tensor().kind() != TensorKind::strided) continue;
    const Tensor& tensor = value.as_tensor();
    const Layout& layout = tensor.layout();
    SymBool wrong = layout.offset < 0 || layout.sizes.size() != layout.strides.size();
    for (const SymInt size : layout.sizes) wrong = wrong || size < 0;
    for (const SymInt stride : layout.strides) wrong = wrong || stride < 0;
    if (wrong.is(true)) return with_layouts(value) + " is no layout";
    if ((storage_extent(layout) * item_size(tensor.dtype()) > tensor.storage().bytes()).is(true)) {
      return with_layouts(value) + " passes the end of its storage";
    }
  }
  return {};
}

std::string with_layouts(const Value& value) {
  if (value.is_tensor()) {
    const Layout& layout = value.as_tensor().layout();
    return value.str() + "@" + str(layout.strides) +
           (layout.offset.is(0) ? "" : "+" + layout.offset.str());
  }
  if (!value.is_list()) return value.str();
  std::string items;
  for (const Value& item : value.as_list())
    items += (items.empty() ? "" : ", ") + with_layouts(item);
  return "[" + items + "]";
}

}  // namespace symshape::test
