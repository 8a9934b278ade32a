#include "ops/onnx/rule.hpp"

#include <memory>

namespace symshape::onnx {
namespace {

/// Runs a typed rule, and deals with its need for a rank.
class RankedRule final : public BoxedRule {
 public:
  RankedRule(const detail::TypedRule& rule, bool keeps_dtype)
      : rule_(rule), keeps_dtype_(keeps_dtype) {}

  Value operator()(OpContext& op, Arguments arguments) const override {
    if (arguments.size() < rule_.arity) {
      throw Error(ErrorKind::internal, op.called().name() + " has too short a schema");
    }
    try {
      return rule_.call(rule_.rule, op, arguments.data());
    } catch (const RankUnknown&) {
      if (!keeps_dtype_) op.unsupported("it needs the ranks of its inputs");
    }
    const Value& first = arguments[0].is_list() ? arguments[0].as_list()[0] : arguments[0];
    const Tensor result = unranked(first.as_tensor().dtype());
    const auto outputs = op.called().parameter_index("outputs");
    if (!outputs) return result;
    return Values(result_count(op, op.env().guard(arguments[*outputs].as_int())), result);
  }

 private:
  detail::TypedRule rule_;
  bool keeps_dtype_;
};

Traits sizes_only() {
  Traits traits;
  traits.sizes_only = true;
  return traits;
}

/// Whether broadcasting plainly leaves `sizes` as they are.
bool covers(const Dims& sizes, const Dims& other) {
  if (other.size() > sizes.size()) return false;
  const std::size_t skipped = sizes.size() - other.size();
  for (std::size_t d = 0; d < other.size(); ++d) {
    if (!other[d].is(1) && !other[d].identical(sizes[skipped + d])) return false;
  }
  return true;
}

}  // namespace

Catalog::Catalog(Registry& registry, std::string_view space)
    : family_(registry, space, sizes_only()) {}

Definition Catalog::def(const std::string& schema, Rule rule) {
  return family_.def(schema, std::make_shared<RankedRule>(rule, true));
}

Definition Catalog::def_typed(const std::string& schema, Rule rule) {
  return family_.def(schema, std::make_shared<RankedRule>(rule, false));
}

int64_t result_count(OpContext& op, int64_t outputs) {
  constexpr int64_t kMaxOutputs = 1 << 16;
  op.require(outputs >= 1 && outputs <= kMaxOutputs, "it must have 1 to {} outputs", kMaxOutputs);
  return outputs;
}

Values first_results(OpContext& op, int64_t count, std::initializer_list<Tensor> results) {
  op.require(count >= 0 && count <= std::ssize(results), "it has {} outputs, not {}",
             results.size(), count);
  return {results.begin(), results.begin() + count};
}

Tensor unchanged(OpContext&, Input input) { return like(input); }

Tensor broadcast_together(OpContext& op, Input a, Input b, DType dtype) {
  if (!a.ranked() || !b.ranked()) return unranked(dtype);
  if (covers(a.sizes(), b.sizes())) return like(a, dtype);
  if (covers(b.sizes(), a.sizes())) return like(b, dtype);
  return tensor_of(broadcast(op, a.sizes(), b.sizes()), dtype);
}

}  // namespace symshape::onnx
