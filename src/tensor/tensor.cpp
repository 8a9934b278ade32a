#include <symshape/error.hpp>
#include <symshape/shape_env.hpp>
#include <symshape/tensor.hpp>
#include <utility>

#include "base/enum_names.hpp"
#include "tensor/possible_aliases.hpp"
#include "tensor/promises.hpp"

namespace symshape {

using detail::impl;
using detail::TensorImpl;

namespace {

constexpr std::array<std::string_view, 12> kKindNames = {
    "strided", "sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc",
    "_mkldnn", "jagged",     "sizes_only", "unranked",   "sequence",   "optional"};

/// A tensor that is not strided may have no strides at all.
void check_rank(const Layout& layout, bool needs_strides) {
  if (layout.rank() > kMaxRank) {
    throw Error(ErrorKind::limit, "a tensor may have " + std::to_string(kMaxRank) +
                                      " dimensions, not " + std::to_string(layout.rank()));
  }
  if (layout.strides.size() != layout.sizes.size() && (needs_strides || !layout.strides.empty())) {
    throw Error(ErrorKind::invalid_argument, "sizes " + str(layout.sizes) + " and strides " +
                                                 str(layout.strides) + " differ in length");
  }
}

SymInt item_at(const Dims& dims, std::int64_t dim) {
  if (dim < -dims.ssize() || dim >= dims.ssize()) {
    throw Error(ErrorKind::invalid_argument, "dimension " + std::to_string(dim) +
                                                 " is out of range for " +
                                                 std::to_string(dims.size()) + " dimensions");
  }
  return dims[dim < 0 ? dim + dims.ssize() : dim];
}

}  // namespace

void detail::throw_undefined(const char* what) {
  throw Error(ErrorKind::misuse, std::string("the ") + what + " is undefined");
}

LayoutGuards& detail::read_layout_guards() {
  thread_local LayoutGuards read = LayoutGuards::none;
  return read;
}

// A long chain of gradients would overflow the stack if each freed the next.
detail::TensorExtras::~TensorExtras() {
  if (!grad.defined()) return;
  std::vector<Tensor> dying;
  dying.push_back(std::move(grad));
  while (!dying.empty()) {
    const Tensor tensor = std::move(dying.back());
    dying.pop_back();
    if (!TensorAccess::is_last_handle(tensor)) continue;
    TensorImpl& self = impl(tensor);
    dying.push_back(std::move(self.base));
    if (self.extras) dying.push_back(std::move(self.extras->grad));
  }
}

detail::TensorImpl::~TensorImpl() {
  if (!TensorAccess::is_last_handle(storage) && lends_layout())
    impl(storage).unmeasured.keep(layout);
}

bool detail::TensorImpl::lends_layout() const {
  return storage && impl(storage).unmeasured.get() == &layout;
}

void detail::TensorImpl::replace_layout(Layout next) {
  if (lends_layout()) impl(storage).unmeasured.keep(layout);
  layout = std::move(next);
  layout_guards =
      layout.promised ? without(layout_guards, kUnpromised) : with(layout_guards, kUnpromised);
}

Storage detail::TensorAccess::storage_for(const Layout& layout, DType dtype) {
  Storage storage(0);
  storage.impl_->unmeasured.keep(layout);
  storage.impl_->item_size = item_size(dtype);
  return storage;
}

std::string_view name(TensorKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

std::optional<TensorKind> parse_tensor_kind(std::string_view name) {
  return detail::find_name<TensorKind>(kKindNames, name);
}

Storage::Storage(SymInt bytes) : impl_(std::make_shared<detail::StorageImpl>()) {
  impl_->bytes = bytes;
}

SymInt Storage::bytes() const {
  const detail::StorageImpl& storage = impl(*this);
  const Layout* fitted = storage.unmeasured.get();
  return fitted != nullptr ? storage_extent(*fitted) * storage.item_size : storage.bytes;
}

const std::vector<std::byte>* Storage::data() const { return impl(*this).data.get(); }

Tensor::Tensor(Layout layout, DType dtype, Device device) {
  check_rank(layout, true);
  impl_ = std::make_shared<TensorImpl>(Storage(0), std::move(layout), dtype, device);
  detail::StorageImpl& storage = impl(impl_->storage);
  storage.unmeasured.borrow(impl_->layout);
  storage.item_size = item_size(dtype);
}

Tensor::Tensor(Storage storage, Layout layout, DType dtype, Device device) {
  check_rank(layout, static_cast<bool>(storage));
  impl_ = std::make_shared<TensorImpl>(std::move(storage), std::move(layout), dtype, device);
}

Tensor Tensor::view(Layout layout) const { return view(std::move(layout), dtype()); }

Tensor Tensor::view(Layout layout, DType dtype) const {
  constexpr auto kInherited = TensorImpl::bit(TensorFlag::inference) |
                              TensorImpl::bit(TensorFlag::conj) | TensorImpl::bit(TensorFlag::neg);
  const TensorImpl& self = impl(*this);
  Tensor result(self.storage, std::move(layout), dtype, self.device);
  result.impl_->base = self.base.defined() ? self.base : *this;
  result.impl_->view_creation = self.view_creation;
  result.impl_->loose_when_empty = self.loose_when_empty;
  result.impl_->flags |= self.flags & kInherited;
  return result;
}

const Layout& Tensor::layout() const {
  const TensorImpl& self = impl(*this);
  if (self.layout_guards != LayoutGuards::none) {
    LayoutGuards& read = detail::read_layout_guards();
    read = read | self.layout_guards;
  }
  return self.layout;
}

const Dims& Tensor::sizes() const { return impl(*this).layout.sizes; }
SymInt Tensor::size(std::int64_t dim) const { return item_at(sizes(), dim); }
SymInt Tensor::stride(std::int64_t dim) const { return item_at(strides(), dim); }

void Tensor::set_layout(Layout layout, bool grow_storage) const {
  TensorImpl& self = impl(*this);
  check_rank(layout, static_cast<bool>(self.storage));
  detail::require_own_identity(*this, "a change of layout in place");
  if (grow_storage && self.storage) {
    detail::require_known_aliases(self.storage, "resizing");
    const SymInt bytes = max(self.storage.bytes(), storage_extent(layout) * item_size(self.dtype));
    impl(self.storage).bytes = bytes;
    impl(self.storage).unmeasured.reset();
  }
  self.replace_layout(std::move(layout));
  self.always_contiguous = false;
}

DType Tensor::dtype() const { return impl(*this).dtype; }
Device Tensor::device() const { return impl(*this).device; }
TensorKind Tensor::kind() const { return impl(*this).kind; }
const Storage& Tensor::storage() const { return impl(*this).storage; }

bool Tensor::shares_storage(const Tensor& other) const {
  if (storage() == other.storage()) return static_cast<bool>(storage());
  detail::rule_out_alias(detail::may_be_same(storage(), other.storage()), "sharing a storage");
  return false;
}

bool Tensor::may_share_storage(const Tensor& other) const {
  return !detail::is_ruled_out(detail::may_be_same(storage(), other.storage()));
}

const Tensor& Tensor::base() const { return impl(*this).base; }
ViewCreation Tensor::view_creation() const { return impl(*this).view_creation; }

std::int64_t Tensor::version() const {
  if (storage()) return detail::origin_of(storage()).version;
  return wrapper() != nullptr ? wrapper()->inner.version() : 0;
}

bool Tensor::has(TensorFlag flag) const { return (impl(*this).flags & TensorImpl::bit(flag)) != 0; }

void Tensor::set(TensorFlag flag, bool value) const {
  std::uint8_t& flags = impl(*this).flags;
  flags = value ? flags | TensorImpl::bit(flag) : flags & ~TensorImpl::bit(flag);
}

Tensor Tensor::grad() const { return impl(*this).extras ? impl_->extras->grad : Tensor(); }

void Tensor::set_grad(const Tensor& grad) const {
  if (grad == *this)
    throw Error(ErrorKind::invalid_argument, "a tensor cannot be its own gradient");
  impl(*this).extend().grad = grad;
}

const Wrapper* Tensor::wrapper() const {
  const auto& extras = impl(*this).extras;
  return extras && extras->wrapper ? &*extras->wrapper : nullptr;
}

const SparseInfo* Tensor::sparse() const {
  const auto& extras = impl(*this).extras;
  return extras && extras->sparse ? &*extras->sparse : nullptr;
}

const std::vector<InnerTensor>& Tensor::inner_tensors() const {
  static const std::vector<InnerTensor> kNone;
  return impl(*this).extras ? impl_->extras->inner_tensors : kNone;
}

std::string Tensor::str() const {
  if (!defined()) return "None";
  const std::string type(name(dtype()));
  if (kind() == TensorKind::unranked) return type + "[...]";
  if (kind() == TensorKind::optional) return "optional " + type;
  return (kind() == TensorKind::sequence ? type + " sequence" : type) + symshape::str(sizes());
}

Tensor WeakTensor::lock() const {
  Tensor tensor;
  tensor.impl_ = impl_.lock();
  return tensor;
}

}  // namespace symshape
