#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <symshape/context.hpp>
#include <symshape/export.hpp>
#include <symshape/value.hpp>
#include <vector>

// Transforms of whole functions, with the meaning that `torch.func` gives them. They nest in any
// order. What `torch.func` refuses is an error of kind `invalid_argument`.

namespace symshape {

/// Code that calls operators through the context. An input or output may be a list, whose tensors
/// are all treated alike.
using Function = std::function<Values(Context& context, const Values& inputs)>;

/// What drawing random numbers means under `vmap`.
enum class Randomness : std::uint8_t { error, different, same };

/// The enumerator's own name.
SYMSHAPE_API std::string_view name(Randomness randomness);
SYMSHAPE_API std::optional<Randomness> parse_randomness(std::string_view name);

/// For each value, the dimension that holds the batch, or none if the examples share it.
using BatchDims = std::vector<std::optional<std::int64_t>>;

struct VmapOptions {
  /// One for each input, or one for all.
  BatchDims in_dims{0};
  /// One for each output, or one for all. An output that is a number needs none.
  BatchDims out_dims{0};
  Randomness randomness = Randomness::error;
};

/// `function` for each example of a batch, with its outputs stacked. It runs once, whatever the
/// batch size, which may be symbolic or unbacked.
SYMSHAPE_API Function vmap(Function function, VmapOptions options = {});

struct GradOptions {
  /// The inputs to differentiate by. Their tensors must be floating or complex.
  std::vector<std::size_t> argnums{0};
  /// How many outputs, at the end, are handed back without being differentiated.
  std::size_t auxiliary = 0;
};

/// Gives a gradient for each of `argnums`, then the auxiliary outputs. The one other output of
/// `function` must be a real tensor without dimensions. Gradients have their inputs' sizes and
/// dtypes; their strides are not promised.
SYMSHAPE_API Function grad(Function function, GradOptions options = {});

struct VjpResult {
  /// All outputs, the auxiliary ones too.
  Values outputs;
  /// Takes a cotangent for each output that is not auxiliary, where none stands for zeros, and
  /// gives a gradient for each of `argnums`. It may be called many times, and under transforms.
  Function pullback;
};

/// Runs `function`, whose outputs must be floating or complex unless they are auxiliary.
SYMSHAPE_API VjpResult vjp(Context& context, const Function& function, const Values& inputs,
                           const GradOptions& options = {});

struct JvpResult {
  /// All outputs, the auxiliary ones too.
  Values outputs;
  /// One for each output that is not auxiliary.
  Values tangents;
};

/// Runs `function` with one of `tangents` for each of `argnums`.
SYMSHAPE_API JvpResult jvp(Context& context, const Function& function, const Values& inputs,
                           const Values& tangents, const GradOptions& options = {});

/// These give, for each output in turn, its Jacobian by each of `argnums`, with the output's sizes
/// followed by the input's; then the auxiliary outputs. Those inputs and outputs must be real
/// tensors, not lists.
SYMSHAPE_API Function jacrev(Function function, GradOptions options = {});
SYMSHAPE_API Function jacfwd(Function function, GradOptions options = {});
/// `jacfwd` of `jacrev`.
SYMSHAPE_API Function hessian(Function function, GradOptions options = {});

/// What `functionalize` keeps from the interpreters below it.
enum class Removal : std::uint8_t { mutations, mutations_and_views };

/// The enumerator's own name.
SYMSHAPE_API std::string_view name(Removal removal);
SYMSHAPE_API std::optional<Removal> parse_removal(std::string_view name);

/// `function` in operators that write nothing, but for a last `copy_` into each input that it
/// changes.
SYMSHAPE_API Function functionalize(Function function, Removal removal = Removal::mutations);

/// What a functionalized function would have done to an input.
struct InputChange {
  Tensor input;
  /// Its new contents, in its old sizes. Undefined if nothing was written.
  Tensor contents;
  /// Its new layout, if an operator such as `transpose_` changed that.
  std::optional<Layout> layout;
};

struct FunctionalResult {
  Values outputs;
  /// In the order of the inputs.
  std::vector<InputChange> changes;
};

/// Like calling `functionalize(function)`, but reports the changes and leaves the inputs alone.
SYMSHAPE_API FunctionalResult call_functional(Context& context, const Function& function,
                                              const Values& inputs,
                                              Removal removal = Removal::mutations);

}  // namespace symshape
