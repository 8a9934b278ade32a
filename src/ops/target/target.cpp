#include "ops/target/target.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "ops/target/cpu.hpp"
#include "ops/target/cuda.hpp"
#include "ops/target/other_device.hpp"

namespace symshape::ops {

bool is_plain(const Layout& layout) {
  return identical(layout.strides, dense_layout(layout.sizes).strides);
}

SymBool has_small_output_padding(const Geometry& geometry) {
  SymBool small = true;
  for (int64_t i = 0; geometry.transposed && i < geometry.stride.ssize(); ++i) {
    small = small && geometry.output_padding[i] < geometry.stride[i];
  }
  return small;
}

Layout Target::convolution_gradient_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                                           const Tensor& weight, const Geometry& geometry) const {
  return convolution_layout(op, sizes, input, weight, geometry);
}

// LAPACK and cuSOLVER work column by column.
Layout Target::factor_layout(const Dims& sizes) const {
  Ints order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[order.size() - 2], order.back());
  return dense_layout(sizes, order);
}

// MKL and cuFFT move the transformed dimensions innermost, and keep both groups of dimensions in
// the order of the input's strides.
Ints Target::fourier_order(const Ints& keys, Ints dims, int64_t pinned) const {
  const auto is_outer = [&](int64_t a, int64_t b) { return keys[a] > keys[b]; };
  Ints order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  // Dimensions with equal strides stay as eager's partition, which swaps from both ends, left them.
  int64_t batch_rank = order.ssize();
  for (int64_t i = 0; i < batch_rank; ++i) {
    while (i < batch_rank && std::ranges::count(dims, order[i]) > 0) order[i] = order[--batch_rank];
  }
  order.resize(batch_rank);
  std::stable_sort(order.begin(), order.end(), is_outer);
  std::stable_sort(dims.begin(), dims.end() - pinned, is_outer);
  order.append(dims);
  return order;
}

// Each coordinate's column lies in one piece.
Layout Target::nonzero_layout(SymInt count, int64_t rank) const {
  return {.sizes = {count, rank}, .strides = {1, count}};
}

void Target::revise(OpContext&, std::string_view, Value&) const {}

const Target& target_of(const OpContext& op) {
  // Never freed, like the built-in operators.
  static const auto* const kCpus =
      new std::array{CpuTarget(CpuBackend::any), CpuTarget(CpuBackend::x86),
                     CpuTarget(CpuBackend::x86_native), CpuTarget(CpuBackend::arm)};
  static const Target* const kCuda = new CudaTarget();
  const DeviceType device = op.device().type;
  if (device == DeviceType::cpu) return kCpus->at(static_cast<std::size_t>(op.cpu_backend()));
  return device == DeviceType::cuda ? *kCuda : target_of_other_devices();
}

}  // namespace symshape::ops
