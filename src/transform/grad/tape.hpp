#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "transform/level.hpp"

namespace symshape::transform {

/// Names what a tensor was computed from.
using History = std::int32_t;
inline constexpr History kNoHistory = -1;

/// Counts the in-place writes to some memory, at one level.
using VersionCounter = std::shared_ptr<const std::int64_t>;

/// Refuses the gradient of `name` if what it needs has been written since it was at `version`.
void require_unwritten(std::string_view name, const VersionCounter& counter, std::int64_t version);

/// One use of a custom function, in tensors of the level below.
struct CustomCall {
  SharedFunction function;
  FunctionContext saved;
  Values inputs;
  Values outputs;
  /// For each output; none if it has no gradient.
  std::vector<History> histories;
};

/// What a backward pass must know of the forward one: which saved tensors it reads, and which
/// custom functions it runs. All the rest is left to opaque calls.
class Tape {
 public:
  /// An entry is made of calls of `depend_on` and `save`, then one of `finish`.
  void depend_on(History history);
  void save(VersionCounter counter);
  /// `name` must outlive the tape.
  History finish(std::string_view name);
  /// Also gives histories to those outputs of `call` that are `differentiable`.
  const CustomCall& finish(CustomCall call, const std::vector<bool>& differentiable);

  struct Seed {
    Tensor output;
    Tensor cotangent;
    History history = kNoHistory;
  };
  /// The gradients of `inputs`. Throws if a saved tensor that they need has been written to.
  Tensors backward(Context& context, const std::vector<Seed>& seeds, const Tensors& inputs) const;

 private:
  struct Saved {
    VersionCounter counter;
    std::int64_t version;
  };
  /// Its dependencies and saved tensors begin where those of the entry before it end.
  struct Entry {
    std::size_t dependencies_end = 0;
    std::size_t saved_end = 0;
    std::string_view name;
    std::unique_ptr<CustomCall> custom;
  };

  std::size_t dependencies_begin(std::size_t entry) const;
  std::size_t saved_begin(std::size_t entry) const;
  History append(std::string_view name);
  std::vector<bool> reached_from(const std::vector<Seed>& seeds) const;

  std::vector<Entry> entries_;
  std::vector<History> dependencies_;
  std::vector<Saved> saved_;
};

}  // namespace symshape::transform
