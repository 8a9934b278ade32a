#include "ops/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <symshape/error.hpp>
#include <symshape/registry.hpp>

#include "ops/operator_impl.hpp"
#include "ops/target/operator_table.hpp"

namespace symshape::detail {
namespace {

/// The operands that a kernel moves to its own device, or of which it reads only the metadata.
ParameterNames roaming_operands(const Operator& op) {
  using Names = ParameterNames;
  static const auto* const kRoaming = new ops::OperatorTable<Names>{
      {Names("src"), "as_strided_scatter copy copy_ diagonal_scatter select_scatter slice_scatter"},
      {Names("self"), "to.other type_as"},
      {Names("other"), "expand_as is_same_size reshape_as view_as"},
      {Names("the_template"), "resize_as resize_as_"},
      {Names("indices"),
       "_index_put_impl _index_put_impl_ _unsafe_index _unsafe_index_put _unsafe_masked_index "
       "_unsafe_masked_index_put_accumulate index index_put index_put_"},
      {Names("value"), "fill fill_ index_fill index_fill_ masked_fill masked_fill_"},
      {Names("p"), "bernoulli bernoulli_"},
      {Names("start"), "narrow"},
      {Names("tensor_indices_or_sections"), "tensor_split"},
      {Names("lengths batch_sizes"),
       "_pack_padded_sequence _pack_padded_sequence_backward _pad_packed_sequence gru lstm "
       "rnn_relu rnn_tanh"},
      {Names("targets input_lengths target_lengths"), "_cudnn_ctc_loss ctc_loss"},
      {Names("input_lengths target_lengths"), "_ctc_loss _ctc_loss_backward"},
      {Names("shape"), "_reshape_from_tensor"},
      {Names("b"), "prims.copy_to"},
  };
  const OperatorImpl& definition = OperatorImpl::of(op).definition();
  if (definition.registry != &Registry::aten()) return {};
  return kRoaming->find(definition.name);
}

/// Whether it treats each of its tensors by itself, or is the host's.
bool takes_any_devices(const Operator& op) {
  static const auto* const kSeparate = new ops::OperatorTable<bool>{
      {true, "atleast_1d atleast_2d atleast_3d broadcast_tensors result_type"}};
  return OperatorImpl::of(op).definition().registry != &Registry::aten() ||
         op.name().starts_with("aten._foreach_") || kSeparate->find(op.name());
}

/// Visits each operand that must lie where the call runs, with its parameter.
template <class Visit>
void for_each_resident(const Operator& op, Arguments arguments, const Visit& visit) {
  const ParameterNames roaming = roaming_operands(op);
  const std::vector<Parameter>& parameters = op.parameters();
  for (std::size_t n = 0; n < std::min(arguments.size(), parameters.size()); ++n) {
    if (roaming.has(parameters[n].name)) continue;
    for_each_tensor(arguments[n], [&](const Tensor& operand) { visit(operand, parameters[n]); });
  }
}

}  // namespace

Device DeviceSurvey::device_of_mixed(const Operator& op, Arguments arguments) {
  Device device;
  for_each_resident(op, arguments, [&](const Tensor& operand, const Parameter&) {
    if (device == Device{}) device = operand.device();
  });
  return device;
}

void DeviceSurvey::check_mixed(const Operator& op, Arguments arguments) {
  if (takes_any_devices(op)) return;
  const Parameter* first = nullptr;
  Device device;
  for_each_resident(op, arguments, [&](const Tensor& operand, const Parameter& parameter) {
    const Device own = operand.device();
    const bool is_number = own.type == DeviceType::cpu && operand.rank() == 0 && !parameter.written;
    // Most kernels of the meta device look at no operand's device.
    if (is_number || own.type == DeviceType::meta) return;
    if (first != nullptr && !may_be_same(device, own)) {
      // Another kernel may move an operand, so its call is not known to fail.
      const bool surely_fails =
          op.traits().batching == Batching::pointwise || op.has(OperatorPart::cost);
      throw Error(surely_fails ? ErrorKind::invalid_argument : ErrorKind::unsupported,
                  fmt::format("{}: `{}` is on {} but `{}` is on {}; move one with `to`", op.name(),
                              first->name, name(device), parameter.name, name(own)));
    }
    if (first == nullptr || device.index < own.index) {
      first = &parameter;
      device = own;
    }
  });
}

}  // namespace symshape::detail
