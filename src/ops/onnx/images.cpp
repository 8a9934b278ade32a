// Resizing, sampling, regions of interest and detection.

#include <algorithm>
#include <cmath>

#include "ops/onnx/families.hpp"
#include "ops/onnx/float_sizes.hpp"

namespace symshape::onnx {
namespace {

bool is_given(const Value& operand) {
  if (!operand.is_tensor()) return !operand.is_none();
  return !Input(operand.as_tensor()).ranked() || !is_empty(operand.as_tensor().sizes()).is(true);
}

void scale_axes(OpContext& op, Dims& sizes, const Ints& axes, const Value& scales) {
  const std::span<const Value> known =
      scales.is_list() ? scales.as_list() : Input(scales.as_tensor()).elements();
  op.require(known.empty() || known.size() == axes.size(), "each axis needs a scale");
  for (std::size_t i = 0; i < axes.size(); ++i) {
    SymInt& size = sizes[axes[i]];
    const bool is_known = !known.empty() && !known[i].is_none();
    size = size_from(op, is_known ? scaled_size(op, size, known[i].as_float()) : std::nullopt);
  }
}

/// All the axes get the one scale that is the least, or the greatest, of those wanted. It is a
/// `float32`, whose rounding decides ties, so only constants are followed.
void scale_alike(OpContext& op, Dims& sizes, const Ints& axes, const Dims& wanted, bool least) {
  std::optional<float> common;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (!wanted[i].is_concrete() || sizes[axes[i]].concrete().value_or(0) == 0) {
      common.reset();
      break;
    }
    const float scale =
        static_cast<float>(*wanted[i].concrete()) / static_cast<float>(*sizes[axes[i]].concrete());
    if (!common || (scale < *common) == least) common = scale;
  }
  for (std::size_t i = 0; i < axes.size(); ++i) {
    SymInt& size = sizes[axes[i]];
    if (common) {
      const double rounded = std::round(*common * static_cast<float>(*size.concrete()));
      size = size_from(op, to_integer(op, rounded, DType::float64, SymKind::trunc));
    } else {
      size = least ? op.unbacked_size(0, wanted[i]) : op.unbacked_size(wanted[i], std::nullopt);
    }
  }
}

Tensor upsample(OpContext& op, Input x, const Value& scales) {
  Dims sizes = x.sizes();
  scale_axes(op, sizes, all_axes(x.rank()), scales);
  return tensor_of(sizes, x.dtype());
}

Tensor resize(OpContext& op, Input x, const Value& roi, const Value& scales, const Value& target,
              int64_t opset, const Ints& named, std::string_view policy) {
  // Opset 10 has no region of interest, so its scales come second.
  if (opset < 11) return upsample(op, x, roi);
  op.require(is_given(scales) || is_given(target), "it needs scales or sizes");
  const Entries entries = entries_of(target);
  Dims sizes =
      named.empty() && !entries.empty() ? sizes_of_rank(op, x, entries.ssize()) : x.sizes();
  const Ints axes = named.empty() ? all_axes(sizes.ssize()) : axes_in(op, named, sizes.ssize());
  if (entries.empty()) {
    scale_axes(op, sizes, axes, scales);
    return tensor_of(sizes, x.dtype());
  }
  op.require(entries.size() == axes.size(), "each axis needs a size");
  Dims wanted;
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const SymInt from = sizes[axes[i]];
    const SymInt to = size_from(op, entries[i]);
    wanted.push_back(to);
    if (from.identical(to) || (evidently_at_least(op, from, 1) && evidently_at_least(op, to, 1)))
      continue;
    op.require((from >= 1 && to >= 1) || (from == 0 && to == 0), "it cannot resize {} to {}", from,
               to);
  }
  if (policy == "stretch") {
    for (std::size_t i = 0; i < axes.size(); ++i) sizes[axes[i]] = wanted[i];
  } else {
    scale_alike(op, sizes, axes, wanted, policy == "not_larger");
  }
  return tensor_of(sizes, x.dtype());
}

Tensor grid_sample(OpContext& op, Input x, Input grid) {
  Dims sizes = sizes_of_rank(op, grid, x.rank());
  op.require(sizes.size() >= 3, "it needs a batch, channels and spatial axes");
  same_size(op, sizes.back(), x.rank() - 2, "the coordinates and the spatial axes");
  sizes[0] = same_size(op, x.size(0), sizes[0], "the batch sizes");
  sizes.pop_back();
  sizes.insert_at(1, x.size(1));
  return tensor_of(sizes, x.dtype());
}

