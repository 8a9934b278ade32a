#include <bit>
#include <symshape/walk.hpp>
#include <type_traits>
#include <unordered_map>

#include "env/sym_value.hpp"
#include "expr/outline.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;

struct OpenValue {
  SymKind kind = SymKind::constant;
  std::vector<SymValue> operands;
};

OpenValue open_value(const SymValue& value) {
  Env* const env = detail::env_of_value(value);
  if (env == nullptr) return {};
  const detail::Outline outline = detail::outline(env->arena(), node_of_value(*env, value));
  OpenValue result{outline.kind, {}};
  result.operands.reserve(outline.operands.size());
  for (const Expr operand : outline.operands) result.operands.push_back(make_value(*env, operand));
  return result;
}

// A condition that lacks a value somewhere becomes the plain one that it prints as.
SymValue as_printed(const SymValue& value) {
  Env* const env = detail::env_of_value(value);
  return env == nullptr ? value : make_value(*env, node_of_value(*env, value));
}

// It keeps its own stack, since factoring makes a polynomial as deep as its degree.
class Walker {
 public:
  void add_root(const SymValue& root) {
    if (!places_.contains(root)) enter(root);
    while (!pending_.empty()) {
      Pending& top = pending_.back();
      if (top.part.operands.size() == top.operands.size()) {
        places_.emplace(top.part.value, walk_.parts.size());
        walk_.parts.push_back(std::move(top.part));
        pending_.pop_back();
        continue;
      }
      const SymValue next = top.operands[top.part.operands.size()];
      const auto done = places_.find(next);
      done == places_.end() ? enter(next) : top.part.operands.push_back(done->second);
    }
    walk_.roots.push_back(places_.at(root));
  }

  Walk finish() && { return std::move(walk_); }

 private:
  struct Pending {
    Part part;
    std::vector<SymValue> operands;
  };

  void enter(const SymValue& value) {
    OpenValue open = open_value(value);
    pending_.push_back({{value, open.kind, {}}, std::move(open.operands)});
  }

  Walk walk_;
  std::vector<Pending> pending_;
  std::unordered_map<SymValue, std::size_t> places_;
};

}  // namespace

SymKind SymBool::kind() const { return open_value(*this).kind; }
SymKind SymInt::kind() const { return open_value(*this).kind; }
SymKind SymFloat::kind() const { return open_value(*this).kind; }

std::vector<SymValue> SymBool::operands() const { return open_value(*this).operands; }
std::vector<SymValue> SymInt::operands() const { return open_value(*this).operands; }
std::vector<SymValue> SymFloat::operands() const { return open_value(*this).operands; }

std::size_t SymBool::hash() const { return is_concrete() ? std::size_t{value_} : key_; }

std::size_t SymInt::hash() const { return is_concrete() ? static_cast<std::size_t>(value_) : key_; }

std::size_t SymFloat::hash() const {
  return is_concrete() ? std::bit_cast<std::uint64_t>(value_) : key_;
}

bool identical(const SymValue& a, const SymValue& b) {
  return std::visit(
      [&](const auto& sym) {
        const auto* other = std::get_if<std::decay_t<decltype(sym)>>(&b);
        return other != nullptr && sym.identical(*other);
      },
      a);
}

Walk walk(const SymValue& root) { return walk(std::span(&root, 1)); }

Walk walk(std::span<const SymValue> roots) {
  Walker walker;
  for (const SymValue& root : roots) walker.add_root(as_printed(root));
  return std::move(walker).finish();
}

}  // namespace symshape
