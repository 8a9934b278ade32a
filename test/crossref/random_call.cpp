#include "crossref/random_call.hpp"

#include <algorithm>
#include <numeric>

#include "crossref/example_calls.hpp"
#include "crossref/random_tensor.hpp"

namespace symshape::test {
namespace {

using Seeds = RandomCall::Seeds;

Seeds draw_seeds(Dice& dice) { return {dice.next(), dice.next(), dice.next()}; }

std::int64_t random_rank(std::string_view op, Dice& dice) {
  for (const std::int64_t spatial : {1, 2, 3}) {
    if (mentions(op, {std::to_string(spatial) + "d"})) return spatial + dice.pick({2, 2, 2, 1});
  }
  return dice.pick({0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 5});
}

Theme random_theme(const Operator& op, const Seeds& seeds, const Sizes& sizes) {
  using enum DType;
  Dice dice(seeds.value);
  Theme theme{.other = sizes.back()};
  for (std::int64_t left = random_rank(op.name(), dice); left > 0; --left) {
    const SymInt size = sizes.at(dice.chance(75) ? left % 4 : dice.below(4));
    const SymInt small = dice.pick({1, 1, 2, 3, 4});
    theme.sizes.push_back(dice.chance(75) ? size : dice.pick({small, small, 2 * size, size + 1}));
  }
  if (theme.sizes.size() > 1 && dice.chance(mentions(op.name(), {"linalg"}) ? 60 : 10)) {
    theme.sizes.back() = theme.sizes[theme.sizes.size() - 2];
  }
  Dice types(seeds.dtype);
  theme.dtype =
      types.chance(50) ? float32 : types.pick({float64, float16, int64, boolean, complex64});
  theme.items = dice.pick({1, 2, 2, 3});
  if (mentions(op.name(), {"lstm"})) theme.gates = 4;
  if (mentions(op.name(), {"gru"})) theme.gates = 3;
  return theme;
}

bool is_out(const Parameter& parameter) { return parameter.written && parameter.keyword_only; }

/// Makes the argument of one parameter.
class ArgumentMaker {
 public:
  ArgumentMaker(const Parameter& parameter, const Seeds& seeds, const Theme& theme,
                const Sizes& sizes)
      : parameter_(parameter),
        name_(parameter.name),
        theme_(theme),
        sizes_(sizes),
        rank_(theme.sizes.ssize()),
        dice_(seeds.value),
        types_(seeds.dtype),
        layouts_(seeds.layout) {}

  /// `first` is the call's first tensor, which has the theme's sizes.
  Value make(bool first, const Tensor& subject) {
    if (parameter_.type == "Tensor") return tensors(first, subject);
    if (parameter_.default_value && dice_.chance(50)) return *parameter_.default_value;
    if (parameter_.optional && dice_.chance(35)) return {};
    const bool integral = parameter_.type == "int" || parameter_.type == "SymInt";
    if (!parameter_.is_list) return integral ? integer() : plain();
    if (integral) return integers();
    Values items;
    const std::int64_t count = parameter_.type == "Scalar" ? theme_.items : list_length();
    while (std::ssize(items) < count) items.push_back(plain());
    return items;
  }

  /// What the example leaves out is as plain as it can be.
  Value make_like(std::string_view example) {
    const auto laid_out = [&](const Dims& sizes, DType dtype) {
      return Tensor(random_layout(sizes, layouts_), dtype);
    };
    if (auto given = example_argument(example, name_, sizes_, laid_out)) return *given;
    if (is_out(parameter_))
      return laid_out({0}, name_ == "indices" ? DType::int64 : DType::float32);
    if (parameter_.default_value) return *parameter_.default_value;
    return parameter_.optional ? Value() : make(false, {});
  }

 private:
  Tensor tensor(const Dims& sizes) {
    return {random_layout(sizes, layouts_), random_dtype(theme_, name_, types_)};
  }

