#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <symshape/export.hpp>
#include <symshape/inline_vector.hpp>
#include <symshape/sym.hpp>

namespace symshape {

using Dims = InlineVector<SymInt>;
using Ints = InlineVector<std::int64_t>;

/// The most dimensions that a tensor may have.
inline constexpr std::int64_t kMaxRank = 64;

enum class MemoryFormat : std::uint8_t { contiguous, preserve, channels_last, channels_last_3d };

/// PyTorch's name: `contiguous_format`, `channels_last`.
SYMSHAPE_API std::string_view name(MemoryFormat format);
SYMSHAPE_API std::optional<MemoryFormat> parse_memory_format(std::string_view name);

/// Where a tensor's elements lie in its storage, counted in elements. The strides and offset of an
/// empty tensor are not promised.
struct Layout {
  Dims sizes;
  Dims strides;
  SymInt offset = 0;
  /// Where the strides of dimensions of size 1 are eager's too. They address nothing, but can pick
  /// a later memory format, so a rule that depends on them guards on this first.
  SymBool exact = true;
  /// False if a back end chooses the strides and the offset at run time. They are then only likely.
  bool promised = true;

  std::int64_t rank() const { return sizes.ssize(); }
  void insert(std::int64_t dim, SymInt size, SymInt stride) {
    sizes.insert_at(dim, size);
    strides.insert_at(dim, stride);
  }
  void erase(std::int64_t dim) {
    sizes.erase_at(dim);
    strides.erase_at(dim);
  }
};

SYMSHAPE_API SymInt product(const Dims& sizes);
/// Whether the two are the same expressions. It consults no facts.
SYMSHAPE_API bool identical(const Dims& a, const Dims& b);
/// That the two have the same rank and equal items.
SYMSHAPE_API SymBool equal(const Dims& a, const Dims& b);
/// That some size is 0.
SYMSHAPE_API SymBool is_empty(const Dims& sizes);
/// `[n, 3]`.
SYMSHAPE_API std::string str(const Dims& dims);

/// The layout without gaps whose dimensions lie in `order`, outermost first.
SYMSHAPE_API Layout dense_layout(const Dims& sizes, const Ints& order);
/// The layout of a new tensor. Throws `invalid_argument` if `format` does not fit the rank.
SYMSHAPE_API Layout dense_layout(const Dims& sizes, MemoryFormat format = MemoryFormat::contiguous);
/// That these strides, promised or not, are contiguous in `format`, as PyTorch's `is_contiguous`
/// has it.
SYMSHAPE_API SymBool is_contiguous(const Layout& layout,
                                   MemoryFormat format = MemoryFormat::contiguous);
/// How many elements a storage needs to hold `layout`, its offset included.
SYMSHAPE_API SymInt storage_extent(const Layout& layout);

}  // namespace symshape
