// Boxes in an image: suppressing them, comparing them, and pooling what they hold. A region is a
// row of `rois`: the number of its image, and then its corners.

#include "ops/indexing/indexing.hpp"
#include "ops/operand_checks.hpp"
#include "ops/target/target.hpp"
#include "ops/view/formula_calls.hpp"
#include "ops/vision/vision.hpp"

namespace symshape::ops {
namespace {

void require_box_rows(OpContext& op, const Tensor& boxes, std::string_view name, int64_t width) {
  require_rank(op, boxes, name, 2);
  require_sizes(op, boxes, name, {boxes.size(0), width});
}

template <Domain kDomain>
Tensor suppress_boxes(OpContext& op, const Tensor& dets, const Tensor& scores) {
  require_box_rows(op, dets, "dets", 4);
  require_sizes(op, scores, "scores", {dets.size(0)});
  require_domain(op, dets.dtype(), kDomain, "dets");
  require_dtype(op, scores, "scores", dets.dtype());
  return op.empty({count_in_data(op, min(dets.size(0), 1), dets.size(0))}, DType::int64);
}

Tensor rotated_overlaps(OpContext& op, const Tensor& boxes1, const Tensor& boxes2) {
  require_box_rows(op, boxes1, "boxes1", 5);
  require_box_rows(op, boxes2, "boxes2", 5);
  require_floating(op, boxes1, "boxes1");
  require_dtype(op, boxes2, "boxes2", boxes1.dtype());
  return op.empty({boxes1.size(0), boxes2.size(0)}, DType::float32);
}

/// For a result with a row for each item of argument `kRows`, and a column for each item along
/// dimension `kColumnDim` of the other operand. It pairs all examples, and keeps those that match.
template <std::size_t kRows, int64_t kColumnDim>
Value batch_pairs(BatchContext& batch) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  const Tensor rows = arguments[kRows].as_tensor();
  const Tensor columns = arguments[1 - kRows].as_tensor();
  if (batch.is_batched(rows)) arguments[kRows] = folded(batch, rows);
  if (batch.is_batched(columns)) arguments[1 - kRows] = folded(batch, columns, kColumnDim);
  const Tensor all = batch.context().call(batch.called(), arguments).as_tensor();
  if (!batch.is_batched(columns)) return unfolded(batch, all);
  if (!batch.is_batched(rows)) return unfolded(batch, all, 1);
  Dims sizes = batched_sizes(batch, batch.example_result().sizes());
  sizes.insert_at(2, batch.batch_size());
  const Tensor matching = aten::diagonal(batch, reshaped(batch, all, sizes), 0, 0, 2);
  return move_dim(batch, matching, matching.rank() - 1, 0);
}

Dims region_sizes(OpContext& op, const Tensor& input, const Tensor& rois, SymInt height,
                  SymInt width, Domain domain = Domain::floating) {
  require_rank(op, input, "input", 4);
  require_domain(op, input.dtype(), domain, "input");
  require_box_rows(op, rois, "rois", 5);
  require_dtype(op, rois, "rois", input.dtype());
  require_at_least(op, {height, width}, "the pooled size", 0);
  return {rois.size(0), input.size(1), height, width};
}

/// Autocast converts the indices too.
Tensors with_region_indices(OpContext& op, const Dims& sizes, DType dtype) {
  const Modes& modes = FormulaContext::dispatcher_of(op).modes();
  const bool converts = modes.autocast &&
                        modes.autocast_device.value_or(op.device().type) == op.device().type &&
                        target_of(op).autocast(op) == CastPolicy::like_first;
  return {op.empty(sizes, dtype), op.empty(sizes, converts ? dtype : DType::int32)};
}

Tensor roi_align(OpContext& op, const Tensor& input, const Tensor& rois, Unused, SymInt height,
                 SymInt width) {
  return op.empty(region_sizes(op, input, rois, height, width), input.dtype());
}

Tensor quantised_roi_align(OpContext& op, const Tensor& input, const Tensor& rois, Unused, Unused,
                           Unused, Unused, Unused, SymInt height, SymInt width) {
  const Dims sizes = region_sizes(op, input, rois, height, width, Domain::integer);
  op.require(input.size(0) == 1, "input must be one image, but is {}", input);
  return op.empty(sizes, input.dtype());
}

Tensors roi_pool(OpContext& op, const Tensor& input, const Tensor& rois, Unused, SymInt height,
                 SymInt width) {
  return with_region_indices(op, region_sizes(op, input, rois, height, width), input.dtype());
}

/// Each position of the result reads channels of its own.
Tensors position_sensitive_pool(OpContext& op, const Tensor& input, const Tensor& rois, Unused,
                                SymInt height, SymInt width) {
  Dims sizes = region_sizes(op, input, rois, height, width);
  require_at_least(op, {height, width}, "the pooled size", 1);
  op.require(sizes[1] % (height * width) == 0, "the channels of {} must be a multiple of {}", input,
             height * width);
  sizes[1] = floordiv(sizes[1], height * width);
  return with_region_indices(op, sizes, input.dtype());
}

/// The parameters of a backward operator are `grad`, `rois`, perhaps indices, some options of the
/// forward call, the four sizes of its input, and its remaining options.
struct RegionKernel {
  const char* forward;
  const char* backward;
  std::size_t options;  ///< Where the options start.
  std::size_t sizes;    ///< Where the sizes start.
  bool position_sensitive;

