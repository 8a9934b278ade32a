#include "frontend/variables/tensor_input.hpp"

#include "frontend/function_state.hpp"

namespace symshape::frontend {
namespace {

/// The tensor as the traced code sees it. Its base and its gradient are left out, so that they are
/// guarded only if they are read. The wrappers of outer transforms are left out too, since the
/// graph runs under those same transforms.
SharedDescription as_seen(const TensorDescription& described) {
  auto seen = std::make_shared<TensorDescription>(described);
  seen->metadata.view.reset();
  seen->metadata.replay = nullptr;
  seen->metadata.wrapper.reset();
  seen->metadata.dynamic_dims.clear();
  for (const TensorDescription* inner = &described; inner != nullptr;
       inner = inner->part(PartRole::unwrapped)) {
    seen->metadata.requires_grad = seen->metadata.requires_grad || inner->metadata.requires_grad;
    seen->storage = inner->storage;
  }
  std::erase_if(seen->parts,
                [](const DescribedPart& part) { return part.role <= PartRole::unwrapped; });
  for (DescribedPart& part : seen->parts) {
    if (part.role == PartRole::inner) part.tensor = as_seen(*part.tensor);
  }
  return seen;
}

SharedDescription describe(TraceState& state, const HostValue& value, const Source& source) {
  try {
    return as_seen(*state.describer.describe(*value->tensor()));
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::unsupported) throw;
    state.guard(ValueCheck::Kind::tensor, source, show(value));
    throw Break(BreakReason::unsupported_value, source, error.what());
  }
}

bool is_specialised(const TraceState& state, Source source) {
  while (source && !state.specialised.contains(source)) source = source.parent();
  return static_cast<bool>(source);
}

/// The mark that comes first in the order of policies.
std::optional<DimMark> mark_of(const std::vector<DimMark>& marks, std::int64_t dim,
                               std::int64_t rank) {
  std::optional<DimMark> first;
  for (const DimMark& mark : marks) {
    if ((mark.dim == dim || mark.dim + rank == dim) && (!first || mark.kind < first->kind))
      first = mark;
  }
  return first;
}

DimPolicy size_policy(const std::optional<DimMark>& mark, bool changed,
                      std::optional<bool> dynamic) {
  if (mark && mark->kind == DimMark::Kind::fixed) return SizePolicy::fixed;
  if (mark)
    return {mark->kind == DimMark::Kind::unbacked ? SizePolicy::unbacked : SizePolicy::dynamic,
            mark->range};
  if (changed && dynamic != false) return SizePolicy::dynamic;
  return dynamic == true ? SizePolicy::duck : SizePolicy::fixed;
}

TensorPolicy choose_policy(TraceState& state, const TensorMetadata& metadata,
                           const Source& source) {
  // A symbol for the offset costs no guard unless the trace depends on it.
  TensorPolicy policy{.offset = SizePolicy::dynamic};
  if (metadata.parameter || source.source_class() == SourceClass::module_state) return policy;
  const std::optional<bool> dynamic = state.options().dynamic;
  const std::vector<DimMark> marks = state.peek(source)->marks();
  const Changes changes = state.function->history.see(source, metadata);
  const auto rank = static_cast<std::int64_t>(metadata.sizes.size());
  for (std::int64_t dim = 0; dim < rank; ++dim) {
    policy.sizes.push_back(size_policy(mark_of(marks, dim, rank), changes.sizes[dim], dynamic));
  }
  for (const bool changed : changes.strides) {
    policy.strides.push_back(changed && dynamic != false ? std::optional(SizePolicy::dynamic)
                                                         : std::nullopt);
  }
  return policy;
}

void guard_tensor(TraceState& state, const TensorDescription& tensor, const Source& source) {
  state.guard(ValueCheck::Kind::tensor, source, show(*state.peek(source), tensor.metadata));
  state.guards.tensors.emplace_back(source,
                                    static_cast<std::int32_t>(tensor.metadata.sizes.size()));
  // Each inner tensor is an input of its own, since it may also be met at another source.
  const Descent descent(state.trace, source);
  for (const DescribedPart& part : tensor.parts) {
    if (part.role == PartRole::inner) *state.trace.wrap(source.attribute(part.name));
  }
}

/// Makes each new symbol of `meta` an argument, and gives those of its sizes and strides.
std::vector<ValueId> add_symbols(TraceState& state, const Tensor& meta, const Source& source) {
  std::vector<ValueId> ids;
  const auto add = [&](SymInt number, const Source& from) {
    if (number.is_concrete()) return;
    if (const std::optional<ValueId> known = state.graph.find_symbol(number)) {
      ids.push_back(*known);
    } else if (state.env->find_symbol(number.str())) {
      ids.push_back(state.graph.add_argument({.source = from, .meta = number}));
    }
  };
  add(meta.storage_offset(), source.storage_offset());
  ids.clear();
  for (std::int64_t dim = 0; dim < meta.rank(); ++dim) add(meta.size(dim), source.size(dim));
  for (std::int64_t dim = 0; dim < meta.rank(); ++dim) add(meta.stride(dim), source.stride(dim));
  return ids;
}

void note_marks(TraceState& state, const HostObject& value, const Tensor& meta,
                const Source& source) {
  const std::vector<DimMark> marks = value.marks();
  for (std::int64_t dim = 0; dim < meta.rank(); ++dim) {
    const std::optional<DimMark> mark = mark_of(marks, dim, meta.rank());
    if (!mark || mark->kind != DimMark::Kind::dynamic || meta.size(dim).is_concrete()) continue;
    state.marked.push_back({source.size(dim), meta.size(dim), mark->range});
  }
}

}  // namespace

TensorInput add_tensor_input(TraceState& state, const HostValue& value, const Source& source) {
  if (value->has(HostTrait::stand_in))
    throw Break(BreakReason::unsupported_value, source, "a trace's own tensor cannot be an input");
  const SharedDescription seen = describe(state, value, source);
  if (seen->metadata.kind == TensorKind::jagged || !seen->metadata.quantized_dtype.empty()) {
    state.guard(ValueCheck::Kind::tensor, source, show(*value, seen->metadata));
    throw Break(BreakReason::unsupported_value, source,
                "jagged and quantized tensors cannot be traced");
  }
  if (is_constant_source(source)) {
    const Tensor meta = state.converter.convert(*seen, {});
    return {meta, state.graph.add_constant(value, meta)};
  }

  guard_tensor(state, *seen, source);
  if (is_specialised(state, source)) {
    state.guard(ValueCheck::Kind::identity, source);
    const Tensor meta = state.converter.convert(*seen, source);
    state.offsets.emplace_back(source, meta.storage_offset());
    return {meta, state.graph.add_constant(value, meta)};
  }
  const Tensor meta = state.converter.convert(
      *seen, source, [&](const TensorDescription& part, const Source& from) {
        return choose_policy(state, part.metadata, from);
      });
  state.offsets.emplace_back(source, meta.storage_offset());
  note_marks(state, *value, meta, source);
  std::vector<ValueId> symbols = add_symbols(state, meta, source);
  return {meta, state.graph.add_argument({.source = source,
                                          .example = value->weak(),
                                          .meta = meta,
                                          .from_array = value->kind() == HostKind::array},
                                         std::move(symbols))};
}

}  // namespace symshape::frontend
