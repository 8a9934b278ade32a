#include <symshape/unbox.hpp>

namespace symshape::detail {
namespace {

template <class List>
List unbox_list(OpContext& op, const Value& value) {
  List list;
  list.reserve(value.as_list().size());
  for (const Value& item : value.as_list()) {
    list.push_back(unbox(op, item, As<typename List::value_type>{}));
  }
  return list;
}

DType dtype_of_number(Value::Kind kind) {
  if (kind == Value::Kind::boolean) return DType::boolean;
  if (kind == Value::Kind::integer) return DType::int64;
  return kind == Value::Kind::floating ? DType::float64 : DType::complex128;
}

}  // namespace

Tensor unbox(OpContext&, const Value& value, As<Tensor>) {
  if (!value.is_number()) return value.as_tensor();
  Tensor number(Layout{}, dtype_of_number(value.kind()));
  number.set(TensorFlag::wrapped_number);
  return number;
}

Tensors unbox(OpContext& op, const Value& value, As<Tensors>) {
  return unbox_list<Tensors>(op, value);
}

SymInt unbox(OpContext&, const Value& value, As<SymInt>) { return value.as_int(); }
SymFloat unbox(OpContext&, const Value& value, As<SymFloat>) { return value.as_float(); }
SymBool unbox(OpContext&, const Value& value, As<SymBool>) { return value.as_bool(); }
Dims unbox(OpContext& op, const Value& value, As<Dims>) { return unbox_list<Dims>(op, value); }

std::int64_t unbox(OpContext& op, const Value& value, As<std::int64_t>) {
  const SymInt number = value.as_int();
  return number.is_concrete() ? *number.concrete() : op.env().guard(number);
}

double unbox(OpContext& op, const Value& value, As<double>) {
  const SymFloat number = value.as_float();
  return number.is_concrete() ? *number.concrete() : op.env().guard(number);
}

bool unbox(OpContext& op, const Value& value, As<bool>) { return op.guard(value.as_bool()); }
Ints unbox(OpContext& op, const Value& value, As<Ints>) { return unbox_list<Ints>(op, value); }

std::vector<double> unbox(OpContext& op, const Value& value, As<std::vector<double>>) {
  return unbox_list<std::vector<double>>(op, value);
}

std::string_view unbox(OpContext&, const Value& value, As<std::string_view>) {
  return value.as_string();
}

DType unbox(OpContext&, const Value& value, As<DType>) { return value.as_dtype(); }
Device unbox(OpContext&, const Value& value, As<Device>) { return value.as_device(); }

MemoryFormat unbox(OpContext&, const Value& value, As<MemoryFormat>) {
  return value.as_memory_format();
}

TensorKind unbox(OpContext&, const Value& value, As<TensorKind>) { return value.as_tensor_kind(); }

}  // namespace symshape::detail
