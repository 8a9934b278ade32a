#include "transform/batch/vmap_call.hpp"

#include <symshape/contents.hpp>
#include <symshape/registry.hpp>

#include "ops/operator_impl.hpp"
#include "tensor/possible_aliases.hpp"
#include "transform/signature.hpp"
#include "transform/transform_state.hpp"
#include "transform/wrapper.hpp"

namespace symshape::transform {
namespace {

constexpr std::string_view kName = "symshape.vmap_call.default";

/// The number of elements of `layout`, if its strides plainly leave no gaps.
std::optional<SymInt> dense_extent(const Layout& layout) {
  if (!layout.offset.is(0)) return std::nullopt;
  Ints left;
  for (std::int64_t dim = layout.rank(); dim-- > 0;) {
    if (!layout.sizes[dim].is(1)) left.push_back(dim);
  }
  SymInt extent = 1;
  while (!left.empty()) {
    std::size_t next = 0;
    while (next < left.size() && !layout.strides[left[next]].identical(extent)) ++next;
    if (next == left.size()) return std::nullopt;
    extent *= layout.sizes[left[next]];
    left.erase_at(next);
  }
  return extent;
}

/// An argument, and the tensor that stands for one example of it.
struct Operand {
  const Tensor* whole;
  Tensor example;
  bool batched;
};

/// The stride between the examples of `view`, in its own elements.
SymInt batch_stride(OpContext& op, const Operand& source, const Tensor& view) {
  if (!source.batched) return 0;
  const std::int64_t from = item_size(source.whole->dtype());
  const std::int64_t to = item_size(view.dtype());
  const SymInt stride = source.whole->stride(0);
  if (from >= to) return stride * (from / to);
  op.require(stride % (to / from) == 0, "the batch's stride {} must be a multiple of {}", stride,
             to / from);
  return floordiv(stride, to / from);
}

/// The results that all examples give, if one gives `result` on a storage of its own.
Tensor stacked_copies(OpContext& op, const Tensor& result, SymInt batch_size,
                      const std::vector<Operand>& operands) {
  Layout layout = result.layout();
  for (const Operand& operand : operands) {
    const SymBool is_view = detail::may_be_same(result.storage(), operand.example.storage());
    if (is_view.is(false)) continue;
    layout.insert(0, batch_size,
                  select(is_view, batch_stride(op, operand, result), result.numel()));
    Tensor whole(std::move(layout), result.dtype(), result.device());
    detail::note_possible_alias(whole.storage(), *operand.whole, is_view);
    detail::note_possibly_same(whole, *operand.whole, is_view);
    return whole;
  }
  const std::optional<SymInt> extent = dense_extent(layout);
  layout.insert(0, batch_size, extent ? *extent : storage_extent(layout));
  return {std::move(layout), result.dtype(), result.device()};
}

/// The results that all examples give, if one gives `result`.
Tensor stacked(OpContext& op, const Tensor& result, SymInt batch_size,
               const std::vector<Operand>& operands) {
  for (const Operand& operand : operands) {
    if (operand.example == result) return *operand.whole;
  }
  Layout layout = result.layout();
  const Operand* source = nullptr;
  for (const Operand& operand : operands) {
    // A view knows its base, which tells apart operands that share a storage.
    if (result.base() == operand.example) source = &operand;
    if (source == nullptr && result.storage() == operand.example.storage()) source = &operand;
  }
  Tensor whole;
  if (source == nullptr) {
    whole = stacked_copies(op, result, batch_size, operands);
  } else {
    layout.insert(0, batch_size, batch_stride(op, *source, result));
    whole = result.base().defined()
                ? source->whole->view(std::move(layout), result.dtype())
                : Tensor(result.storage(), std::move(layout), result.dtype(), result.device());
  }
  detail::impl(whole).loose_when_empty = detail::impl(result).loose_when_empty;
  for (const TensorFlag flag : {TensorFlag::conj, TensorFlag::neg})
    whole.set(flag, result.has(flag));
  return whole;
}

class VmapCallRule final : public BoxedRule {
 public:
  VmapCallRule(Context& context, const Operator& batched) : context_(context), batched_(batched) {}

  const Operator& batched() const { return batched_; }

  Value operator()(OpContext& op, Arguments arguments) const override {
    return run(op, arguments.first(arguments.size() - 2), arguments.back().as_list());
  }

