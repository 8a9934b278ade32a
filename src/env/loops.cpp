#include <algorithm>
#include <string>
#include <symshape/loops.hpp>

#include "env/access.hpp"
#include "solve/index/questions.hpp"

namespace symshape {
namespace {

using detail::Env;
using detail::Expr;
using detail::Integer;
using detail::SymAccess;
using detail::SymbolEntry;
using detail::SymbolRole;
namespace indexing = detail::indexing;

/// A nest as expressions, for the length of one call.
struct OpenNest {
  OpenNest(Env& owner, const std::vector<Loop>& loops, const std::vector<SymBool>& conditions)
      : env(owner) {
    const auto end_of = [&](const std::optional<SymInt>& end) {
      return end ? SymAccess::node(env, *end) : nullptr;
    };
    for (const Loop& loop : loops) {
      nest.loops.push_back(
          {SymAccess::node(env, loop.variable), end_of(loop.begin), end_of(loop.end)});
    }
    for (const SymBool condition : conditions)
      nest.conditions.push_back(SymAccess::node(env, condition));
  }

  indexing::LoopSet loop_of(Expr variable) const {
    const auto loop = std::ranges::find(nest.loops, variable, &indexing::LoopRange::variable);
    if (loop != nest.loops.end()) return indexing::LoopSet{1} << (loop - nest.loops.begin());
    throw Error(ErrorKind::misuse, "`" + env.print(variable) + "` is no variable of this LoopNest");
  }
  Expr within(Expr expr) const {
    for (const Expr variable : env.symbols().loop_variables(expr)) loop_of(variable);
    return expr;
  }
  Expr node(SymInt value) const { return within(SymAccess::node(env, value)); }
  std::optional<SymInt> handle(Expr result) const {
    if (result == nullptr) return std::nullopt;
    return SymAccess::make_int(env, env.resolve_aliases(result));
  }
  IndexBounds bounds(SymInt index, indexing::LoopSet over) const {
    const auto [min, max] = bounds_in(env.solver(), env.scratch(), nest, node(index), over);
    return {handle(min), handle(max)};
  }

  bool has_variable(std::string_view name) const {
    return std::ranges::any_of(nest.loops,
                               [&](const auto& loop) { return loop.variable->name() == name; });
  }
  std::string free_name() const {
    for (std::size_t number = 0;; ++number) {
      std::string name = "i" + std::to_string(number);
      const SymbolEntry* entry = env.symbols().find(name);
      if (!has_variable(name) && (entry == nullptr || entry->role == SymbolRole::loop)) return name;
    }
  }

  Env& env;
  indexing::Nest nest;
};

// The environment knows nothing of a loop variable but its name, so nests can share the symbol.
Expr loop_variable_named(Env& env, std::string_view name) {
  const SymbolEntry* entry = env.symbols().find(name);
  if (entry != nullptr && entry->role == SymbolRole::loop) return entry->node;
  return env.declare(name, {}, SymbolRole::loop);
}

}  // namespace

template <class Question>
auto LoopNest::ask(const Question& question) const {
  Env& env = SymAccess::env(*env_);
  return env.atomically([&] { return question(OpenNest(env, loops_, conditions_)); });
}

SymInt LoopNest::loop(std::string_view name, std::optional<SymInt> begin,
                      std::optional<SymInt> end) {
  if (loops_.size() == indexing::kMaxLoops) {
    throw Error(ErrorKind::limit,
                "a nest has more than " + std::to_string(indexing::kMaxLoops) + " loops");
  }
  const SymInt variable = ask([&](const OpenNest& open) {
    if (begin) open.node(*begin);
    if (end) open.node(*end);
    if (open.has_variable(name)) {
      throw Error(ErrorKind::invalid_argument,
                  "the nest has a loop `" + std::string(name) + "` already");
    }
    const std::string chosen = name.empty() ? open.free_name() : std::string(name);
    return SymAccess::make_int(open.env, loop_variable_named(open.env, chosen));
  });
  loops_.push_back({variable, begin, end});
  return variable;
}

void LoopNest::assume(SymBool condition) {
  *this = ask([&](OpenNest open) {
    Env& env = open.env;
    open.nest.assume(env.arena(), open.within(SymAccess::holds(env, condition)));
    LoopNest narrowed(*env_);
    for (const auto& [variable, begin, end] : open.nest.loops) {
      narrowed.loops_.push_back(
          {SymAccess::make_int(env, variable), open.handle(begin), open.handle(end)});
    }
    for (const Expr other : open.nest.conditions) {
      narrowed.conditions_.push_back(SymAccess::make_bool(env, other));
    }
    return narrowed;
  });
}

SymInt LoopNest::parse_int(std::string_view text) const {
  return ask([&](const OpenNest& open) {
    const detail::Parsed parsed = open.env.parse(text, detail::Type::integer);
    if (parsed.defined->is_false()) {
      throw Error(ErrorKind::arithmetic, "`" + std::string(text) + "` has no value");
    }
    return SymAccess::make_int(open.env, open.within(parsed.value));
  });
}

Truth LoopNest::known(SymBool condition) const {
  return ask([&](const OpenNest& open) {
    return decide_in(open.env.solver(), open.nest,
                     open.within(SymAccess::node(open.env, condition)));
  });
}

SymInt LoopNest::simplify(SymInt index) const {
  return ask([&](const OpenNest& open) {
    const Expr simple = simplify_in(open.env.solver(), open.nest, open.node(index));
    return SymAccess::make_int(open.env, open.env.resolve_aliases(simple));
  });
}

IndexBounds LoopNest::bounds(SymInt index) const {
  return ask([&](const OpenNest& open) { return open.bounds(index, indexing::kAllLoops); });
}

IndexBounds LoopNest::bounds(SymInt index, const std::vector<SymInt>& over) const {
  return ask([&](const OpenNest& open) {
    indexing::LoopSet loops = 0;
    for (const SymInt variable : over) loops |= open.loop_of(open.node(variable));
    return open.bounds(index, loops);
  });
}

std::optional<SymInt> LoopNest::stride(SymInt index, SymInt variable) const {
  return ask([&](const OpenNest& open) {
    const Expr moving = open.node(variable);
    open.loop_of(moving);
    return open.handle(stride_in(open.env.solver(), open.nest, open.node(index), moving));
  });
}

SymBool LoopNest::fits(SymInt index, int bits) const {
  constexpr int kMaxBits = 128;
  if (bits < 1 || bits > kMaxBits) {
    throw Error(ErrorKind::invalid_argument, "an integer has 1 to " + std::to_string(kMaxBits) +
                                                 " bits, not " + std::to_string(bits));
  }
  return ask([&](const OpenNest& open) {
    Env& env = open.env;
    const Integer half = pow(Integer(2), Integer(bits - 1));
    const Expr condition =
        condition_within(env.solver(), env.scratch(), open.nest, open.node(index), -half, half - 1);
    return SymAccess::make_bool(env, env.resolve_aliases(condition));
  });
}

}  // namespace symshape
