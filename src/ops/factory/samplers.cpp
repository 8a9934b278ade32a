// Generators whose state is a tensor: Philox keys and Sobol sequences.

#include "ops/batching.hpp"
#include "ops/factory/factories.hpp"
#include "ops/operand_checks.hpp"

namespace symshape::ops {
namespace {

/// The sizes of a batch of keys, each of which is a pair of numbers.
Dims key_batch(OpContext& op, const Tensor& key) {
  require_dtype(op, key, "key", DType::uint64);
  require_rank(op, key, "key", 1, kAnyRank);
  op.require(key.size(-1) == 2, "the last size of key must be 2, but it is {}", key);
  return drop_last(key.sizes(), 1);
}

Tensor split_key(OpContext& op, const Tensor& key, SymInt count) {
  key_batch(op, key);
  op.require(count > 0, "num_splits must be positive, but is {}", count);
  return op.empty(joined({count}, key.sizes()), key.dtype());
}

Tensor fold_into_key(OpContext& op, const Tensor& key) {
  key_batch(op, key);
  return new_like(op, key);
}

Tensor keyed_draws(OpContext& op, const Tensor& self, const Tensor& key) {
  require_floating(op, self, "self");
  const Dims keys = key_batch(op, key);
  if (!keys.empty()) require_rank(op, key, "a batch of keys", self.rank() + 1);
  require_broadcasts_to(op, keys, self.sizes(), "the batch of keys");
  return new_like(op, self);
}

Tensor batch_split_key(BatchContext& batch) {
  return move_dim(batch, batch.context().call(batch.called(), batch.wholes()).as_tensor(), 1, 0);
}

Value batch_keyed_draws(BatchContext& batch, const Tensor& self, const Tensor& key) {
  Values arguments(batch.arguments().begin(), batch.arguments().end());
  arguments[0] = stacked(batch, self);
  arguments[1] = pad_rank(batch, stacked(batch, key), self.rank() + 1);
  return batch.context().call(batch.called(), arguments);
}

/// The direction numbers have one column for each of these bits.
constexpr int64_t kSobolBits = 30;

Tensor initialise_sobol(OpContext& op, const Tensor& state, SymInt dimension) {
  require_dtype(op, state, "the state", DType::int64);
  require_rank(op, state, "the state", 2);
  op.require(dimension <= state.size(0) && state.size(1) == kSobolBits,
             "the state {} must have {} rows of {} numbers", state, dimension, kSobolBits);
  return state;
}

Tensor scramble_sobol(OpContext& op, const Tensor& state, const Tensor& triangles,
                      SymInt dimension) {
  require_sizes(op, triangles, "ltm", {dimension, kSobolBits, kSobolBits});
  return initialise_sobol(op, state, dimension);
}

Tensor skip_sobol(OpContext& op, const Tensor& point, Unused, const Tensor& state,
                  SymInt dimension) {
  require_dtype(op, point, "quasi", DType::int64);
  require_sizes(op, point, "quasi", {dimension});
  initialise_sobol(op, state, dimension);
  return point;
}

Tensors draw_sobol(OpContext& op, const Tensor& point, SymInt count, const Tensor& state,
                   SymInt dimension, Unused, OptionalDType dtype) {
  skip_sobol(op, point, count, state, dimension);
  require_domain(op, dtype.value_or(kDefaultFloat), Domain::floating, "the result");
  return {make_tensor(op, {count, dimension}, dtype.value_or(kDefaultFloat), {}),
          op.empty(point.sizes(), point.dtype())};
}

}  // namespace

void register_sampler_rules(Registry& registry) {
  Family family(registry, "aten", kFactory);
  family.def("_philox_key_split", split_key).batch(batch_split_key);
  family.def("_philox_key_fold_in", fold_into_key).batching(Batching::leading);
  for (const char* name : {"_philox_normal", "_philox_uniform"}) {
    family.def(name, keyed_draws).shape_only("self").batch(batch_keyed_draws).in_place();
  }
  family.def("_sobol_engine_initialize_state_", initialise_sobol);
  family.def("_sobol_engine_scramble_", scramble_sobol);
  family.def("_sobol_engine_ff_", skip_sobol);
  family.def("_sobol_engine_draw", draw_sobol);
}

}  // namespace symshape::ops