  Value tensors(bool first, const Tensor& subject) {
    const auto one = [&](bool leads) -> Value {
      if (leads && subject.defined()) return subject;
      if (!leads && parameter_.optional && dice_.chance(35)) return {};
      if (is_out(parameter_)) return tensor(random_sizes(theme_, "out", dice_));
      return tensor(leads && dice_.chance(75) ? theme_.sizes : random_sizes(theme_, name_, dice_));
    };
    if (!parameter_.is_list) return one(first);
    Values items;
    if (name_ == "params") {
      const SymInt gated = theme_.gates * theme_.other;
      items = {tensor({gated, rank_ > 0 ? theme_.sizes.back() : 1}), tensor({gated, theme_.other})};
      if (dice_.chance(50)) items.resize(4, tensor({gated}));
      return items;
    }
    if (name_ == "hx") return Values(2, one(false));
    const std::int64_t count = dice_.chance(85) ? theme_.items : dice_.pick({1, 2, 3});
    while (std::ssize(items) < count) items.push_back(one(first && items.empty()));
    return items;
  }

  SymInt size() {
    if (parameter_.type == "int" || dice_.chance(45)) return dice_.pick({1, 1, 2, 2, 3, 0});
    if (rank_ > 0 && dice_.chance(50)) return dice_.among(theme_.sizes);
    return dice_.among(sizes_);
  }

  SymInt integer() {
    if (mentions(name_, {"dim", "axis"})) return dice_.below(2 * rank_) - rank_;
    if (mentions(name_, {"pad"})) return dice_.pick({0, 0, 0, 1, 1, 2});
    if (mentions(name_, {"stride", "dilation", "step", "layers"}))
      return dice_.pick({1, 1, 1, 2, 3});
    if (mentions(name_, {"kernel"})) return dice_.pick({1, 1, 2, 3});
    if (mentions(name_, {"group"}) && dice_.chance(60)) return 1;
    if (name_ == "N" && rank_ > 0) return theme_.sizes[0];
    if (name_ == "C" && rank_ > 1) return theme_.sizes[1];
    if (name_ == "HxW" && rank_ > 1) return product(theme_.sizes.slice(2, rank_));
    const SymInt value = size();
    return dice_.chance(15) ? -value : value;
  }

  std::int64_t list_length() {
    if (parameter_.length > 0) return parameter_.length;
    if (name_ == "pad") return 2 * (1 + dice_.below(std::min<std::int64_t>(rank_, 3)));
    const std::int64_t spatial = std::max<std::int64_t>(rank_ - 2, 1);
    return dice_.pick<std::int64_t>({spatial, spatial, spatial, rank_, 1, 2});
  }

  Dims axes() {
    Dims dims(rank_);
    for (std::int64_t at = 0; at < rank_; ++at) {
      dims[at] = dice_.chance(30) ? at - rank_ : at;
      std::swap(dims[at], dims[dice_.below(at + 1)]);
    }
    return dice_.chance(35) ? dims : dims.slice(0, dice_.below(rank_ + 1));
  }

  /// Sizes with as many elements as the theme's, or that those broadcast to.
  Dims reshaped() {
    Dims sizes = theme_.sizes;
    const std::int64_t dim = dice_.below(rank_);
    if (dim + 1 < rank_ && dice_.chance(50)) {
      sizes[dim] *= sizes[dim + 1];
      sizes.erase_at(dim + 1);
    } else if (rank_ > 0 && dice_.chance(50)) {
      sizes[dim] = -1;
      if (dice_.chance(60)) sizes.insert_at(dim + dice_.below(2), 2);
    } else {
      sizes.insert_at(dim, dice_.chance(50) ? 1 : theme_.other);
    }
    return sizes;
  }

  Value integers() {
    if (mentions(name_, {"dim", "source", "destination"})) return axes();
    const bool is_shape = mentions(name_, {"size", "shape"}) && !mentions(name_, {"kernel"});
    Dims items;
    if (is_shape && name_ == "output_size" && dice_.chance(50)) {
      items = theme_.sizes.slice(std::max<std::int64_t>(rank_ - list_length(), 0), rank_);
    } else if (is_shape && name_ != "output_size" && dice_.chance(85)) {
      items = dice_.chance(40)
                  ? reshaped()
                  : random_sizes(theme_, name_ == "normalized_shape" ? "bias" : name_, dice_);
    } else {
      items.resize(list_length(), integer());
      if (!items.empty() && dice_.chance(30)) items.back() = integer();
    }
    // Only the schema's `SymInt` takes symbols.
    if (parameter_.type == "int" && is_shape) std::fill(items.begin(), items.end(), size());
    return items;
  }

