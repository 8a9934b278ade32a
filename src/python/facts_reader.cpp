#include "python/facts_reader.hpp"

#include <array>
#include <cstring>

namespace symshape::python {
namespace {

// The layouts of `DLTensor` and `DLPackExchangeAPI`, which all of DLPack 1.x keeps.
struct ExportedTensor {
  void* data;
  std::int32_t device_type;
  std::int32_t device_index;
  std::int32_t rank;
  std::uint8_t dtype_code;
  std::uint8_t dtype_bits;
  std::uint16_t dtype_lanes;
  const std::int64_t* sizes;
  const std::int64_t* strides;
  std::uint64_t byte_offset;
};
struct ExchangeTable {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* earlier_table;
  std::array<void (*)(), 3> owning_functions;
  int (*borrow)(void* object, ExportedTensor* out);
};
constexpr std::int32_t kExportedCpu = 1;
constexpr std::int32_t kExportedCuda = 2;
constexpr std::uint8_t kExportedComplex = 5;

/// `requires_grad`, inference, conj and neg.
using TensorFlags = std::array<bool, 4>;

/// The address of `dtype` stands for it, since PyTorch keeps its dtypes for ever.
void start_tag(py::handle dtype, const TensorFlags& flags, std::string& tag) {
  auto word = static_cast<std::uint64_t>(reinterpret_cast<std::uintptr_t>(dtype.ptr()));
  for (const bool flag : flags) word = word * 2 + (flag ? 1 : 0);
  tag.resize(sizeof word);
  std::memcpy(tag.data(), &word, sizeof word);
}

py::object checked_result(PyObject* result) {
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

py::object call_on(py::handle function, PyObject* tensor) {
  return checked_result(PyObject_Vectorcall(function.ptr(), &tensor, 1, nullptr));
}

py::object read_on(py::handle property, PyObject* tensor) {
  return checked_result(Py_TYPE(property.ptr())->tp_descr_get(property.ptr(), tensor, nullptr));
}

}  // namespace

struct FactsReader::Exchange {
  /// Null if this PyTorch has no such interface.
  static std::unique_ptr<Exchange> find() {
    const py::module_ torch = py::module_::import("torch");
    const py::object plain = torch.attr("Tensor");
    const py::object capsule = find_attribute(plain, "__dlpack_c_exchange_api__");
    const char* label = "dlpack_exchange_api";
    if (PyCapsule_IsValid(capsule.ptr(), label) == 0) return nullptr;
    const auto* table = static_cast<ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), label));
    if (table->major_version != 1 || table->borrow == nullptr) return nullptr;
    const py::object base = torch.attr("_C").attr("TensorBase");
    return std::make_unique<Exchange>(Exchange{table, plain, torch.attr("nn").attr("Parameter"),
                                               base.attr("dtype"), base.attr("requires_grad"),
                                               base.attr("is_inference"), base.attr("is_conj"),
                                               base.attr("is_neg"), base.attr("storage_offset")});
  }

  const ExchangeTable* table;
  py::object plain_class;
  py::object parameter_class;
  py::object dtype;
  py::object requires_grad;
  py::object is_inference;
  py::object is_conj;
  py::object is_neg;
  py::object storage_offset;
};

FactsReader::FactsReader(py::object adapter) : adapter_(std::move(adapter)) {}
FactsReader::~FactsReader() = default;

void FactsReader::read(py::handle tensor, frontend::TensorFacts& facts) {
  if (!exports_ || !read_exported(tensor, facts)) read_in_python(tensor, facts);
}

bool FactsReader::read_exported(py::handle tensor, frontend::TensorFacts& facts) {
  if (!exchange_) exchange_ = Exchange::find();
  exports_ = exchange_ != nullptr;
  if (!exports_) return false;
  const Exchange& torch = *exchange_;
  const py::handle type = py::type::handle_of(tensor);
  if (!type.is(torch.plain_class) && !type.is(torch.parameter_class)) return false;

  PyObject* raw = tensor.ptr();
  ExportedTensor exported{};
  if (torch.table->borrow(raw, &exported) != 0) {
    found(nullptr);
    return exports_ = false;
  }
  // A functional wrapper has no data, and only Python tells it from an empty tensor.
  const bool on_cuda = exported.device_type == kExportedCuda;
  if (exported.data == nullptr || (exported.device_type != kExportedCpu && !on_cuda) ||
      (exported.strides == nullptr && exported.rank > 0)) {
    return false;
  }
  for (std::int32_t dim = 0; dim < exported.rank; ++dim) {
    facts.sizes.push_back(exported.sizes[dim]);
    facts.strides.push_back(exported.strides[dim]);
  }
  facts.storage_offset = PyLong_AsLongLong(call_on(torch.storage_offset, raw).ptr());
  const auto is_true = [](const py::object& answer) { return answer.ptr() == Py_True; };
  start_tag(read_on(torch.dtype, raw),
            {is_true(read_on(torch.requires_grad, raw)), is_true(call_on(torch.is_inference, raw)),
             exported.dtype_code == kExportedComplex && is_true(call_on(torch.is_conj, raw)),
             is_true(call_on(torch.is_neg, raw))},
            facts.tag);
  if (on_cuda) facts.tag += "cuda:" + std::to_string(exported.device_index);
  return true;
}

void FactsReader::read_in_python(py::handle tensor, frontend::TensorFacts& facts) const {
  const py::object read = adapter_.attr("tensor_facts")(tensor);
  for (const py::handle size : read.attr("sizes")) facts.sizes.push_back(size.cast<std::int64_t>());
  for (const py::handle stride : read.attr("strides"))
    facts.strides.push_back(stride.cast<std::int64_t>());
  facts.storage_offset = read.attr("offset").cast<std::int64_t>();
  const auto flag = [&](const char* name) { return read.attr(name).cast<bool>(); };
  start_tag(read.attr("dtype"),
            {flag("requires_grad"), flag("inference"), flag("conj"), flag("neg")}, facts.tag);
  facts.tag += read.attr("peculiarities").cast<std::string>();
}

}  // namespace symshape::python
