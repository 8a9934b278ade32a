#include "crossref/random_tensor.hpp"

#include <algorithm>
#include <numeric>

namespace symshape::test {
namespace {

/// How a tensor's sizes follow from the theme's.
enum class Fit : std::uint8_t {
  same,
  broadcast,
  scalar,
  empty,
  one_size,
  channels,
  other,
  leading,
  trailing,
  without_one,
  one_kept,
  one_replaced,
  last_replaced,
  channels_replaced,
  right_factor,
  linear_weight,
  kernel,
  grid,
  gate_weight,
  state,
  count,
};

Fit random_fit(std::string_view name, Dice& dice) {
  using enum Fit;
  if (dice.chance(20)) return static_cast<Fit>(dice.below(static_cast<std::int64_t>(count)));
  if (name == "out") return dice.pick({empty, same});
  if (mentions(name, {"w_ih", "w_hh", "b_ih", "b_hh", "params"})) return gate_weight;
  if (name == "hx" || name == "cx") return dice.pick({state, last_replaced});
  if (name == "grid") return grid;
  if (name == "weight") return dice.pick({channels, trailing, linear_weight, kernel, kernel});
  if (mentions(name, {"bias", "mean", "var", "std"})) {
    return dice.pick({channels, channels, other, trailing, one_kept, leading});
  }
  if (mentions(name, {"mat2", "batch2", "vec", "tensor2"})) {
    return dice.pick({right_factor, trailing, same});
  }
  if (mentions(name, {"ind", "target", "offsets"}))
    return dice.pick({same, one_size, other, without_one});
  if (name.starts_with("grad"))
    return dice.pick({same, same, scalar, channels_replaced, last_replaced});
  return dice.chance(75) ? same : dice.pick({broadcast, one_replaced, right_factor, scalar});
}

Dims kernel_sizes(const Theme& theme, SymInt channels, Dice& dice) {
  const bool transposed = dice.chance(30);
  Dims sizes = transposed ? Dims{channels, theme.other} : Dims{theme.other, channels};
  if (dice.chance(15)) sizes = {channels, 1};
  const std::int64_t width = dice.pick({1, 1, 2, 3});
  while (sizes.size() < theme.sizes.size()) sizes.push_back(width);
  return sizes;
}

Dims fitted(const Theme& theme, Fit fit, Dice& dice) {
  Dims sizes = theme.sizes;
  const std::int64_t rank = sizes.ssize();
  if (rank == 0) return fit == Fit::other ? Dims{theme.other} : Dims{};
  const std::int64_t dim = dice.below(rank);
  const std::int64_t channel_dim = std::min<std::int64_t>(1, rank - 1);
  const SymInt gated = theme.gates * theme.other;
  switch (fit) {
    case Fit::broadcast:
      for (SymInt& size : sizes) size = dice.chance(40) ? 1 : size;
      return sizes.slice(dice.chance(50) ? dim : 0, rank);
    case Fit::scalar:
      return {};
    case Fit::empty:
      return {0};
    case Fit::one_size:
      return {sizes[dim]};
    case Fit::channels:
      return {sizes[channel_dim]};
    case Fit::other:
      return {theme.other};
    case Fit::leading:
      return sizes.slice(0, dim + 1);
    case Fit::trailing:
      return sizes.slice(dice.chance(60) ? rank - 1 : dim, rank);
    case Fit::without_one:
      sizes.erase_at(dice.pick({dim, channel_dim, rank - 1}));
      break;
    case Fit::one_kept:
      sizes[dice.pick({dim, rank - 1})] = 1;
      break;
    case Fit::one_replaced:
      sizes[dim] = theme.other;
      break;
    case Fit::last_replaced:
      sizes.back() = theme.other;
      break;
    case Fit::channels_replaced:
      sizes[channel_dim] = theme.other;
      break;
    case Fit::right_factor:
      if (rank > 1) sizes.erase_at(rank - 2);
      sizes.push_back(theme.other);
      break;
    case Fit::linear_weight:
      return {theme.other, sizes.back()};
    case Fit::kernel:
      return kernel_sizes(theme, sizes[channel_dim], dice);
    case Fit::grid:
      sizes.erase_at(channel_dim);
      sizes.push_back(std::max<std::int64_t>(rank - 2, 0));
      break;
    case Fit::gate_weight:
      return dice.pick({Dims{gated, sizes.back()}, Dims{gated, theme.other}, Dims{gated}});
    case Fit::state:
      return {1, sizes[dice.below(channel_dim + 1)], theme.other};
    default:
      break;
  }
  return sizes;
}

Ints random_order(std::int64_t rank, Dice& dice) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (rank >= 4 && dice.chance(45)) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  } else if (dice.chance(40)) {
    for (std::int64_t at = 1; at < rank; ++at) std::swap(order[at], order[dice.below(at + 1)]);
  }
  return order;
}

}  // namespace

bool mentions(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  });
}

Dims random_sizes(const Theme& theme, std::string_view name, Dice& dice) {
  return fitted(theme, random_fit(name, dice), dice);
}

DType random_dtype(const Theme& theme, std::string_view name, Dice& dice) {
  using enum DType;
  if (dice.chance(15)) return dice.pick({boolean, int32, int64, float32, float64, complex64});
  if (mentions(name, {"ind", "offset", "repeats", "lengths", "sorter"})) return int64;
  if (mentions(name, {"mask", "condition"})) return boolean;
  if (name == "pivots" || name == "info") return int32;
  return name == "target" && dice.chance(50) ? int64 : theme.dtype;
}

Layout random_layout(const Dims& sizes, Dice& dice) {
  const Ints order = random_order(sizes.ssize(), dice);
  if (sizes.empty() || dice.chance(75)) return dense_layout(sizes, order);
  const std::int64_t dim = dice.below(sizes.ssize());
  const std::int64_t change = dice.below(3);
  Dims whole = sizes;
  whole[dim] = change == 0 ? sizes[dim] + 2 : (change == 1 ? 2 * sizes[dim] : 1);
  Layout layout = dense_layout(whole, order);
  layout.sizes = sizes;
  if (change == 0) {
    layout.offset = sizes[dim] + 1;
  } else {
    layout.strides[dim] *= change == 1 ? 2 : 0;
  }
  return layout;
}

}  // namespace symshape::test
