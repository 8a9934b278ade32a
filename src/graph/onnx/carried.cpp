#include "graph/onnx/carried.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "env/access.hpp"
#include "graph/infer/merge.hpp"

namespace symshape::graph {
namespace {

bool is_sequence(const Tensor& value) { return value.kind() == TensorKind::sequence; }

}  // namespace

TripSymbols::TripSymbols(ShapeEnv& env)
    : env_(env), first_(detail::SymAccess::env(env).arena().symbols().size()) {}

bool TripSymbols::occur_in(SymInt value) const {
  if (value.is_concrete()) return false;
  std::vector<detail::Expr> symbols;
  collect_symbols(detail::SymAccess::node(detail::SymAccess::env(env_), value), symbols);
  return std::any_of(symbols.begin(), symbols.end(),
                     [&](detail::Expr symbol) { return symbol->index >= first_; });
}

onnx::Pattern TripSymbols::removed_from(onnx::Pattern pattern) const {
  for (std::optional<SymInt>& size : pattern.sizes) {
    if (size && occur_in(*size)) size.reset();
  }
  return pattern;
}

Carried::Carried(ShapeEnv& env, const TripSymbols& own, const Tensor& before, const Tensor& after)
    : env_(env),
      own_(own),
      first_(onnx::optional_in(before).content),
      is_optional_(!first_.defined() || first_ != before) {
  const Tensor next = onnx::optional_in(after).content;
  if (!first_.defined() && !next.defined()) {
    throw Error(ErrorKind::unsupported, "a carried optional that stays empty is not modelled");
  }
  if (!first_.defined()) {
    first_ = next;
    give_up();
  } else if (is_sequence(first_) && next.defined() && next != first_) {
    onnx::Sequence all = onnx::sequence_in(first_);
    if (const auto& pattern = onnx::sequence_in(next).pattern)
      all.admit(own.removed_from(*pattern));
    first_ = boxed(onnx::Sequence{all.dtype, all.length, all.pattern});
  }
  sizes_ = first_.sizes();
  note(after);
}

Tensor Carried::with_sizes(const Dims& sizes) const {
  if (!contents_change_) return first_;
  if (is_sequence(first_)) {
    return boxed(
        onnx::Sequence{first_.dtype(), sizes[0],
                       rank_changes_ ? onnx::Pattern() : onnx::sequence_in(first_).pattern});
  }
  return rank_changes_ ? onnx::unranked(first_.dtype()) : onnx::tensor_of(sizes, first_.dtype());
}

Tensor Carried::at_any_trip() {
  for (std::size_t d = 0; d < sizes_.size(); ++d) {
    if (size_changes_[d]) sizes_[d] = env_.unbacked("", {.min = 0});
  }
  const Tensor value = with_sizes(sizes_);
  if (!is_optional_) return value;
  return boxed(
      onnx::Optional{value.dtype(), unknown_number(env_, Value::Kind::boolean).as_bool(), value});
}

bool Carried::note_sizes(const Tensor& after) {
  if (is_sequence(first_)) {
    onnx::Sequence all = onnx::sequence_in(first_);
    const std::optional<onnx::Pattern>& seen = onnx::sequence_in(after).pattern;
    // A first pattern would be made of this trip's expressions.
    if (!rank_changes_ && all.admit(seen && !all.pattern ? onnx::Pattern() : seen)) {
      first_ = boxed(onnx::Sequence{all.dtype, all.length, all.pattern});
      note_sizes(after);
      return true;
    }
  } else if (!onnx::Input(after).ranked() || !onnx::Input(first_).ranked() ||
             after.rank() != first_.rank()) {
    return !std::exchange(rank_changes_, true);
  }
  const auto before = size_changes_;
  for (std::size_t d = 0; d < sizes_.size(); ++d) {
    if (!size_changes_[d])
      size_changes_[d] = env_.known(after.sizes()[d] == sizes_[d], Effort::built_in) != Truth::yes;
  }
  return size_changes_ != before;
}

bool Carried::note(const Tensor& after) {
  const Tensor next = onnx::optional_in(after).content;
  bool is_news = (!next.defined() || next != after) && !std::exchange(is_optional_, true);
  if (!next.defined() || (next == first_ && !contents_change_)) return is_news;
  if (next.dtype() != first_.dtype() || is_sequence(next) != is_sequence(first_)) {
    throw Error(ErrorKind::invalid_argument, "a carried value must keep its type, but " +
                                                 first_.str() + " becomes " + next.str());
  }
  is_news |= !std::exchange(contents_change_, true);
  return note_sizes(next) || is_news;
}

void Carried::give_up() {
  size_changes_.set();
  rank_changes_ = contents_change_ = true;
}

Tensor Carried::at_end(const Tensor& after, SymInt trips) const {
  const Tensor next = onnx::optional_in(after).content;
  Dims sizes = first_.sizes();
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (!size_changes_[d]) continue;
    const bool follows = !rank_changes_ && !is_optional_;
    if (follows && !own_.occur_in(next.sizes()[d] - sizes_[d])) {
      sizes[d] += trips * (next.sizes()[d] - sizes_[d]);
    } else if (follows && !own_.occur_in(next.sizes()[d])) {
      sizes[d] = select(trips >= 1, next.sizes()[d], sizes[d]);
    } else {
      sizes[d] = env_.unbacked("", {.min = 0});
    }
  }
  const Tensor value = with_sizes(sizes);
  if (next.defined() && next == after) return value;
  return boxed(
      onnx::Optional{value.dtype(), unknown_number(env_, Value::Kind::boolean).as_bool(), value});
}

}  // namespace symshape::graph
