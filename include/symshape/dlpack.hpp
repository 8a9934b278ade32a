#pragma once

#include <dlpack/dlpack.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <symshape/describer.hpp>
#include <symshape/error.hpp>
#include <utility>

// Only this header needs dlpack.h. It is all inline, so it works with the host's version of DLPack.

namespace symshape {

/// A DLPack tensor, for a `Describer`. DLPack names no storage, so the storage starts at `data` and
/// ends with the last element, and two tensors share one just when their `data` is the same.
class DLPackTensor final : public HostTensor {
 public:
  /// The tensor keeps its id while the owner of `tensor` lives. For a `DLManagedTensor`, pass
  /// `{managed, &managed->dl_tensor}`. Throws `unsupported` for a dtype that has no `DType`, a
  /// negative stride, or an offset inside an element.
  explicit DLPackTensor(std::shared_ptr<const DLTensor> tensor) : tensor_(std::move(tensor)) {
    if (!tensor_ || tensor_->ndim < 0 || tensor_->ndim > kMaxRank ||
        (tensor_->ndim > 0 && tensor_->shape == nullptr)) {
      throw Error(ErrorKind::invalid_argument, "a DLPack tensor needs a shape of 0 to 64 sizes");
    }
    dtype_ = read_dtype(tensor_->dtype);
    const Dims sizes(tensor_->shape, tensor_->shape + tensor_->ndim);
    if (has_negative(sizes)) {
      throw Error(ErrorKind::invalid_argument, "a DLPack tensor has the sizes " + str(sizes));
    }
    layout_ = dense_layout(sizes);
    if (tensor_->strides != nullptr) {
      layout_.strides = Dims(tensor_->strides, tensor_->strides + tensor_->ndim);
    }
    if (has_negative(layout_.strides)) refuse("the strides " + str(layout_.strides));
    const auto offset = static_cast<std::int64_t>(tensor_->byte_offset);
    if (offset < 0 || offset % item_size(dtype_) != 0) {
      refuse("the byte offset " + std::to_string(tensor_->byte_offset));
    }
    layout_.offset = offset / item_size(dtype_);
  }

  HostIdentity identity() const override { return tensor_; }

  TensorMetadata metadata() const override {
    TensorMetadata metadata;
    for (const SymInt size : layout_.sizes) metadata.sizes.emplace_back(number(size));
    for (const SymInt stride : layout_.strides) metadata.strides.emplace_back(number(stride));
    metadata.storage_offset = number(layout_.offset);
    metadata.dtype = dtype_;
    metadata.device = device();
    return metadata;
  }

  std::optional<HostStorage> storage() const override {
    const void* data = tensor_->data;
    return HostStorage{HostIdentity(tensor_, data != nullptr ? data : tensor_.get()),
                       number(storage_extent(layout_) * item_size(dtype_)),
                       device().type == DeviceType::cpu ? data : nullptr};
  }

 private:
  static std::int64_t number(SymInt value) { return value.concrete().value_or(0); }

  static bool has_negative(const Dims& dims) {
    return std::any_of(dims.begin(), dims.end(), [](SymInt dim) { return number(dim) < 0; });
  }

  [[noreturn]] static void refuse(const std::string& what) {
    throw Error(ErrorKind::unsupported, "a DLPack tensor with " + what + " is not modelled");
  }

  static DType read_dtype(DLDataType type) {
    const std::optional<DType> dtype = parse_dtype(dtype_name(type));
    if (!dtype || type.lanes != 1 || item_size(*dtype) * 8 != type.bits) {
      refuse("type code " + std::to_string(type.code) + ", " + std::to_string(type.bits) +
             " bits and " + std::to_string(type.lanes) + " lanes");
    }
    return *dtype;
  }

  // Plain numbers are codes that old versions of dlpack.h have no name for.
  static std::string dtype_name(DLDataType type) {
    const std::string bits = std::to_string(type.bits);
    switch (type.code) {
      case kDLInt:
        return "int" + bits;
      case kDLUInt:
        return "uint" + bits;
      case kDLFloat:
        return "float" + bits;
      case kDLBfloat:
        return "bfloat" + bits;
      case kDLComplex:
        return "complex" + bits;
      case 6:
        return "bool";
      case 10:
        return "float8_e4m3fn";
      case 11:
        return "float8_e4m3fnuz";
      case 12:
        return "float8_e5m2";
      case 13:
        return "float8_e5m2fnuz";
      case 14:
        return "float8_e8m0fnu";
      default:
        return {};
    }
  }

  Device device() const {
    const auto index = static_cast<std::int16_t>(tensor_->device.device_id);
    switch (static_cast<int>(tensor_->device.device_type)) {
      case kDLCPU:
      case kDLCUDAHost:
      case kDLROCMHost:
        return {};
      case kDLCUDA:
      case kDLCUDAManaged:
        return {DeviceType::cuda, index};
      case kDLROCM:
        return {DeviceType::hip, index};
      case kDLMetal:
        return {DeviceType::mps, index};
      case 14:
        return {DeviceType::xpu, index};
      default:
        return {DeviceType::other, index};
    }
  }

  std::shared_ptr<const DLTensor> tensor_;
  Layout layout_;
  DType dtype_ = DType::float32;
};

}  // namespace symshape
