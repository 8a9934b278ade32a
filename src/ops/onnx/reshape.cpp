// `Reshape`. An entry of 0 copies the input's size and one of -1 takes what is left, and a symbolic
// entry may be either.

#include <algorithm>

#include "ops/onnx/factors.hpp"
#include "ops/onnx/families.hpp"

namespace symshape::onnx {
namespace {

/// Two lists of sizes, without those that both have.
struct Cancelled {
  Cancelled(const Dims& from, const Dims& to) : offered(from) {
    for (const SymInt size : to) {
      const auto* twin = std::find_if(offered.begin(), offered.end(),
                                      [&](SymInt other) { return other.identical(size); });
      (twin != offered.end() ? shared : taken).push_back(size);
      if (twin != offered.end()) offered.erase_at(twin - offered.begin());
    }
  }

  Dims shared;
  Dims offered;
  Dims taken;
};

/// The size that an entry which is not negative stands for.
SymInt literal_or_copied(OpContext& op, Input data, int64_t dim, SymInt entry, bool allow_zero) {
  if (allow_zero || evidently_at_least(op, entry, 1)) return entry;
  if (!data.ranked()) return select(entry == 0, unknown_size(op), entry);
  if (dim >= data.rank()) {
    require_at_least(op, entry, 1, "an entry past the rank of the input");
    return entry;
  }
  const SymInt own = data.size(dim);
  if (entry.is(0) || own.identical(entry)) return own;
  return op.proves(entry != 0 || own == 0) ? entry : select(entry == 0, own, entry);
}

void require_same_count(OpContext& op, const Dims& from, const Dims& to) {
  const Cancelled counts(from, to);
  SymBool holds =
      detail::quick_form(product(counts.offered)) == detail::quick_form(product(counts.taken));
  if (holds.is(true)) return;
  holds = equal_by_symbol(op, counts.offered, counts.taken).value_or(holds);
  for (const SymInt size : counts.shared) {
    if (!evidently_at_least(op, size, 1)) holds = holds || size == 0;
  }
  rule_out_small_inputs(op, holds);
  op.require(holds, "sizes {} do not hold the elements of sizes {}", to, from);
}

/// The size that the `others` leave over.
SymInt remaining_size(OpContext& op, const Dims& from, const Dims& others) {
  for (const SymInt size : others) require_at_least(op, size, 1, "a size beside -1");
  const Cancelled counts(from, others);
  return exact_share(op, product(counts.offered), product(counts.taken), "the count of elements");
}

Tensor reshape(OpContext& op, Input data, const Value& shape, int64_t allow_zero) {
  const Entries entries = entries_of(shape);
  op.require(entries.ssize() <= kMaxRank, "the shape is too long");
  const auto is_minus_one = [](const std::optional<SymInt>& entry) {
    return entry && entry->is(-1);
  };
  const auto marked = std::count_if(entries.begin(), entries.end(), is_minus_one);
  op.require(marked <= 1, "only one entry of the shape can be -1");

  // The dimension that is, or else may be, -1.
  std::optional<int64_t> free;
  Dims sizes;
  for (int64_t d = 0; d < entries.ssize(); ++d) {
    const std::optional<SymInt>& entry = entries[d];
    const bool is_size = entry && (evidently_at_least(op, *entry, 0) || op.proves(*entry >= 0));
    if (is_size) {
      sizes.push_back(literal_or_copied(op, data, d, *entry, allow_zero != 0));
    } else if (!free && (marked == 0 || is_minus_one(entry))) {
      free = d;
    } else if (entry && marked == 1) {
      sizes.push_back(literal_or_copied(op, data, d, size_from(op, entry), allow_zero != 0));
    } else {
      sizes.push_back(unknown_size(op));
    }
  }

  const auto is_positive = [&](SymInt size) { return evidently_at_least(op, size, 1); };
  if (free && data.ranked() &&
      (marked == 1 || std::all_of(sizes.begin(), sizes.end(), is_positive))) {
    const SymInt rest = remaining_size(op, data.sizes(), sizes);
    if (const std::optional<SymInt> entry = entries[*free]; entry && marked == 0) {
      const SymBool copies =
          allow_zero == 0 && *free < data.rank() ? data.size(*free) == rest : false;
      op.require(*entry == -1 || *entry == rest || (*entry == 0 && copies),
                 "entry {} of the shape does not fit", *entry);
    }
    sizes.insert_at(*free, rest);
  } else {
    if (free) sizes.insert_at(*free, unknown_size(op));
    if (data.ranked()) require_same_count(op, data.sizes(), sizes);
  }
  // What was required may have settled which entries are 0.
  for (SymInt& size : sizes) size = detail::quick_form(size);
  return reshaped(data, sizes);
}

}  // namespace

void define_reshape(Catalog& catalog) {
  catalog.def("Reshape(Tensor(a) data, Tensor shape, *, int allowzero=0) -> Tensor(a)", reshape);
}

}  // namespace symshape::onnx
