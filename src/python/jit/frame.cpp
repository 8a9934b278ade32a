#include "python/jit/frame.hpp"

#include <array>

namespace symshape::python::jit {
namespace {

enum Unmodelled : std::uint8_t { kDefaultDtype, kFunctionMode, kForwardMode, kOddAutocast };
constexpr std::array kUnmodelledTexts = {
    "a default dtype other than float32", "a torch function mode, such as a default device",
    "forward-mode differentiation", "autocast on several devices, or on an unknown one"};

/// PyTorch's functions that tell of its switches.
struct SwitchReaders {
  explicit SwitchReaders(const py::module_& torch)
      : grad(torch.attr("is_grad_enabled")),
        inference(torch.attr("is_inference_mode_enabled")),
        autocast(torch.attr("_C").attr("_is_any_autocast_enabled")),
        transforms(torch.attr("_C").attr("_are_functorch_transforms_active")),
        function_modes(torch.attr("_C").attr("_is_torch_function_mode_enabled")),
        default_dtype(torch.attr("get_default_dtype")),
        float32(torch.attr("float32")),
        forward_mode(torch.attr("autograd").attr("forward_ad").attr("__dict__")) {}

  py::object grad, inference, autocast, transforms, function_modes, default_dtype, float32;
  py::object forward_mode;
  py::object level = interned("_current_level");
};

/// Null without PyTorch.
const SwitchReaders* switch_readers() {
  static std::optional<const SwitchReaders*> readers;
  if (!readers) {
    const py::object torch = jit_module("versions").attr("torch");
    readers = torch.is_none() ? nullptr : new SwitchReaders(torch);
  }
  return *readers;
}

bool is_on(const py::object& reader) {
  return owned(PyObject_CallNoArgs(reader.ptr())).ptr() == Py_True;
}

}  // namespace

PythonFrame::PythonFrame(py::handle function, py::handle locals)
    : function_(borrowed(function)), locals_(borrowed(locals)) {
  if (!PyFunction_Check(function.ptr()) || !PyDict_CheckExact(locals.ptr()))
    throw py::type_error("expected a function and a dict of its arguments");
  read_switches();
}

void PythonFrame::read_switches() {
  const SwitchReaders* torch = switch_readers();
  if (torch == nullptr) return;
  const auto note = [&](Unmodelled which, bool is_so) { settings_ |= is_so ? 1 << which : 0; };
  modes_.grad = is_on(torch->grad);
  modes_.inference = is_on(torch->inference);
  note(kDefaultDtype, !owned(PyObject_CallNoArgs(torch->default_dtype.ptr())).is(torch->float32));
  note(kFunctionMode, is_on(torch->function_modes));
  note(kForwardMode, PyLong_AsLong(find_item(torch->forward_mode, torch->level).ptr()) >= 0);
  if (is_on(torch->autocast)) {
    const py::list casts = jit_module("modes").attr("autocasts")();
    note(kOddAutocast, casts.size() != 1);
    for (const py::handle cast : casts) {
      modes_.autocast_device = adapt(find_index(cast, 0))->scalar().as_device().type;
      modes_.autocast = adapt(find_index(cast, 1))->scalar().as_dtype();
    }
  }
  if (!is_on(torch->transforms)) return;
  for (const py::handle kind : jit_module("modes").attr("transforms")())
    transforms_.push_back({kind.cast<std::string>(), std::ssize(transforms_) + 1});
}

std::string PythonFrame::unmodelled_switch() const {
  for (std::size_t which = 0; which < kUnmodelledTexts.size(); ++which) {
    if ((settings_ >> which & 1) != 0) return kUnmodelledTexts[which];
  }
  return "";
}

py::object PythonFrame::root(const Source& source, py::handle name) const {
  if (source.step() == Source::Step::global)
    return find_item(PyFunction_GET_GLOBALS(function_.ptr()), name);
  if (source.step() != Source::Step::local) return {};
  return source.name() == kFunctionLocal ? function_ : find_item(locals_, name);
}

HostValue PythonFrame::root(const Source& source) const {
  return adapt(root(source, interned(source.name())));
}

}  // namespace symshape::python::jit
