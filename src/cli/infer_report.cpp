#include "cli/infer_report.hpp"

#include <algorithm>
#include <span>
#include <symshape/onnx.hpp>

namespace symshape::cli {

Value value_at(const ShapeEnv& env, const Value& value, const Assignment& sizes) {
  std::vector<Replacement> numbers;
  for (const SymbolValue& size : sizes) {
    numbers.push_back({env.find_symbol(size.name)->value, std::get<std::int64_t>(size.value)});
  }
  switch (value.kind()) {
    case Value::Kind::boolean:
      return substitute(value.as_bool(), numbers);
    case Value::Kind::integer:
      return substitute(value.as_int(), numbers);
    case Value::Kind::floating:
      return substitute(value.as_float(), numbers);
    case Value::Kind::list: {
      Values items;
      for (const Value& item : value.as_list()) items.push_back(value_at(env, item, sizes));
      return items;
    }
    case Value::Kind::tensor:
      break;
    default:
      return value;
  }
  const Tensor& tensor = value.as_tensor();
  Layout layout = tensor.layout();
  for (SymInt& size : layout.sizes) size = substitute(size, numbers);
  for (SymInt& stride : layout.strides) stride = substitute(stride, numbers);
  layout.offset = substitute(layout.offset, numbers);
  if (tensor.kind() >= TensorKind::sizes_only)
    return onnx_tensor(layout.sizes, tensor.dtype(), tensor.kind());
  return Tensor(std::move(layout), tensor.dtype(), tensor.device());
}

namespace {

bool has_earlier_origin(const Guard& a, const Guard& b) { return a.origin < b.origin; }

}  // namespace

std::vector<Guard> recorded_by_origin(ShapeEnv& env, bool at_run_time) {
  std::vector<Guard> recorded = at_run_time ? env.recorded_asserts() : env.recorded_guards();
  std::stable_sort(recorded.begin(), recorded.end(), has_earlier_origin);
  return recorded;
}

std::vector<Guard> recorded_as(const std::vector<Guard>& recorded, const Guard& guard) {
  const std::vector<std::string> ours = free_symbols(guard.condition);
  std::vector<Guard> found;
  const auto [first, last] =
      std::equal_range(recorded.begin(), recorded.end(), guard, has_earlier_origin);
  for (const Guard& raw : std::span(first, last)) {
    const std::vector<std::string> theirs = free_symbols(raw.condition);
    if (std::find_first_of(ours.begin(), ours.end(), theirs.begin(), theirs.end()) != ours.end()) {
      found.push_back(raw);
    }
  }
  return found;
}

}  // namespace symshape::cli
