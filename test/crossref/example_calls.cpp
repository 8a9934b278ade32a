#include "crossref/example_calls.hpp"

#include <numeric>
#include <string>

namespace symshape::test {
namespace {

constexpr ExampleCall kExampleCalls[] = {
    {"complex polar", "real:f[a,b] imag:f[b] abs:f[a,b] angle:f[b] out:z[0]"},
    {"frexp", "self:f[a,b] exponent:i[0]"},
    {"multinomial", "self:f[a,b+1] num_samples:b+1 out:l[0]"},
    {"bincount", "self:l[a] weights:f[a] minlength:k"},
    {"select_scatter", "self:f[a,b+1] src:f[a] dim:1 index:b"},
    {"diagonal_scatter", "self:f[a,a+b,c] src:f[c,a]"},
    {"affine_grid_generator", "theta:f[a,2,3] size:[a,b,c,d]"},
    {"glu_backward", "grad_output:f[a,b] self:f[a,2*b] dim:1"},

    {"max_pool2d_with_indices_backward avg_pool2d_backward adaptive_max_pool2d_backward",
     "grad_output:f[a,b,c,d] self:f[a,b,2*c,2*d] indices:l[a,b,c,d] kernel_size:[2,2] "
     "stride:[2,2] padding:[0,0] dilation:[1,1]"},
    {"max_pool3d_with_indices_backward avg_pool3d_backward",
     "grad_output:f[a,b,c,d,k] self:f[a,b,2*c,2*d,2*k] indices:l[a,b,c,d,k] kernel_size:[2,2,2] "
     "stride:[2,2,2] padding:[0,0,0] dilation:[1,1,1]"},
    {"fractional_max_pool2d",
     "self:f[a,b,c+3,d+3] kernel_size:[2,2] output_size:[2,2] random_samples:f[a,b,2]"},
    {"fractional_max_pool3d",
     "self:f[a,b,c+4,d+4,k+4] kernel_size:[2,2,2] output_size:[2,2,2] random_samples:f[a,b,3]"},

    {"nll_loss nll_loss_forward nll_loss_backward",
     "grad_output:f[a] self:f[a,k] target:l[a] weight:f[k] reduction:0 total_weight:f[]"},
    {"nll_loss2d nll_loss2d_forward nll_loss2d_backward",
     "grad_output:f[a,c,d] self:f[a,k,c,d] target:l[a,c,d] reduction:0 total_weight:f[]"},
    {"ctc_loss.IntList",
     "log_probs:f[a+1,2,k] targets:l[2,b+1] input_lengths:[1,1] target_lengths:[1,1]"},
    {"ctc_loss.Tensor", "log_probs:f[a,c,k] targets:l[c,b] input_lengths:l[c] target_lengths:l[c]"},
    {"_embedding_bag_forward_only", "weight:f[k,b] indices:l[c] offsets:l[a]"},
    {"_embedding_bag_backward _embedding_bag_dense_backward "
     "_embedding_bag_per_sample_weights_backward",
     "grad:f[a,b] weight:f[k,b] indices:l[c] offsets:l[a] offset2bag:l[c] bag_size:l[a] "
     "maximum_indices:l[a,b] num_weights:k mode:0 sparse:F"},
};

/// Where `word` starts a word of `text` and `after` follows it, plus their length. Else `npos`.
std::size_t end_of_word(std::string_view text, std::string_view word, char after) {
  const std::string wanted = ' ' + std::string(word) + after;
  const std::size_t found = (' ' + std::string(text) + ' ').find(wanted);
  return found == std::string::npos ? found : found + wanted.size() - 1;
}

class ExampleReader {
 public:
  ExampleReader(std::string_view text, std::span<const SymInt> sizes,
                const std::function<Tensor(const Dims&, DType)>& make)
      : rest_(text), sizes_(sizes), make_(make) {}

  Value value() {
    using enum DType;
    if (take('T')) return true;
    if (take('F')) return false;
    if (take('N')) return {};
    if (rest_.starts_with('[')) return items();
    if (take('\'')) return up_to("'", 1);
    if (take('~')) return std::stod(std::string(up_to(" ,]")));
    if (take('@')) {
      const DType dtype = parse_dtype(up_to(" [")).value();
      return rest_.starts_with('[') ? tensor(dtype) : Value(dtype);
    }
    if (take('^')) {
      const Tensor like = value().as_tensor();
      Ints order(like.rank());
      std::iota(order.begin(), order.end(), 0);
      std::swap(order[like.rank() - 2], order.back());
      return Tensor(dense_layout(like.sizes(), order), like.dtype());
    }
    if (take('!')) {
      const Tensor like = value().as_tensor();
      return Tensor(dense_layout(like.sizes()), like.dtype());
    }
    for (const auto& [letter, dtype] :
         {std::pair{'f', float32}, {'l', int64}, {'i', int32}, {'y', int8}, {'z', complex64}}) {
      if (take(letter)) return tensor(dtype);
    }
    SymInt size = factor();
    while (take('*')) size *= factor();
    return take('+') ? size + value().as_int() : size;
  }

 private:
  bool take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// The text before the first of `marks`. `skipped` more characters are dropped.
  std::string_view up_to(std::string_view marks, std::size_t skipped = 0) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(marks));
    rest_.remove_prefix(text.size() + skipped);
    return text;
  }

  Value tensor(DType dtype) {
    Dims sizes;
    for (const Value& size : items()) sizes.push_back(size.as_int());
    return make_(sizes, dtype);
  }

  Values items() {
    Values found;
    for (take('['); !take(']'); take(',')) found.push_back(value());
    return found;
  }

  SymInt factor() {
    const std::string text(up_to(" ,]*+"));
    const std::size_t letter = std::string_view("abcdk").find(text.at(0));
    return letter == std::string_view::npos ? SymInt(std::stoll(text)) : sizes_[letter];
  }

  std::string_view rest_;
  std::span<const SymInt> sizes_;
  const std::function<Tensor(const Dims&, DType)>& make_;
};

}  // namespace

std::string_view example_call(const Operator& op) {
  const std::string_view overload = std::string_view(op.name()).substr(op.name().find('.') + 1);
  std::string_view stem = overload.substr(0, overload.find('.'));
  if (stem.ends_with('_')) stem.remove_suffix(1);
  for (const std::string_view name : {overload, stem}) {
    for (const ExampleCalls examples : {
             ExampleCalls(kExampleCalls),
             layer_examples(),
             linalg_examples(),
             pointwise_examples(),
             shapes_examples(),
         }) {
      for (const auto& [operators, arguments] : examples) {
        if (operators.find(name) == std::string_view::npos) continue;
        if (end_of_word(operators, name, ' ') != std::string::npos) return arguments;
      }
    }
  }
  return {};
}

std::optional<Value> example_argument(std::string_view example, std::string_view parameter,
                                      std::span<const SymInt> sizes,
                                      const std::function<Tensor(const Dims&, DType)>& make) {
  const std::size_t start = end_of_word(example, parameter, ':');
  if (start == std::string::npos) return std::nullopt;
  return ExampleReader(example.substr(start), sizes, make).value();
}

}  // namespace symshape::test
