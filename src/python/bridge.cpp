#include <symshape/converter.hpp>
#include <symshape/crossref.hpp>
#include <symshape/registry.hpp>

#include "python/bindings.hpp"
#include "python/torch_tensor.hpp"

// What `symshape.torch` needs of the library. These methods are private to the package.

namespace symshape::python {
namespace {

using Use = Session::Use;

SizePolicy size_policy(const std::string& word) {
  if (word == "static") return SizePolicy::fixed;
  if (word == "dynamic") return SizePolicy::dynamic;
  if (word == "duck") return SizePolicy::duck;
  if (word == "unbacked") return SizePolicy::unbacked;
  throw Error(ErrorKind::invalid_argument, word + " is none of static, dynamic, duck and unbacked");
}

/// A word, or for each dimension a word or a pair of bounds.
TensorPolicy tensor_policy(py::handle sizes) {
  TensorPolicy policy;
  if (py::isinstance<py::str>(sizes)) {
    policy.every_size = size_policy(sizes.cast<std::string>());
    return policy;
  }
  for (const py::handle size : sizes) {
    if (py::isinstance<py::str>(size)) {
      policy.sizes.emplace_back(size_policy(size.cast<std::string>()));
    } else {
      using Bound = std::optional<std::int64_t>;
      const auto bounds = size.cast<std::pair<Bound, Bound>>();
      policy.sizes.emplace_back(SizePolicy::dynamic, Bounds{bounds.first, bounds.second});
    }
  }
  return policy;
}

py::list convert_tensors(Session& self, const py::list& inputs) {
  TorchDescriber describer;
  std::vector<std::pair<DescribedInput, TensorPolicy>> described;
  for (const py::handle input : py::tuple(inputs)) {
    const Source source = Source::local(input[py::int_(0)].cast<std::string>());
    described.emplace_back(DescribedInput{source, describer.describe(input[py::int_(1)], source)},
                           tensor_policy(input[py::int_(2)]));
  }
  const Use use(self);
  ShapeEnv::Transaction transaction(use.env());
  Converter converter(use.env());
  Values tensors;
  for (const auto& [input, policy] : described) {
    tensors.emplace_back(converter.convert(*input.tensor, input.source, policy));
  }
  transaction.commit();
  return to_python_list(self, tensors);
}

Layout static_layout(const Ints& sizes, const Ints& strides, std::int64_t offset) {
  bool valid = sizes.size() == strides.size() && offset >= 0;
  for (std::size_t i = 0; valid && i < sizes.size(); ++i) valid = sizes[i] >= 0 && strides[i] >= 0;
  if (!valid) throw Error(ErrorKind::invalid_argument, "no tensor has these sizes and strides");
  Layout layout;
  for (const std::int64_t size : sizes) layout.sizes.push_back(size);
  for (const std::int64_t stride : strides) layout.strides.push_back(stride);
  layout.offset = offset;
  return layout;
}

/// A strided tensor as a kernel sees it, below autograd. `same` is the mirror that the real tensor
/// had before a call, which may have resized it, and `alias` that of another on its storage.
py::object mirror(Session& self, const py::object& facts, py::handle same, py::handle alias) {
  const auto ints = [&](const char* name) {
    Ints list;
    for (const py::handle item : facts.attr(name)) list.push_back(item.cast<std::int64_t>());
    return list;
  };
  const Layout layout = static_layout(ints("sizes"), ints("strides"),
                                      facts.attr("storage_offset").cast<std::int64_t>());
  const auto dtype = parse_dtype(facts.attr("dtype").cast<std::string>());
  const auto device = parse_device(facts.attr("device").cast<std::string>());
  if (!dtype || !device)
    throw Error(ErrorKind::unsupported, "this dtype or device is not modelled");
  const auto bytes = facts.attr("storage_bytes").cast<std::int64_t>();
  const auto conj = facts.attr("conj").cast<bool>();
  const auto neg = facts.attr("neg").cast<bool>();

  const Use use(self);
  Tensor tensor = from_python(use, same).as_tensor();
  if (tensor.defined()) {
    tensor.set_layout(layout, true);
  } else {
    const Tensor other = from_python(use, alias).as_tensor();
    tensor = Tensor(other.defined() ? other.storage() : Storage(bytes), layout, *dtype, *device);
  }
  tensor.set(TensorFlag::conj, conj);
  tensor.set(TensorFlag::neg, neg);
  return to_python(self, tensor);
}

bool cross_check(Session& self, const std::string& name, const py::tuple& positional,
                 const py::dict& named, const py::function& reference, bool check_strides,
                 bool check_aliasing) {
  const Use use(self);
  const Operator& op = use.context().registry().at(name);
  CrossRef check(
      [&](Context&, const Operator&, Arguments) {
        return from_python(use, self.call_back(reference, py::tuple()));
      },
      {.check_strides = check_strides, .check_aliasing = check_aliasing});
  check.call(use.context(), op, bind_arguments(use, op, positional, named));
  return check.checked() > 0;
}

}  // namespace

void bind_bridge(SessionClass& session) {
  session
      .def("_convert", convert_tensors, "inputs"_a,
           "A meta tensor for each name, PyTorch tensor and policy.")
      .def("_mirror", mirror, "facts"_a, "same"_a, "alias"_a,
           "A static tensor without autograd's state.")
      .def("_cross_check", cross_check, "name"_a, "args"_a, "kwargs"_a, "reference"_a,
           "check_strides"_a, "check_aliasing"_a,
           "Compares a rule with what `reference()` returns. False if the call was passed over.");
}

}  // namespace symshape::python
