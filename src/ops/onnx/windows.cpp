#include "ops/onnx/windows.hpp"

#include <algorithm>

#include "ops/onnx/costs.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

/// A kernel along one spatial axis.
struct Slide {
  /// From its first tap to its last.
  SymInt reach;
  SymInt stride;
  SymInt before;
  SymInt after;
  /// Whether the padding is whatever gives one result for each stride.
  bool pads_itself;
};

void require_attribute_lengths(OpContext& op, const Sliding& sliding, std::size_t axes) {
  const auto fits = [](std::span<const Value> list, std::size_t length) {
    return list.empty() || list.size() == length;
  };
  op.require(fits(sliding.kernel_shape, axes) && fits(sliding.strides, axes) &&
                 fits(sliding.dilations, axes) && fits(sliding.pads, 2 * axes),
             "its attributes must be for {} spatial axes", axes);
}

Slide slide_along(OpContext& op, const Sliding& sliding, std::size_t axis, SymInt kernel) {
  const auto entry = [&](std::span<const Value> list, std::size_t at, int64_t least) {
    const SymInt value = list.empty() ? least : list[at].as_int();
    require_at_least(op, value, least, "a stride, dilation or pad");
    return value;
  };
  require_at_least(op, kernel, 1, "the kernel");
  Slide slide{(kernel - 1) * entry(sliding.dilations, axis, 1) + 1, entry(sliding.strides, axis, 1),
              0, 0, sliding.auto_pad.starts_with("SAME_")};
  if (sliding.auto_pad == "NOTSET" || sliding.auto_pad.empty()) {
    slide.before = entry(sliding.pads, axis, 0);
    slide.after = entry(sliding.pads, sliding.pads.size() / 2 + axis, 0);
  } else {
    op.require(slide.pads_itself || sliding.auto_pad == "VALID", "auto_pad cannot be {}",
               sliding.auto_pad);
  }
  return slide;
}

/// `(extent + shift) // stride`. A floor under the extent stays outside, so that a chain of
/// poolings gives `max(h // 8, 1)` and no nest.
SymInt strided(OpContext& op, SymInt extent, SymInt shift, SymInt stride) {
  if (stride.is(1)) return extent + shift;
  const auto floored = as_floored(op, extent);
  if (!floored) return floordiv(extent + shift, stride);
  return max(floordiv(floored->first + shift, stride), floordiv(floored->second + shift, stride));
}

/// How many places the kernel takes, of which there must be one.
SymInt whole_windows(OpContext& op, SymInt extent, const Slide& slide) {
  const SymInt growth = slide.pads_itself ? -1 : slide.before + slide.after - slide.reach;
  const SymInt count = strided(op, extent, growth + slide.stride, slide.stride);
  if (!evidently_at_least(op, count, 1)) {
    op.require(count >= 1, "a kernel of {} does not fit a size of {}", slide.reach, extent);
  }
  return count;
}

/// Where the kernel is longer than the padded input, onnxruntime and ONNX's own inference round
/// their quotient towards zero. So a kernel that overhangs by less than a stride gives 1.
SymInt pooling_windows(OpContext& op, SymInt extent, const Slide& slide, bool ceil_mode) {
  if (slide.pads_itself) return ceildiv(extent, slide.stride);
  const SymInt growth = slide.before + slide.after - slide.reach;
  const SymInt slack = extent + growth;
  SymInt count;
  if (ceil_mode) {
    count = ceildiv(slack, slide.stride) + 1;
    // A last window that would start in the padding after the input is dropped.
    if (!(slide.reach - slide.after >= slide.stride).is(true)) {
      count = max(count - 1, min(count, ceildiv(extent + slide.before, slide.stride)));
    }
  } else {
    count = strided(op, extent, growth + slide.stride, slide.stride);
    if (!evidently_at_least(op, slack, 0)) {
      count = max(count, min(strided(op, extent, growth + 2 * slide.stride - 1, slide.stride), 1));
    }
  }
  require_at_least(op, count, 0, "the number of windows");
  return count;
}

void require_pooled_input(OpContext& op, const Dims& sizes) {
  op.require(sizes.size() >= 3, "it needs a batch, channels and spatial axes");
  for (std::size_t d = 1; d < sizes.size(); ++d) {
    if (!evidently_at_least(op, sizes[d], 1))
      op.require(sizes[d] >= 1 || sizes[0] == 0, "only the batch may be empty");
  }
}

/// The weight's rank gives the input's, and the attributes must fit both.
void require_kernel(OpContext& op, const Dims& input, const Dims& weight, const Sliding& sliding) {
  op.require(weight.size() >= 3 && input.size() == weight.size(),
             "the input and the weight must have one rank, of at least 3");
  require_attribute_lengths(op, sliding, weight.size() - 2);
  for (std::size_t i = 0; i < sliding.kernel_shape.size(); ++i) {
    same_size(op, sliding.kernel_shape[i].as_int(), weight[2 + i], "kernel_shape and the weight");
  }
}