Tensor affine_grid(OpContext& op, Input theta, const Value& size) {
  const Entries entries = entries_of(size);
  op.require(entries.size() == 4 || entries.size() == 5, "size must have 4 or 5 entries");
  const int64_t axes = entries.ssize() - 2;
  Dims sizes{entries[0] ? size_from(op, entries[0]) : theta.size(0)};
  require_sizes(op, theta, {sizes[0], axes, axes + 1}, "theta");
  for (std::size_t d = 2; d < entries.size(); ++d) sizes.push_back(size_from(op, entries[d]));
  sizes.push_back(axes);
  return tensor_of(sizes, theta.dtype());
}

Tensor roi_align(OpContext& op, Input x, Input rois, Input batch_indices, SymInt height,
                 SymInt width) {
  const SymInt count = sizes_of_rank(op, batch_indices, 1)[0];
  require_sizes(op, rois, {count, 4}, "rois");
  return tensor_of({count, sizes_of_rank(op, x, 4)[1], size_from(op, height), size_from(op, width)},
                   x.dtype());
}

Tensor max_roi_pool(OpContext& op, Input x, Input rois, const Dims& pooled) {
  op.require(pooled.size() == 2, "pooled_shape must have 2 entries");
  const SymInt count = sizes_of_rank(op, rois, 2)[0];
  require_sizes(op, rois, {count, 5}, "rois");
  return tensor_of(
      {count, sizes_of_rank(op, x, 4)[1], size_from(op, pooled[0]), size_from(op, pooled[1])},
      x.dtype());
}

Tensor suppress_overlaps(OpContext& op, Input boxes, Input scores, const Value& most_per_class) {
  const Dims sizes = sizes_of_rank(op, scores, 3);
  require_sizes(op, boxes, {sizes[0], sizes[2], 4}, "boxes");
  const std::optional<SymInt> most = most_per_class.is_none() ? 0 : integer_of(op, most_per_class);
  const bool limits = most && most->concrete() < int64_t{1} << 31;
  const SymInt per_class = limits ? min(sizes[2], max(*most, 0)) : sizes[2];
  return tensor_of({op.unbacked_size(0, sizes[0] * sizes[1] * per_class), 3}, DType::int64);
}

Tensor decode_image(OpContext& op, Unused, std::string_view format) {
  Dims sizes = unknown_sizes(op, 2);
  sizes.push_back(format == "Grayscale" ? 1 : 3);
  return tensor_of(sizes, DType::uint8);
}

}  // namespace

void define_images(Catalog& catalog) {
  catalog.def("Upsample(Tensor X, Any scales, *, str mode='nearest') -> Tensor", upsample);
  catalog.def(
      "Resize(Tensor X, Tensor? roi=None, Tensor? scales=None, Tensor? sizes=None, *, int "
      "opset=26, "
      "int[] axes=[], str keep_aspect_ratio_policy='stretch', str mode='nearest', "
      "str coordinate_transformation_mode='half_pixel', str nearest_mode='round_prefer_floor', "
      "int antialias=0, float cubic_coeff_a=-0.75, int exclude_outside=0, float "
      "extrapolation_value=0.0) -> Tensor",
      resize);
  catalog.def(
      "GridSample(Tensor X, Tensor grid, *, int align_corners=0, str mode='linear', "
      "str padding_mode='zeros') -> Tensor",
      grid_sample);
  catalog.def("AffineGrid(Tensor theta, Tensor size, *, int align_corners=0) -> Tensor",
              affine_grid);
  catalog.def(
      "RoiAlign(Tensor X, Tensor rois, Tensor batch_indices, *, int output_height=1, int "
      "output_width=1, "
      "str mode='avg', int sampling_ratio=0, float spatial_scale=1.0, "
      "str? coordinate_transformation_mode=None, int opset=26) -> Tensor",
      roi_align);
  catalog.def(
      "MaxRoiPool(Tensor X, Tensor rois, *, int[] pooled_shape, float spatial_scale=1.0) -> Tensor",
      max_roi_pool);
  catalog
      .def_typed(
          "NonMaxSuppression(Tensor boxes, Tensor scores, Tensor? max_output_boxes_per_class=None, "
          "Tensor? iou_threshold=None, Tensor? score_threshold=None, *, int center_point_box=0) -> "
          "Tensor",
          suppress_overlaps)
      .data_dependent();
  catalog
      .def_typed("ImageDecoder(Tensor encoded_stream, *, str pixel_format='RGB') -> Tensor",
                 decode_image)
      .data_dependent();
}

}  // namespace symshape::onnx
