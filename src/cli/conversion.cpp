#include "cli/conversion.hpp"

#include <utility>

#include "tensor/tensor_json.hpp"

namespace symshape::cli {
namespace {

/// The keys that are true in PyTorch's description of such a tensor.
std::vector<std::string_view> flags_of(const Tensor& tensor, const TensorMetadata& metadata) {
  const Wrapper* wrapper = tensor.wrapper();
  const auto wraps = [&](WrapperKind kind) { return wrapper != nullptr && wrapper->kind == kind; };
  const bool functional = wraps(WrapperKind::functional);
  const std::pair<std::string_view, bool> all[] = {
      {"is_batchedtensor", wraps(WrapperKind::batched)},
      {"is_coalesced", tensor.has(TensorFlag::coalesced)},
      {"is_conj", tensor.has(TensorFlag::conj)},
      {"is_functional", functional},
      {"is_functorch_wrapped", wrapper != nullptr && (!functional || wrapper->level != 0)},
      {"is_gradtrackingtensor", wraps(WrapperKind::grad_tracking)},
      {"is_inference", tensor.has(TensorFlag::inference)},
      {"is_leaf", tensor.has(TensorFlag::leaf)},
      {"is_mkldnn", tensor.kind() == TensorKind::mkldnn},
      {"is_neg", tensor.has(TensorFlag::neg)},
      {"is_nested", tensor.kind() == TensorKind::jagged},
      {"is_parameter", tensor.has(TensorFlag::parameter)},
      {"is_sparse", tensor.kind() == TensorKind::sparse_coo},
      {"is_traceable_wrapper_subclass", metadata.subclass.has_value()},
      {"is_view", metadata.view.has_value()},
      {"requires_grad", tensor.requires_grad()},
  };
  std::vector<std::string_view> flags;
  for (const auto& [key, set] : all) {
    if (set) flags.push_back(key);
  }
  return flags;
}

void write_sparse(io::JsonWriter& out, const SparseInfo& sparse) {
  out.field("sparse_dim", sparse.sparse_dim).field("dense_dim", sparse.dense_dim);
  if (sparse.index_dtype) out.field("index_dtype", name(*sparse.index_dtype));
  if (!sparse.block_size.empty()) out.key("blocksize").array(sparse.block_size);
}

/// A ragged size is named as PyTorch writes it, and that name stands for its value.
bool is_ragged(const SymbolInfo& symbol) { return symbol.name.starts_with('j'); }

std::optional<std::int64_t> number(const std::optional<SymInt>& bound) {
  return bound ? bound->concrete() : std::nullopt;
}

std::string symbol_text(const SymbolInfo& symbol) {
  std::string line = symbol.name + " = " + symbol.spec.source.str();
  if (is_ragged(symbol)) return line + ", ragged";
  line += symbol.spec.hint ? ", now " + std::to_string(*symbol.spec.hint) : ", unbacked";
  if (symbol.spec.min) line += ", at least " + symbol.spec.min->str();
  if (symbol.spec.max) line += ", at most " + symbol.spec.max->str();
  return line;
}

}  // namespace

Conversion::Conversion(const std::vector<DescribedInput>& inputs, const PolicyChooser& policies)
    : inputs_(inputs) {
  const auto note = [this](const Tensor& tensor, const TensorDescription& described,
                           const Source& source) {
    places_.emplace(tensor.identity(), tensors_.size());
    tensors_.push_back({tensor, &described, source});
    return tensor;
  };
  Converter converter(env_, {.wrap = note});
  for (const DescribedInput& input : inputs) {
    if (!input.source) {
      throw Error(ErrorKind::invalid_argument,
                  "the input " + std::to_string(input.tensor->id) + " has an empty source");
    }
    input_places_.push_back(place(converter.convert(*input.tensor, input.source, policies)));
  }
}

void Conversion::write(io::JsonWriter& out) {
  out.key("inputs").array(input_places_).key("tensors").begin_array();
  for (const Converted& converted : tensors_) write_tensor(out, converted);
  out.end_array();
  write_symbols(out);
  out.key("guards").array(env_.source_guards());
}

void Conversion::write_tensor(io::JsonWriter& out, const Converted& converted) const {
  const Tensor& tensor = converted.tensor;
  const TensorDescription& described = *converted.described;
  out.begin_object().field("source", converted.source.str());
  detail::TensorWriter writer(out);
  writer.members(tensor);
  if (tensor.kind() == TensorKind::strided) out.field("layout", name(tensor.kind()));
  if (const SparseInfo* sparse = tensor.sparse()) write_sparse(out, *sparse);
  if (described.storage) {
    out.field("storage", described.storage->id).key("storage_bytes");
    writer.integer(tensor.storage().bytes());
  }
  out.key("flags").array(flags_of(tensor, described.metadata));
  if (described.metadata.view) out.field("creation_meta", name(tensor.view_creation()));
  if (tensor.base().defined()) out.field("base", place(tensor.base()));
  if (tensor.grad().defined()) out.field("grad", place(tensor.grad()));
  if (const Wrapper* wrapper = tensor.wrapper()) {
    out.field("unwrapped", place(wrapper->inner));
    if (wrapper->level != 0) out.field("level", wrapper->level);
    if (wrapper->kind == WrapperKind::batched) out.field("bdim", wrapper->batch_dim);
  }
  if (described.metadata.subclass) {
    out.key("attrs").begin_object();
    for (const InnerTensor& inner : tensor.inner_tensors())
      out.field(inner.name, place(inner.tensor));
    out.end_object();
  }
  out.end_object();
}

void Conversion::write_symbols(io::JsonWriter& out) const {
  out.key("symbols").begin_object();
  for (const SymbolInfo& symbol : env_.symbols()) {
    out.key(symbol.name).begin_object();
    out.field("min", number(symbol.spec.min)).field("max", number(symbol.spec.max));
    if (is_ragged(symbol)) {
      out.field("hint", symbol.name);
    } else {
      out.field("hint", symbol.spec.hint);
    }
    out.field("source", symbol.spec.source.str()).end_object();
  }
  out.end_object();
}

std::string Conversion::tensor_text(const Converted& converted) const {
  const Tensor& tensor = converted.tensor;
  const TensorDescription& described = *converted.described;
  std::string line = converted.source.str() + ": " + tensor.str() + " on " + name(tensor.device());
  if (tensor.kind() != TensorKind::strided) line.append(", ").append(name(tensor.kind()));
  if (tensor.sparse() == nullptr) line += ", strides " + str(tensor.strides());
  if (described.storage) {
    line += ", offset " + tensor.storage_offset().str() + " in storage " +
            std::to_string(described.storage->id);
  }
  for (const std::string_view flag : flags_of(tensor, described.metadata)) {
    line.append(", ").append(flag.starts_with("is_") ? flag.substr(3) : flag);
  }
  const auto link = [&](std::string_view step, const Tensor& part) {
    if (!part.defined()) return;
    const Source& first_met = tensors_[place(part)].source;
    if (first_met == converted.source.attribute(step)) return;
    line.append(", ").append(step).append(" is ").append(first_met.str());
  };
  link("_base", tensor.base());
  link("grad", tensor.grad());
  for (const InnerTensor& inner : tensor.inner_tensors()) link(inner.name, inner.tensor);
  if (const Wrapper* wrapper = tensor.wrapper()) {
    link("unwrapped", wrapper->inner);
    if (wrapper->level != 0) line += ", level " + std::to_string(wrapper->level);
    if (wrapper->kind == WrapperKind::batched)
      line += ", bdim " + std::to_string(wrapper->batch_dim);
  }
  return line;
}

std::string Conversion::text() {
  if (tensors_.empty()) return "no inputs";
  std::string text = "tensors\n";
  for (const Converted& converted : tensors_) text += "  " + tensor_text(converted) + "\n";
  for (std::size_t at = 0; at < inputs_.size(); ++at) {
    const Source& first_met = tensors_[input_places_[at]].source;
    if (first_met == inputs_[at].source) continue;
    text += "  " + inputs_[at].source.str() + ": the same as " + first_met.str() + "\n";
  }
  const std::vector<SymbolInfo> symbols = env_.symbols();
  if (!symbols.empty()) text += "symbols\n";
  for (const SymbolInfo& symbol : symbols) text += "  " + symbol_text(symbol) + "\n";
  const std::vector<std::string> guards = env_.source_guards();
  if (!guards.empty()) text += "guards\n";
  for (const std::string& guard : guards) text += "  " + guard + "\n";
  return text;
}

}  // namespace symshape::cli