 private:
  Value run(OpContext& op, Arguments arguments, Arguments batches) const {
    if (batches.empty()) return run_example(arguments);
    const Arguments batch = batches.front().as_list();
    const Arguments flags = batch[2].as_list();
    std::vector<Operand> operands;
    operands.reserve(flags.size());
    const Values examples = map_all(arguments, [&](const Tensor& whole) {
      const bool batched = flags[operands.size()].as_bool().is(true);
      Layout layout = whole.layout();
      if (batched) {
        layout.erase(0);
        // They would pass for those of every example.
        forget_contents(whole);
      }
      operands.push_back({&whole, stand_in(whole, whole.storage(), std::move(layout)), batched});
      return operands.back().example;
    });
    return map_tensors(run(op, examples, batches.subspan(1)), [&](const Tensor& result) {
      return stacked(op, result, batch[0].as_int(), operands);
    });
  }

  Value run_example(Arguments examples) const {
    Value result = context_.call_rule(batched_, examples);
    // The dispatcher is about to count the same writes for the whole batch.
    for (const Tensor& written : written_tensors(batched_, examples)) {
      --detail::origin_of(written.storage()).version;
    }
    return result;
  }

  Context& context_;
  const Operator& batched_;
};

std::unique_ptr<Operator> make_vmap_call(Context& context, const Operator& op) {
  auto signature = std::make_unique<detail::Signature>(detail::OperatorImpl::of(op).signature());
  signature->parameters.push_back({.type = "str", .name = "op", .keyword_only = true});
  signature->parameters.push_back(
      {.type = "Any", .name = "batches", .is_list = true, .keyword_only = true});
  signature->accepts.insert(signature->accepts.end(),
                            {detail::Accepts::string, detail::Accepts::anything});

  auto impl = std::make_unique<detail::OperatorImpl>();
  impl->name = kName;
  signature->schema = "vmap_call(..., *, str op, Any[] batches) -> ...";
  impl->traits = &op.traits();
  impl->own_traits().batching = Batching::general;
  impl->own_traits().autocast = Autocast::none;
  impl->own_traits().detaches = false;
  // The rule of each example checks its own operands.
  impl->own_traits().overlap = {};
  impl->boxed = std::make_shared<VmapCallRule>(context, op);
  impl->parsed = signature.release();
  return std::make_unique<Operator>(std::move(impl));
}

}  // namespace

const Operator& vmap_call_of(Context& context, const Operator& op) {
  std::unique_ptr<Operator>& made = detail::TransformState::of(context).vmap_calls[&op];
  if (!made) made = make_vmap_call(context, op);
  return *made;
}

const Operator* batched_operator(const Operator& op) {
  const auto* rule = dynamic_cast<const VmapCallRule*>(detail::OperatorImpl::of(op).boxed.get());
  return rule != nullptr ? &rule->batched() : nullptr;
}

Value call_for_each_example(BatchedCall& call, Randomness randomness) {
  Values batches{
      list({call.batch_size, name(randomness), Values(call.batched.begin(), call.batched.end())})};
  if (batched_operator(call.op) != nullptr) {
    const Arguments inner = call.examples.back().as_list();
    batches.insert(batches.end(), inner.begin(), inner.end());
    call.lowered.back() = std::move(batches);
    return call.context.call(call.op, call.lowered);
  }
  call.lowered.emplace_back(call.op.name());
  call.lowered.emplace_back(std::move(batches));
  return call.context.call(vmap_call_of(call.context, call.op), call.lowered);
}

TwinCall twin_call(Context& context, const Operator& op, Arguments arguments) {
  const Operator& plain = underlying(op);
  TwinCall twin{plain.functional_twin()};
  if (twin.op == nullptr) return twin;
  for (std::size_t n = 0; n < plain.parameters().size(); ++n) {
    const Parameter& parameter = plain.parameters()[n];
    if (!parameter.written || !parameter.keyword_only) twin.arguments.push_back(arguments[n]);
  }
  if (&plain == &op) return twin;
  twin.arguments.emplace_back(twin.op->name());
  twin.arguments.push_back(arguments.back());
  twin.op = &vmap_call_of(context, *twin.op);
  return twin;
}

}  // namespace symshape::transform