  const char* word() {
    if (name_ == "approximate") return dice_.pick({"none", "tanh"});
    if (name_ == "rounding_mode") return dice_.pick({"floor", "trunc"});
    if (name_ == "reduce") return dice_.pick({"sum", "prod", "mean", "amax", "add", "multiply"});
    if (name_ == "padding") return dice_.pick({"same", "valid"});
    if (name_ == "mode")
      return dice_.pick({"constant", "reflect", "replicate", "circular", "reduced", "r"});
    if (name_ == "equation") return dice_.pick({"ij,jk->ik", "...i->...", "bij,bik->bkj", "ii"});
    return dice_.pick({"ij", "xy", "L", "left", "ortho", "fro", "linear"});
  }

  Value plain() {
    const std::string& type = parameter_.type;
    if (type == "bool") return dice_.chance(50);
    if (type == "float") return dice_.pick({0.5, 0.5, 1.0, 2.0, 1.5, 0.0});
    if (type == "Scalar") return dice_.pick<Value>({1, 2, 2, 0.5, 3.0, true, dice_.among(sizes_)});
    if (type == "str" || type == "Any") return word();
    if (type == "ScalarType") return random_dtype(theme_, name_, dice_);
    if (type == "Device") return Device();
    if (type == "Layout") return TensorKind::strided;
    if (type != "MemoryFormat") return {};
    const MemoryFormat last =
        rank_ == 5 ? MemoryFormat::channels_last_3d : MemoryFormat::channels_last;
    return dice_.pick({MemoryFormat::contiguous, MemoryFormat::preserve, last});
  }

  const Parameter& parameter_;
  std::string_view name_;
  const Theme& theme_;
  const Sizes& sizes_;
  std::int64_t rank_;
  Dice dice_;
  Dice types_;
  Dice layouts_;
};

}  // namespace

RandomCall::RandomCall(const Operator& op, Dice& dice) : op_(&op), theme_(draw_seeds(dice)) {
  for (std::size_t left = op.parameters().size(); left > 0; --left) {
    parameters_.push_back(draw_seeds(dice));
  }
}

void RandomCall::follow_example() {
  const std::string_view example = example_call(*op_);
  for (Seeds& seeds : parameters_) seeds.example = example;
}

void RandomCall::mutate(Dice& dice) {
  const auto place = static_cast<std::size_t>(dice.below(std::ssize(parameters_) + 1));
  const bool is_theme = place == parameters_.size();
  Seeds& seeds = is_theme ? theme_ : parameters_[place];
  const bool is_tensor = is_theme || op_->parameters()[place].type == "Tensor";
  const auto part = dice.pick({&Seeds::value, &Seeds::value, &Seeds::dtype, &Seeds::layout});
  seeds.*(is_tensor ? part : &Seeds::value) = dice.next();
  if (!is_tensor || part != &Seeds::layout) seeds.example = {};
}

Values RandomCall::arguments(const Sizes& sizes, const Tensor& subject) const {
  Theme theme = random_theme(*op_, theme_, sizes);
  if (subject.defined()) {
    theme.sizes = subject.sizes();
    theme.dtype = subject.dtype();
  }
  Values positional;
  std::vector<NamedValue> named;
  bool has_tensor = false;
  for (std::size_t at = 0; at < parameters_.size(); ++at) {
    const Parameter& parameter = op_->parameters()[at];
    const bool first = !has_tensor && parameter.type == "Tensor";
    has_tensor = has_tensor || first;
    ArgumentMaker maker(parameter, parameters_[at], theme, sizes);
    const std::string_view example = parameters_[at].example;
    Value value = example.empty() ? maker.make(first, subject) : maker.make_like(example);
    if (parameter.keyword_only) {
      named.push_back({parameter.name, std::move(value)});
    } else {
      positional.push_back(std::move(value));
    }
  }
  return op_->bind(positional, named);
}

}  // namespace symshape::test
