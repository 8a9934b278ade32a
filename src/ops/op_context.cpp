#include <algorithm>
#include <symshape/context.hpp>
#include <symshape/op_context.hpp>
#include <symshape/operator.hpp>
#include <utility>

#include "tensor/tensor_impl.hpp"

namespace symshape {

CpuBackend OpContext::cpu_backend() const {
  return dispatcher_ != nullptr ? dispatcher_->cpu_backend() : CpuBackend::any;
}

std::int64_t OpContext::axis(std::int64_t dim, std::int64_t rank) const {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  if (dim < -count || dim >= count) fail("dimension {} is not in {} .. {}", dim, -count, count - 1);
  return dim < 0 ? dim + count : dim;
}

SymInt OpContext::unbacked_size(SymInt min, std::optional<SymInt> max) const {
  if (max && max->identical(min)) return min;
  return env_.unbacked("", {.min = min, .max = max});
}

Tensor OpContext::empty(const Dims& sizes, DType dtype, MemoryFormat format) const {
  Tensor made(dense_layout(sizes, format), dtype, device_);
  detail::impl(made).loose_when_empty = true;
  return made;
}

Tensor OpContext::empty_strided(Layout layout, DType dtype) const {
  Tensor made(std::move(layout), dtype, device_);
  detail::impl(made).loose_when_empty = true;
  return made;
}

void OpContext::raise(ErrorKind kind, std::string_view message,
                      std::initializer_list<Value> parts) const {
  std::string text = called_.name() + ": ";
  for (const Value& part : parts) {
    const std::size_t hole = message.find("{}");
    if (hole == std::string_view::npos) break;
    text += message.substr(0, hole);
    text += part.kind() == Value::Kind::string ? std::string(part.as_string()) : part.str();
    message.remove_prefix(hole + 2);
  }
  text += message;

  const auto& parameters = called_.parameters();
  const char* separator = " (with ";
  for (std::size_t i = 0; i < arguments_.size() && i < parameters.size(); ++i) {
    if (parameters[i].type != "Tensor" || arguments_[i].is_none()) continue;
    text += std::exchange(separator, ", ") + parameters[i].name + ": " + arguments_[i].str();
  }
  if (*separator == ',') text += ')';
  throw Error(kind, text);
}

}  // namespace symshape
