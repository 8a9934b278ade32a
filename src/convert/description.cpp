#include <symshape/description.hpp>

#include "convert/torch_names.hpp"

namespace symshape {

const TensorDescription* TensorDescription::part(PartRole role) const {
  for (const DescribedPart& candidate : parts) {
    if (candidate.role == role) return candidate.tensor.get();
  }
  return nullptr;
}

std::string_view name(ViewCreation creation) {
  return detail::kViewCreationNames[static_cast<std::size_t>(creation)];
}

}  // namespace symshape
