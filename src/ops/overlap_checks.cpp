#include "ops/overlap_checks.hpp"

#include <symshape/operator.hpp>
#include <symshape/rule_parts.hpp>

#include "ops/layout_reliance.hpp"
#include "ops/operator_impl.hpp"
#include "ops/parts/facts.hpp"
#include "tensor/layout_conditions.hpp"
#include "tensor/possible_aliases.hpp"

namespace symshape {
namespace detail {
namespace {

/// What an operand may share with the written tensor.
enum class Sharing : std::uint8_t { anything, all_or_nothing, nothing };

Sharing allowed_sharing(const OverlapCheck& check, std::string_view operand) {
  if (!check.apart.is_all() && check.apart.has(operand)) return Sharing::nothing;
  if (check.apart_or_same.has(operand)) return Sharing::all_or_nothing;
  return check.apart.is_all() ? Sharing::nothing : Sharing::anything;
}

/// Eager compares only dense tensors. This also holds for a few that overlap themselves.
SymBool is_one_block(const Layout& layout) {
  SymBool block = span(layout) == product(layout.sizes);
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    block = block && (layout.strides[dim] != 0 || layout.sizes[dim] == 1);
  }
  return block;
}

SymBool have_same_strides(const Layout& a, const Layout& b) {
  if (a.rank() != b.rank()) return false;
  SymBool same = true;
  for (std::int64_t dim = 0; dim < a.rank(); ++dim) {
    const SymBool unknown = a.sizes[dim] == 1 && !(a.exact && b.exact);
    same = same && (a.strides[dim] == b.strides[dim] || unknown);
  }
  return same;
}

/// That eager finds the two, which share a storage, to share more than `allowed`.
SymBool share_too_much(const OpContext& op, const Tensor& a, const Tensor& b, Sharing allowed) {
  if (a == b) return allowed == Sharing::nothing;
  const auto begin = [](const Tensor& t) { return t.storage_offset() * item_size(t.dtype()); };
  const auto end = [&](const Tensor& t) { return begin(t) + t.numel() * item_size(t.dtype()); };
  SymBool clash = folded(op, begin(a) < end(b)) && folded(op, begin(b) < end(a));
  if (allowed == Sharing::all_or_nothing) {
    clash = clash && !(begin(a) == begin(b) && end(a) == end(b) &&
                       have_same_strides(a.layout(), b.layout()));
  }
  if (clash.is(false)) return false;
  return clash && !may_be_empty(op, a.sizes()) && !may_be_empty(op, b.sizes()) &&
         is_one_block(a.layout()) && is_one_block(b.layout());
}

/// Whether the call is of a derived form whose definition says nothing of it.
bool is_undeclared_form(const Operator& called) {
  const OperatorImpl& definition = OperatorImpl::of(called).definition();
  return (called.form() == Form::out && definition.out_casting == Casting::undeclared) ||
         (called.form() == Form::in_place && definition.in_place_casting == Casting::undeclared);
}

}  // namespace

SymBool overlap_in_part(const OpContext& op, const Tensor& a, const Tensor& b) {
  return share_too_much(op, a, b, Sharing::all_or_nothing);
}

void require_apart(OpContext& op, const Tensor& written) {
  constexpr std::string_view kOverlaps = "the written tensor {} overlaps `{}`; clone that first";
  const std::vector<Parameter>& parameters = op.called().parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].written) continue;
    for_each_tensor(op.arguments()[i], [&](const Tensor& operand) {
      const SymBool shared = may_be_same(operand.storage(), written.storage());
      if (shared.is(false)) return;
      if (is_undeclared_form(op.called())) {
        const Sharing safe =
            op.called().form() == Form::out ? Sharing::nothing : Sharing::all_or_nothing;
        if (op.guard(shared && share_too_much(op, written, operand, safe))) {
          op.unsupported("writing to {}, which overlaps `{}`, is not modelled", written,
                         parameters[i].name);
        }
      }
      const Sharing allowed = allowed_sharing(op.called().traits().overlap, parameters[i].name);
      if (allowed == Sharing::anything) return;
      const SymBool clash = shared && share_too_much(op, written, operand, allowed);
      if (operand == written) return op.require(!clash, kOverlaps, written, parameters[i].name);
      require_of_layouts(op, !clash, kOverlaps, written, parameters[i].name);
    });
  }
}

}  // namespace detail

void require_writable(OpContext& op, const Tensor& tensor) {
  const Layout& layout = tensor.layout();
  for (std::int64_t d = 0; d < layout.rank(); ++d) {
    const SymInt stride = layout.strides[d];
    if (stride.is_concrete() && !stride.is(0)) continue;
    // A dense stride is a product of sizes, and so 0 only in an empty tensor.
    if (!stride.is_concrete() && is_contiguous(layout).is(true)) return;
    const SymBool distinct = stride != 0;
    if (op.env().known(distinct, Effort::ranges) == Truth::yes) continue;
    op.require(distinct || layout.sizes[d] <= 1 || is_empty(layout.sizes),
               "the elements along dimension {} of the written tensor lie at one place", d);
  }
}

}  // namespace symshape
