#include "convert/symbolic_layout.hpp"

#include <algorithm>
#include <numeric>

#include "convert/validate.hpp"

namespace symshape::detail {
namespace {

/// A ragged size has no one value. Its hint is unlike that of any other size.
std::int64_t ragged_hint(std::int32_t id) { return (std::int64_t{1} << 30) + id; }

SymInt hint_of(const DescribedInt& number) {
  return number.ragged ? SymInt(number.value) * ragged_hint(*number.ragged) : number.value;
}

std::int64_t plain(SymInt hint) { return hint.concrete().value_or(0); }

class LayoutMaker {
 public:
  LayoutMaker(ShapeEnv& env, const TensorDescription& tensor, const Source& source,
              const TensorPolicy& policy)
      : env_(env),
        tensor_(tensor),
        metadata_(tensor.metadata),
        source_(source),
        policy_(policy),
        rank_(static_cast<std::int64_t>(metadata_.sizes.size())) {}

  Layout make() {
    require_one_per_dimension(policy_.sizes.size(), "sizes");
    require_one_per_dimension(policy_.strides.size(), "strides");
    Layout layout;
    for (std::int64_t dim = 0; dim < rank_; ++dim) layout.sizes.push_back(size(dim));
    layout.strides.resize(layout.sizes.size(), 0);
    if (!metadata_.strides.empty()) fill_strides(layout);
    if (tensor_.storage) layout.offset = offset();
    return layout;
  }

 private:
  /// What a dimension and all inside it cover, which is the next stride if there is no gap.
  struct Step {
    std::int64_t hint;
    std::int64_t dim;
  };

  void require_one_per_dimension(std::size_t count, const std::string& what) const {
    if (count == 0 || count == metadata_.sizes.size()) return;
    refuse(ErrorKind::invalid_argument, tensor_, source_,
           "has " + std::to_string(rank_) + " dimensions, but its policy has " +
               std::to_string(count) + " " + what);
  }

  DimPolicy size_policy(std::int64_t dim) const {
    if (!policy_.sizes.empty()) return policy_.sizes[dim];
    const std::vector<std::int64_t>& marks = metadata_.dynamic_dims;
    const bool marked = std::any_of(marks.begin(), marks.end(), [&](std::int64_t mark) {
      return mark == dim || mark + rank_ == dim;
    });
    return marked && policy_.every_size != SizePolicy::unbacked ? SizePolicy::dynamic
                                                                : policy_.every_size;
  }

  SymInt size(std::int64_t dim) {
    const DescribedInt& real = metadata_.sizes[dim];
    const DimPolicy policy = size_policy(dim);
    if (policy.policy == SizePolicy::duck) {
      loose_numbers_ = SizePolicy::duck;
    } else if (policy.policy != SizePolicy::fixed && loose_numbers_ == SizePolicy::fixed) {
      loose_numbers_ = SizePolicy::dynamic;
    }
    const Source source = source_.size(dim);
    if (real.ragged) return bound(source, ragged_size(*real.ragged, source));
    const auto [min, max] = policy.bounds;
    if ((min && real.value < *min) || (max && real.value > *max)) {
      refuse(ErrorKind::contradiction, tensor_, source_,
             "has " + std::to_string(real.value) + " for size " + std::to_string(dim) +
                 ", outside its range " + (min ? std::to_string(*min) : "") + ".." +
                 (max ? std::to_string(*max) : ""));
    }
    return bound(source, number(policy, real.value, source));
  }

  SymInt ragged_size(std::int32_t id, const Source& source) {
    // The name makes all converters of one environment agree, unless the host has taken it.
    std::string name = "j" + std::to_string(id);
    for (; const std::optional<SymbolInfo> symbol = env_.find_symbol(name); name += '_') {
      if (!symbol->is_float && symbol->spec.hint == ragged_hint(id)) return symbol->value;
    }
    return env_.symbol(name, {.hint = ragged_hint(id), .source = source});
  }

  void fill_strides(Layout& layout) {
    Ints hints;
    for (const DescribedInt& stride : metadata_.strides) hints.push_back(plain(hint_of(stride)));
    Ints order(hints.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](std::int64_t a, std::int64_t b) {
      return hints[a] != hints[b] ? hints[a] < hints[b] : a > b;
    });
    InlineVector<Step> steps;
    for (const std::int64_t dim : order) {
      const Source source = source_.stride(dim);
      layout.strides[dim] = bound(source, stride(layout, dim, hints[dim], steps, source));
      std::int64_t size = plain(hint_of(metadata_.sizes[dim]));
      if (size == 0 && !layout.sizes[dim].is_concrete()) size = 1;
      Step step{0, dim};
      if (!__builtin_mul_overflow(size, hints[dim], &step.hint)) steps.push_back(step);
    }
  }

  SymInt stride(const Layout& layout, std::int64_t dim, std::int64_t hint,
                const InlineVector<Step>& steps, const Source& source) {
    const DescribedInt& real = metadata_.strides[dim];
    const auto policy = policy_.strides.empty() ? std::nullopt : policy_.strides[dim];
    if (policy && !real.ragged) return number(*policy, hint, source);
    for (std::size_t place = steps.size(); hint != 0 && place-- > 0;) {
      const std::int64_t inner = steps[place].dim;
      if (steps[place].hint != hint) continue;
      // A dimension of size 0 steps as one of size 1 does.
      const SymInt size = layout.sizes[inner];
      const bool positive = metadata_.sizes[inner].ragged || env_.bounds(size).min > 0;
      return (positive ? size : max(size, 1)) * layout.strides[inner];
    }
    if (real.ragged) return real.value * ragged_size(*real.ragged, source);
    return hint <= 1 ? hint : number(loose_numbers_, hint, source);
  }

  SymInt offset() {
    const Source source = source_.storage_offset();
    const std::int64_t real = metadata_.storage_offset;
    if (policy_.offset == SizePolicy::dynamic) {
      return bound(source, env_.symbol({}, {.min = 0, .hint = real, .source = source}));
    }
    return bound(source, number(policy_.offset.value_or(loose_numbers_), real, source));
  }

  SymInt number(const DimPolicy& policy, std::int64_t real, const Source& source) {
    if (policy.policy == SizePolicy::fixed) return real;
    return env_.new_size(policy.policy, {policy.bounds.min, policy.bounds.max, real, source});
  }

  SymInt bound(const Source& source, SymInt value) {
    if (source) env_.bind(source, value);
    return value;
  }

  ShapeEnv& env_;
  const TensorDescription& tensor_;
  const TensorMetadata& metadata_;
  const Source& source_;
  const TensorPolicy& policy_;
  std::int64_t rank_;
  /// The policy of strides and offsets that have none, and that the sizes do not explain.
  SizePolicy loose_numbers_ = SizePolicy::fixed;
};

}  // namespace

Layout symbolic_layout(ShapeEnv& env, const TensorDescription& tensor, const Source& source,
                       const TensorPolicy& policy) {
  return LayoutMaker(env, tensor, source, policy).make();
}

Layout concrete_layout(const TensorMetadata& metadata) {
  Layout layout;
  for (const DescribedInt& size : metadata.sizes) layout.sizes.push_back(hint_of(size));
  for (const DescribedInt& stride : metadata.strides) layout.strides.push_back(hint_of(stride));
  layout.strides.resize(layout.sizes.size(), 0);
  layout.offset = metadata.storage_offset;
  return layout;
}

}  // namespace symshape::detail
