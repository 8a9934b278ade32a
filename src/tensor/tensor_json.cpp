#include "tensor/tensor_json.hpp"

#include "tensor/tensor_impl.hpp"

namespace symshape::detail {
namespace {

SymInt read_count(ShapeEnv& env, io::Json value) {
  const SymInt count = read_integer(env, value);
  if (!env.try_check(count >= 0)) value.fail("is negative");
  return count;
}

Dims read_counts(ShapeEnv& env, io::Json list) {
  Dims counts;
  for (const io::Json item : list.items()) counts.push_back(read_count(env, item));
  return counts;
}

Layout read_layout(ShapeEnv& env, io::Json tensor, TensorKind kind) {
  const Dims sizes = read_counts(env, tensor.at("sizes"));
  const io::Json strides = tensor.find("strides");
  if (!strides && kind != TensorKind::strided) return {sizes, {}};
  Layout layout = strides ? Layout{sizes, read_counts(env, strides)} : dense_layout(sizes);
  if (layout.strides.size() != sizes.size()) strides.fail("needs one stride for each size");
  if (const io::Json offset = tensor.find("storage_offset"))
    layout.offset = read_count(env, offset);
  if (const io::Json promised = tensor.find("strides_promised"))
    layout.promised = promised.as_bool();
  return layout;
}

template <class Enum, class Parse>
Enum read_member(io::Json object, std::string_view key, Parse parse, Enum absent) {
  const io::Json member = object.find(key);
  return member ? read_name(member, parse, key) : absent;
}

}  // namespace

void TensorWriter::members(const Tensor& tensor, const Layout& layout) {
  const bool strided = tensor.kind() == TensorKind::strided;
  integers("sizes", layout.sizes);
  if (strided || (!layout.strides.empty() && tensor.sparse() == nullptr)) {
    integers("strides", layout.strides);
  }
  if (tensor.storage() || (strided && tensor.wrapper() == nullptr)) {
    out_.key("storage_offset");
    integer(layout.offset);
  }
  if (!layout.promised) out_.field("strides_promised", false);
  if (impl(tensor).may_fail) out_.field("may_fail", true);
  out_.field("dtype", name(tensor.dtype())).field("device", name(tensor.device()));
  if (!strided) out_.field("layout", name(tensor.kind()));
  if (tensor.requires_grad()) out_.field("requires_grad", true);
}

void TensorWriter::integer(SymInt value) {
  constexpr std::size_t kRemembered = 64;
  if (value.is_concrete()) return void(out_.value(value.concrete()));
  for (const auto& [known, text] : printed_) {
    if (known.identical(value)) return void(out_.value(text));
  }
  if (printed_.size() == kRemembered) printed_.clear();
  out_.value(printed_.emplace_back(value, print_(value)).second);
}

void TensorWriter::integers(std::string_view key, const Dims& values) {
  out_.key(key).begin_array();
  for (const SymInt value : values) integer(value);
  out_.end_array();
}

SymInt read_integer(ShapeEnv& env, io::Json value) {
  if (value.is_big_int()) return env.parse_int(value.raw());
  if (value.is_string()) return env.parse_int(value.as_string());
  return value.as_int();
}

Tensor read_tensor(ShapeEnv& env, io::Json tensor) {
  const TensorKind kind = read_member(tensor, "layout", parse_tensor_kind, TensorKind::strided);
  Layout layout = read_layout(env, tensor, kind);
  const DType dtype = read_member(tensor, "dtype", parse_dtype, kDefaultFloat);
  const Device device = read_member(tensor, "device", parse_device, Device());
  Tensor result = kind == TensorKind::strided ? Tensor(std::move(layout), dtype, device)
                                              : Tensor(Storage(), std::move(layout), dtype, device);
  impl(result).kind = kind;
  if (const io::Json requires_grad = tensor.find("requires_grad")) {
    result.set(TensorFlag::requires_grad, requires_grad.as_bool());
  }
  return result;
}

}  // namespace symshape::detail
