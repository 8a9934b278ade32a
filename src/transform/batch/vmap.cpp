#include <symshape/stack.hpp>

#include "transform/batch/batch_level.hpp"
#include "transform/refuse.hpp"

namespace symshape {
namespace {

using transform::refuse;

void check_count(const BatchDims& dims, std::string_view option, std::size_t count) {
  if (dims.size() != 1 && dims.size() != count) {
    refuse("vmap: {} has {} entries for {} values", {option, dims.size(), count});
  }
}

std::optional<std::int64_t> dim_of(const BatchDims& dims, std::size_t index) {
  return dims[dims.size() == 1 ? 0 : index];
}

/// The size of the first mapped dimension.
SymInt find_batch_size(const Values& inputs, const BatchDims& in_dims) {
  std::optional<SymInt> size;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const auto dim = dim_of(in_dims, n);
    if (!dim) continue;
    for (const Value& item : flatten(inputs[n])) {
      if (!item.is_tensor() || *dim < -item.as_tensor().rank() || *dim >= item.as_tensor().rank()) {
        refuse("vmap: input {} is {}, which has no dimension {} to map over", {n, item, *dim});
      }
      if (!size) size = item.as_tensor().size(*dim);
    }
  }
  if (!size) refuse("vmap: in_dims must map at least one input");
  return *size;
}

Value stack_output(Context& context, const VmapScope& scope, const Value& output, std::size_t index,
                   std::optional<std::int64_t> dim) {
  if (!dim) {
    auto& level = static_cast<transform::Level&>(*peek(context));
    return map_tensors(output, [&](const Tensor& tensor) {
      Tensor live = level.admit(context, tensor);
      if (level.owns(live)) refuse("vmap: output {} is batched, so it needs an out_dim", {index});
      return live;
    });
  }
  if (output.is_tensor()) return scope.unwrap(output.as_tensor(), *dim);
  if (output.is_none()) return output;
  if (!output.is_list()) {
    refuse("vmap: output {} holds {}, which is no tensor, so it can have no out_dim",
           {index, output});
  }
  Values items;
  for (const Value& item : output.as_list()) {
    items.push_back(stack_output(context, scope, item, index, dim));
  }
  return items;
}

Values run_vmap(Context& context, const Function& function, const Values& inputs,
                const VmapOptions& options) {
  check_count(options.in_dims, "in_dims", inputs.size());
  const VmapScope scope(context, find_batch_size(inputs, options.in_dims), options.randomness);
  Values examples = inputs;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (const auto dim = dim_of(options.in_dims, n)) {
      examples[n] =
          map_tensors(inputs[n], [&](const Tensor& batch) { return scope.wrap(batch, *dim); });
    }
  }
  Values outputs = function(context, examples);
  check_count(options.out_dims, "out_dims", outputs.size());
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    outputs[n] = stack_output(context, scope, outputs[n], n, dim_of(options.out_dims, n));
  }
  return outputs;
}

}  // namespace

std::string_view name(Randomness randomness) {
  constexpr std::string_view kNames[] = {"error", "different", "same"};
  return kNames[static_cast<std::size_t>(randomness)];
}

std::optional<Randomness> parse_randomness(std::string_view text) {
  for (const Randomness known : {Randomness::error, Randomness::different, Randomness::same}) {
    if (name(known) == text) return known;
  }
  return std::nullopt;
}

VmapScope::VmapScope(Context& context, SymInt batch_size, Randomness randomness)
    : context_(context),
      level_(std::make_shared<transform::BatchLevel>(context, batch_size, randomness)),
      scope_(context, level_) {}

VmapScope::~VmapScope() { level_->end(); }

Tensor VmapScope::wrap(const Tensor& batch, std::int64_t dim) const {
  const Tensor inner = level_->admit_content(context_, batch);
  const LowerScope lower(context_);
  return level_->wrap_input(context_, inner, dim);
}

Tensor VmapScope::unwrap(const Tensor& example, std::int64_t dim) const {
  level_->require_on_top(context_);
  const LowerScope lower(context_);
  return level_->stack(context_, level_->admit(context_, example), dim);
}

Function vmap(Function function, VmapOptions options) {
  return [function = std::move(function), options = std::move(options)](Context& context,
                                                                        const Values& inputs) {
    return run_vmap(context, function, inputs, options);
  };
}

}  // namespace symshape
