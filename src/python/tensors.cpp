#include <symshape/registry.hpp>

#include "python/bindings.hpp"

namespace symshape::python {
namespace {

using Use = Session::Use;

class PythonRule : public BoxedRule {
 public:
  PythonRule(Session& session, py::object rule) : session_(session), rule_(std::move(rule)) {}

  Value operator()(OpContext&, Arguments arguments) const override {
    return from_python(Use(session_),
                       session_.call_back(rule_, py::tuple(to_python_list(session_, arguments))));
  }

 private:
  Session& session_;  // It owns this rule.
  py::object rule_;
};

SymInt count_of(const Use& use, py::handle object) {
  const SymInt count = expression(use, object).as_int();
  if (!use->try_check(count >= 0))
    throw Error(ErrorKind::invalid_argument, count.str() + " is negative");
  return count;
}

Dims counts_of(const Use& use, const py::tuple& objects) {
  Dims counts;
  for (const py::handle object : objects) counts.push_back(count_of(use, object));
  return counts;
}

py::object new_tensor(Session& self, const py::object& sizes, const py::object& strides,
                      py::handle offset, const std::string& dtype, const std::string& device,
                      bool requires_grad) {
  // Iterating may run Python, which must not happen inside the transaction.
  const py::tuple size_list(sizes);
  const py::tuple stride_list = strides.is_none() ? py::tuple() : py::tuple(strides);
  const Use use(self);
  ShapeEnv::Transaction transaction(use.env());
  Layout layout = dense_layout(counts_of(use, size_list));
  if (!strides.is_none()) layout.strides = counts_of(use, stride_list);
  layout.offset = count_of(use, offset);
  const Tensor tensor(std::move(layout), parse_name(parse_dtype, dtype, "dtype"),
                      parse_name(parse_device, device, "device"));
  if (requires_grad && !is_inexact(tensor.dtype())) {
    throw Error(ErrorKind::invalid_argument, "a tensor of dtype " + dtype + " cannot require grad");
  }
  tensor.set(TensorFlag::requires_grad, requires_grad);
  transaction.commit();
  return to_python(self, tensor);
}

/// A property that reads the tensor as a `Value`, with a list as a tuple.
template <class Read>
auto property(Read read) {
  return [read](const TensorHandle& self) -> py::object {
    const Use use(*self.session);
    const Value value = read(self.tensor());
    const py::object object = to_python(*self.session, value);
    return value.is_list() ? py::tuple(object) : object;
  };
}

const Layout& promised(const Tensor& tensor, std::string_view question) {
  require_promised(tensor.layout(), question);
  return tensor.layout();
}

void bind_tensor_class(py::module_& module) {
  py::class_<TensorHandle, Handle> tensor(module, "Tensor", py::is_final(),
                                          "A meta tensor. == compares identity.");
  const auto add = [&](const char* name, Value (*read)(const Tensor&), const char* doc) {
    tensor.def_property_readonly(name, property(read), doc);
  };
  add(
      "sizes",
      [](const Tensor& t) -> Value {
        return t.kind() == TensorKind::unranked ? Value() : t.sizes();
      },
      "One for each dimension. None if ONNX leaves the rank unknown.");
  add(
      "strides", [](const Tensor& t) -> Value { return promised(t, "a stride").strides; },
      "In elements. It raises unless strides_promised.");
  add(
      "storage_offset", [](const Tensor& t) -> Value { return promised(t, "the offset").offset; },
      "In elements. It raises unless strides_promised.");
  add(
      "strides_promised", [](const Tensor& t) -> Value { return t.layout().promised; },
      "False if a back end chooses the strides and the offset at run time.");
  add(
      "likely_strides", [](const Tensor& t) -> Value { return t.strides(); },
      "The strides, promised or not.");
  add(
      "may_fail", [](const Tensor& t) -> Value { return may_fail(t); },
      "Whether the call that made it needs certain strides of an operand that has none promised.");
  add(
      "dtype", [](const Tensor& t) -> Value { return t.dtype(); },
      "PyTorch's name, as in 'float32'.");
  add(
      "device", [](const Tensor& t) -> Value { return t.device(); }, "As in 'cpu' or 'cuda:0'.");
  add(
      "layout", [](const Tensor& t) -> Value { return t.kind(); }, "As in 'strided'.");
  add(
      "requires_grad", [](const Tensor& t) -> Value { return t.requires_grad(); },
      "As in PyTorch.");
  add(
      "is_leaf", [](const Tensor& t) -> Value { return t.has(TensorFlag::leaf); },
      "As in PyTorch.");
  add(
      "base", [](const Tensor& t) -> Value { return t.base(); },
      "The tensor that it views, or None.");
  tensor
      .def(
          "is_contiguous",
          [](const TensorHandle& self, const std::string& format) {
            const Use use(*self.session);
            return to_python(*self.session, is_contiguous(promised(self.tensor(), "contiguity"),
                                                          parse_name(parse_memory_format, format,
                                                                     "memory format")));
          },
          "memory_format"_a = "contiguous_format", "A condition. It records no guard.")
      .def(
          "shares_storage",
          [](const TensorHandle& self, const TensorHandle& other) {
            return self.tensor().shares_storage(other.tensor());
          },
          "other"_a, "Whether the two lie in one storage.")
      .def(
          "__eq__",
          [](const TensorHandle& self, const TensorHandle& other) {
            return self.tensor() == other.tensor();
          },
          py::is_operator())
      .def("__hash__", [](const TensorHandle& self) {
        return std::hash<const void*>()(self.tensor().identity());
      });
}

}  // namespace

void bind_tensors(py::module_& module, SessionClass& session) {
  bind_tensor_class(module);
  session.def_property(
      "cpu_backend", [](Session& self) { return name(Use(self).context().cpu_backend()); },
      [](Session& self, const std::string& backend) {
        Use(self).context().set_cpu_backend(parse_name(parse_cpu_backend, backend, "CPU back end"));
      },
      "'x86', 'x86-native' or 'arm'. With 'any', what differs between them is not promised.");
  session
      .def("tensor", new_tensor, "sizes"_a, py::kw_only(), "strides"_a = py::none(),
           "storage_offset"_a = 0, "dtype"_a = "float32", "device"_a = "cpu",
           "requires_grad"_a = false, "A meta tensor on a storage of its own.")
      .def(
          "call",
          [](Session& self, const std::string& name, const py::args& positional,
             const py::kwargs& named) {
            const Use use(self);
            const Operator& op = use.context().registry().at(name);
            return to_python(self,
                             use.context().call(op, bind_arguments(use, op, positional, named)));
          },
          "call(name, *args, **kwargs): runs an overload such as 'aten.add.Tensor'. Several "
          "results come as a list.")
      .def(
          "define",
          [](Session& self, const std::string& space, const std::string& schema,
             const py::function& rule) {
            Family(Use(self).context().registry(), space)
                .def(schema, std::make_shared<PythonRule>(self, rule));
          },
          "namespace"_a, "schema"_a, "rule"_a,
          "Defines an operator by a schema in PyTorch's syntax. The rule gets every parameter.");
  module.def(
      "operators",
      [] {
        std::vector<std::string> names;
        for (const Operator* op : Registry::aten().operators()) names.push_back(op->name());
        return names;
      },
      "The names of the built-in overloads.");
}

}  // namespace symshape::python
