#include <doctest/doctest.h>

#include <symshape/context.hpp>

#include "convert/host.hpp"

namespace symshape::test {
namespace {

using Reals = std::vector<std::shared_ptr<Real>>;

bool accepts_inputs(const StorageGuard& guard, const Reals& reals) {
  std::vector<const HostTensor*> tensors;
  for (const auto& real : reals) tensors.push_back(real.get());
  return guard.accepts(tensors);
}

/// Two elements from `offset` on, in the storage of `owner`.
std::shared_ptr<Real> pair_in(const std::shared_ptr<Real>& owner, std::int64_t offset) {
  std::shared_ptr<Real> pair = strided({2}, {1}, offset);
  pair->memory = owner->memory;
  return pair;
}

TEST_CASE_FIXTURE(Converting, "a written input must share its storage with the same inputs") {
  const auto one = strided({6}, {1});
  const auto other = strided({6}, {1});
  const auto third = strided({6}, {1});
  const Reals traced{pair_in(one, 0), pair_in(other, 0), pair_in(one, 2), pair_in(third, 0)};
  const Tensor x = convert(traced[0], "x");
  convert(traced[1], "y");
  convert(traced[2], "z");
  convert(traced[3], "w");
  Context context(env);
  context.call("aten.neg.default", {x});
  CHECK(converter.storage_guard().inputs.empty());

  context.call("aten.zero_.default", {context.call("aten.select.int", {x, 0, 1})});
  const StorageGuard guard = converter.storage_guard();
  CHECK(guard.texts() == Lines{"one storage holds x, z, and no other input"});
  CHECK(accepts_inputs(guard, traced));
  CHECK(accepts_inputs(guard, {traced[0], traced[1], traced[2], pair_in(other, 4)}));
  CHECK_FALSE(accepts_inputs(guard, {traced[0], pair_in(one, 4), traced[2], traced[3]}));
  CHECK_FALSE(accepts_inputs(guard, {traced[0], traced[1], pair_in(other, 2), traced[3]}));
}

TEST_CASE_FIXTURE(Converting, "room past an input's end is guarded once the trace addresses it") {
  const auto roomy = pair_in(strided({6}, {1}), 0);
  const Tensor x = convert(roomy, "x");
  CHECK(converter.storage_guard().inputs.empty());
  Context(env).call("aten.as_strided.default", {x, list({5}), list({1})});
  const StorageGuard guard = converter.storage_guard();
  CHECK(guard.texts() == Lines{"the storage of x has 16 bytes past its end"});
  CHECK(accepts_inputs(guard, {roomy}));
  CHECK_FALSE(accepts_inputs(guard, {strided({2}, {1})}));
}

}  // namespace
}  // namespace symshape::test
