#include "transform/signature.hpp"

#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

bool is_number(const Value* value, double number) {
  return value != nullptr && value->is_number() && value->kind() != Value::Kind::complex &&
         value->as_float().concrete() == number;
}

}  // namespace

const Value* argument_named(const Operator& op, Arguments arguments, std::string_view name) {
  const auto index = op.parameter_index(name);
  return index ? &arguments[*index] : nullptr;
}

Tensors written_tensors(const Operator& op, Arguments arguments) {
  Tensors written;
  if (!op.mutates()) return written;
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    if (!op.parameters()[n].written) continue;
    for_each_tensor(arguments[n], [&](const Tensor& tensor) { written.push_back(tensor); });
  }
  return written;
}

bool returns_many_views(const Operator& op) {
  return op.returns_view() && op.results().front().is_list;
}

bool draws_random(const Operator& op, Arguments arguments) {
  if (!op.traits().random) return false;
  const auto named = [&](std::string_view name) { return argument_named(op, arguments, name); };
  if (is_number(named("train"), 0) || is_number(named("training"), 0)) return false;
  if (is_number(named("dropout_p"), 0) || is_number(named("dropout"), 0)) return false;
  // Composite dropouts keep all or drop all without drawing; `native_dropout` always draws.
  const std::string_view name = aten_name(op);
  const bool composite = name.find("dropout") != name.npos && name != "native_dropout";
  return !composite || !(is_number(named("p"), 0) || is_number(named("p"), 1));
}

Tensors deciding_tensors(const Operator& op, Arguments arguments) {
  if (!op.traits().data_dependent) return {};
  const auto named = [&](std::string_view name) { return argument_named(op, arguments, name); };
  if (const Value* size = named("output_size"); size != nullptr && !size->is_none()) return {};
  if (const Value* classes = named("num_classes"); classes && !is_number(classes, -1)) return {};
  if (const Value* indices = named("indices"); indices != nullptr && indices->is_list()) {
    Tensors masks = tensors_in(indices->as_list());
    std::erase_if(masks, [](const Tensor& index) {
      return index.dtype() != DType::boolean && index.dtype() != DType::uint8;
    });
    return masks;
  }
  for (const std::string_view name : {"mask", "repeats"}) {
    if (const Value* decider = named(name)) return tensors_in({decider, 1});
  }
  return tensors_in(arguments);
}

}  // namespace symshape::transform
