#include <algorithm>
#include <array>

#include "frontend/variables/slice.hpp"

namespace symshape::frontend {
namespace {

constexpr std::array<std::string_view, 3> kParts = {"start", "stop", "step"};

std::int64_t count_steps(SymInt start, SymInt stop, SymInt step) {
  const std::optional<std::int64_t> count = max(ceildiv(stop - start, step), 0).concrete();
  if (!count) throw Break(BreakReason::unsupported_use, {}, "a range is too long");
  return *count;
}

/// A slice or a range: three parts, each a variable of its own.
class SliceVariable final : public Variable {
 public:
  SliceVariable(Trace& trace, HostKind kind, const Vars& parts, const Source& source = {},
                const HostValue& example = nullptr)
      : Variable(trace, kind, source, example), parts_(parts) {}

  bool is_constant() override {
    const Descent descent(trace(), source());
    return example() && all_constant({parts_});
  }

  bool truth() override { return kind() == HostKind::slice || length() != 0; }

  Var attribute(std::string_view name) override {
    const auto* const found = std::find(kParts.begin(), kParts.end(), name);
    return found == kParts.end() ? Variable::attribute(name) : parts_[found - kParts.begin()];
  }

  std::int64_t length() override {
    return kind() == HostKind::range ? count_steps(part(0), part(1), part(2)) : Variable::length();
  }

  Var item(Var key) override { return nth(place_of(trace(), key, length(), source())); }

  Vars items() override {
    const std::int64_t count = length();
    require_unrollable(count, source());
    Vars numbers;
    for (std::int64_t i = 0; i < count; ++i) numbers.push_back(nth(i));
    return numbers;
  }

  Operand operand() override {
    if (kind() == HostKind::range) return Variable::operand();
    const Descent descent(trace(), source());
    return {.kind = Operand::Kind::slice,
            .items = {parts_[0]->operand(), parts_[1]->operand(), parts_[2]->operand()}};
  }

  Recipe recipe() override {
    if (source()) return Variable::recipe();
    return {.kind = kind() == HostKind::slice ? Recipe::Kind::slice : Recipe::Kind::range,
            .parts = {recipe_of(parts_[0]), recipe_of(parts_[1]), recipe_of(parts_[2])}};
  }

 private:
  SymInt part(std::size_t index) { return to_index(trace(), parts_[index]); }
  Var nth(SymInt index) { return trace().constant(part(0) + index * part(2)); }

  Vars parts_;
};

}  // namespace

std::vector<std::int64_t> slice_indices(Trace& trace, Var slice, std::int64_t length) {
  const Var given = slice->attribute("step");
  const std::int64_t step = given->kind() == HostKind::none ? 1 : to_index(trace, given);
  if (step == 0) throw Break(BreakReason::raises, slice->source(), "a slice's step is zero");
  const std::int64_t low = step > 0 ? 0 : -1;
  const std::int64_t high = low + length;
  const auto end = [&](std::string_view name, std::int64_t missing) {
    const Var part = slice->attribute(name);
    if (part->kind() == HostKind::none) return missing;
    const std::int64_t index = to_index(trace, part);
    return std::clamp(index < 0 ? index + length : index, low, high);
  };
  const std::int64_t start = end("start", step > 0 ? low : high);
  const std::int64_t count = count_steps(start, end("stop", step > 0 ? high : low), step);
  std::vector<std::int64_t> indices;
  for (std::int64_t i = 0; i < count; ++i) indices.push_back(start + i * step);
  return indices;
}

std::size_t place_of(Trace& trace, Var index, std::int64_t length, const Source& source) {
  const std::int64_t given = to_index(trace, index);
  if (given < -length || given >= length) {
    throw Raised(Fault::index, source, "index " + std::to_string(given) + " is out of range");
  }
  return static_cast<std::size_t>(given < 0 ? given + length : given);
}

Var Trace::slice(Var start, Var stop, Var step) {
  return make<SliceVariable>(HostKind::slice, Vars{start, stop, step});
}

Var Trace::range(Var start, Var stop, Var step) {
  if (start->kind() != HostKind::integer || stop->kind() != HostKind::integer ||
      step->kind() != HostKind::integer || !step->truth()) {
    throw Break(BreakReason::raises, {}, "a range takes integers, and a step that is not zero");
  }
  return make<SliceVariable>(HostKind::range, Vars{start, stop, step});
}

Var build_slice(Trace& trace, const HostValue& value, const Source& source) {
  trace.guard(source, Check::type);
  Vars parts;
  for (const std::string_view name : kParts) parts.push_back(trace.wrap(source.attribute(name)));
  return trace.make<SliceVariable>(value->kind(), parts, source, value);
}

}  // namespace symshape::frontend
