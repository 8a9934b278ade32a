#include "transform/grad/saved.hpp"

#include <algorithm>

#include "base/word_list.hpp"
#include "transform/batch/vmap_call.hpp"
#include "transform/signature.hpp"

namespace symshape::transform {
namespace {

using detail::is_among;

/// These operators keep `operand` just for the gradients of the parameters in `needed_by`.
struct SavedOperand {
  std::string_view operators;
  std::string_view operand;
  std::string_view needed_by;
};

constexpr SavedOperand kSavedOperands[] = {
    {"addcdiv", "tensor1", "tensor2"},
    {"complex", "real", "real"},
    {"complex", "imag", "imag"},
    {"copysign hypot nextafter", "self", "self"},
    {"copysign", "other", ""},
    {"hypot fmod remainder", "other", "other"},
    {"nextafter", "other", "self"},
    {"div divide true_divide fmod remainder", "self", "other"},
    {"lerp", "self", "weight"},
    {"lerp", "end", "weight"},
    {"index_add", "index", "source"},
    {"index_add index_copy put", "source", "source"},
    {"scatter_add", "index", "src"},
    {"take_along_dim", "indices", ""},
    {"embedding_bag _embedding_bag", "per_sample_weights", "weight per_sample_weights"},
    {"fractional_max_pool2d fractional_max_pool3d", "random_samples", ""},
    {"linalg_solve linalg_solve_ex _linalg_solve_ex linalg_solve_triangular linalg_lu_solve", "B",
     ""},
    {"special_ndtri", "self", ""},
};

/// The results that these operators keep, whatever their traits say.
struct SavedResults {
  std::string_view operators;
  unsigned bits;
};

constexpr SavedResults kSavedResults[] = {
    {"copysign hypot slogdet linalg_slogdet std_mean lstm", 0b1},
    {"logdet rrelu_with_noise_functional", 0b0},
    {"frexp", 0b10},
    {"_linalg_slogdet", 0b1101},
    {"_native_batch_norm_legit_functional", 0b110},
    {"_batch_norm_with_update_functional", 0b1110},
};

/// What is only added has a gradient that needs no value, and no other gradient needs it.
bool is_only_added(const Operator& op, std::string_view name, std::size_t index) {
  if (name.empty()) return false;
  if (op.parameters()[index].name == "bias") return !name.ends_with("layer_norm");
  return index == 0 && is_among(name, "addmm addmv addr addbmm baddbmm addcmul addcdiv");
}

}  // namespace

bool saves_argument(const Operator& op, std::size_t index, const Tensor& tensor, bool is_tracked,
                    const Ints& tracked) {
  const Parameter& parameter = op.parameters()[index];
  // An operator that needs what it overwrites saves a copy.
  if (parameter.written) return false;
  const std::string_view name = detail::aten_stem(underlying(op));
  for (const SavedOperand& row : kSavedOperands) {
    if (parameter.name != row.operand || !is_among(name, row.operators)) continue;
    return std::any_of(tracked.begin(), tracked.end(), [&](std::int64_t other) {
      return is_among(op.parameters()[other].name, row.needed_by);
    });
  }
  // What selects elements also routes their gradients.
  if (!name.empty() && is_among(parameter.name, "index indices mask condition")) return true;
  if (is_only_added(op, name, index)) return false;
  // Only the kernel for a real signal saves it.
  if (name.starts_with("fft_") && is_complex(tensor.dtype())) return false;

  const Saves saves = op.traits().saves;
  if (saves != Saves::other_inputs)
    return saves == Saves::inputs || saves == Saves::inputs_and_outputs;
  const auto factors = std::count_if(tracked.begin(), tracked.end(), [&](std::int64_t other) {
    return !is_only_added(op, name, other);
  });
  return factors > (is_tracked ? 1 : 0);
}

bool saves_result(const Operator& op, std::size_t index, const Tensor& tensor) {
  const Traits& traits = op.traits();
  const std::size_t bit = std::min<std::size_t>(index, 7);
  const std::string_view name = detail::aten_stem(underlying(op));
  for (const SavedResults& row : kSavedResults) {
    if (is_among(name, row.operators)) return (row.bits >> bit & 1) != 0;
  }
  if (index > 0 && index < op.results().size() && !name.empty()) {
    if (op.results()[index].name == "info") return false;
    // Indices, masks and statistics are returned so that the backward pass can have them.
    if (!is_inexact(tensor.dtype()) || (traits.differentiable >> bit & 1) == 0) return true;
  }
  return traits.saves == Saves::outputs || traits.saves == Saves::inputs_and_outputs;
}

}  // namespace symshape::transform
