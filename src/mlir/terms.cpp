#include "mlir/terms.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace symshape::passes {
namespace {

/// Terms are taken apart by recursion.
constexpr unsigned kMaxTermDepth = 250;

std::uint16_t narrow_width(unsigned width) { return static_cast<std::uint16_t>(width); }

}  // namespace

std::size_t Terms::Hash::operator()(const Node& node) const noexcept {
  auto hash = static_cast<std::uint64_t>(node.value) * 64 + static_cast<unsigned>(node.code);
  for (const Term operand : node.operands()) {
    hash = hash * 0x9e3779b97f4a7c15 + static_cast<std::uint32_t>(operand);
  }
  return hash;
}

Term Terms::intern(Node node) {
  node.depth = 0;
  node.may_divide_by_zero = is_division(node.code) && constant_of(node.operand[1]).value_or(0) == 0;
  for (const Term operand : node.operands()) {
    if ((*this)[operand].depth == kMaxTermDepth) return unknown(node.width);
    node.depth = std::max<std::uint8_t>(node.depth, (*this)[operand].depth + 1);
    node.may_divide_by_zero |= (*this)[operand].may_divide_by_zero;
  }
  const auto [place, is_new] = known_.try_emplace(node, static_cast<Term>(nodes_.size()));
  if (is_new) nodes_.push_back(node);
  return place->second;
}

const Symbol& Terms::symbol_of(Term term) const {
  return symbols_[static_cast<std::size_t>((*this)[term].value)];
}

std::optional<Wide> Terms::constant_of(Term term) const {
  const Node& node = (*this)[term];
  return node.code == Code::constant ? std::optional(node.value) : std::nullopt;
}

Term Terms::constant(Wide value, unsigned width) {
  const unsigned spare = 128 - std::min(width, 128U);
  return intern(
      {.value = width == 1 ? value & 1 : value << spare >> spare, .width = narrow_width(width)});
}

Term Terms::symbol(unsigned width, Symbol symbol) {
  nodes_.push_back(
      {.value = Wide(symbols_.size()), .width = narrow_width(width), .code = Code::symbol});
  symbols_.push_back(std::move(symbol));
  return static_cast<Term>(nodes_.size() - 1);
}

Term Terms::unknown(unsigned width, std::string name) {
  const Interval all = width == 1 ? Interval{0, 1} : Interval::of_signed(std::min(width, 64U));
  return symbol(width, {all, std::move(name)});
}

Term Terms::binary(Code code, Term a, Term b, NoWrap no_wrap) {
  const bool compares = code == Code::eq || code == Code::lts || code == Code::ltu;
  return intern({.operand = {a, b},
                 .width = narrow_width(compares ? 1 : (*this)[a].width),
                 .code = code,
                 .arity = 2,
                 .no_wrap = no_wrap});
}

Term Terms::select(Term condition, Term then, Term otherwise) {
  return intern({.operand = {condition, then, otherwise},
                 .width = (*this)[then].width,
                 .code = Code::select,
                 .arity = 3});
}

Term Terms::resize(Term a, unsigned width, Code extension) {
  const unsigned from = (*this)[a].width;
  if (from == width) return a;
  return intern({.operand = {a},
                 .width = narrow_width(width),
                 .code = from < width ? extension : Code::truncate,
                 .arity = 1});
}

Term Terms::both(Term a, Term b) {
  if (constant_of(a) == 1 || a == b) return b;
  return constant_of(b) == 1 ? a : binary(Code::bit_and, a, b);
}

Term Terms::implication(const Clause& clause) {
  Term result = clause.conclusion;
  for (auto premise = clause.premises.rbegin(); premise != clause.premises.rend(); ++premise) {
    result = implies(*premise, result);
  }
  return result;
}

std::vector<Term> Terms::conjuncts(Term condition) const {
  if ((*this)[condition].code != Code::bit_and) return {condition};
  std::vector<Term> found;
  std::vector<Term> waiting{condition};
  std::unordered_set<Term> seen;
  while (!waiting.empty()) {
    const Term next = waiting.back();
    waiting.pop_back();
    if (!seen.insert(next).second) continue;
    const Node& node = (*this)[next];
    if (node.code == Code::bit_and) {
      waiting.insert(waiting.end(), {node.operand[1], node.operand[0]});
    } else {
      found.push_back(next);
    }
  }
  return found;
}

std::vector<Term> Terms::parts(Term root) const {
  std::vector<Term> found{root};
  std::unordered_set<Term> seen{root};
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Term operand : (*this)[found[next]].operands()) {
      if (seen.insert(operand).second) found.push_back(operand);
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

Term Terms::substitute(Term root, Term symbol, Term value) {
  std::unordered_map<Term, Term> images;
  for (const Term part : parts(root)) {
    Node node = (*this)[part];
    for (unsigned i = 0; i < node.arity; ++i) node.operand[i] = images[node.operand[i]];
    images[part] = part == symbol ? value : node.arity == 0 ? part : intern(node);
  }
  return images[root];
}

}  // namespace symshape::passes