  bool has_indices() const { return options == 3; }
};

constexpr RegionKernel kRoiAlign{"torchvision.roi_align", "torchvision._roi_align_backward", 2, 5,
                                 false};
constexpr RegionKernel kRoiPool{"torchvision.roi_pool", "torchvision._roi_pool_backward", 3, 6,
                                false};
constexpr RegionKernel kPsRoiAlign{"torchvision.ps_roi_align", "torchvision._ps_roi_align_backward",
                                   3, 7, true};
constexpr RegionKernel kPsRoiPool{"torchvision.ps_roi_pool", "torchvision._ps_roi_pool_backward", 3,
                                  6, true};

/// The kernels take the sizes of `grad` on trust.
template <const RegionKernel& kKernel>
Tensor region_gradient(OpContext& op, const Tensor& grad, const Tensor& rois) {
  const auto integer = [&](std::size_t index) { return op.arguments()[index].as_int(); };
  Dims sizes;
  for (std::size_t dim = 0; dim < 4; ++dim) sizes.push_back(integer(kKernel.sizes + dim));
  require_valid_sizes(op, sizes);
  require_floating(op, grad, "grad");
  require_rank(op, grad, "grad", 4);
  require_box_rows(op, rois, "rois", 5);
  require_dtype(op, rois, "rois", grad.dtype());
  const Dims pooled{integer(kKernel.options + 1), integer(kKernel.options + 2)};
  require_sizes(op, grad, "grad", joined({rois.size(0), grad.size(1)}, pooled));
  op.require(grad.size(1) * (kKernel.position_sensitive ? product(pooled) : 1) == sizes[1],
             "grad {} does not fit {} channels", grad, sizes[1]);
  if (kKernel.has_indices()) {
    require_sizes(op, op.arguments()[2].as_tensor(), "the indices", grad.sizes());
    require_dtype(op, op.arguments()[2].as_tensor(), "the indices", DType::int32);
  }
  return op.empty(sizes, grad.dtype());
}

template <const RegionKernel& kKernel>
void region_vjp(VjpContext& c, const Tensor& input, const Tensor& rois) {
  if (!c.wants(input)) return;
  Values leading{c.cotangent(), rois};
  if (kKernel.has_indices()) leading.emplace_back(c.result(1));
  std::size_t next = 2;
  while (leading.size() < kKernel.sizes) leading.push_back(c.arguments()[next++]);
  leading.insert(leading.end(), input.sizes().begin(), input.sizes().end());
  c.give(input, call_sibling(c, kKernel.backward, std::move(leading), next));
}

template <const RegionKernel& kKernel>
void region_gradient_vjp(VjpContext& c, const Tensor& grad, const Tensor& rois) {
  if (!c.wants(grad)) return;
  Values arguments{c.cotangent(), rois};
  for (std::size_t n = kKernel.options; n < c.arguments().size(); ++n) {
    if (n < kKernel.sizes || n >= kKernel.sizes + 4) arguments.push_back(c.arguments()[n]);
  }
  c.give(grad, flatten(c.context().call(kKernel.forward, arguments))[0].as_tensor());
}

/// The elements of `images` that `argmax` names. An empty bin has -1, and gives 0.
Tensor region_maxima(FormulaContext& c, const Tensor& images, const Tensor& rois,
                     const Tensor& argmax) {
  const Tensor planes =
      reshaped(c, images, {images.size(0), images.size(1), images.size(2) * images.size(3)});
  const Tensor image = in_dtype(c, aten::select_int(c, rois, 1, 0), DType::int64);
  const Tensor places = in_dtype(c, argmax, DType::int64);
  const Tensors indices{reshaped(c, image, {rois.size(0), 1, 1, 1}), counting(c, images.size(1), 2),
                        places};
  const Tensor picked = aten::index(c, planes, indices);
  return aten::masked_fill_Scalar(c, picked, aten::lt_Scalar(c, places, 0), 0);
}

Tensor roi_pool_jvp(JvpContext& c, const Tensor& input, const Tensor& rois) {
  return along(c, input, [&](const Tensor& t) { return region_maxima(c, t, rois, c.result(1)); });
}

void roi_pool_gradient_vjp(VjpContext& c, const Tensor& grad, const Tensor& rois,
                           const Tensor& argmax) {
  if (c.wants(grad)) c.give(grad, region_maxima(c, c.cotangent(), rois, argmax));
}

/// Joins the regions of all examples. If each has `images` of its own, they are joined too.
Value call_on_joined_regions(BatchContext& batch, Values arguments, std::optional<SymInt> images) {
  const Tensor& first = batch.arguments()[0].as_tensor();
  const Tensor& rois = batch.arguments()[1].as_tensor();
  // Half precision cannot number many images.
  const DType dtype = images ? math_dtype(first.dtype()) : first.dtype();
  Tensor regions = in_dtype(batch, stacked_apart(batch, rois), dtype);
  if (images) {
    const Tensor starts = aten::mul(batch, counting(batch, batch.batch_size(), 2, dtype), *images);
    regions = aten::add(batch, regions, aten::constant_pad_nd(batch, starts, {0, 4}));
  }
  arguments[0] = in_dtype(batch, arguments[0].as_tensor(), dtype);
  arguments[1] = reshaped(batch, regions, {batch.batch_size() * rois.size(0), 5});
  std::size_t next = 0;
  return map_tensors(batch.context().call(batch.called(), arguments), [&](const Tensor& all) {
    const std::size_t index = next++;
    return in_dtype(batch, unfolded(batch, all, 0, index), batch.example_result(index).dtype());
  });
}

Value batch_regions(BatchContext& batch, const Tensor& input) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  if (!batch.is_batched(input)) return call_on_joined_regions(batch, arguments, std::nullopt);
  arguments[0] = folded(batch, input);
  return call_on_joined_regions(batch, arguments, input.size(0));
}