Tensor conv(OpContext& op, Input x, Input weight, Input bias, SymInt groups,
            const Sliding& sliding) {
  return tensor_of(
      convolved_sizes(op, sizes_of_rank(op, x, weight.rank()), weight, bias, groups, sliding),
      x.dtype());
}

Tensor deform_conv(OpContext& op, Input x, Input weight, Input offset, Input bias, Input mask,
                   SymInt groups, SymInt offset_groups, const Sliding& sliding) {
  Tensor result = conv(op, x, weight, bias, groups, sliding);
  Dims sizes = result.sizes();
  sizes[1] = offset_groups * product(weight.sizes().slice(2, sizes.size()));
  require_sizes(op, mask, sizes, "mask");
  sizes[1] *= sizes.size() - 2;
  require_sizes(op, offset, sizes, "offset");
  return result;
}

Tensor conv_transpose(OpContext& op, Input x, Input weight, Input bias, SymInt groups,
                      const Dims& output_padding, const Dims& output_shape,
                      const Sliding& sliding) {
  Dims sizes = sizes_of_rank(op, x, weight.rank());
  require_kernel(op, sizes, weight.sizes(), sliding);
  const std::size_t axes = sizes.size() - 2;
  op.require(
      (output_padding.empty() || output_padding.size() == axes) &&
          (output_shape.empty() || output_shape.size() == axes || output_shape.size() == axes + 2),
      "its attributes must be for {} spatial axes", axes);
  same_size(op, sizes[1], weight.size(0), "the channels of the input and of the weight");
  exact_share(op, sizes[1], groups, "the channels");
  sizes[1] = weight.size(1) * groups;
  require_sizes(op, bias, {sizes[1]}, "the bias");
  for (std::size_t i = 0; i < axes; ++i) {
    SymInt& size = sizes[2 + i];
    const Slide slide = slide_along(op, sliding, i, weight.sizes()[2 + i]);
    const SymInt overhang =
        slide.reach - slide.stride + (output_padding.empty() ? 0 : output_padding[i]);
    if (!output_shape.empty()) {
      size = output_shape[output_shape.size() - axes + i];
    } else {
      // Padding can only cut, so it cannot make up for a kernel that is shorter than its stride.
      size = size * slide.stride +
             (slide.pads_itself ? min(overhang, 0) : overhang - slide.before - slide.after);
    }
    require_at_least(op, size, 1, "a size of the result");
  }
  return tensor_of(sizes, x.dtype());
}

Tensor pool(OpContext& op, Input x, int64_t ceil_mode, const Sliding& sliding) {
  const Dims sizes = sizes_of_rank(op, x, std::ssize(sliding.kernel_shape) + 2);
  return tensor_of(pooled_sizes(op, sizes, ceil_mode != 0, sliding), x.dtype());
}

Value max_pool(OpContext& op, Input x, int64_t outputs, int64_t ceil_mode, const Sliding& sliding) {
  const Tensor y = pool(op, x, ceil_mode, sliding);
  return outputs == 1 ? Values{y} : first_results(op, outputs, {y, like(y, DType::int64)});
}

Tensor global_pool(OpContext& op, Input x) {
  return tensor_of(globally_pooled_sizes(op, x.sizes()), x.dtype());
}

Tensor max_unpool(OpContext& op, Input x, Input indices, const Value& output_shape,
                  const Sliding& sliding) {
  const std::size_t axes = sliding.kernel_shape.size();
  Dims sizes = sizes_of_rank(op, x, static_cast<int64_t>(axes) + 2);
  require_attribute_lengths(op, sliding, axes);
  require_sizes(op, indices, sizes, "the indices");
  const Entries given = entries_of(output_shape);
  op.require(given.empty() || given.size() == sizes.size(),
             "output_shape must have the input's rank");
  for (std::size_t d = 0; d < given.size(); ++d) sizes[d] = size_from(op, given[d]);
  for (std::size_t i = 0; i < axes && given.empty(); ++i) {
    const Slide slide = slide_along(op, sliding, i, sliding.kernel_shape[i].as_int());
    sizes[2 + i] =
        size_from(op, (sizes[2 + i] - 1) * slide.stride + slide.reach - slide.before - slide.after);
  }
  return tensor_of(sizes, x.dtype());
}

