// The primitives that Inductor puts into the graphs that it compiles.

#include <symshape/aten.hpp>

#include "ops/prims/prims.hpp"

namespace symshape::ops {
namespace {

Tensor new_seeds(FormulaContext& c, const Dims& sizes) {
  return aten::randint(c, int64_t{1} << 62, sizes, DType::int64, {}, c.device());
}

Tensor inductor_seed(FormulaContext& c) { return new_seeds(c, {}); }
Tensor inductor_seeds(FormulaContext& c, SymInt count) { return new_seeds(c, {count}); }
/// A state is a seed and an offset.
Tensor philox_state(FormulaContext& c) { return new_seeds(c, {2}); }
Tensor philox_states(FormulaContext& c, const Dims& offsets) {
  return new_seeds(c, {offsets.size(), 2});
}

Tensor lookup_seed(FormulaContext& c, In seeds, In index) {
  return fn::clone(fn::select(seeds, 0, index)).tensor(c);
}

Tensor inductor_random(FormulaContext& c, In sizes, Unused, std::string_view mode) {
  require_choice(c, mode, {"rand", "randn"}, "mode");
  return Term(mode == "rand" ? "aten.rand" : "aten.randn",
              {sizes, DType::float32, Value(), c.device()})
      .tensor(c);
}

Tensor inductor_randint(FormulaContext& c, SymInt low, SymInt high, const Dims& sizes) {
  return aten::randint_low(c, low, high, sizes, DType::int64, {}, c.device());
}

Tensor fused_multiply_add(FormulaContext& c, In a, In b, In addend) {
  return (a * b + addend).tensor(c);
}

Value softmax_statistics(FormulaContext& c, In a, int64_t dim) {
  const Term peak = fn::amax(a, Ints{dim}, true);
  return fn::listed({peak, fn::sum(fn::exp(a - peak), Ints{dim}, true)}).value(c);
}

/// The biased exponent of the least power of two that is no smaller.
Tensor exponent_rounded_up(FormulaContext& c, In input) {
  c.require(is_half_precision(input->dtype()) || input->dtype() == DType::float32,
            "input must be float32 or of half precision, but is {}", input.known());
  constexpr int kFractionBits = 23;
  const Term bits("aten.view.dtype", {fn::abs(fn::cast(input, DType::float32)), DType::int32});
  const Term exponent("aten.floor_divide.Scalar", {bits - 1, 1 << kFractionBits});
  return fn::cast(fn::clamp(exponent + 1, 0, 254), DType::uint8).tensor(c);
}

/// Where the windows of a pooling lie along each pooled dimension, the last ones of `sizes`.
class PoolWindows {
 public:
  PoolWindows(OpContext& op, const Dims& sizes, const Dims& kernel, const Dims& stride,
              const Dims& padding, const Dims& dilation)
      : kernel_(kernel), dilation_(dilation) {
    const int64_t count = kernel.ssize();
    op.require((count == 2 || count == 3) && count <= sizes.ssize() && stride.ssize() == count &&
                   padding.ssize() == count && dilation.ssize() == count,
               "a window needs two or three dimensions, and each of its options as many");
    for (int64_t dim = 0; dim < count; ++dim) {
      const SymInt windows = sizes[sizes.ssize() - count + dim];
      starts_.push_back(fn::positions(windows, dim, count) * stride[dim] - padding[dim]);
    }
  }

  /// From flat places in a window to those in an image of `extents`, or back.
  Term to_indices(In offsets, const Dims& extents) const {
    return recoded(offsets, kernel_, extents,
                   [&](In place, int64_t dim) { return starts_[dim] + place * dilation_[dim]; });
  }
  Term to_offsets(In indices, const Dims& extents) const {
    return recoded(indices, extents, kernel_, [&](In place, int64_t dim) {
      return Term("aten.floor_divide.Scalar", {place - starts_[dim], dilation_[dim]});
    });
  }

 private:
  template <class Move>
  static Term recoded(In flat, const Dims& from, const Dims& to, const Move& move) {
    Term result = 0;
    for (int64_t dim = 0; dim < from.ssize(); ++dim) {
      const Term outer("aten.floor_divide.Scalar",
                       {flat, product(from.slice(dim + 1, from.size()))});
      const Term place = dim == 0 ? outer : Term("aten.remainder.Scalar", {outer, from[dim]});
      result = result * to[dim] + move(place, dim);
    }
    return result;
  }

  Dims kernel_;
  Dims dilation_;
  std::vector<Term> starts_;
};

Value max_pool_with_offsets(FormulaContext& c, const Tensor& self, const Dims& kernel,
                            const Dims& stride, const Dims& padding, const Dims& dilation) {
  const Term pooled = call_in_order(
      c, kernel.size() == 2 ? "aten.max_pool2d_with_indices" : "aten.max_pool3d_with_indices",
      c.arguments());
  const PoolWindows windows(c, pooled[0].tensor(c).sizes(), kernel, stride, padding, dilation);
  const Term offsets = windows.to_offsets(pooled[1], take_last(self.sizes(), kernel.ssize()));
  return fn::listed({pooled[0], fn::cast(offsets, DType::int8)}).value(c);
}

Tensor offsets_to_indices(FormulaContext& c, const Tensor& offsets, const Dims& kernel,
                          const Dims& extents, const Dims& stride, const Dims& padding,
                          const Dims& dilation) {
  const PoolWindows windows(c, offsets.sizes(), kernel, stride, padding, dilation);
  c.require(extents.size() == kernel.size(), "input_size {} must have {} items", extents,
            kernel.size());
  return windows.to_indices(fn::cast(offsets, DType::int64), extents).tensor(c);
}

}  // namespace

void register_inductor_prims(Registry& registry) {
  Family random(registry, "prims", {.differentiable = 0, .random = true});
  random.def("inductor_seed", inductor_seed);
  random.def("inductor_seeds", inductor_seeds);
  random.def("inductor_rand_eager_offset", philox_state);
  random.def("inductor_rand_eager_offsets", philox_states);
  random.def("inductor_random", inductor_random);
  random.def("inductor_randint", inductor_randint);

  Family family(registry, "prims");
  family.def("inductor_lookup_seed", lookup_seed);
  family.def("inductor_force_stride_order", same_as<"prims.copy_strided">);
  family.def("inductor_cvt_e8m0_rceil", exponent_rounded_up).differentiable(0);
  family.def("_unsafe_index_put_", same_as<"aten.index_put_">);
  family.def("fma", fused_multiply_add);
  family.def("prepare_softmax_online", softmax_statistics);
  family.def("_low_memory_max_pool_with_offsets", max_pool_with_offsets);
  family.def("_low_memory_max_pool_offsets_to_indices", offsets_to_indices);
}

}  // namespace symshape::ops
