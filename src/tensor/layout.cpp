#include <symshape/error.hpp>
#include <symshape/layout.hpp>

#include "base/enum_names.hpp"
#include "tensor/memory_order.hpp"

namespace symshape {
namespace {

constexpr std::array<std::string_view, 4> kFormatNames = {"contiguous_format", "preserve_format",
                                                          "channels_last", "channels_last_3d"};

}  // namespace

std::string_view name(MemoryFormat format) {
  return kFormatNames.at(static_cast<std::size_t>(format));
}

std::optional<MemoryFormat> parse_memory_format(std::string_view name) {
  return detail::find_name<MemoryFormat>(kFormatNames, name);
}

SymInt product(const Dims& sizes) {
  SymInt result = 1;
  for (std::size_t d = sizes.size(); d-- > 0;) result = result.is(1) ? sizes[d] : result * sizes[d];
  return result;
}

bool identical(const Dims& a, const Dims& b) {
  if (a.size() != b.size()) return false;
  for (std::size_t d = 0; d < a.size(); ++d) {
    if (!a[d].identical(b[d])) return false;
  }
  return true;
}

SymBool equal(const Dims& a, const Dims& b) {
  SymBool all = a.size() == b.size();
  for (std::size_t d = 0; d < a.size() && !all.is(false); ++d) {
    if (!a[d].identical(b[d])) all = all && a[d] == b[d];
  }
  return all;
}

SymBool is_empty(const Dims& sizes) {
  SymBool any = false;
  for (const SymInt size : sizes) any = any || size == 0;
  return any;
}

std::string str(const Dims& dims) {
  std::string text = "[";
  for (std::size_t d = 0; d < dims.size(); ++d) {
    if (d > 0) text += ", ";
    text += dims[d].str();
  }
  return text + ']';
}

Layout dense_layout(const Dims& sizes, const Ints& order) {
  std::uint64_t seen = 0;
  for (const std::int64_t dim : order) {
    if (dim >= 0 && dim < order.ssize() && dim < kMaxRank) seen |= std::uint64_t{1} << dim;
  }
  if (order.size() != sizes.size() || __builtin_popcountll(seen) != order.ssize()) {
    throw Error(ErrorKind::invalid_argument,
                "the order is no permutation of the dimensions of " + str(sizes));
  }
  Layout layout{sizes, Dims(sizes.size(), 1)};
  for (std::size_t place = order.size(); place-- > 1;) {
    layout.strides[order[place - 1]] =
        detail::next_stride(layout.strides[order[place]], sizes[order[place]]);
  }
  return layout;
}

Layout dense_layout(const Dims& sizes, MemoryFormat format) {
  if (format == MemoryFormat::contiguous) {
    Layout layout{sizes, Dims(sizes.size(), 1)};
    for (std::size_t d = sizes.size(); d-- > 1;) {
      layout.strides[d - 1] = detail::next_stride(layout.strides[d], sizes[d]);
    }
    return layout;
  }
  if (!detail::fits_rank(format, sizes.ssize())) {
    throw Error(ErrorKind::invalid_argument,
                std::string(name(format)) + " does not apply to sizes " + str(sizes));
  }
  return dense_layout(sizes, detail::memory_order(format, sizes.ssize()));
}

SymBool is_contiguous(const Layout& layout, MemoryFormat format) {
  if (format == MemoryFormat::preserve) format = MemoryFormat::contiguous;
  if (!detail::fits_rank(format, layout.rank())) return false;
  const Ints order = detail::memory_order(format, layout.rank());
  SymBool dense = true;
  SymInt expected = 1;
  for (std::size_t place = order.size(); place-- > 0 && !dense.is(false);) {
    const SymInt size = layout.sizes[order[place]];
    const SymInt stride = layout.strides[order[place]];
    if (size.is(1)) continue;
    if (!stride.identical(expected)) dense = dense && (size == 1 || stride == expected);
    if (place > 0) expected *= size;
  }
  if (dense.is(true) || format != MemoryFormat::contiguous) return dense;
  return dense || is_empty(layout.sizes);
}

SymInt storage_extent(const Layout& layout) {
  if (layout.offset.is(0) && is_contiguous(layout).is(true)) return product(layout.sizes);
  SymInt last = layout.offset;
  for (std::int64_t d = 0; d < layout.rank(); ++d)
    last += (layout.sizes[d] - 1) * layout.strides[d];
  return select(is_empty(layout.sizes), SymInt(0), last + 1);
}

}  // namespace symshape
