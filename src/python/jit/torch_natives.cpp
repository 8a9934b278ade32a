// Questions about tensors, PyTorch's modes, and calls that no operator stands for.

#include <array>
#include <symshape/layout_questions.hpp>

#include "python/jit/calls.hpp"
#include "python/jit/natives.hpp"
#include "python/jit/protocols.hpp"

namespace symshape::python::jit {
namespace {

Var tensor_of(const NativeCall& call) {
  if (call[0]->kind() != HostKind::tensor && call[0]->kind() != HostKind::array)
    Tracer::refuse("a question about what is no tensor");
  return call[0];
}

/// A field or a method that the frontend's tensor has under the name that is the subject.
Var tensor_field(const NativeCall& call) {
  const std::string_view name = text_of(call.meaning.subject);
  if (name == "grad" && !(call[0]->source() && call[0]->meta().as_tensor().has(TensorFlag::leaf)))
    Tracer::refuse("`grad` of a tensor that is no input, or no leaf");
  return tensor_of(call)->attribute(name);
}

Var tensor_method(const NativeCall& call) {
  CallArguments rest = call.from(1);
  if (rest.positional.empty() && rest.named.size() == 1 && rest.named[0].first == "dim")
    rest = {{rest.named[0].second}};
  if (rest.positional.size() == 1 && rest.positional[0]->kind() == HostKind::none) rest = {};
  return tensor_of(call)->call_method(text_of(call.meaning.subject), rest);
}

Var is_contiguous_in(const NativeCall& call) {
  const MemoryFormat format = call[1]->meta().as_memory_format();
  const LayoutProperty property =
      format == MemoryFormat::channels_last      ? LayoutProperty::channels_last
      : format == MemoryFormat::channels_last_3d ? LayoutProperty::channels_last_3d
                                                 : LayoutProperty::contiguous;
  const Tensor meta = tensor_of(call)->meta().as_tensor();
  return call.tracer.boolean(guard(call.trace.env(), meta.layout(), property));
}

/// A value whose class has `__torch_function__` is no tensor here, so its call cannot be traced.
Var has_torch_function(const NativeCall& call) {
  const bool is_one_sequence = text_of(call.meaning.subject) == "sequence";
  for (const Var value :
       is_one_sequence ? all_items(call.tracer, call[0]) : call.arguments.positional) {
    if (value->kind() == HostKind::tensor || is_literal(value)) continue;
    const HostValue type = class_of_value(call.tracer, value);
    if (call.trace.member(type, "__torch_function__"))
      Tracer::refuse("the `__torch_function__` of " + type->name());
  }
  return call.tracer.boolean(false);
}

/// `function(*arguments)` gives a new dense tensor or array of these sizes, dtype and device.
Var call_for_tensor(const NativeCall& call) {
  const HostValue function = call[0]->example();
  const Value meta =
      call.trace.context().call("aten.empty.memory_format", {call[1]->meta()},
                                {{"dtype", call[2]->meta()}, {"device", call[3]->meta()}});
  call.tracer.note_operator();
  return call.trace.call_host(function->name(), function, call.from(4), meta);
}

Var check_condition(const NativeCall& call) {
  if (call[0]->kind() != HostKind::boolean) Tracer::refuse("a check of what is no boolean");
  call.tracer.note_operator();
  call.trace.env().check(call[0]->meta().as_bool());
  return call.tracer.none;
}

/// The class may define its own `apply`, and come here through `super`.
Var apply_function(const NativeCall& call) {
  if (call[0]->kind() != HostKind::autograd_function) Tracer::refuse("`apply` of such a class");
  call.tracer.note_operator();
  return call[0]->call_method("apply", call.from(1));
}

template <bool Modes::*kSwitch>
Var read_switch(const NativeCall& call) {
  return call.tracer.boolean(call.trace.context().modes().*kSwitch);
}

template <bool Modes::*kSwitch>
Var set_switch(const NativeCall& call) {
  Modes modes = call.trace.context().modes();
  if (call[0]->kind() != HostKind::boolean) Tracer::refuse("a mode that is no boolean");
  modes.*kSwitch = call[0]->truth();
  call.trace.set_modes(modes);
  return call.tracer.none;
}

DeviceType device_type_of(const NativeCall& call) {
  const std::string name = call.tracer.string_of(call[0]);
  if (name != "cpu" && name != "cuda") Tracer::refuse("autocast on " + name);
  return name == "cpu" ? DeviceType::cpu : DeviceType::cuda;
}

Var autocast_dtype(const NativeCall& call) {
  const DeviceType device = device_type_of(call);
  if (const auto set = call.tracer.autocast_dtypes.find(device);
      set != call.tracer.autocast_dtypes.end())
    return call.trace.constant(set->second);
  const py::object ask = py::module_::import("torch").attr("get_autocast_dtype");
  return ask_again_later(call.tracer, py::make_tuple(ask, object_of(call[0]->constant())));
}

Var is_autocast_enabled(const NativeCall& call) {
  return call.tracer.boolean(call.trace.context().modes().autocast_device == device_type_of(call));
}

Var enable_autocast(const NativeCall& call) {
  const DeviceType device = device_type_of(call);
  Modes modes = call.trace.context().modes();
  const bool is_on = truth(call.tracer, call[1]);
  if (modes.autocast_device.value_or(device) != device) {
    if (is_on) Tracer::refuse("autocast on two devices");
    return call.tracer.none;
  }
  modes.autocast_device = is_on ? std::optional(device) : std::nullopt;
  modes.autocast = is_on ? std::optional(autocast_dtype(call)->meta().as_dtype()) : std::nullopt;
  call.trace.set_modes(modes);
  return call.tracer.none;
}

Var set_autocast_dtype(const NativeCall& call) {
  const DeviceType device = device_type_of(call);
  const DType before = autocast_dtype(call)->meta().as_dtype();
  call.tracer.first_autocast_dtypes.try_emplace(device, before);
  call.tracer.autocast_dtypes[device] = call[1]->meta().as_dtype();
  Modes modes = call.trace.context().modes();
  if (modes.autocast_device == device) modes.autocast = call[1]->meta().as_dtype();
  call.trace.set_modes(modes);
  return call.tracer.none;
}

constexpr auto kTorchNatives = std::to_array<Native>({
    {"tensor field", 1, 1, tensor_field},
    {"tensor method", 1, Native::kAny, tensor_method},
    {"is_contiguous_in", 2, 2, is_contiguous_in},
    {"has_torch_function", 1, Native::kAny, has_torch_function},
    {"call_for_tensor", 4, Native::kAny, call_for_tensor},
    {"dtype_of_array", 1, 1,
     [](const NativeCall& c) {
       return c.trace.constant(tensor_of(c)->meta().as_tensor().dtype());
     }},
    {"check", 1, 1, check_condition},
    {"apply", 1, Native::kAny, apply_function},
    {"is_grad_enabled", 0, 0, read_switch<&Modes::grad>},
    {"set_grad_enabled", 1, 1, set_switch<&Modes::grad>},
    {"is_inference_mode_enabled", 0, 0, read_switch<&Modes::inference>},
    {"set_inference_mode", 1, 1, set_switch<&Modes::inference>},
    {"is_autocast_enabled", 1, 1, is_autocast_enabled},
    {"set_autocast_enabled", 2, 2, enable_autocast},
    {"get_autocast_dtype", 1, 1, autocast_dtype},
    {"set_autocast_dtype", 2, 2, set_autocast_dtype},
});

}  // namespace

std::span<const Native> torch_natives() { return kTorchNatives; }

}  // namespace symshape::python::jit
