#include <set>
#include <symshape/metadata_difference.hpp>
#include <utility>

namespace symshape {
namespace {

struct NamedFlag {
  TensorFlag flag;
  const char* name;
};

constexpr NamedFlag kValueFlags[] = {{TensorFlag::requires_grad, "requires_grad"},
                                     {TensorFlag::conj, "is_conj"},
                                     {TensorFlag::neg, "is_neg"}};
constexpr NamedFlag kStructureFlags[] = {{TensorFlag::leaf, "is_leaf"},
                                         {TensorFlag::parameter, "is_parameter"},
                                         {TensorFlag::inference, "is_inference"},
                                         {TensorFlag::coalesced, "is_coalesced"}};

std::string text(bool value) { return value ? "True" : "False"; }

std::string wrapper_text(const Wrapper* wrapper) {
  if (wrapper == nullptr) return "None";
  const std::string level = " at level " + std::to_string(wrapper->level);
  if (wrapper->kind == WrapperKind::batched) {
    return "batched in dimension " + std::to_string(wrapper->batch_dim) + level;
  }
  return (wrapper->kind == WrapperKind::functional ? "functional" : "grad-tracking") + level;
}

std::string sparse_text(const SparseInfo* sparse) {
  if (sparse == nullptr) return "None";
  std::string out = std::to_string(sparse->sparse_dim) + " sparse and " +
                    std::to_string(sparse->dense_dim) + " dense dimensions";
  if (sparse->index_dtype) out.append(", indices of ").append(name(*sparse->index_dtype));
  const Ints& block = sparse->block_size;
  return block.empty() ? out : out + ", blocks of " + str(Dims(block.begin(), block.end()));
}

std::string inner_names(const Tensor& tensor) {
  std::string out;
  for (const InnerTensor& inner : tensor.inner_tensors()) {
    out += (out.empty() ? "" : ", ") + inner.name;
  }
  return "[" + out + "]";
}

/// Each method returns whether the two agree, and else leaves the difference in `found_`.
class Comparison {
 public:
  Comparison(ShapeEnv& env, const MetadataChecks& checks) : env_(env), checks_(checks) {}

  std::optional<MetadataDifference> run(const Tensor& left, const Tensor& right) {
    if (tensors(left, right)) return std::nullopt;
    return std::move(found_);
  }

 private:
  bool tensors(const Tensor& left, const Tensor& right) {
    if (!left.defined() || !right.defined()) {
      return texts("defined", text(left.defined()), text(right.defined()));
    }
    return texts("dtype", name(left.dtype()), name(right.dtype())) &&
           texts("device", name(left.device()), name(right.device())) &&
           texts("layout", name(left.kind()), name(right.kind())) && layouts(left, right) &&
           flags(kValueFlags, left, right) && (!checks_.structure || structures(left, right));
  }

  bool layouts(const Tensor& left, const Tensor& right) {
    const Layout& a = left.layout();
    const Layout& b = right.layout();
    if (a.rank() != b.rank()) return texts("size()", str(a.sizes), str(b.sizes));
    for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
      if (!same(a.sizes[dim], b.sizes[dim], false)) return differ("size", dim, a.sizes, b.sizes);
    }
    if (!a.promised || !b.promised) return true;
    const SymBool empty = is_empty(a.sizes);
    const bool strided = left.kind() == TensorKind::strided || left.kind() == TensorKind::jagged;
    for (std::int64_t dim = 0; checks_.strides && strided && dim < a.rank(); ++dim) {
      if (!same(a.strides[dim], b.strides[dim], empty || a.sizes[dim] == 1)) {
        return differ("stride", dim, a.strides, b.strides);
      }
    }
    if (!checks_.offset || !left.storage() || !right.storage()) return true;
    return same(a.offset, b.offset, empty) ||
           texts("storage_offset()", a.offset.str(), b.offset.str());
  }

  bool structures(const Tensor& left, const Tensor& right) {
    // Parts may be shared, and a gradient may be a view of its own tensor.
    if (!seen_.emplace(left.identity(), right.identity()).second) return true;
    const auto creation = [](const Tensor& view) {
      return std::to_string(static_cast<int>(view.view_creation()));
    };
    const bool agree =
        flags(kStructureFlags, left, right) &&
        texts("sparse", sparse_text(left.sparse()), sparse_text(right.sparse())) &&
        texts("wrapper", wrapper_text(left.wrapper()), wrapper_text(right.wrapper())) &&
        texts("inner tensors", inner_names(left), inner_names(right)) &&
        parts("_base", left.base(), right.base()) &&
        texts("view creation", creation(left), creation(right)) &&
        parts("grad", left.grad(), right.grad());
    if (!agree) return false;
    const std::vector<InnerTensor>& inner = left.inner_tensors();
    for (std::size_t at = 0; at < inner.size(); ++at) {
      if (!parts(inner[at].name, inner[at].tensor, right.inner_tensors().at(at).tensor))
        return false;
    }
    return left.wrapper() == nullptr ||
           parts("unwrapped", left.wrapper()->inner, right.wrapper()->inner);
  }

  bool parts(const std::string& step, const Tensor& left, const Tensor& right) {
    if (left.defined() != right.defined()) {
      return texts(step, left.defined() ? left.str() : "None",
                   right.defined() ? right.str() : "None");
    }
    if (tensors(left, right)) return true;
    found_.what.insert(0, step + ".");
    return false;
  }

  template <class Flags>
  bool flags(const Flags& named_flags, const Tensor& left, const Tensor& right) {
    for (const NamedFlag& named : named_flags) {
      if (!texts(named.name, text(left.has(named.flag)), text(right.has(named.flag)))) return false;
    }
    return true;
  }

  bool same(SymInt left, SymInt right, SymBool excused) {
    if (left.identical(right)) return true;
    const SymBool agree = excused || left == right;
    if (agree.is_concrete()) return agree.is(true);
    if (checks_.at_hints) return env_.hint(agree).value_or(true);
    return env_.known(agree) == Truth::yes;
  }

  bool differ(const std::string& what, std::int64_t dim, const Dims& left, const Dims& right) {
    found_ = {what + "(" + std::to_string(dim) + ")", left[dim].str(), right[dim].str()};
    return false;
  }

  bool texts(std::string_view what, std::string_view left, std::string_view right) {
    if (left == right) return true;
    found_ = {std::string(what), std::string(left), std::string(right)};
    return false;
  }

  ShapeEnv& env_;
  const MetadataChecks& checks_;
  std::set<std::pair<const void*, const void*>> seen_;
  MetadataDifference found_;
};

}  // namespace

std::string MetadataDifference::str() const { return what + " is " + left + " and " + right; }

std::optional<MetadataDifference> first_difference(ShapeEnv& env, const Tensor& left,
                                                   const Tensor& right,
                                                   const MetadataChecks& checks) {
  return Comparison(env, checks).run(left, right);
}

}  // namespace symshape