Tensor columns_to_image(OpContext& op, Input input, const Value& image_shape,
                        const Value& block_shape, const Sliding& sliding) {
  const Dims columns = sizes_of_rank(op, input, 3);
  const Entries image = entries_of(image_shape);
  const Entries block = entries_of(block_shape);
  op.require(image.size() == block.size(), "image_shape and block_shape must be equally long");
  require_attribute_lengths(op, sliding, image.size());
  Dims sizes{columns[0], 0};
  SymInt taps = 1;
  SymInt windows = 1;
  for (std::size_t i = 0; i < image.size(); ++i) {
    const SymInt kernel = size_from(op, block[i]);
    sizes.push_back(size_from(op, image[i]));
    taps *= kernel;
    windows *= whole_windows(op, sizes.back(), slide_along(op, sliding, i, kernel));
  }
  same_size(op, columns[2], windows, "the columns and the windows");
  sizes[1] = exact_share(op, columns[1], taps, "the rows");
  return tensor_of(sizes, input.dtype());
}

}  // namespace

Sliding unbox(OpContext& op, const Value& first, detail::As<Sliding>) {
  const Arguments all = op.arguments().subspan(&first - op.arguments().data());
  return {all[0].as_string(), all[1].as_list(), all[2].as_list(), all[3].as_list(),
          all[4].as_list()};
}

Dims convolved_sizes(OpContext& op, Dims input, Input weight, Input bias, SymInt groups,
                     const Sliding& sliding) {
  const Dims& kernel = weight.sizes();
  require_kernel(op, input, kernel, sliding);
  same_size(op, input[1], kernel[1] * groups, "the channels of the input and of the weight");
  exact_share(op, kernel[0], groups, "the number of filters");
  require_sizes(op, bias, {kernel[0]}, "the bias");
  input[1] = kernel[0];
  for (std::size_t d = 2; d < input.size(); ++d) {
    input[d] = whole_windows(op, input[d], slide_along(op, sliding, d - 2, kernel[d]));
  }
  return input;
}

Dims pooled_sizes(OpContext& op, Dims input, bool ceil_mode, const Sliding& sliding) {
  require_pooled_input(op, input);
  op.require(!sliding.kernel_shape.empty(), "it needs a kernel_shape");
  require_attribute_lengths(op, sliding, input.size() - 2);
  for (std::size_t d = 2; d < input.size(); ++d) {
    const Slide slide = slide_along(op, sliding, d - 2, sliding.kernel_shape[d - 2].as_int());
    input[d] = pooling_windows(op, input[d], slide, ceil_mode);
  }
  return input;
}

Dims globally_pooled_sizes(OpContext& op, Dims input) {
  require_pooled_input(op, input);
  std::fill(input.begin() + 2, input.end(), 1);
  return input;
}

Dims channels_first(OpContext& op, Input input, bool has_them_last) {
  Dims sizes = input.sizes();
  op.require(sizes.size() >= 2, "it needs a batch and channels");
  if (has_them_last) std::rotate(sizes.begin() + 1, sizes.end() - 1, sizes.end());
  return sizes;
}

Dims channels_restored(Dims sizes, bool has_them_last) {
  if (has_them_last) std::rotate(sizes.begin() + 1, sizes.begin() + 2, sizes.end());
  return sizes;
}

void define_windows(Catalog& catalog) {
  const std::string slides = kSliding;
  catalog
      .def("Conv(Tensor X, Tensor W, Tensor? B=None, *, int group=1, " + slides + ") -> Tensor",
           conv)
      .cost(conv_cost<1>);
  catalog
      .def(
          "DeformConv(Tensor X, Tensor W, Tensor offset, Tensor? B=None, Tensor? mask=None, *, "
          "int group=1, int offset_group=1, " +
              slides + ") -> Tensor",
          deform_conv)
      .cost(conv_cost<1>);
  catalog
      .def(
          "ConvTranspose(Tensor X, Tensor W, Tensor? B=None, *, int group=1, int[] "
          "output_padding=[], "
          "int[] output_shape=[], " +
              slides + ") -> Tensor",
          conv_transpose)
      .cost(conv_transpose_cost);
  catalog.def("AveragePool(Tensor X, *, int ceil_mode=0, " + slides +
                  ", int count_include_pad=0) -> Tensor",
              pool);
  catalog.def("LpPool(Tensor X, *, int ceil_mode=0, " + slides + ", int p=2) -> Tensor", pool);
  catalog.def_typed("MaxPool(Tensor X, *, int outputs=1, int ceil_mode=0, " + slides +
                        ", int storage_order=0) -> Tensor[]",
                    max_pool);
  catalog.def("GlobalAveragePool(Tensor X) -> Tensor", global_pool);
  catalog.def("GlobalMaxPool(Tensor X) -> Tensor", global_pool);
  catalog.def("GlobalLpPool(Tensor X, *, int p=2) -> Tensor", global_pool);
  catalog.def(
      "MaxUnpool(Tensor X, Tensor I, Tensor? output_shape=None, *, " + slides + ") -> Tensor",
      max_unpool);
  catalog.def(
      "Col2Im(Tensor input, Tensor image_shape, Tensor block_shape, *, " + slides + ") -> Tensor",
      columns_to_image);
}

}  // namespace symshape::onnx
