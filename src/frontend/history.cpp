#include "frontend/history.hpp"

#include <algorithm>

namespace symshape::frontend {
namespace {

bool spans(const TensorMetadata& tensor, std::size_t dim, std::size_t inner) {
  std::int64_t span = 0;
  return dim != inner &&
         !__builtin_mul_overflow(std::max<std::int64_t>(tensor.sizes[inner].value, 1),
                                 tensor.strides[inner].value, &span) &&
         span == tensor.strides[dim].value;
}

}  // namespace

bool History::see(const Source& source, const Value& number) {
  const std::string text = number.str();
  std::optional<std::string>& seen = numbers_.try_emplace(source, text).first->second;
  if (seen != text) seen.reset();
  return !seen;
}

Changes History::see(const Source& source, const TensorMetadata& tensor) {
  const auto [place, is_new] = shapes_.try_emplace(source);
  Shape& shape = place->second;
  const std::size_t rank = tensor.sizes.size();
  if (is_new) {
    for (const DescribedInt& size : tensor.sizes) shape.sizes.emplace_back(size.value);
  } else if (shape.sizes.size() != rank) {
    shape.sizes.assign(rank, std::nullopt);
  }
  if (shape.strides.size() != tensor.strides.size()) {
    shape.strides.clear();
    for (const DescribedInt& stride : tensor.strides) {
      shape.strides.push_back({stride.value, {}});
      for (std::size_t inner = 0; inner < rank; ++inner)
        shape.strides.back().spans.push_back(inner);
    }
  }

  Changes changes;
  for (std::size_t dim = 0; dim < rank; ++dim) {
    if (shape.sizes[dim] != tensor.sizes[dim].value) shape.sizes[dim].reset();
    changes.sizes.push_back(!shape.sizes[dim]);
  }
  for (std::size_t dim = 0; dim < shape.strides.size(); ++dim) {
    Stride& stride = shape.strides[dim];
    if (stride.value != tensor.strides[dim].value) stride.value.reset();
    std::erase_if(stride.spans, [&](std::size_t inner) { return !spans(tensor, dim, inner); });
    changes.strides.push_back(!stride.value && stride.spans.empty());
  }
  return changes;
}

}  // namespace symshape::frontend
