#include "ops/target/other_device.hpp"

#include <algorithm>
#include <symshape/error.hpp>
#include <utility>

#include "ops/operand_checks.hpp"
#include "ops/target/cuda.hpp"
#include "ops/target/operator_table.hpp"
#include "tensor/promises.hpp"

namespace symshape::ops {
namespace {

Layout promised_if_plain(Layout layout) {
  layout.promised = layout.promised && is_plain(layout);
  return layout;
}

Layout unpromised(Layout layout) {
  layout.promised = false;
  return layout;
}

/// Whether PyTorch gives the device CUDA's dtypes.
bool follows_cuda(const OpContext& op) {
  const DeviceType type = op.device().type;
  return type == DeviceType::hip || type == DeviceType::xpu || type == DeviceType::meta;
}

/// The results of an operator whose sizes, after the first, depend on the device.
void forget_later_sizes(OpContext& op, Value& result) {
  Values results = flatten(result);
  for (std::size_t i = 1; i < results.size(); ++i) {
    const Tensor likely = results[i].as_tensor();
    if (likely.rank() != 1) continue;
    results[i] = op.empty_strided(unpromised(dense_layout({op.unbacked_size(0, std::nullopt)})),
                                  likely.dtype());
  }
  result = std::move(results);
}

/// The likely layouts are CUDA's.
class OtherDevice final : public CudaTarget {
 public:
  Layout convolution_layout(OpContext& op, const Dims& sizes, const Tensor& input,
                            const Tensor& weight, const Geometry& geometry) const override {
    Layout layout = CudaTarget::convolution_layout(op, sizes, input, weight, geometry);
    layout.promised = is_plain(layout) && is_plain(suggested_layout(op, sizes, {weight, input}));
    return layout;
  }

  SymBool fuses_attention(const Attention&, double) const override { return true; }

  Layout attention_layout(OpContext& op, const Dims& sizes, const Attention& given, SymBool fused,
                          SymBool skipped) const override {
    return unpromised(CudaTarget::attention_layout(op, sizes, given, fused, skipped));
  }

  Layout batch_norm_layout(OpContext& op, const Tensor& input,
                           const Channelwise& given) const override {
    return promised_if_plain(CudaTarget::batch_norm_layout(op, input, given));
  }

  SymInt batch_norm_statistics(OpContext& op, const Tensor& input, bool training) const override {
    return training ? input.size(1) : op.unbacked_size(0, input.size(1));
  }

  bool may_call_library(const Tensor&, const Channelwise&) const override { return true; }

  bool widens_statistics(OpContext& op, DType input) const override {
    if (is_half_precision(input) && !follows_cuda(op)) {
      op.unsupported("the dtype of the statistics of {} is not known on {}", input, op.device());
    }
    return true;
  }

  Dims log_sigmoid_buffer(const Tensor& self) const override {
    const DeviceType type = self.device().type;
    if (type == DeviceType::hip || type == DeviceType::xpu) return {0};
    throw Error(ErrorKind::unsupported,
                "the rank of the buffer of log_sigmoid_forward is not "
                "known on " +
                    name(self.device()));
  }

  Layout factor_layout(const Dims& sizes) const override {
    return unpromised(Target::factor_layout(sizes));
  }

  Ints fourier_order(const Ints& keys, Ints dims, int64_t pinned) const override {
    Ints order = CudaTarget::fourier_order(keys, std::move(dims), pinned);
    if (!std::is_sorted(order.begin(), order.end())) detail::promise_no_strides();
    return order;
  }

  Layout nonzero_layout(SymInt count, int64_t rank) const override {
    return unpromised(Target::nonzero_layout(count, rank));
  }

  CastPolicy autocast(const OpContext& op) const override {
    if (op.device().type == DeviceType::meta) return CastPolicy::none;
    if (follows_cuda(op) || op.device().type == DeviceType::mtia) return CudaTarget::autocast(op);
    op.unsupported("the lists of autocast are not known on {}", op.device());
  }

  void revise(OpContext& op, std::string_view overload, Value& result) const override {
    enum class Doubt : std::uint8_t { none, layout, later_sizes };
    static const auto* const kDoubts = new OperatorTable<Doubt>{
        {Doubt::layout,
         "_adaptive_avg_pool2d adaptive_avg_pool2d avg_pool2d max_pool2d max_pool2d_with_indices "
         "max_pool2d_with_indices_backward nonzero_static _grouped_mm _scaled_grouped_mm "
         "_scaled_grouped_mm_v2"},
        {Doubt::later_sizes,
         "_embedding_bag _embedding_bag_forward_only embedding_bag unique_consecutive unique_dim "
         "unique_dim_consecutive"},
    };
    const Doubt doubt = kDoubts->find(overload);
    if (doubt == Doubt::none && !differs_from_cpu(overload)) return;
    promise_only_plain(op, result);
    CudaTarget::revise(op, overload, result);
    promise_only_plain(op, result);
    if (doubt == Doubt::later_sizes) forget_later_sizes(op, result);
  }
};

}  // namespace

const Target& target_of_other_devices() {
  static const Target* const kTarget = new OtherDevice();
  return *kTarget;
}

}  // namespace symshape::ops
