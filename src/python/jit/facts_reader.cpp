#include "python/jit/facts_reader.hpp"

#include <array>
#include <cstring>
#include <utility>
#include <vector>

namespace symshape::python::jit {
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

/// A method of tensors that takes no arguments, or a property.
class TensorQuestion {
 public:
  TensorQuestion(const py::object& base, const char* name) : descriptor_(base.attr(name)) {}

  py::object operator()(PyObject* tensor) const {
    PyObject* raw = descriptor_.ptr();
    if (Py_IS_TYPE(raw, &PyMethodDescr_Type))
      return owned(PyObject_Vectorcall(raw, &tensor, 1, nullptr));
    return owned(Py_TYPE(raw)->tp_descr_get(raw, tensor, nullptr));
  }
  bool holds(PyObject* tensor) const { return (*this)(tensor).ptr() == Py_True; }

 private:
  py::object descriptor_;
};

class Exchange {
 public:
  explicit Exchange(const py::module_& torch)
      : Exchange(torch, torch.attr("_C").attr("TensorBase")) {}

  bool read(PyObject* tensor, TensorFacts& facts) {
    const py::handle type = py::type::handle_of(tensor);
    if (!type.is(plain_class_) && !type.is(parameter_class_)) return false;
    // A refusal costs a C++ exception, so the next few tensors are not tried.
    if (pause_ > 0 && pause_-- > 0) return false;
    ExportedTensor exported{};
    if (table_->borrow(tensor, &exported) != 0) {
      found(nullptr);
      pause_ = kPauseAfterRefusal;
      return false;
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
    if (facts.wants_offset) facts.storage_offset = PyLong_AsLongLong(storage_offset_(tensor).ptr());
    start_tag(
        dtype_of(tensor, exported),
        {requires_grad_.holds(tensor), is_inference_.holds(tensor),
         exported.dtype_code == kExportedComplex && is_conj_.holds(tensor), is_neg_.holds(tensor)},
        facts.tag);
    if (on_cuda) facts.tag += "cuda:" + std::to_string(exported.device_index);
    return true;
  }

 private:
  static constexpr int kPauseAfterRefusal = 16;

  Exchange(const py::module_& torch, const py::object& base)
      : plain_class_(torch.attr("Tensor")),
        parameter_class_(torch.attr("nn").attr("Parameter")),
        table_(static_cast<ExchangeTable*>(
            py::capsule(plain_class_.attr("__dlpack_c_exchange_api__")).get_pointer())),
        dtype_(base, "dtype"),
        requires_grad_(base, "requires_grad"),
        is_inference_(base, "is_inference"),
        is_conj_(base, "is_conj"),
        is_neg_(base, "is_neg"),
        storage_offset_(base, "storage_offset") {
    if (table_->major_version != 1 || table_->borrow == nullptr)
      throw Error(ErrorKind::unsupported, "this PyTorch has another version of DLPack than 1");
  }

  /// One code of DLPack may stand for several of the narrow dtypes.
  py::handle dtype_of(PyObject* tensor, const ExportedTensor& exported) {
    if (exported.dtype_bits < 16) return dtype_(tensor);
    const int code = exported.dtype_code << 8 | exported.dtype_bits;
    for (const auto& [known, dtype] : dtypes_) {
      if (known == code) return dtype;
    }
    return dtypes_.emplace_back(code, dtype_(tensor)).second;
  }

  py::object plain_class_;
  py::object parameter_class_;
  const ExchangeTable* table_;
  TensorQuestion dtype_;
  TensorQuestion requires_grad_;
  TensorQuestion is_inference_;
  TensorQuestion is_conj_;
  TensorQuestion is_neg_;
  TensorQuestion storage_offset_;
  std::vector<std::pair<int, py::object>> dtypes_;
  int pause_ = 0;
};

void read_in_python(py::handle tensor, TensorFacts& facts) {
  const py::object read = jit_module("tensors").attr("facts")(tensor);
  for (const py::handle size : read.attr("sizes")) facts.sizes.push_back(size.cast<std::int64_t>());
  for (const py::handle stride : read.attr("strides"))
    facts.strides.push_back(stride.cast<std::int64_t>());
  facts.storage_offset = read.attr("offset").cast<std::int64_t>();
  const auto flag = [&](const char* name) { return read.attr(name).cast<bool>(); };
  start_tag(read.attr("dtype"),
            {flag("requires_grad"), flag("inference"), flag("conj"), flag("neg")}, facts.tag);
  facts.tag += read.attr("peculiarities").cast<std::string>();
}

}  // namespace

void read_tensor_facts(py::handle tensor, TensorFacts& facts) {
  // An import may let another thread run, so this is no static that a lock initialises.
  static Exchange* exchange = nullptr;
  if (exchange == nullptr) exchange = new Exchange(py::module_::import("torch"));
  if (!exchange->read(tensor.ptr(), facts)) read_in_python(tensor, facts);
}

}  // namespace symshape::python::jit
