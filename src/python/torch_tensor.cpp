#include "python/torch_tensor.hpp"

#include "python/values.hpp"

namespace symshape::python {
namespace {

/// The enumerator at the place of `word` in `words`.
template <class Enum>
Enum enumerator(py::handle word, std::initializer_list<std::string_view> words) {
  const auto text = word.cast<std::string>();
  int place = 0;
  for (const std::string_view known : words) {
    if (known == text) return static_cast<Enum>(place);
    ++place;
  }
  throw Error(ErrorKind::unsupported, "a tensor with " + text + " cannot be described");
}

template <class Parse>
auto modelled(Parse parse, py::handle word, const char* what) {
  const auto text = word.cast<std::string>();
  const auto parsed = parse(text);
  if (!parsed)
    throw Error(ErrorKind::unsupported,
                std::string("the ") + what + " " + text + " is not modelled");
  return *parsed;
}

/// A ragged number comes as its factor and its id.
std::vector<DescribedInt> numbers(py::handle items) {
  std::vector<DescribedInt> list;
  for (const py::handle item : items) {
    if (py::isinstance<py::tuple>(item)) {
      list.emplace_back(item[py::int_(0)].cast<std::int64_t>(),
                        item[py::int_(1)].cast<std::int32_t>());
    } else {
      list.emplace_back(item.cast<std::int64_t>());
    }
  }
  return list;
}

}  // namespace

class TorchDescriber::Reading : public HostTensor {
 public:
  Reading(TorchDescriber& owner, py::handle tensor)
      : owner_(owner),
        module_(py::module_::import("symshape.torch._reading")),
        tensor_(py::reinterpret_borrow<py::object>(tensor)),
        facts_(module_.attr("read")(tensor)) {}

  HostIdentity identity() const override { return owner_.identity(tensor_); }

  TensorMetadata metadata() const override {
    TensorMetadata made;
    made.sizes = numbers(fact("sizes"));
    made.strides = numbers(fact("strides"));
    made.storage_offset = number("storage_offset");
    made.dtype = modelled(parse_dtype, fact("dtype"), "dtype");
    made.device = modelled(parse_device, fact("device"), "device");
    made.kind = modelled(parse_tensor_kind, fact("layout"), "layout");
    made.leaf = flag("leaf");
    made.requires_grad = flag("requires_grad");
    made.parameter = flag("parameter");
    made.inference = flag("inference");
    made.conj = flag("conj");
    made.neg = flag("neg");
    made.coalesced = flag("coalesced");
    made.sparse_dim = number("sparse_dim");
    made.dense_dim = number("dense_dim");
    for (const py::handle dim : fact("dynamic_dims"))
      made.dynamic_dims.push_back(dim.cast<std::int64_t>());
    if (has("ragged_id")) made.ragged_id = fact("ragged_id").cast<std::int32_t>();
    if (has("subclass"))
      made.subclass = DescribedSubclass{text("subclass"), text("subclass_context")};
    if (has("view")) {
      made.view = enumerator<ViewCreation>(
          fact("view"),
          {"DEFAULT", "IN_CUSTOM_FUNCTION", "MULTI_OUTPUT_NODE", "NO_GRAD_MODE", "INFERENCE_MODE"});
    }
    if (has("wrapper")) {
      made.wrapper = DescribedWrapper{
          enumerator<WrapperKind>(fact("wrapper"), {"batched", "grad_tracking", "functional"}),
          number("level"), number("batch_dim")};
    }
    return made;
  }

  std::optional<HostStorage> storage() const override {
    if (!has("storage")) return std::nullopt;
    return HostStorage{owner_.identity(fact("storage")), number("storage_bytes")};
  }

  std::vector<HostPart> parts() const override {
    std::vector<HostPart> list;
    for (const py::handle part : module_.attr("parts")(tensor_)) {
      const auto role = enumerator<PartRole>(
          part.attr("role"),
          {"base", "grad", "unwrapped", "inner", "compressed_indices", "plain_indices", "values"});
      list.push_back({role, std::make_shared<Reading>(owner_, part.attr("tensor")),
                      part.attr("name").cast<std::string>()});
    }
    return list;
  }

 private:
  py::object fact(const char* name) const { return facts_.attr(name); }
  bool has(const char* name) const { return !fact(name).is_none(); }
  bool flag(const char* name) const { return fact(name).cast<bool>(); }
  std::int64_t number(const char* name) const { return fact(name).cast<std::int64_t>(); }
  std::string text(const char* name) const { return fact(name).cast<std::string>(); }

  TorchDescriber& owner_;
  py::object module_;
  py::object tensor_;
  py::object facts_;
};

HostIdentity TorchDescriber::identity(py::handle object) {
  std::shared_ptr<py::object>& token = seen_[object.ptr()];
  if (!token) token = std::make_shared<py::object>(py::reinterpret_borrow<py::object>(object));
  return token;
}

std::shared_ptr<const HostTensor> TorchDescriber::read(py::handle tensor) {
  return std::make_shared<Reading>(*this, tensor);
}

SharedDescription TorchDescriber::describe(py::handle tensor, const Source& source) {
  return describer_.describe(Reading(*this, tensor), source);
}

}  // namespace symshape::python
