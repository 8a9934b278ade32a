#include "graph/onnx/stated.hpp"

#include <charconv>
#include <symshape/onnx.hpp>

#include "graph/infer/merge.hpp"
#include "ops/onnx/containers.hpp"

namespace symshape {
namespace graph {
namespace {

Tensor with_elements(const ValueType& type, const Dims& sizes, Values elements) {
  if (onnx::small_count(sizes) != std::ssize(elements)) elements.clear();
  if (type.dtype == DType::boolean) {
    for (Value& element : elements) {
      if (element.kind() == Value::Kind::integer) element = element.as_int() != 0;
    }
  }
  return onnx::tensor_of(sizes, type.dtype, std::move(elements));
}

}  // namespace

Tensor make_onnx_value(ShapeEnv& env, const ValueType& type, const Dims& sizes,
                       const std::function<Value(const Formula&)>& number) {
  if (type.kind == TensorKind::unranked) return onnx::unranked(type.dtype);
  Values numbers;
  for (const Formula& formula : type.contents) numbers.push_back(number(formula));
  if (type.kind == TensorKind::sizes_only) return with_elements(type, sizes, std::move(numbers));

  onnx::Pattern item{.ranked = !numbers.empty()};
  for (const Value& size : numbers) {
    item.sizes.push_back(size.is_none() ? std::nullopt : std::optional(size.as_int()));
  }
  const Tensor content = sizes.empty() ? item.instance(env, type.dtype)
                                       : boxed(onnx::Sequence{type.dtype, sizes[0], item});
  if (type.kind == TensorKind::sequence) return content;
  return boxed(
      onnx::Optional{type.dtype, unknown_number(env, Value::Kind::boolean).as_bool(), content});
}

Value with_settled_sizes(Value value) {
  if (!value.is_tensor() || value.as_tensor().kind() != TensorKind::sizes_only) return value;
  const Tensor& tensor = value.as_tensor();
  Dims sizes = tensor.sizes();
  for (SymInt& size : sizes) size = detail::quick_form(size);
  return identical(sizes, tensor.sizes()) ? tensor : onnx::tensor_of(sizes, tensor.dtype());
}

Tensor shared_onnx_constant(const ValueType& type) {
  if (type.kind != TensorKind::sizes_only) return {};
  Dims sizes;
  for (const Formula& size : type.sizes) {
    if (size.number().value_or(-1) < 0) return {};
    sizes.push_back(*size.number());
  }
  Values elements;
  elements.reserve(type.contents.size());
  for (const Formula& element : type.contents) {
    const std::string_view text = element.text();
    double real = 0;
    if (element.number()) {
      elements.push_back(*element.number());
    } else if (element.is_unknown()) {
      elements.emplace_back();
    } else if (const auto read = std::from_chars(text.data(), text.data() + text.size(), real);
               is_floating(type.dtype) && read.ec == std::errc() &&
               read.ptr == text.data() + text.size()) {
      elements.push_back(real);
    } else {
      return {};
    }
  }
  return with_elements(type, sizes, std::move(elements));
}

}  // namespace graph

Tensor onnx_tensor(const Dims& sizes, DType dtype, TensorKind kind) {
  const bool fits =
      kind == TensorKind::sizes_only ||
      (graph::is_onnx_kind(kind) && sizes.size() == (kind == TensorKind::sequence ? 1 : 0));
  if (!fits) {
    throw Error(ErrorKind::invalid_argument,
                "ONNX has no " + std::string(name(kind)) + " value of sizes " + str(sizes));
  }
  if (kind == TensorKind::sequence) return boxed(onnx::Sequence{dtype, sizes[0], onnx::Pattern()});
  return onnx::tensor_of(sizes, dtype, kind);
}

std::string plainly_spelt(const Source& source) {
  if (!source || source.step() != Source::Step::size ||
      source.parent().step() != Source::Step::named)
    return source.str();
  return std::string(source.parent().name()) + ".size(" + std::to_string(source.number()) + ")";
}

}  // namespace symshape
