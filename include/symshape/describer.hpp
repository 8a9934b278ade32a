#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/description.hpp>
#include <symshape/export.hpp>
#include <vector>

namespace symshape {

/// Names a host's object by an address, and shares in its life. Two identities are the same object
/// if they have the same address and their lives overlap. A describer holds them only weakly. A
/// host without `shared_ptr`s keeps a token beside each object, and drops it when the object dies.
using HostIdentity = std::shared_ptr<const void>;

struct HostStorage {
  HostIdentity identity;
  std::int64_t bytes = 0;
  /// Where the CPU can read all the bytes, or null. Read only under `copy_data`.
  const void* data = nullptr;
};

class HostTensor;

struct HostPart {
  PartRole role = PartRole::base;
  std::shared_ptr<const HostTensor> tensor;
  std::string name;  ///< Of an inner tensor.
};

/// What a describer asks of a host's tensor. The object may be a short-lived adapter.
class SYMSHAPE_API HostTensor {
 public:
  virtual ~HostTensor() = default;
  virtual HostIdentity identity() const = 0;
  virtual TensorMetadata metadata() const = 0;
  virtual std::optional<HostStorage> storage() const = 0;
  /// It is not asked of the indices and values of a sparse tensor, which lead back to it.
  virtual std::vector<HostPart> parts() const { return {}; }
};

struct DescriberOptions {
  /// The `describer_id` of the log, which tells several describers apart.
  std::int64_t id = 0;
  /// Whether each storage's description has a copy of its data, where the CPU can read that.
  bool copy_data = false;
  /// Gets a line of JSON for each storage, tensor and source when it is first described, as
  /// `TORCH_TRACE` has them. `symshape convert` reads a file of these lines.
  std::function<void(std::string_view line)> log;
};

/// Describes a host's tensors. Tensors and storages keep their ids while they live, and no id is
/// used again. It belongs to one thread at a time.
class SYMSHAPE_API Describer {
 public:
  explicit Describer(DescriberOptions options = {});
  Describer(const Describer&) = delete;
  Describer& operator=(const Describer&) = delete;
  ~Describer();

  /// Describes `tensor` as it is now, with all its parts. `source` is for the log.
  /// Throws `invalid_argument` if a tensor is a part of itself.
  SharedDescription describe(const HostTensor& tensor, const Source& source = {});

  /// How many of the tensors and storages that it has seen are alive.
  std::size_t live_tensors();
  std::size_t live_storages();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace symshape
