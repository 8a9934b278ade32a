#pragma once

#include <memory>
#include <symshape/converter.hpp>
#include <symshape/describer.hpp>
#include <utility>
#include <vector>

// A small host, whose tensors live in `shared_ptr`s.

namespace symshape::test {

using Lines = std::vector<std::string>;

class Real final : public HostTensor, public std::enable_shared_from_this<Real> {
 public:
  HostIdentity identity() const override { return shared_from_this(); }
  TensorMetadata metadata() const override { return facts; }
  std::optional<HostStorage> storage() const override {
    if (!memory) return std::nullopt;
    return HostStorage{memory, static_cast<std::int64_t>(memory->size()), memory->data()};
  }
  std::vector<HostPart> parts() const override { return links; }

  TensorMetadata facts;
  std::shared_ptr<std::vector<std::byte>> memory;
  std::vector<HostPart> links;
};

/// A float32 tensor on a storage that just holds it.
inline std::shared_ptr<Real> strided(const Ints& sizes, const Ints& strides,
                                     std::int64_t offset = 0) {
  auto tensor = std::make_shared<Real>();
  tensor->facts.sizes.assign(sizes.begin(), sizes.end());
  tensor->facts.strides.assign(strides.begin(), strides.end());
  tensor->facts.storage_offset = offset;
  const Layout layout{{sizes.begin(), sizes.end()}, {strides.begin(), strides.end()}, offset};
  tensor->memory =
      std::make_shared<std::vector<std::byte>>(4 * storage_extent(layout).concrete().value_or(0));
  return tensor;
}

inline std::shared_ptr<Real> view_of(const std::shared_ptr<Real>& base, const Ints& sizes,
                                     const Ints& strides, std::int64_t offset = 0) {
  std::shared_ptr<Real> view = strided(sizes, strides, offset);
  view->memory = base->memory;
  view->facts.view = ViewCreation::normal;
  view->links.push_back({PartRole::base, base, {}});
  return view;
}

inline const TensorPolicy kDynamic{.every_size = SizePolicy::dynamic};

inline TensorPolicy all_dynamic(const TensorDescription&, const Source&) { return kDynamic; }

struct Converting {
  template <class Policy = TensorPolicy>
  Tensor convert(const std::shared_ptr<Real>& real, std::string_view name,
                 const Policy& policy = {}) {
    return converter.convert(*describer.describe(*real), Source::named(name), policy);
  }

  ShapeEnv env;
  Describer describer;
  Converter converter{env};
};

}  // namespace symshape::test
