#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <symshape/export.hpp>
#include <symshape/op_context.hpp>
#include <symshape/tensor.hpp>

// The pieces that rules are built from. Each guards only where its result depends on the answer,
// and keeps `Layout::exact` true to eager PyTorch on the CPU. Those that choose strides or a memory
// format record layout guards, which are no facts.

namespace symshape {

/// A borrowed list of tensors: a `Tensors`, or `{self, other}` in a call. Undefined ones are
/// skipped. It is for parameters: as a variable it would outlive a braced list.
class Operands : public std::span<const Tensor> {
 public:
  Operands(std::initializer_list<Tensor> tensors) : span(tensors.begin(), tensors.size()) {}
  Operands(const Tensors& tensors) : span(tensors) {}
};

/// The sizes that all broadcast to.
SYMSHAPE_API Dims broadcast_sizes(OpContext& op, const Dims& a, const Dims& b);
SYMSHAPE_API Dims broadcast_sizes(OpContext& op, Operands operands);
/// Requires that `sizes` broadcast to `target` itself. `what` names the argument.
SYMSHAPE_API void require_broadcasts_to(OpContext& op, const Dims& sizes, const Dims& target,
                                        std::string_view what);
/// `layout` stretched to `sizes`, as `expand` does it. A size of -1 keeps its dimension.
SYMSHAPE_API Layout expanded_layout(OpContext& op, const Layout& layout, const Dims& sizes);

/// PyTorch's `result_type`: tensors with dimensions decide before 0-d ones, and those before
/// numbers, unless a later group is of a higher category.
SYMSHAPE_API DType result_type(Operands operands);

/// The layout that an elementwise kernel gives its result of `sizes`, which the operands must
/// broadcast to. Earlier operands have the first say in the order of the strides.
SYMSHAPE_API Layout elementwise_layout(OpContext& op, const Dims& sizes, Operands operands);
/// The whole result of an elementwise kernel. An operand that the kernel first converts to another
/// dtype loses its gaps and its zero strides; `computed` is that dtype, where there is one.
SYMSHAPE_API Tensor elementwise(OpContext& op, Operands operands, DType result,
                                std::optional<DType> computed = std::nullopt);
/// The layout of `empty_like` and `clone`.
SYMSHAPE_API Layout like_layout(OpContext& op, const Layout& layout,
                                MemoryFormat format = MemoryFormat::preserve);

/// Who must look channels-last for a result to be so.
enum class Vote : std::uint8_t { any, all };
/// The new layout of `sizes` in the format that PyTorch's `suggest_memory_format` gives the
/// operands. It adds no guard for sizes at which the formats agree.
SYMSHAPE_API Layout suggested_layout(OpContext& op, const Dims& sizes, Operands operands,
                                     Vote vote = Vote::any);
/// The new layout of `sizes`, in `format` where `condition` holds and else contiguous. It adds no
/// guard for sizes at which the two agree.
SYMSHAPE_API Layout layout_if(OpContext& op, const Dims& sizes, SymBool condition,
                              MemoryFormat format);
/// `suggest_memory_format` itself. It guards more than `suggested_layout` does.
SYMSHAPE_API MemoryFormat suggested_format(OpContext& op, const Layout& layout);
/// The `Layout::exact` of a layout whose strides of dimensions of size 1 are not modelled.
SYMSHAPE_API SymBool has_no_unit_size(OpContext& op, const Dims& sizes);

/// `sizes` with its -1 solved, which must hold as many elements as `from`.
SYMSHAPE_API Dims resolve_sizes(OpContext& op, const Dims& sizes, const Dims& from);
/// `layout` seen with the resolved `sizes`, or none if that needs a copy, or may on sizes without
/// hints.
SYMSHAPE_API std::optional<Layout> view_layout(OpContext& op, const Layout& layout,
                                               const Dims& sizes);
/// Requires that no two elements of `tensor` lie at one place through a stride of 0.
SYMSHAPE_API void require_writable(OpContext& op, const Tensor& tensor);

/// A kernel that slides along one dimension.
struct Window {
  SymInt kernel;
  SymInt stride = 1;
  SymInt padding = 0;
  SymInt dilation = 1;
  /// Whether a last, partial window counts, if it starts in the input or its left padding.
  bool ceil_mode = false;
};
/// How many places `window` takes in `extent`. It is not positive if the window does not fit.
SYMSHAPE_API SymInt window_count(SymInt extent, const Window& window);

}  // namespace symshape
