#include "ops/overlap_checks.hpp"

#include <symshape/operator.hpp>
#include <symshape/rule_parts.hpp>

#include "base/word_list.hpp"
#include "ops/aten_name.hpp"
#include "ops/parts/facts.hpp"
#include "tensor/layout_conditions.hpp"

namespace symshape {
namespace detail {
namespace {

/// What an operand may share with the written tensor.
enum class Sharing : std::uint8_t { anything, all_or_nothing, nothing };

struct SharingRow {
  std::string_view operators;
  std::string_view operands;  ///< Empty for all.
  Sharing allowed;
};

/// The first row that fits decides. Other pointwise kernels allow `all_or_nothing`.
constexpr SharingRow kSharing[] = {
    {"threshold threshold_backward log_sigmoid", "", Sharing::anything},
    {"fill masked_fill index_fill", "value", Sharing::anything},
    {"scatter scatter_add scatter_reduce index_add index_copy index_reduce addmm addmv addbmm "
     "baddbmm",
     "self", Sharing::all_or_nothing},
    {"gather", "index", Sharing::all_or_nothing},
    {"linear", "bias", Sharing::all_or_nothing},
    {"linalg_solve linalg_solve_ex linalg_lu_solve", "B", Sharing::all_or_nothing},
    {"scatter scatter_add scatter_reduce index_add index_copy index_reduce index_fill index_put "
     "_index_put_impl index_select gather put cat concat concatenate hstack vstack dstack "
     "row_stack column_stack cross linalg_cross",
     "", Sharing::nothing},
    {"copy bernoulli addr outer ger glu kron mse_loss smooth_l1_loss cumsum cumprod max min "
     "aminmax "
     "mode topk sort kthvalue median nanmedian linalg_vector_norm linalg_qr linalg_lu linalg_eigh "
     "linalg_lu_factor linalg_lu_factor_ex",
     "", Sharing::all_or_nothing},
};

Sharing allowed_sharing(const Operator& op, std::string_view operand) {
  const std::string_view name = aten_stem(op);
  if (name.empty()) return Sharing::anything;
  for (const SharingRow& row : kSharing) {
    if (is_among(name, row.operators) && (row.operands.empty() || is_among(operand, row.operands)))
      return row.allowed;
  }
  return op.traits().batching == Batching::pointwise ? Sharing::all_or_nothing : Sharing::anything;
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

}  // namespace

void require_apart(OpContext& op, const Tensor& written) {
  const std::vector<Parameter>& parameters = op.called().parameters();
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].written) continue;
    for_each_tensor(op.arguments()[i], [&](const Tensor& operand) {
      if (!operand.shares_storage(written)) return;
      const Sharing allowed = allowed_sharing(op.called(), parameters[i].name);
      if (allowed == Sharing::anything) return;
      op.require(!share_too_much(op, written, operand, allowed),
                 "the written tensor {} overlaps `{}`; clone that first", written,
                 parameters[i].name);
    });
  }
}

bool checks_out_as_given(const Operator& op) {
  const std::string_view name = aten_name(op);
  if (op.traits().batching != Batching::pointwise) {
    return is_among(name,
                    "addr outer ger glu index_select mse_loss smooth_l1_loss scatter scatter_add "
                    "scatter_reduce");
  }
  return !name.empty() && !is_among(name, "threshold threshold_backward log_sigmoid") &&
         op.name() != "aten.pow.Scalar_out";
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