template <const RegionKernel& kKernel>
Value batch_region_gradient(BatchContext& batch, const Tensor& grad) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  const SymInt images = arguments[kKernel.sizes].as_int();
  arguments[0] = folded(batch, grad);
  if (kKernel.has_indices()) arguments[2] = folded(batch, arguments[2].as_tensor());
  arguments[kKernel.sizes] = images * batch.batch_size();
  return call_on_joined_regions(batch, arguments, images);
}

template <const RegionKernel& kKernel>
void define_region_pooling(Family& family, detail::TypedFunction<OpContext> rule,
                           detail::TypedFunction<JvpContext> jvp = linear_in_first,
                           detail::TypedFunction<VjpContext> back = region_gradient_vjp<kKernel>) {
  constexpr std::size_t kPrefix = std::string_view("torchvision.").size();
  family.def(kKernel.forward + kPrefix, rule)
      .differentiable(1)
      .jvp(jvp)
      .vjp(region_vjp<kKernel>)
      .batch(batch_regions);
  family.def(kKernel.backward + kPrefix, region_gradient<kKernel>)
      .jvp(linear_in_first)
      .vjp(back)
      .batch(batch_region_gradient<kKernel>);
}

}  // namespace

void register_region_rules(Registry& registry) {
  Family family(registry, "torchvision");
  define_region_pooling<kRoiAlign>(family, roi_align);
  define_region_pooling<kRoiPool>(family, roi_pool, roi_pool_jvp, roi_pool_gradient_vjp);
  define_region_pooling<kPsRoiAlign>(family, position_sensitive_pool);
  define_region_pooling<kPsRoiPool>(family, position_sensitive_pool);
  family.def("qroi_align", quantised_roi_align).differentiable(0).batch(batch_pairs<1, 1>);
  family.def("box_iou_rotated", rotated_overlaps).differentiable(0).batch(batch_pairs<0, 0>);
  family.def("nms", suppress_boxes<Domain::floating>).differentiable(0).data_dependent();
  family.def("qnms", suppress_boxes<Domain::integer>).differentiable(0).data_dependent();
}

}  // namespace symshape::ops
